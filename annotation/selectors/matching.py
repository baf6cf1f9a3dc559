"""Which recording a label file means by a file name."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from posixpath import splitext

from annotation.formats.tracks import safe
from annotation.models import Recording
from ml.errors import EarmarkError

#: What a browser adds to the name of a track's file, as in `a.event [model] (1).vtt`.
SECOND_DOWNLOAD = re.compile(r"(?<=\]) ?\(\d+\)$")
DEEPEST = 30  # folders


class NoMatch(EarmarkError):
    pass


class Matcher:
    """By the exact name; else by the trailing parts of the path, with or without the extension; else in any case."""

    def __init__(self, recordings: Iterable[Recording]) -> None:
        self._all = list(recordings)
        self._found = {recording.name: recording for recording in self._all}

    @cached_property
    def _by_stem(self) -> dict[str, list[Recording]]:
        by_stem = defaultdict(list)
        for recording in self._all:
            by_stem[splitext(_parts(recording.name.casefold())[-1])[0]].append(recording)
        return by_stem

    @cached_property
    def _by_safe_name(self) -> dict[str, Recording | None]:
        found: dict[str, Recording | None] = {}
        for recording in self._all:
            name = "/".join(map(safe, _parts(splitext(recording.name)[0])))
            found[name] = None if name in found else recording
        return found

    def __call__(self, file: str) -> Recording:
        if file not in self._found:
            self._found[file] = self._search(file)
        return self._found[file]

    def near(self, file: str, folder: str) -> Recording:
        """A name in a label file. If several recordings have it, the file's own folder may decide."""
        try:
            return self(file)
        except EarmarkError:
            with suppress(EarmarkError):
                return self(f"{folder}/{file}")
            raise

    def beside(self, path: str, media: Sequence[str] = ()) -> tuple[Recording, str]:
        """The recording that a label file is named after or links to, and any tier in its name, as in `a.event.vtt`."""
        stem = SECOND_DOWNLOAD.sub("", splitext(path.replace("\\", "/"))[0])
        names = [(stem, ""), *((each.replace("\\", "/"), "") for each in media)]
        # A tier's name may hold dots, and so may a recording's.
        names += [
            (stem[:at], stem[at + 1 :]) for at in range(len(stem) - 1, stem.rfind("/") + 1, -1) if stem[at] == "."
        ]
        for name, ending in names:
            tier = "" if ending.casefold() == "audacity" else ending
            parts = _parts(name)
            # `a.eaf` lies beside `a.wav`, and not beside `day1/a.wav`.
            if (
                len(same := [each for each in self._by_stem[parts[-1].casefold()] if splitext(each.name)[0] == name])
                == 1
            ):
                return same[0], tier
            # Labels are often kept in a folder of their own, beside that of the audio.
            for first in range(max(0, len(parts) - DEEPEST), len(parts)):
                with suppress(NoMatch):
                    return self("/".join(parts[first:])), tier
        # An export's files have the recordings' names, made safe.
        for name, tier in names:
            for first in range(len(parts := _parts(name))):
                if recording := self._by_safe_name.get("/".join(parts[first:])):
                    return recording, tier
        raise NoMatch(
            f'No recording is called "{_parts(stem)[-1]}". Add it first, or name the recording (--recording).'
        )

    def _search(self, file: str) -> Recording:
        path = unicodedata.normalize("NFC", file).replace("\\", "/")
        last = _parts(path.casefold())[-1]
        candidates = [recording for stem in {last, splitext(last)[0]} for recording in self._by_stem.get(stem, [])]
        for fold in (str, str.casefold):
            wanted = _parts(fold(path))
            agreement = {recording: _agreement(wanted, _parts(fold(recording.name))) for recording in candidates}
            if best := max(agreement.values(), default=0):
                first, *others = sorted((r for r in candidates if agreement[r] == best), key=str)
                if others:
                    raise EarmarkError(f'"{file}" matches {first} and {others[0]}. Give the whole name.')
                return first
        hint = f'Did you mean "{candidates[0]}"?' if candidates else "Add it first, or check the name."
        raise NoMatch(f'"{file}" matches no recording. {hint}')


def _parts(path: str) -> list[str]:
    return [part for part in path.split("/") if part not in ("", ".")] or [""]


def _agreement(wanted: list[str], name: list[str]) -> int:
    """How many parts the two share, if one ends with all of the other, else 0."""
    shared = min(len(wanted), len(name))
    same_file = wanted[-1] in (name[-1], splitext(name[-1])[0])
    return shared if same_file and wanted[-shared:-1] == name[-shared:-1] else 0
