"""What is known of clean speech, and where that lies in a scene."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from posixpath import dirname

from annotation.formats.rows import MODEL, SPEAKER, Row, Table, at_line
from annotation.formats.tracks import name_key
from annotation.models import Recording
from annotation.selectors.matching import Matcher, NoMatch
from annotation.services.imports.subjects import subjects_of
from annotation.services.mixing.sources import Sound
from ml.errors import EarmarkError, refuse
from ml.mixing.snippets import Snippet
from ml.time import Span

VOICE = "voice"
#: How a file's path can tell who speaks in it.
SPEAKER_RULES: dict[str, Callable[[Path], str]] = {
    "folder": lambda path: path.parent.name,
    "prefix": lambda path: re.split(r"[-_ ]", path.stem)[0],
    "file": lambda path: path.stem,
}


@dataclass(frozen=True)
class Utterance:
    """A snippet with all that is said of its file."""

    sound: Sound
    snippet: Snippet
    said: Sequence[Row]

    @property
    def speaker(self) -> str:
        """Its first, or blank."""
        return next((value for _, tier, value in self.labels(0) if tier == SPEAKER), "")

    def labels(self, start_ms: int) -> Iterator[tuple[Span, str, str]]:
        """Each one's span, tier and value, in a scene where the snippet begins at `start_ms`."""
        (first, last), voice = self.snippet
        for row in self.said:
            if row.start is None and row.end is None:
                # Voice and speaker leave out the pauses, which others may speak in.
                spans = voice if row.tier in (VOICE, SPEAKER) else [Span(voice[0].start, voice[-1].end)]
            else:
                start, end = row.start or 0, last if row.end is None else row.end
                is_heard = first <= start < last or start < first < end
                spans = [Span(max(start, first), min(end, last))] * is_heard
            yield from ((Span(*(at - first + start_ms for at in span)), row.tier, row.value) for span in spans)


def said_of(speech: Sequence[Sound], tables: Sequence[Table], tier: str) -> tuple[list[list[Row]], int]:
    """People's rows for each of `speech`, and how many rows are about other files. `tier` is for rows without one."""
    match = Matcher(Recording(pk=at, name=sound.name) for at, sound in enumerate(speech))
    said: dict[int, list[Row]] = defaultdict(list)
    errors, others = [], 0
    for table, (subject, usual) in zip(tables, subjects_of(tables, match, usual=tier), strict=True):
        errors += [at_line(table.name, line, cause) if line else cause for line, cause in table.errors]
        for row in (row for row in table.rows if row.value and row.source != MODEL):
            try:
                recording = match.near(row.file, dirname(table.name)) if row.file else subject
                if not isinstance(recording, Recording):
                    raise recording or NoMatch
                said[recording.pk].append(_checked(row, row.tier or usual))
            except NoMatch:
                others += 1
            except EarmarkError as error:
                errors.append(at_line(table.name, row.line, str(error)))
    refuse(errors)
    if tables and not said:
        raise EarmarkError("No label is about any of the speech. Check the names of the files in the label files.")
    return [said[at] for at in range(len(speech))], others


def utterances_of(sound: Sound, said: Sequence[Row], speakers: str) -> list[Utterance]:
    """Where the label files are silent on voice or speaker, the file's energy and the rule `speakers` tell."""
    known = {VOICE: VOICE, SPEAKER: SPEAKER_RULES[speakers](sound.path) if speakers else ""}
    missing = [tier for tier, value in known.items() if value and all(row.tier != tier for row in said)]
    rows = [*said, *(Row(sound.name, None, None, tier, known[tier]) for tier in missing)]
    return [Utterance(sound, snippet, rows) for snippet in sound.snippets]


def _checked(row: Row, tier: str) -> Row:
    if not tier:
        raise EarmarkError("It names no tier. Add a tier column, or give a tier for the whole file (--tier).")
    if row.end is not None and row.end < (row.start or 0):
        raise EarmarkError("It ends before it starts.")
    return row._replace(tier=name_key(tier) if name_key(tier) in (VOICE, SPEAKER) else tier)
