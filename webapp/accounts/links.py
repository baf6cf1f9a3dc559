"""One-time links to an account: to sign in, or to choose a password."""

from datetime import timedelta

from django.contrib.auth.models import User
from django.urls import reverse
from django.utils import timezone
from django.utils.http import urlencode

from ml.errors import EarmarkError
from webapp.accounts.secrets import digest_of, new_secret
from webapp.models import SignInLink

LIFETIME = timedelta(hours=24)


def make_link(user: User, address: str, page: str = "", *, sets_password: bool = False) -> str:
    check_active(user)
    secret, now = new_secret(), timezone.now()
    SignInLink.objects.filter(expires__lt=now).delete()
    SignInLink.objects.create(digest=digest_of(secret), user=user, expires=now + LIFETIME, sets_password=sets_password)
    path = reverse("choose-password" if sets_password else "sign-in", args=[secret])
    return address + path + (f"?{urlencode({'next': page})}" if page else "")


def find(secret: str, *, sets_password: bool = False) -> SignInLink | None:
    usable = SignInLink.objects.filter(expires__gt=timezone.now(), user__is_active=True, sets_password=sets_password)
    return usable.filter(digest=digest_of(secret)).select_related("user").first()


def spend(link: SignInLink) -> bool:
    """Of two requests with the same link, only one deletes it."""
    return bool(link.delete()[0])


def check_active(user: User) -> None:
    if not user.is_active:
        raise EarmarkError(f'The account "{user}" is deactivated. Activate it first.')
