"""Leaving out speakers who have withdrawn their consent."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from annotation.formats.rows import Document, Row, TierInfo
from annotation.selectors.exclusions import left_out_of
from annotation.selectors.exports.documents import Entry
from annotation.selectors.exports.guesses import OUT_OF_DATE, Guesses
from annotation.selectors.exports.mentions import finder, parts
from annotation.selectors.exports.options import Options
from annotation.selectors.exports.speakers import Speakers, speaker_in
from annotation.selectors.exports.stretches import Stretches
from annotation.selectors.microphones import placeholders
from annotation.templatetags.figures import count
from ml.arrays import Records
from ml.errors import EarmarkError
from ml.learning.coverage import covered, marks
from ml.time import Span


class Withdrawal:
    """Their speech is what people or the model gave them, and any voice in their recordings that is nobody's."""

    def __init__(self, entries: Sequence[Entry], speakers: Speakers, guesses: Guesses, options: Options) -> None:
        self._speakers, self._names = speakers, set(options.withdrawn)
        #: The tiers that are named for one of them.
        self.tiers = {tier for tier, name in speakers.tiers.items() if name in self._names}
        pieces, segments = guesses.on(speakers.tier), guesses.pool.spans(guesses.pool.rows_of(None))
        if {entry.pk for entry in entries if entry.segments} - set(segments["recording"].tolist()):
            raise EarmarkError(OUT_OF_DATE)
        guessed = pieces[np.isin(pieces["label"], list(speakers.labels))]
        heard = defaultdict(set, {recording: set(names) for recording, names in speakers.heard.items()})
        for recording, label in set(guessed[["recording", "label"]].tolist()):
            heard[recording].add(speakers.labels[label])
        #: What they are called in each recording that they speak in.
        self._present = {pk: gone for pk, names in heard.items() if names & (gone := speakers.called(pk, self._names))}
        #: The recordings that hold nobody else.
        self.only = {recording for recording, gone in self._present.items() if heard[recording] <= gone}
        spans = self._spans(segments, pieces)
        self._speech = {recording: Stretches(spans[recording]) for recording in self._present}

        # Aliases replace whatever this would find.
        self._finder = finder([] if options.anonymise else [part for name in self._names for part in parts(name)])
        self._mentioned: set[int] = set()
        self._guessed = len(set(guessed["recording"].tolist()))
        unnamed = [0, *placeholders(speakers.tier).values_list("pk", flat=True)]
        nameless = set(pieces["recording"][np.isin(pieces["label"], unnamed)].tolist())
        self._unknown = len(nameless - self._present.keys() - speakers.listed.keys())

    @property
    def remarks(self) -> list[str]:
        """Mentions are known once the documents have been gone through."""
        said = {
            "In {}, the model decided whose unlabelled speech is withdrawn. It can be wrong.": self._guessed,
            "Voice of unknown speakers, who may have withdrawn, stays in {}.": self._unknown,
            "A withdrawn speaker's name remains in the file name or texts of {}. Replace names too.": len(
                self._mentioned
            ),
        }
        return [remark.format(count(n, "recording")) for remark, n in said.items() if n]

    def tier(self, info: TierInfo) -> TierInfo:
        labels = [label for label in info.labels if label.name not in self._names]
        return replace(info, labels=labels) if info.name == self._speakers.tier.name else info

    def drops(self, recording: int, row: Row) -> bool:
        names = self._speakers.owners(recording, row.tier, row.original_tier)
        names.add(speaker_in(row.original_tier, self._speakers.fold)[2])
        if row.tier == self._speakers.tier.name:
            names.add(row.value)
        if names & self._present.get(recording, self._names) or recording in self.only:
            return True
        return recording in self._speech and self._speech[recording].touch(row)

    def apply(self, entry: Entry, document: Document, left_out: Counter[str]) -> None:
        info = document.recording
        # Any recording's layout may name them, in a vocabulary or an empty tier.
        left_out["layouts of imported files"] += bool(info.layout)
        info.layout, info.complete = {}, [each for each in info.complete if each.tier not in self.tiers]
        rows = [row for row in document.rows if not self.drops(entry.pk, row)]
        left_out["labels on withdrawn speakers' speech"] += len(document.rows) - len(rows)
        document.rows = rows
        if speech := self._speech.get(entry.pk):
            speech.hide(document)
            left_out["metadata of recordings with a withdrawn speaker"] += bool(info.metadata)
            info.metadata, info.speakers = {}, [name for name in info.speakers if name not in self._present[entry.pk]]
            info.complete = [
                each._replace(start=start, end=end)
                for each in info.complete
                for start, end in Span(each.start, each.end).without(speech.within(each.start, each.end))
            ]
        texts = {text for row in rows if row.tier != self._speakers.tier.name for text in (row.tier, row.value)}
        if any(map(self._finder.search, (info.name, *info.metadata.values(), *texts))):
            self._mentioned.add(entry.pk)

    def _spans(self, segments: Records, pieces: Records) -> dict[int, list[Span]]:
        """Their speech, by recording."""
        present, labels = self._present, self._speakers.labels
        turns = [
            ((pk, *span), names & present[pk], by) for pk, span, names, by in self._speakers.turns() if pk in present
        ]
        theirs = marks(turn for turn, gone, _ in turns if gone)
        # Anyone's word is enough to silence a turn, but not to let it be heard.
        excluded = left_out_of(self._speakers.tier.project_id)
        others = marks(turn for turn, gone, by in turns if not gone and by not in excluded)
        spans, given = _by_recording(theirs), _by_recording(others)
        for recording, start, end, label in pieces[["recording", "start", "end", "label"]].tolist():
            if labels.get(label) in present.get(recording, ()):
                spans[recording].append(Span(start, end))
        # A person's edges are not exact, so the rest of a segment goes too, unless it is given to someone else.
        named = np.union1d(covered(segments, others)[0], pieces["row"][pieces["row"] >= 0])
        unnamed = np.setdiff1d(np.flatnonzero(np.isin(segments["recording"], list(self._present))), named)
        doubtful = segments[np.union1d(covered(segments, theirs)[0], unnamed)]
        for recording, own in _by_recording(doubtful, pieces[pieces["label"] == 0]).items():
            taken = Stretches(given[recording])
            spans[recording] += [rest for span in own for rest in span.without(taken.within(*span))]
        return spans


def _by_recording(*arrays: Records) -> dict[int, list[Span]]:
    spans = defaultdict(list)
    for array in arrays:
        for recording, start, end in array[["recording", "start", "end"]].tolist():
            spans[recording].append(Span(start, end))
    return spans
