"""Who may see a project, and what they may do in it."""

from django.contrib.auth.models import AnonymousUser, User
from django.core.exceptions import PermissionDenied
from django.db.models import F, QuerySet, Value

from annotation.models import Project, Role


def visible_to(user: User | AnonymousUser) -> QuerySet[Project]:
    """Each knows the user's role in it, for `role_in`. The server's owner owns them all."""
    if not isinstance(user, User):
        return Project.objects.none()
    if user.is_superuser:
        return Project.objects.annotate(role=Value(Role.OWNER.value))
    return Project.objects.filter(memberships__user=user).annotate(role=F("memberships__role"))


def role_in(project: Project) -> Role:
    """The role of the user for whom `visible_to` found the project."""
    return Role(project.role)  # type: ignore[attr-defined]


def require(role: Role, needed: Role) -> None:
    if not role.includes(needed):
        raise PermissionDenied(
            f"That needs the role of {needed}, and yours is {role}. The project's owner can change it."
        )


def require_server_owner(user: User) -> None:
    if not user.is_superuser:
        raise PermissionDenied("Only the server's owner can do that.")
