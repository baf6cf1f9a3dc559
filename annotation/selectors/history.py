"""A project's history, as far as one person may see it."""

from collections.abc import Iterable
from dataclasses import dataclass
from urllib.parse import urlencode
from uuid import UUID

from django.contrib.auth.models import User
from django.db.models import OuterRef, Q, QuerySet, Subquery

from annotation.models import Annotation, Change, Patch, Project, Recording, Role, Step, Tier

OWN_KINDS = (Change.Kind.LABELS, Change.Kind.NAMING)


@dataclass(frozen=True)
class Line:
    """A change with all that it takes to show it."""

    change: Change
    revert: Change | None
    can_revert: bool
    #: Empty if it has none, or several, or the tier has been deleted.
    tier_name: str
    #: Where it is heard. Of a change in several recordings, its first annotation.
    recording: Recording | None
    start_ms: int | None
    page: str | None

    @property
    def final(self) -> str:
        return final(self.change)


def seen_by(project: Project, user: User, role: Role) -> QuerySet[Change]:
    """An annotator sees only their own, since the others' answers may be blind to them."""
    if role == Role.OWNER:
        return project.changes.all()
    overseen = [kind for kind, needed in Change.OVERSEEN_BY.items() if role.includes(needed)]
    return project.changes.filter(Q(author=user) | Q(kind__in=overseen))


def role_to_revert(change: Change, user: User) -> Role:
    is_own = change.author_id == user.pk and change.kind in OWN_KINDS
    return Role.ANNOTATOR if is_own else Change.OVERSEEN_BY[Change.Kind(change.kind)]


def final(change: Change) -> str:
    """Why nobody can revert it, if that is so."""
    if change.kind == Change.Kind.DELETION:
        return "A deleted recording cannot be brought back."
    if change.imported_id and change.reverts_id:
        return "To bring back an import that was undone, import its files again."
    return ""


def narrowed(
    changes: QuerySet[Change],
    *,
    author: str = "",
    kind: str = "",
    recordings: Iterable[Recording] | None = None,
    tier: Tier | None = None,
    annotation: UUID | None = None,
) -> QuerySet[Change]:
    changes = changes.filter(**{name: value for name, value in (("author__username", author), ("kind", kind)) if value})
    if recordings is not None:
        copies = Patch.objects.filter(recording__in=recordings).values("change")
        changes = changes.filter(_touching("recording__in", "recording__in", recordings) | Q(pk__in=copies))
    if tier:
        changes = changes.filter(_touching("tier", "tier", tier.pk))
    if annotation:
        replacing = Annotation.with_retracted.filter(pk=annotation).values("replaced_by")
        changes = changes.filter(_touching("annotation", "pk", annotation) | Q(imported__in=replacing))
    return changes


def lines(project: Project, changes: Iterable[Change], user: User, role: Role) -> list[Line]:
    """In a fixed number of queries."""
    first_step = Subquery(Step.objects.filter(change=OuterRef("pk")).order_by("pk").values("pk")[:1])
    found = list(
        Change.objects.filter(pk__in=[each.pk for each in changes])
        .select_related("author", "revert__author")
        .annotate(first_step=first_step)
    )
    steps = Step.objects.in_bulk([each.first_step for each in found if each.first_step])
    places: list[Change | Step] = [steps.get(each.first_step, each) for each in found]
    recordings = project.recordings.only("name", "project").in_bulk({each.recording_id for each in places} - {None})
    tiers = dict(project.tiers.values_list("pk", "name"))

    def line(change: Change, place: Change | Step) -> Line:
        revert, recording = getattr(change, "revert", None), recordings.get(place.recording_id)
        can_revert = not revert and not final(change) and role.includes(role_to_revert(change, user))
        page = recording.get_absolute_url() if recording else None
        if page and place.start_ms is not None:
            page += "?" + urlencode({"at": f"{place.start_ms}-{place.end_ms}", "tier": place.tier or ""})
        return Line(change, revert, can_revert, tiers.get(change.tier or 0, ""), recording, place.start_ms, page)

    return list(map(line, found, places, strict=True))


def _touching(field: str, of_annotation: str, value: object) -> Q:
    """The changes that lie there whole, or have a step there, or imported something there."""
    steps = Step.objects.filter(**{field: value}).values("change")
    imports = Annotation.with_retracted.filter(**{of_annotation: value}, imported__isnull=False).values("imported")
    return Q(**{field: value}) | Q(pk__in=steps) | Q(imported__in=imports)
