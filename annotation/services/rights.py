"""Whose labels a person may change. Their role is looked up only when it matters, which for most labels it does not."""

from collections.abc import Iterable

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied

from annotation.models import Annotation, Project, Role
from annotation.selectors.access import role_in, visible_to


def reviews(user: User, project: Project) -> bool:
    seen = visible_to(user).filter(pk=project.pk).first()
    return seen is not None and role_in(seen).includes(Role.REVIEWER)


def require_own(user: User, project: Project, authors: Iterable[int], what: str) -> None:
    if set(authors) - {user.pk} and not reviews(user, project):
        raise PermissionDenied(f"That {what} is someone else’s, and only a reviewer can change it.")


def require_changeable(user: User, project: Project, annotations: Iterable[Annotation]) -> None:
    """To retract them or bring them back. What a file said is there for anyone to correct."""
    authors = (each.author_id for each in annotations if each.how != Annotation.How.IMPORTED)
    require_own(user, project, authors, "label")


def require_sayable(user: User, project: Project, hows: Iterable[str]) -> None:
    if (reserved := {Annotation.How.DECIDED, Annotation.How.IMPORTED} & set(hows)) and not reviews(user, project):
        raise PermissionDenied(f'Only a reviewer can save a label as "{min(reserved)}".')
