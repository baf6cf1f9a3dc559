"""What a label file is about, where its rows do not say: its own name and folder tell."""

from collections import defaultdict
from collections.abc import Sequence
from posixpath import basename, dirname
from typing import NamedTuple

from annotation.formats.rows import Table
from annotation.formats.tracks import on_track
from annotation.models import Recording
from annotation.selectors.matching import Matcher, NoMatch
from ml.errors import EarmarkError


class Subject(NamedTuple):
    #: That of the rows that name none, or why there is none. None if every row names its own.
    recording: Recording | EarmarkError | None
    #: That of the rows that name none.
    tier: str


def subjects_of(tables: Sequence[Table], match: Matcher, chosen: str = "", usual: str = "") -> list[Subject]:
    """The user may have `chosen` the recording, and the `usual` tier."""
    subjects = [_subject(table, match, chosen, usual) for table in tables]
    # If `day1/a.eaf` is the file of `day1/a.wav`, then `day2/a.eaf` is not.
    namesakes: dict[tuple[Recording, str], dict[int, bool]] = defaultdict(dict)
    for at, (table, (recording, _)) in enumerate(zip(tables, subjects, strict=True)):
        if isinstance(recording, Recording) and (folder := dirname(recording.name)):
            namesakes[recording, basename(table.name)][at] = basename(dirname(table.name)) == basename(folder)
    for (recording, _), is_beside in namesakes.items():
        for at in is_beside:
            if not is_beside[at] and any(is_beside.values()):
                subjects[at] = Subject(NoMatch(f'Another file of this name is that of "{recording}".'), "")
    return subjects


def _subject(table: Table, match: Matcher, chosen: str, usual: str) -> Subject:
    recording: Recording | EarmarkError | None = None
    tier = ""
    if "" in table.recordings or table.media or any(not row.file for row in table.rows):
        try:
            recording, tier = (match(chosen), "") if chosen else match.beside(table.name, table.media)
        except EarmarkError as error:
            recording = error
    # The name may be that of a track, such as `event [ch 2] [model]`, whose marks hold for every row.
    if (track := on_track(tier, 0, 0, "", 0)).tier != tier:
        table.rows = [row._replace(channel=track.channel, source=track.source) for row in table.rows]
    return Subject(recording, usual or track.tier or (table.usual_tier.name if table.usual_tier else ""))
