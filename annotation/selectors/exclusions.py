"""The people whose labels are left out."""

from django.contrib.auth.models import User
from django.db.models import Exists, OuterRef, Q, QuerySet

from annotation.models import Annotation, Completion, Denial, Exclusion, Project


def counted(project: int, person: str = "author") -> Q:
    """A condition on rows that have a `person`: that they are not left out. It adds no query of its own."""
    return ~Q(**{f"{person}__in": Exclusion.objects.filter(project=project).values("user")})


def contributors(project: Project) -> QuerySet[User]:
    """Everyone who has said anything in a project, member or not, and whoever is left out of it."""
    theirs = (
        Annotation.objects.filter(tier__project=project, author=OuterRef("pk")),
        Completion.objects.filter(tier__project=project, author=OuterRef("pk")),
        Denial.objects.filter(tier__project=project, user=OuterRef("pk")),
        project.exclusions.filter(user=OuterRef("pk")),
    )
    return User.objects.filter(Q(*map(Exists, theirs), _connector=Q.OR))


def left_out_of(project: int) -> set[int]:
    return set(Exclusion.objects.filter(project=project).values_list("user", flat=True))
