"""Links that let one person into a project, with a new account if they have none."""

from datetime import timedelta

from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.urls import reverse
from django.utils import timezone

from annotation.limits import LONGEST_INVITATION_DAYS, MOST_INVITATIONS
from annotation.models import Membership, Project, Role
from annotation.selectors.access import require_server_owner
from annotation.services import members, people
from ml.errors import EarmarkError
from webapp.accounts.names import accounts, called, clean_person_name
from webapp.accounts.secrets import digest_of, new_secret
from webapp.models import Invitation

DAYS = 7
SPENT = "That invitation has been used or revoked, or has expired. Ask the project's owner for another."


def invite(
    project: Project, *, role: str, author: User, address: str, days: int = DAYS, note: str = "", name: str = ""
) -> tuple[Invitation, str]:
    """The invitation and its link, which cannot be had again. A `name` hands over the labels credited to it."""
    if name:
        require_server_owner(author)
        name = _claimable(name).username
    if not 1 <= days <= LONGEST_INVITATION_DAYS:
        raise EarmarkError(f"An invitation lasts from 1 to {LONGEST_INVITATION_DAYS} days.")
    Invitation.objects.filter(expires__lt=timezone.now()).delete()
    if pending().filter(project=project).count() >= MOST_INVITATIONS:
        raise EarmarkError(f"A project can have {MOST_INVITATIONS:,} open invitations. Revoke some first.")
    secret, expires = new_secret(), timezone.now() + timedelta(days=days)
    invitation = Invitation.objects.create(
        digest=digest_of(secret), project=project, role=role, author=author, expires=expires, note=note, name=name
    )
    return invitation, address + reverse("join", args=[secret])


def pending() -> QuerySet[Invitation]:
    """One holds only while its author could still make it, or an owner who is removed could let themselves back in."""
    owns = Membership.objects.filter(project=OuterRef("project"), user=OuterRef("author"), role=Role.OWNER)
    return Invitation.objects.filter(
        Q(author__is_superuser=True) | Q(Exists(owns), name=""), author__is_active=True, expires__gt=timezone.now()
    )


def find(secret: str) -> Invitation | None:
    return pending().filter(digest=digest_of(secret)).select_related("project").first()


def adds_nothing(invitation: Invitation, user: User) -> bool:
    held = invitation.project.memberships.filter(user=user).first()
    return user.is_superuser or bool(held and Role(held.role).includes(Role(invitation.role)))


@transaction.atomic
def accept(invitation: Invitation, user: User) -> None:
    """It never lowers a role, and is not spent on someone who has no use for it, such as the owner trying it out."""
    if invitation.name:
        raise EarmarkError(f'That invitation makes the account "{invitation.name}". Open it in a browser.')
    if not adds_nothing(invitation, user):
        _spend(invitation, user)


def accept_as_newcomer(invitation: Invitation, name: str, password: str) -> User:
    hashed = make_password(password)  # slow by design, so not while the database is locked
    with transaction.atomic():
        # Names are taken in turn, since no constraint can know the letter case of every script.
        User.objects.select_for_update(no_key=True).get(pk=people.owner().pk)
        user = _claimable(invitation.name) if invitation.name else _new(name)
        user.password, user.is_active, user.last_login = hashed, True, timezone.now()
        user.save()
        _spend(invitation, user)
    return user


def _spend(invitation: Invitation, user: User) -> None:
    if not Invitation.objects.filter(pk=invitation.pk).delete()[0]:
        raise EarmarkError(SPENT)
    members.admit(invitation.project, user, Role(invitation.role))


def _new(name: str) -> User:
    if called(name := clean_person_name(name), User.objects.all()):
        raise EarmarkError("That name is taken. Choose another, or sign in if the account is yours.")
    return User(username=name)


def _claimable(name: str) -> User:
    if user := called(name, accounts()):
        raise EarmarkError(f'"{user}" has an account already, and can join by an invitation without a name.')
    return called(name, User.objects.all()) or _new(name)
