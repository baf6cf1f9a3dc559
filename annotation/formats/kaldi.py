"""Kaldi's data directories, with copies of the audio. Paths start at the export's folder."""

import re
from collections import defaultdict
from collections.abc import Iterator
from posixpath import splitext

from annotation.formats.clips import Clip, clips, speaker_tier, wav
from annotation.formats.rows import MODEL, TEXT, Corpus, File, Format
from ml.time import Span, to_seconds

#: A data directory: each file's values, by their keys.
type Tables = dict[str, dict[str, str]]


class Ids:
    """Names as ids, each different in any letter case. All that they hold sorts after the "-" that joins them."""

    def __init__(self, *taken: str) -> None:
        self._ids: dict[object, str] = {}
        self._taken = set(taken)

    def of(self, thing: object, name: str) -> str:
        if thing not in self._ids:
            stem = new = re.sub(r"\W", "_", name)[-50:]
            number = 1
            while new.casefold() in self._taken:
                new = f"{stem}.{(number := number + 1)}"
            self._taken.add(new.casefold())
            self._ids[thing] = new
        return self._ids[thing]


def write(corpus: Corpus) -> Iterator[File]:
    folders: dict[str, Tables] = defaultdict(lambda: defaultdict(dict))
    recordings, utterances = Ids(), Utterances(corpus)
    for document in corpus.documents():
        info, found = document.recording, clips(corpus, document)
        corpus.left_out.update(
            {"recordings with no labelled interval": int(not found), "recordings' metadata": int(bool(info.metadata))}
        )
        for clip in found:
            # Kaldi reads one channel, so each that has labels of its own is a recording, and so is their mix.
            tables, channel = folders[info.split], clip.channel if info.channels > 1 else None
            recording = recordings.of((info.name, channel), splitext(info.name)[0] + f"_ch{channel}" * bool(channel))
            if recording not in tables["wav.scp"]:
                tables["wav.scp"][recording] = path = f"audio/{recording}.wav"
                tables["reco2dur"][recording] = to_seconds(info.duration_ms)
                tables["reco2name"][recording] = info.name
                corpus.left_out["separate channels of recordings"] += info.channels > 1 and not channel
                yield File(path, wav(document, Span(0, info.duration_ms), channel, plain=True))
            utterances.add(tables, recording, clip)
    for split, tables in (folders or {"": {name: {} for name in ("wav.scp", "segments", "text", "utt2spk")}}).items():
        for name, table in _finished(tables).items():
            # Code points sort as their bytes do, which is the order that Kaldi insists on.
            text = "".join(" ".join([key, *value.split()]) + "\n" for key, value in sorted(table.items()))
            yield File(f"{split}/{name}".lstrip("/"), [text.encode()])


class Utterances:
    def __init__(self, corpus: Corpus) -> None:
        self._speakers, self._files = Ids(), Ids("spk", "dur", "num_frames", "uniq")
        self._speaker_tier = speaker_tier(corpus)
        self._texts = [tier.name for tier in corpus.tiers if tier.kind == TEXT]

    def add(self, tables: Tables, recording: str, clip: Clip) -> None:
        # Where no person has said who speaks, the recording stands for the speaker.
        name = clip.speaker(self._speaker_tier)
        speaker = self._speakers.of(name or (recording,), name or recording)
        utterance = stem = f"{speaker}-{recording}-{clip.span.start:08}-{clip.span.end:08}"
        number = 1
        while utterance in tables["segments"]:
            utterance = f"{stem}-{(number := number + 1)}"
        tables["segments"][utterance] = " ".join([recording, *map(to_seconds, clip.span)])
        tables["utt2spk"][utterance] = speaker
        if name:
            tables["spk2name"][speaker] = name
        if text := next(filter(None, map(clip.on, self._texts)), ""):
            tables["text"][utterance] = text
        for row in clip.labels.values():
            file = f"utt2{self._files.of(row.tier, row.tier)}"
            tables[file + ".model" * (row.source == MODEL)][utterance] = row.value
            if row.confidence is not None:
                tables[f"{file}.confidence"][utterance] = f"{row.confidence:.3f}"


def _finished(tables: Tables) -> Tables:
    spoken = defaultdict(list)
    for utterance, speaker in sorted(tables["utt2spk"].items()):
        spoken[speaker].append(utterance)
    tables["spk2utt"] = {speaker: " ".join(utterances) for speaker, utterances in spoken.items()}
    tables["text"] = dict.fromkeys(tables["segments"], "") | tables["text"]
    return tables


FORMAT = Format("Kaldi", (".scp",), None, write)
