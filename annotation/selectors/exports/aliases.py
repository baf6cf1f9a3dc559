"""Neutral names for annotators, speakers and files."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from posixpath import basename, splitext

from annotation.formats.rows import RATING, Document, Row, TierInfo
from annotation.formats.tracks import distinct
from annotation.models import Project, Tier
from annotation.selectors.exports.documents import Entry
from annotation.selectors.exports.mentions import LOCAL_FOLDERS, finder, parts
from annotation.selectors.exports.options import annotators_of
from annotation.selectors.exports.speakers import Speakers, speaker_in

#: Any other fact about a recording may tell who is in it.
HARMLESS_METADATA = ("condition", "language")


class Numbered(dict[str, str]):
    """`speaker01` and so on, in an order that says nothing of the names. One that turns up later gets the next."""

    def __init__(self, word: str, names: Iterable[str], salt: str, ending: str = "") -> None:
        shuffled = sorted(set(names), key=lambda name: hashlib.sha256(f"{salt}{name}".encode()).digest())
        self._pattern = f"{word}{{:0{len(str(len(shuffled)))}}}{ending}"
        super().__init__((name, self._pattern.format(number)) for number, name in enumerate(shuffled, 1))

    def __missing__(self, name: str) -> str:
        return name and self.setdefault(name, self._pattern.format(len(self) + 1))


class Replacer:
    """Puts aliases into texts. A word that may stand for several of them becomes `unsure`."""

    def __init__(self, words: Mapping[str, Iterable[str]], unsure: str) -> None:
        """`words` has what each alias replaces."""
        pairs = [(word, alias) for alias, own in words.items() for word in own]
        self._finder, self._unsure = finder({word for word, _ in pairs}), unsure
        self._aliases: dict[str, str] = {}
        for word, alias in pairs:
            if self._aliases.setdefault(word.casefold(), alias) != alias:
                self._aliases[word.casefold()] = unsure

    def __call__(self, text: str) -> str:
        return self._finder.sub(lambda found: self._aliases.get(found[0].casefold(), self._unsure), text)


class Aliases:
    """The same in every export of a project, for as long as it has the same people and recordings."""

    remarks = [
        "Names of speakers and annotators are replaced where they stand as words. Other names in texts, labels and "
        "tiers stay, and voices can be recognised."
    ]

    def __init__(self, project: Project, entries: Sequence[Entry], speakers: Speakers) -> None:
        salt, tiers = project.created.isoformat(), list(project.tiers.all())
        self._fold, self._speaker_tier, self._owners = speakers.fold, speakers.tier.name, speakers.tiers
        self._wordless = {tier.name for tier in tiers if tier.kind == RATING or tier.role == Tier.Role.VOICE}
        self.files = Numbered("recording", (entry.name for entry in entries), salt, ".wav")
        self._extensions = {splitext(name)[1].casefold() for name in self.files} - {""}
        self._speakers = Numbered("speaker", speakers.names, salt)
        self._annotators = Numbered("annotator", annotators_of(project), salt)
        people = self._annotators | self._speakers
        self._without_people = Replacer({alias: parts(name) for name, alias in people.items()}, "speaker")
        self._text = lru_cache(4096)(self._scrubbed)
        names = distinct([tier.name if tier.role else self._tier_name(tier.name) for tier in tiers])
        self._tiers = {tier.name: name for tier, name in zip(tiers, names, strict=True)}

    def key(self) -> Iterator[tuple[str, str, str]]:
        """Each kind, name and alias. It is never part of an export."""
        for kind, names in ("file", self.files), ("speaker", self._speakers), ("annotator", self._annotators):
            yield from ((kind, name, alias) for name, alias in names.items())

    def tier(self, info: TierInfo) -> TierInfo:
        labels = [label._replace(name=self._value(info.name, label.name)) for label in info.labels]
        if info.name == self._speaker_tier:
            # Their order and colours would tell who was added when.
            labels = sorted(label._replace(colour="") for label in labels)
        labels = list({label.name: label for label in labels}.values())
        return replace(info, name=self._tiers[info.name], labels=labels, anchors=list(map(self._text, info.anchors)))

    def apply(self, entry: Entry, document: Document, left_out: Counter[str]) -> None:
        info = document.recording
        kept = {key: self._text(value) for key, value in info.metadata.items() if key in HARMLESS_METADATA}
        left_out["metadata that might tell who speaks"] += len(info.metadata) - len(kept)
        left_out["layouts of imported files"] += bool(info.layout)
        info.name, info.metadata, info.layout = self.files[entry.name], kept, {}
        info.speakers = sorted(self._speakers[name] for name in info.speakers)
        info.complete = [
            each._replace(tier=self._tiers[each.tier], annotator=self._annotators[each.annotator])
            for each in info.complete
        ]
        document.rows = [
            row._replace(
                file=info.name,
                tier=self._tiers[row.tier],
                value=self._value(row.tier, row.value),
                annotator=self._annotators[row.annotator],
                original_tier=row.original_tier and self._original(row),
            )
            for row in document.rows
        ]

    def _value(self, tier: str, value: str) -> str:
        if tier == self._speaker_tier:
            return self._speakers[value]
        return value if tier in self._wordless else self._text(value)

    @cached_property
    def _without_files(self) -> Replacer:
        return Replacer({alias: (name, basename(name)) for name, alias in self.files.items()}, "recording.wav")

    def _scrubbed(self, text: str) -> str:
        text = self.files.get(text) or LOCAL_FOLDERS.sub("", text)
        # Looking for thousands of names is slow, and few texts name a file.
        if any(extension in text.casefold() for extension in self._extensions):
            text = self._without_files(text)
        return self._without_people(text)

    def _tier_name(self, name: str) -> str:
        base, sign, speaker = speaker_in(name, self._fold)
        owner = self._owners.get(name, speaker)
        if name.casefold() == owner.casefold():
            return self._speakers[owner]
        return self._text(base) + sign + self._speakers[speaker and owner]

    def _original(self, row: Row) -> str:
        """Only a folded tier is restored. Any other name that a file had for it may be a person's."""
        _, sign, speaker = speaker_in(row.original_tier, self._fold)
        if not speaker:
            return ""
        scoped = self._speakers.get(f"{splitext(row.file)[0]}:{speaker}")
        return self._tiers[row.tier] + sign + (scoped or self._speakers[speaker])
