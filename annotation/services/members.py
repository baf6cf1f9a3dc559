"""Who is in a project. People come and go, and their labels stay."""

from django.contrib.auth.models import User
from django.db import transaction

from annotation.models import Lease, Membership, Project, Role
from annotation.services import erasures
from annotation.services.jobs import lock
from ml.errors import EarmarkError


@transaction.atomic
def admit(project: Project, user: User, role: Role) -> Membership:
    """Make them a member, or change their role."""
    if role != Role.OWNER:
        _keep_an_owner(project, user)
    if not role.includes(Role.ANNOTATOR):
        _end_leases(project, user)
    return project.memberships.update_or_create(user=user, defaults={"role": role})[0]


@transaction.atomic
def remove(project: Project, user: User) -> None:
    _keep_an_owner(project, user)
    _end_leases(project, user)
    project.memberships.filter(user=user).delete()
    erasures.order(project)  # what was theirs alone, such as a voiceprint, goes with the membership


def _keep_an_owner(project: Project, leaving: User) -> None:
    lock(project)  # or two owners could each remove the other
    owners = project.memberships.filter(role=Role.OWNER, user__is_active=True)
    if list(owners.values_list("user", flat=True)) == [leaving.pk]:
        raise EarmarkError(f'"{leaving}" is the only owner of this project. Make someone else an owner first.')


def _end_leases(project: Project, user: User) -> None:
    Lease.objects.filter(tier__project=project, user=user).delete()
