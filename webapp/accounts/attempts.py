"""Limits on guessing. The tries are rows, so every process counts the same ones, and a restart forgets none.

django-axes has one limit for all its counters, and counts a try only after it has failed, which parallel tries outrun.
"""

import ipaddress
import math
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import salted_hmac
from rest_framework.exceptions import Throttled

from webapp.accounts.names import folded
from webapp.accounts.secrets import new_secret
from webapp.models import Attempt

WINDOW = timedelta(minutes=15)
#: Failures within the window, for one name from one address or browser.
FEW = 10
#: The same for one name from anywhere, and for one address under any name.
MANY = 30
REMEMBERED = timedelta(days=365)

#: The most failures that are allowed, by what is counted.
type Limits = dict[str, int]


class TooManyAttempts(Throttled):
    wait: int

    def __init__(self, wait: timedelta) -> None:
        seconds = max(1, math.ceil(wait.total_seconds()))
        super().__init__(detail=f"Too many tries have failed. Try again in {math.ceil(seconds / 60)} min.")
        self.wait = seconds


@contextmanager
def limited(limits: Limits) -> Iterator[None]:
    """Refuse the block if a limit is reached, and count it as a failure if it raises."""
    counted = _count(limits)
    yield
    Attempt.objects.filter(pk__in=counted).delete()


def count_wrong_secret(request: HttpRequest) -> None:
    """For a link or token that was not found.

    A right one is never refused. Nobody can guess it, and it is the way in for someone whose name is being guessed at.
    """
    _count({f"secret from {_network(request)}": MANY})


def on_signing_in(request: HttpRequest, name: str) -> Limits:
    """A browser that has signed in under this name has a count of its own, which no stranger can use up."""
    name, network = folded(name), _network(request)
    if browser := request.get_signed_cookie(_cookie(name), None, max_age=REMEMBERED):
        return {f"browser {browser}": FEW, f"known browsers of {name}": MANY}
    return {f"from {network} as {name}": FEW, f"as {name}": MANY, f"from {network}": MANY}


def remember_browser(response: HttpResponse, name: str) -> None:
    response.set_signed_cookie(
        _cookie(folded(name)),
        new_secret(),
        max_age=REMEMBERED,
        path=reverse("sign-in"),
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )


def _count(limits: Limits) -> list[int]:
    hashed = {_hash(what): most for what, most in limits.items()}
    _refuse_past(hashed, [])  # before any write, so that a flood does not hold up labels
    Attempt.objects.filter(made__lte=timezone.now() - WINDOW).delete()
    own = [attempt.pk for attempt in Attempt.objects.bulk_create(Attempt(key=key) for key in hashed)]
    try:
        _refuse_past(hashed, own)  # others may have been counted meanwhile
    except TooManyAttempts:
        Attempt.objects.filter(pk__in=own).delete()
        raise
    return own


def _refuse_past(limits: Limits, own: list[int]) -> None:
    since = timezone.now() - WINDOW
    recent = Attempt.objects.filter(made__gt=since).exclude(pk__in=own).order_by("-made")
    if blocking := [each.made for key, most in limits.items() for each in recent.filter(key=key)[most - 1 : most]]:
        raise TooManyAttempts(max(blocking) - since)


def _network(request: HttpRequest) -> str:
    """Behind a proxy, waitress has put the visitor's address here. With IPv6 one visitor has a whole /64."""
    try:
        address = ipaddress.IPv6Address(text := request.META.get("REMOTE_ADDR", ""))
    except ValueError:
        return str(text)
    return str(address.ipv4_mapped or ipaddress.IPv6Network((int(address), 64), strict=False))


def _cookie(name: str) -> str:
    """The signature covers the cookie's name, so it holds for this person alone."""
    return f"earmark-known-{_hash(name)[:16]}"


def _hash(text: str) -> str:
    """People type their password into the field for the name, so that is not kept either."""
    return salted_hmac(__name__, text, algorithm="sha256").hexdigest()
