"""The data card: what an export holds, who said it, and how it was chosen."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter

from annotation.formats.rows import MODEL, PERSON, Corpus, Document
from annotation.selectors.exports.options import SPLITS, Options
from annotation.templatetags.figures import count, duration

SOURCES = (
    "People's labels have the source `person`. A model's suggestions have the source `model`, or stand on tiers "
    "marked `[model]`: nobody has checked them. Times are in seconds."
)
RULE = "a reviewer's decision, else the majority, with ties left out; for ratings, the mean"
#: Where a writer's name for a loss does not say what it counted.
WORDING = {"annotators": "the annotator's name on labels"}


class Tally:
    """Counts what goes into an export."""

    def __init__(self) -> None:
        #: By tier, source, annotator and how.
        self.rows: Counter[tuple[str, str, str, str]] = Counter()
        #: Each recording's split, and each split's length.
        self.splits: dict[str, str] = {}
        self.ms: Counter[str] = Counter()

    def add(self, document: Document) -> None:
        self.rows.update(map(attrgetter("tier", "source", "annotator", "how"), document.rows))
        self.splits[document.recording.name] = document.recording.split
        self.ms[document.recording.split] += document.recording.duration_ms

    def labels(self, source: str, tier: str | None = None) -> int:
        return sum(n for (on, by, *_), n in self.rows.items() if by == source and tier in (None, on))

    def summary(self) -> str:
        return (
            f"{count(len(self.splits), 'recording')} ({duration(self.ms.total())}), with "
            f"{count(self.labels(PERSON), 'label')} by people and {count(self.labels(MODEL), 'suggestion')} by a model."
        )


def omissions(corpus: Corpus) -> list[str]:
    return [f"{WORDING.get(what, what)}: {n:,}" for what, n in sorted(corpus.left_out.items()) if n]


def card(corpus: Corpus, tally: Tally, options: Options, facts: Sequence[str], remarks: Sequence[str]) -> str:
    """Markdown, with no date or path, so that the same corpus always gets the same card."""
    tiers = [(each.name, each.kind, *(tally.labels(by, each.name) for by in (PERSON, MODEL))) for each in corpus.tiers]
    people: Counter[tuple[str, str]] = Counter()
    for (_, source, annotator, how), n in tally.rows.items():
        people[(annotator, how) if annotator else ("several", "mean")] += n * (source == PERSON)
    sizes = Counter(tally.splits.values())
    splits = [(name, sizes[name], duration(tally.ms[name])) for name in SPLITS if sizes[name]]
    sections = {
        "Labels": _table(("Tier", "Kind", "By people", "By a model"), [row for row in tiers if any(row[2:])]),
        "Annotators": _table(("Annotator", "How", "Labels"), [(*who, n) for who, n in sorted((+people).items())]),
        "Splits": _table(("Split", "Recordings", "Length"), splits),
        "Settings": _list([*facts, *_settings(options, corpus, tally)]),
        "Left out": _list(omissions(corpus)),
        "Remarks": _list(remarks),
    }
    parts = [f"# {corpus.name}", f"{tally.summary()} Exported from Earmark.", SOURCES]
    return "\n\n".join(parts + [f"## {title}\n\n{text}" for title, text in sections.items() if text]) + "\n"


def _settings(options: Options, corpus: Corpus, tally: Tally) -> Iterator[str]:
    """Names come from the export, not from the options, which hold the real ones."""
    yield f"People's labels: {'yes' if options.with_people else 'no'}"
    yield f"Suggestions: {'yes' if options.with_model else 'no'}"
    if options.tiers:
        yield f"Only the tiers: {', '.join(tier.name for tier in corpus.tiers)}"
    if options.annotators:
        yield f"Only the annotators: {', '.join(sorted({key[2] for key in tally.rows} - {''}))}"
    if options.with_people and len({key[2] for key in tally.rows} - {""}) + corpus.has_means > 1:
        yield f"Where several people labelled one sound: {RULE if options.by_the_rule else 'each label, side by side'}"
    if options.min_confidence:
        yield f"Lowest confidence: {options.min_confidence:g}"
    if options.gap_ms:
        yield f"Gap: {options.gap_ms / 1000:g} s"
    if options.split:
        yield f"Split by speaker: {', '.join(f'{name} {share:.0%}' for name, share in options.shares().items())}"
    if options.anonymise:
        yield "Names of annotators, speakers and files: replaced"
    if options.withdrawn:
        yield f"Withdrawn speakers: {len(options.withdrawn)}"
    if options.silence_private:
        yield "Private intervals: silenced"


def _table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    def line(cells: Iterable[object]) -> str:
        texts = (f"{cell:,}" if isinstance(cell, int) else " ".join(str(cell).split()) for cell in cells)
        return "| " + " | ".join(text.replace("|", r"\|").replace("<", r"\<") for text in texts) + " |"

    return "\n".join(map(line, [header, ["---"] * len(header), *rows])) if rows else ""


def _list(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)
