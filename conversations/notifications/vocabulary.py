"""A project's own words for conversations."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from conversations.notifications.situations import LABELLED, Situation


class Term(NamedTuple):
    name: str
    #: The label's id. None if the project has no such tier yet.
    id: int | None = None
    #: What the template called it, if it has been renamed since.
    first_name: str = ""

    def is_called(self, name: str) -> bool:
        return name.casefold() in (self.name.casefold(), self.first_name.casefold())


@dataclass(frozen=True)
class Vocabulary:
    #: By the fields in `LABELLED`.
    terms: dict[str, list[Term]]
    #: A rating's two ends, where they may not be −1 and 1.
    scales: dict[str, tuple[float, float]] = field(default_factory=dict)

    def now(self, subject: str, name: str, id: int | None = None) -> Term | None:
        """What has become of a label that was called so. None if it is gone."""
        terms = self.terms[subject]
        found = [each for each in terms if id and each.id == id] or [each for each in terms if each.name == name]
        return next(iter(found or [each for each in terms if each.is_called(name)]), None)

    def ids(self, situation: Situation) -> dict[str, int]:
        terms = {each: self.now(each, name) for each in LABELLED if (name := getattr(situation, each))}
        return {each: term.id for each, term in terms.items() if term and term.id}

    def renamed(self, situation: Situation, ids: dict[str, int]) -> Situation:
        """An earlier situation, with the names that its labels have now."""
        terms = {each: self.now(each, getattr(situation, each), id) for each, id in ids.items()}
        return with_labels(situation, {each: term.name for each, term in terms.items() if term})


def with_labels(situation: Situation, names: dict[str, str]) -> Situation:
    return replace(situation, **names)  # type: ignore[arg-type]
