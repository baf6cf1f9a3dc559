"""How much each person has labelled, how fast, and how often as the model would have."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import timedelta

from django.contrib.auth.models import AnonymousUser, User
from django.db.models import Count, F, Q

from annotation.models import Annotation, Comparison, Denial, Project, Role
from annotation.selectors.access import role_in
from annotation.selectors.effort import GIVEN_HERE, time_by_person
from annotation.selectors.exclusions import contributors, left_out_of
from ml.estimates.estimate import Estimate
from ml.estimates.shares import wilson


@dataclass(frozen=True)
class WithModel:
    """Of someone's labels where the model had a suggestion, how many say the same."""

    agreed: int
    compared: int

    @property
    def share(self) -> Estimate | None:
        return wilson(self.agreed, self.compared) if self.compared else None


@dataclass(frozen=True)
class Pace:
    user: User
    is_member: bool
    is_left_out: bool
    #: Those that stand: given here, with a hunt's denials but without a trace's points; and imported.
    labels: int
    imported: int
    active_ms: int
    seen: WithModel
    blind: WithModel

    @property
    def seconds_per_label(self) -> float | None:
        return self.active_ms / 1000 / self.labels if self.labels and self.active_ms else None


def limited_to(user: User | AnonymousUser, project: Project) -> User | None:
    """The user, if they may see only their own figures. The project is one that `visible_to` found for them."""
    assert isinstance(user, User)
    return None if role_in(project).includes(Role.REVIEWER) else user


def pace_in(project: Project, only: User | None = None) -> list[Pace]:
    """For everyone who has said anything or is left out, member or not, by name."""

    def whose(person: str) -> Q:
        return Q(**{person: only}) if only else Q()

    labels, imported = Counter[int](), Counter[int]()
    said = Annotation.objects.filter(whose("author"), tier__project=project).values_list("author")
    traced = Q(rating__isnull=False, start_ms=F("end_ms"))
    counts = said.annotate(here=Count("pk", filter=GIVEN_HERE & ~traced), brought=Count("pk", filter=~GIVEN_HERE))
    for pk, here, brought in counts:
        labels[pk], imported[pk] = here, brought
    denials = Denial.objects.filter(whose("user"), tier__project=project)
    labels.update(dict(denials.values_list("user").annotate(Count("pk"))))
    with_model = defaultdict[tuple[int, bool], Counter[bool]](Counter)
    compared = Comparison.objects.filter(
        whose("annotation__author"), annotation__tier__project=project, annotation__retracted=None
    )
    for pk, how, agrees, n in compared.values_list("annotation__author", "annotation__how", "agrees").annotate(
        Count("pk")
    ):
        with_model[pk, how == Annotation.How.BLIND][agrees] += n

    left_out, spent = left_out_of(project.pk), time_by_person(project, only)
    members = set(project.memberships.values_list("user", flat=True))
    users = contributors(project).filter(Q(pk=only.pk) if only else Q())
    return [
        Pace(
            user,
            user.pk in members or user.is_superuser,
            user.pk in left_out,
            labels[user.pk],
            imported[user.pk],
            spent[user.pk] // timedelta(milliseconds=1),
            *(
                WithModel(with_model[user.pk, blind][True], with_model[user.pk, blind].total())
                for blind in (False, True)
            ),
        )
        for user in sorted(users, key=lambda user: user.username.casefold())
    ]
