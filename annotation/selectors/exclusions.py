"""The people whose labels are left out."""

from django.db.models import Q

from annotation.models import Exclusion


def counted(project: int, person: str = "author") -> Q:
    """A condition on rows that have a `person`: that they are not left out. It adds no query of its own."""
    return ~Q(**{f"{person}__in": Exclusion.objects.filter(project=project).values("user")})


def left_out_of(project: int) -> set[int]:
    return set(Exclusion.objects.filter(project=project).values_list("user", flat=True))
