"""What an export is asked to hold."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Self

from django.contrib.auth.models import User
from django.db.models import Q

from annotation.formats.rows import MODEL, PERSON
from annotation.models import Annotation, Completion, Project
from annotation.selectors.exports.speakers import Speakers
from ml.errors import EarmarkError

SPLITS = ("train", "dev", "test")


@dataclass(frozen=True)
class Options:
    suggestions: bool = False
    #: Each of these three keeps everything if it is empty.
    tiers: Sequence[str] = ()
    annotators: Sequence[str] = ()
    source: str = ""
    #: Each person's own labels, side by side, as `annotators` gives them too.
    everyone: bool = False
    min_confidence: float | None = None
    #: The shares of train, dev and test, such as "80/10/10", or of train and test.
    split: str = ""
    anonymise: bool = False
    withdrawn: Sequence[str] = ()
    silence_private: bool = False
    #: For a format that groups speech: the silence that ends a group. None is the project's own.
    gap_ms: int | None = None
    #: For a format that adds labels up: the rule applies whoever's labels are asked for.
    one_answer: bool = False

    @property
    def with_people(self) -> bool:
        return self.source != MODEL

    @property
    def by_the_rule(self) -> bool:
        """Whether several people's labels of one sound become one."""
        return self.with_people and (self.one_answer or not (self.everyone or self.annotators))

    @property
    def with_model(self) -> bool:
        return self.source == MODEL or (self.suggestions and not self.source)

    @property
    def needs_round(self) -> bool:
        """Whether the result depends on what the models say."""
        return self.with_model or bool(self.split or self.withdrawn)

    @property
    def for_publication(self) -> bool:
        return self.anonymise or self.silence_private or bool(self.withdrawn)

    def shares(self) -> dict[str, float]:
        """Of each split that is to hold anything. They add up to 1."""
        parts = re.split(r"\s*[/,:]\s*", self.split.strip())
        numbers = [float(part) for part in parts if re.fullmatch(r"[0-9]{0,6}\.?[0-9]{1,6}", part)]
        if len(numbers) != len(parts) or len(parts) not in (2, 3) or not any(numbers):
            raise EarmarkError(f'"{self.split}" is no split. Give the shares of train, dev and test, as in 80/10/10.')
        names = SPLITS if len(parts) == 3 else SPLITS[::2]
        return {name: number / sum(numbers) for name, number in zip(names, numbers, strict=True) if number}

    def checked(self, project: Project) -> Self:
        """With every name spelt as the project spells it."""
        if self.min_confidence is not None and not 0 <= self.min_confidence <= 1:
            raise EarmarkError(f"The lowest confidence is {self.min_confidence}, but must be from 0 to 1.")
        if self.source not in ("", PERSON, MODEL):
            raise EarmarkError(f'The source is "{self.source}", but must be {PERSON} or {MODEL}.')
        if self.min_confidence is not None and not self.with_model:
            raise EarmarkError("Only suggestions have a confidence. Add the suggestions, or give no lowest confidence.")
        return replace(
            self,
            tiers=_named("tier", self.tiers, project.tiers.values_list("name", flat=True)),
            annotators=_named("annotator", self.annotators, annotators_of(project) if self.annotators else []),
            withdrawn=_named("speaker", self.withdrawn, speakers_of(project) if self.withdrawn else []),
        )


def annotators_of(project: Project) -> list[str]:
    labelled = Q(pk__in=Annotation.objects.filter(tier__project=project).values("author"))
    completed = Q(pk__in=Completion.objects.filter(tier__project=project).values("author"))
    return sorted(User.objects.filter(labelled | completed).values_list("username", flat=True))


def speakers_of(project: Project) -> list[str]:
    return Speakers(project).names


def _named(what: str, asked: Sequence[str], known: Collection[str]) -> list[str]:
    found = set()
    for name in asked:
        if not (same := [name] if name in known else [each for each in known if each.casefold() == name.casefold()]):
            some = ", ".join(list(known)[:30]) + "…" * (len(known) > 30)
            raise EarmarkError(f'The project has no {what} "{name}". It has: {some or "none"}.')
        found.update(same)
    return sorted(found)
