"""A noisy, labelled corpus from clean speech, noise and impulse responses. No project is made or changed."""

import io
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field
from itertools import groupby
from pathlib import Path

import numpy as np
import soundfile

from annotation.formats.rows import File, Table
from annotation.formats.tables import COLUMNS
from annotation.services.exports import sealed, table
from annotation.services.folders import write_folder
from annotation.services.mixing.labels import VOICE, Utterance, said_of, utterances_of
from annotation.services.mixing.sources import Pool, Sound, decode, sounds_in
from ml.audio.mel import RATE
from ml.cores import CORES
from ml.errors import EarmarkError
from ml.files import UNFINISHED
from ml.mixing.recipe import Recipe
from ml.mixing.scenes import casts, scene
from ml.mixing.surroundings import Surroundings
from ml.time import Span, from_samples, to_seconds, union

MOST_SCENES = 1_000_000
#: Its columns are named so that no import takes it for a label file.
SNIPPETS = (
    "scene", "scene_start", "scene_end", "speech", "speech_start",
    "gain_db", "room", "ambient", "ambient_snr_db", "pocket_snr_db",
)  # fmt: skip

type Progress = Callable[[str, float], None]


@dataclass(frozen=True)
class Order:
    speech: Sequence[Path]
    #: The files of one folder are one kind of ambient noise.
    noise: Sequence[Path] = ()
    pocket: Sequence[Path] = ()
    rooms: Sequence[Path] = ()
    labels: Sequence[Table] = ()
    #: The tier of rows that name none.
    tier: str = ""
    #: One of `SPEAKER_RULES`, or blank.
    speakers: str = ""
    recipe: Recipe = field(default_factory=Recipe)
    seed: int = 0
    #: How many times each snippet is used.
    repeat: int = 1


