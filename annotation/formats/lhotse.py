"""Lhotse's manifests of recordings and supervisions, with copies of the audio. Paths start at the export's folder."""

import json
import zlib
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from annotation.formats.clips import Clip, clips, speaker_tier, wav
from annotation.formats.rows import DEVIATIONS, RATING, TEXT, Corpus, File, Format, RecordingInfo
from annotation.formats.tables import CONFIDENCE, META, mean_columns
from annotation.formats.tracks import Names
from ml.time import Span, to_samples

AUDIO = "audio/"


class Manifest:
    """JSON lines, compressed as they come."""

    def __init__(self) -> None:
        self._packer = zlib.compressobj(wbits=31)  # gzip, with no date
        self._packed = bytearray()

    def add(self, item: dict[str, Any]) -> None:
        self._packed += self._packer.compress(f"{json.dumps(item)}\n".encode())

    def finish(self) -> bytes:
        return bytes(self._packed) + self._packer.flush()


def write(corpus: Corpus) -> Iterator[File]:
    names = Names()
    splits: dict[str, tuple[Manifest, Manifest]] = defaultdict(lambda: (Manifest(), Manifest()))
    for document in corpus.documents():
        info = document.recording
        path = names.beside(AUDIO + info.name, ".wav")
        yield File(path, wav(document, Span(0, info.duration_ms)))
        recordings, supervisions = splits[info.split]
        recordings.add(recording := _recording(path, info))
        for number, clip in enumerate(clips(corpus, document)):
            ids = {"id": f"{recording['id']}-{number:05}", "recording_id": recording["id"]}
            supervisions.add(ids | _supervision(corpus, info, clip))
    del corpus.left_out[DEVIATIONS]
    for split in list(splits) or [""]:
        for kind, manifest in zip(("recordings", "supervisions"), splits[split], strict=True):
            yield File(f"{kind}{split and '_'}{split}.jsonl.gz", [manifest.finish()])


def _recording(path: str, info: RecordingInfo) -> dict[str, Any]:
    channels, samples = list(range(info.channels)), to_samples(info.duration_ms, info.rate)
    return {
        "id": path.removeprefix(AUDIO).removesuffix(".wav"),
        "sources": [{"type": "file", "channels": channels, "source": path}],
        "sampling_rate": info.rate,
        "num_samples": samples,
        "duration": samples / info.rate,
        "channel_ids": channels,
    }


def _supervision(corpus: Corpus, info: RecordingInfo, clip: Clip) -> dict[str, Any]:
    kinds = {tier.name: tier.kind for tier in corpus.tiers}
    custom: dict[str, Any] = {META + key: value for key, value in info.metadata.items()} | {"source_file": info.name}
    for name, row in clip.labels.items():
        custom[name] = float(row.value) if kinds[row.tier] == RATING else row.value
        if row.confidence is not None:
            custom[row.tier + CONFIDENCE] = row.confidence
        if row.people:
            figures = zip(mean_columns(row.tier), (row.people, row.deviation), strict=True)
            custom |= {key: figure for key, figure in figures if figure is not None}
    known = {
        "text": next((clip.on(tier) for tier, kind in kinds.items() if kind == TEXT and clip.on(tier)), ""),
        "speaker": clip.speaker(speaker_tier(corpus)),
        "language": info.metadata.get("language"),
    }
    return {
        "start": clip.span.start / 1000,
        "duration": clip.span.length / 1000,
        "channel": clip.channel - 1 if clip.channel else list(range(info.channels)) if info.channels > 1 else 0,
        **{key: value for key, value in known.items() if value},
        "custom": custom,
    }


FORMAT = Format("Lhotse", (".jsonl.gz",), None, write)
