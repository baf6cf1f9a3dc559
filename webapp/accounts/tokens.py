"""API tokens. One acts as the person who made it, with their roles."""

from datetime import timedelta
from typing import Any

from django.contrib.auth.models import User
from django.utils import timezone
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from annotation.limits import MOST_TOKENS
from annotation.services.names import clean_name
from ml.errors import EarmarkError
from webapp.accounts.attempts import count_wrong_secret
from webapp.accounts.links import check_active
from webapp.accounts.secrets import digest_of, new_secret
from webapp.models import Token

#: So that people, and scanners for leaked secrets, can tell what it is.
PREFIX = "earmark_"
#: A write for every request would double the cost of saving a label.
NOTE_USE_EVERY = timedelta(hours=1)


def create(user: User, name: str) -> tuple[Token, str]:
    """The token and its secret, which cannot be had again."""
    check_active(user)
    if user.tokens.count() >= MOST_TOKENS:
        raise EarmarkError(f"One person can have {MOST_TOKENS} tokens. Revoke one first.")
    secret = PREFIX + new_secret()
    return user.tokens.create(name=clean_name(name, "token"), digest=digest_of(secret)), secret


class TokenAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, Token] | None:
        if (secret := _offered(request)) is None:
            return None
        token = Token.objects.filter(digest=digest_of(secret), user__is_active=True).select_related("user").first()
        if not token:
            count_wrong_secret(request)
            raise AuthenticationFailed("That token is wrong, or was revoked. Make another on your account page.")
        if not token.used or token.used < timezone.now() - NOTE_USE_EVERY:
            Token.objects.filter(pk=token.pk).update(used=timezone.now())
        return token.user, token

    def authenticate_header(self, request: Request) -> str | None:
        """A wrong token gets 401. A browser that is signed out gets 403."""
        return None if _offered(request) is None else "Bearer"


class TokenScheme(OpenApiAuthenticationExtension):
    target_class = TokenAuthentication
    name = "token"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer", "description": "From your account page, or `earmark token`."}


def _offered(request: Request) -> str | None:
    scheme, _, secret = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
    return secret.strip() if scheme.lower() in ("bearer", "token") else None
