"""Changing accounts, which is for the server's owner."""

from django.contrib.auth import SESSION_KEY
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.db import transaction
from django.db.models import Prefetch, QuerySet
from django.db.models.functions import Lower

from annotation.models import Lease, Membership
from annotation.services import people
from ml.errors import EarmarkError
from webapp.accounts import attempts
from webapp.accounts.links import make_link
from webapp.accounts.names import accounts
from webapp.models import Invitation, SignInLink


def everyone() -> QuerySet[User]:
    memberships = Prefetch("memberships", Membership.objects.select_related("project"))
    return accounts().prefetch_related(memberships).order_by(Lower("username"), "pk")


def change_password(user: User, *, old_password: str, new_password: str) -> None:
    """The one thing here that people do for themselves. Whoever has only signed in by link has no old one to give."""
    if user.has_usable_password():
        with attempts.limited({f"old password of {user.pk}": attempts.FEW}):
            if not user.check_password(old_password):
                raise EarmarkError("That is not your present password. The server's owner can reset it.")
    user.set_password(new_password)
    user.save(update_fields=["password"])
    SignInLink.objects.filter(user=user, sets_password=True).delete()


@transaction.atomic
def reset_password(user: User, address: str, *, by: User | None = None) -> str:
    """Shut out whoever knows the old one, and return a link for choosing a new one. Commands give no `by`."""
    if user == by:
        raise EarmarkError("That would sign you out. Change your own password on your account page.")
    user.set_unusable_password()
    user.save(update_fields=["password"])
    _shut_out(user)
    return make_link(user, address, sets_password=True)


@transaction.atomic
def change(user: User, *, by: User | None = None, **flags: bool) -> User:
    """Set `is_active` or `is_superuser`. Their labels and memberships stay."""
    if not all(flags.values()):
        if user.username == people.OWNER:
            raise EarmarkError(
                f'"{user}" is the account that `earmark link` signs in, so it stays the server\'s owner.'
            )
        if user == by:
            raise EarmarkError("That would lock you out. Ask another of the server's owners to do it.")
    if user.is_active and flags.get("is_active") is False:
        _shut_out(user)
    User.objects.filter(pk=user.pk).update(**flags)
    user.refresh_from_db()
    return user


def _shut_out(user: User) -> None:
    """End every way in that they have, or could have given themselves."""
    user.tokens.all().delete()
    SignInLink.objects.filter(user=user).delete()
    Invitation.objects.filter(author=user).delete()
    Lease.objects.filter(user=user).delete()
    theirs = [each.pk for each in Session.objects.iterator() if each.get_decoded().get(SESSION_KEY) == str(user.pk)]
    Session.objects.filter(pk__in=theirs).delete()
