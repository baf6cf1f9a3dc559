"""Train, dev and test splits that share no speaker."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from annotation.formats.rows import MODEL, Document, TierInfo
from annotation.selectors.exports.documents import Entry
from annotation.selectors.exports.guesses import Guesses
from annotation.selectors.exports.options import Options
from annotation.selectors.exports.speakers import Speakers
from ml.errors import EarmarkError

#: A suggestion this sure ties its recording to the speaker.
CONFIDENT = 0.8
#: A split that misses its share by more is remarked on.
TOLERANCE = 0.05


class Splits:
    def __init__(self, entries: Sequence[Entry], speakers: Speakers, guesses: Guesses, options: Options) -> None:
        shares, heard = options.shares(), _heard(speakers, guesses, options.withdrawn)
        # By digest, so that ties fall neither by name nor by the order of adding.
        groups = _groups(sorted(entries, key=lambda entry: entry.digest), heard)
        if len(groups) < len(shares):
            raise EarmarkError(
                f"{len(shares)} splits need as many groups of recordings that share no speaker, but there "
                f"{'is' if len(groups) == 1 else 'are'} {len(groups)}. Add recordings of other speakers, or ask for "
                "fewer splits."
            )
        sizes = [sum(entry.duration_ms for entry in group) for group in groups]
        dealt = deal(sizes, shares)
        self._tier = speakers.tier.name
        self._of_recording = {entry.pk: split for group, split in zip(groups, dealt, strict=True) for entry in group}
        self._of_speaker = {name: split for pk, split in self._of_recording.items() for name in heard.get(pk, ())}
        self.remarks = []
        if unknown := sum(entry.pk not in heard for entry in entries):
            self.remarks.append(
                f"Nobody knows who speaks in {unknown:,} of the {len(entries):,} recordings, so the splits may share "
                "those speakers. Label or list them to be sure."
            )
        known = {pk for pk, names in speakers.vouched.items() if names.difference(options.withdrawn)}
        if guessed := sum(entry.pk in heard and entry.pk not in known for entry in entries):
            self.remarks.append(
                f"Only the model says who speaks in {guessed:,} of the {len(entries):,} recordings. Where it is wrong, "
                "the splits may share speakers. Label or list them to be sure."
            )
        got = {name: sum(np.compress([each == name for each in dealt], sizes)) / sum(sizes) for name in shares}
        if any(abs(got[name] - share) > TOLERANCE for name, share in shares.items()):
            reached = ", ".join(f"{name} {share:.0%}" for name, share in got.items())
            self.remarks.append(f"With each speaker's recordings kept together, the splits are {reached}.")

    def tier(self, info: TierInfo) -> TierInfo:
        return info

    def apply(self, entry: Entry, document: Document, left_out: Counter[str]) -> None:
        document.recording.split = split = self._of_recording[entry.pk]
        document.recording.metadata.pop("split", None)  # an imported one would contradict it
        rows = [
            row
            for row in document.rows
            if row.source != MODEL or row.tier != self._tier or self._of_speaker.get(row.value) == split
        ]
        left_out["unsure suggestions of a speaker from another split"] += len(document.rows) - len(rows)
        document.rows = rows


def deal(sizes: Sequence[int], shares: Mapping[str, float]) -> list[str]:
    """A split for each size. The largest goes first, to the split that is furthest behind; none stays empty."""
    dealt, loads = [""] * len(sizes), dict.fromkeys(shares, 0)
    for done, at in enumerate(sorted(range(len(sizes)), key=lambda at: -sizes[at])):
        empty = [name for name, load in loads.items() if not load]
        choices = empty if len(empty) >= len(sizes) - done else list(shares)
        _, dealt[at] = min(((loads[name] + sizes[at] / 2) / shares[name], name) for name in choices)
        loads[dealt[at]] += sizes[at]
    return dealt


def _heard(speakers: Speakers, guesses: Guesses, withdrawn: Collection[str]) -> dict[int, set[str]]:
    """Who speaks in each recording: by what people said, and by the model where it is sure."""
    heard = {pk: rest for pk, said in speakers.vouched.items() if (rest := said.difference(withdrawn))}
    names = {label: name for label, name in speakers.labels.items() if name not in withdrawn}
    pieces = guesses.on(speakers.tier)
    pieces = pieces[np.isin(pieces["label"], list(names))]
    # An imported suggestion may have no confidence, and is then taken at its word.
    for recording, label in set(pieces[~(pieces["confidence"] < CONFIDENT)][["recording", "label"]].tolist()):
        heard.setdefault(recording, set()).add(names[label])
    # Where there is nothing else, the best guess is better than none.
    for recording, label in pieces[np.argsort(-pieces["confidence"], kind="stable")][["recording", "label"]].tolist():
        heard.setdefault(recording, {names[label]})
    return heard


def _groups(entries: Sequence[Entry], heard: Mapping[int, set[str]]) -> list[list[Entry]]:
    """Recordings that a chain of common speakers joins. So does the same audio under two names."""
    leaders: dict[object, object] = {}

    def leader(of: object) -> object:
        while (above := leaders.setdefault(of, of)) != of:
            leaders[of] = leaders[above]
            of = leaders[of]
        return of

    for entry in entries:
        for name in heard.get(entry.pk, ()):
            leaders[leader(("speaker", name))] = leader(entry.digest)
    groups = defaultdict(list)
    for entry in entries:
        groups[leader(entry.digest)].append(entry)
    return list(groups.values())
