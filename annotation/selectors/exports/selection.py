"""A project as a `Corpus`: people's labels, and the machine's for the rest."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Protocol

from annotation.formats.clips import TURN
from annotation.formats.rows import PERSON, RATING, Corpus, Document, LabelInfo, TierInfo
from annotation.models import Project, Tier
from annotation.selectors.exports.aliases import Aliases
from annotation.selectors.exports.card import Tally, card
from annotation.selectors.exports.documents import Documents, Entry, entries_of
from annotation.selectors.exports.guesses import Guesses
from annotation.selectors.exports.options import Options
from annotation.selectors.exports.private import Private
from annotation.selectors.exports.speakers import Speakers
from annotation.selectors.exports.splits import Splits
from annotation.selectors.exports.vocabulary import Vocabulary
from annotation.selectors.exports.withdrawal import Withdrawal


class Step(Protocol):
    """One of the things that can be done to a corpus on its way out."""

    @property
    def remarks(self) -> list[str]: ...

    def tier(self, info: TierInfo) -> TierInfo: ...

    def apply(self, entry: Entry, document: Document, left_out: Counter[str]) -> None:
        """Change the document in place, and count what is taken out."""


class Selection:
    """What the options choose of a project. Anything that can fail does so here, before the first document."""

    def __init__(self, project: Project, options: Options, facts: Sequence[str] = (), *, turns: bool = False) -> None:
        """`facts` are lines for the card's settings. With `turns`, an unchosen speaker tier comes as `TURN`."""
        self.options = options = options.checked(project)
        self.entries = everything = entries_of(project)
        self.aliases: Aliases | None = None
        self.tally = Tally()

        tiers, guesses = list(project.tiers.prefetch_related("labels")), Guesses(project)
        chosen = {tier.name for tier in tiers if not options.tiers or tier.name in options.tiers}
        self._turns = {tier.name for tier in tiers if turns and tier.role == Tier.Role.SPEAKER} - chosen
        self._dropped: set[str] = set()
        self._steps = list(self._prepare(project, guesses)) if options.for_publication or options.split else []
        self.remarks = [remark for step in self._steps for remark in step.remarks]

        infos = [_info(tier) for tier in tiers if tier.name in chosen - self._dropped]
        for step in self._steps:
            infos = list(map(step.tier, infos))
        tiers = [tier for tier in tiers if tier.name in chosen | self._turns]
        self._documents = Documents(project, tiers, options, guesses)
        self.corpus = Corpus("corpus" if self.aliases else project.name, infos, self._each)
        self.corpus.has_means, self.corpus.gap_ms = self._documents.has_means, options.gap_ms or 0
        self.corpus.left_out["recordings of withdrawn speakers"] = len(everything) - len(self.entries)
        facts = [*facts, *[f"Features: {project.extractor}"] * bool(project.extractor)]
        self.corpus.card = lambda: card(self.corpus, self.tally, options, facts, self.remarks)

    def _prepare(self, project: Project, guesses: Guesses) -> Iterator[Step]:
        """The steps that the options ask for. They may also drop and reorder entries, and drop tiers."""
        options, everything, speakers = self.options, self.entries, Speakers(project)
        hiding: list[Withdrawal | Private] = []
        if options.withdrawn:
            hiding.append(withdrawal := Withdrawal(everything, speakers, guesses, options))
            self.entries = [entry for entry in everything if entry.pk not in withdrawal.only]
            self._dropped = withdrawal.tiers
        if options.silence_private:
            hiding.append(Private(project))
        if hiding:
            yield from hiding
            yield Vocabulary(project, [step.drops for step in hiding])
        if options.split:
            yield Splits(self.entries, speakers, guesses, options)
        if options.anonymise:
            self.aliases = aliases = Aliases(project, everything, speakers)
            self.entries = sorted(self.entries, key=lambda entry: aliases.files[entry.name])
            yield aliases  # last, since the others know people by their real names

    def _each(self) -> Iterator[Document]:
        # A writer may go through twice, and nothing must be counted twice for it.
        self.tally, left_out = Tally(), Counter[str]()
        for entry, document in self._documents.of(self.entries, left_out):
            for step in self._steps:
                step.apply(entry, document, left_out)
            turns = [row for row in document.rows if row.tier in self._turns] if self._turns else []
            if turns:
                document.rows = [row for row in document.rows if row.tier not in self._turns]
            self.tally.add(document)
            document.rows += [row._replace(tier=TURN) for row in turns if row.source == PERSON]
            yield document
        self.corpus.left_out |= left_out
        self.remarks += [remark for step in self._steps for remark in step.remarks if remark not in self.remarks]


def _info(tier: Tier) -> TierInfo:
    labels = [LabelInfo(label.name, label.colour, label.role) for label in tier.labels.all()]
    scale = (tier.low, tier.high) if tier.kind == RATING else None
    anchors = [stop.anchor for stop in tier.scale.worded_stops] if scale and any(tier.anchors) else []
    hidden = tier.hide_suggestions
    return TierInfo(tier.name, tier.kind, tier.role, scale, labels, hidden, tier.steps, anchors, tier.unit)