class Mix:
    def __init__(self, order: Order) -> None:
        if order.seed < 0 or order.repeat < 1:
            raise EarmarkError("The seed must be 0 or more, and --repeat 1 or more.")
        self.order, self.scenes, self.duration_ms = order, 0, 0
        self._speech, self._noise, self._pocket, self._rooms = map(
            sounds_in, (order.speech, order.noise, order.pocket, order.rooms)
        )
        self._said, others = said_of(self._speech, order.labels, order.tier)
        self.remarks = [remark for each in order.labels for remark in each.remarks]
        self.remarks += [f"Passed over labels of other files: {others:,}."] * bool(others)
        by_folder = groupby(sorted(self._noise, key=_folder), _folder)
        self._kinds = {folder: Pool(list(sounds)) for folder, sounds in by_folder}

    def write(self, folder: Path, *, overwrite: bool = False, progress: Progress = lambda doing, share: None) -> None:
        order, target = self.order, folder.resolve()
        for given in (path.resolve() for path in (*order.speech, *order.noise, *order.pocket, *order.rooms)):
            if target.is_relative_to(given) or given.is_relative_to(target):
                raise EarmarkError(f"The mix would lie among its own sources, in {given}. Name another folder.")
        write_folder(folder, sealed(self._files(folder, progress), self._card), overwrite=overwrite)

    def _files(self, folder: Path, progress: Progress) -> Iterator[File]:
        labels: list[list[str]] = []
        snippets: list[list[str]] = []
        # Beside the result, since the system's temporary folder is often small.
        with tempfile.TemporaryDirectory(UNFINISHED, ".", folder) as shelf, ThreadPoolExecutor(CORES) as threads:
            noises = [*self._noise, *self._pocket]
            decode(self._speech, noises, self._rooms, Path(shelf), lambda share: progress("Reading", share))
            dealt = self._deal()
            self.scenes = len(dealt)
            for first in range(0, len(dealt), few := 4 * CORES):
                numbers = range(first + 1, len(dealt) + 1)
                for file, duration_ms, said, used in threads.map(self._scene, numbers, dealt[first : first + few]):
                    self.duration_ms += duration_ms
                    labels += said
                    snippets += used
                    yield file
                progress("Mixing", first / len(dealt))
        yield File("labels.csv", table(COLUMNS[:5], labels))
        yield File("snippets.csv", table(SNIPPETS, snippets))

    def _deal(self) -> list[list[Utterance]]:
        order = self.order
        pairs = zip(self._speech, self._said, strict=True)
        utterances = [each for sound, said in pairs for each in utterances_of(sound, said, order.speakers)]
        if not utterances:
            raise EarmarkError("No voice was found in the speech. It should be clean, and last 0.125 s or more.")
        if len(utterances) * order.repeat > MOST_SCENES * order.recipe.snippets[0]:
            raise EarmarkError(f"That could make more than {MOST_SCENES:,} scenes. Mix it in parts.")
        if empty := [sound.name for sound in self._speech if not sound.snippets]:
            self.remarks.append(f"Passed over files that are silent or too short, such as {empty[0]}: {len(empty):,}.")
        if unnamed := sum(not each.speaker for each in utterances):
            self.remarks.append(f"Snippets with no speaker: {unnamed:,}. --speakers or --labels would name them.")
        rng = np.random.default_rng(order.seed)
        rounds = (casts(len(utterances), rng, order.recipe) for _ in range(order.repeat))
        return [[utterances[at] for at in cast] for dealt in rounds for cast in dealt]

    def _scene(self, number: int, cast: Sequence[Utterance]) -> tuple[File, int, list[list[str]], list[list[str]]]:
        """Its file and length, and its rows of the two tables. It has a seed of its own, so that order is nothing."""
        surroundings = Surroundings(list(self._kinds.values()), Pool(self._pocket), Pool(self._rooms))
        made = scene(
            [each.sound.samples(each.snippet.span) for each in cast],
            [each.speaker or each.sound.path for each in cast],
            surroundings,
            np.random.default_rng([self.order.seed, number]),
            self.order.recipe,
        )
        name = f"scene-{number:0{max(4, len(str(self.scenes)))}}.flac"
        soundfile.write(flac := io.BytesIO(), made.samples, RATE, "PCM_16", format="FLAC", compression_level=0)
        placed = [(each, from_samples(start, RATE)) for each, start in zip(cast, made.starts, strict=True)]
        said = [label for each, start in placed for label in each.labels(start)]
        voice = union(span for span, tier, value in said if tier == value == VOICE)
        said = [(span, VOICE, VOICE) for span in voice] + [label for label in said if label[1:] != (VOICE, VOICE)]
        conditions = [
            _decibels(made.gain_db),
            "" if made.room is None else self._rooms[made.room].name,
            "" if made.ambient is None else list(self._kinds)[made.ambient].name,
            *map(_decibels, (made.ambient_snr_db, made.pocket_snr_db)),
        ]
        used = [
            [name, *map(to_seconds, Span(start, start + span.length)), each.sound.name, to_seconds(span.start)]
            for each, start in placed
            for span in [each.snippet.span]
        ]
        return (
            File(name, [flac.getvalue()]),
            from_samples(len(made.samples), RATE),
            [[name, *map(to_seconds, span), tier, value] for span, tier, value in sorted(said)],
            [row + conditions for row in used],
        )

    def _card(self) -> str:
        order = self.order
        sources = {"speech": self._speech, "noise": self._noise, "pocket": self._pocket, "rooms": self._rooms}
        facts = {"seed": order.seed, "repeat": order.repeat, **asdict(order.recipe)}
        facts |= {f"files of {name}": len(sounds) for name, sounds in sources.items()}
        return (
            "# A mixed corpus\n\n"
            f"`earmark mix` made these {self.scenes:,} scenes. The licences of its sources apply to them.\n\n"
            "`labels.csv` has the labels of the clean speech, at their new times. Where those did not mark the voice, "
            "an energy detector did, before any noise was added. `snippets.csv` says what each scene is made of.\n\n"
            + "".join(f"- {name}: {value}\n" for name, value in facts.items())
            + "\n"
        )


def _folder(sound: Sound) -> Path:
    return sound.path.parent


def _decibels(value: float | None) -> str:
    return "" if value is None else f"{value:.1f}"
