from collections.abc import Callable
from secrets import token_urlsafe

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin

from webapp.accounts.attempts import TooManyAttempts

# Nothing inline runs or styles. The icons of the API's documentation are data URLs.
POLICY = (
    "default-src 'self'; script-src 'self'; style-src 'self'{nonce}; img-src 'self' data:; "
    "object-src 'none'; frame-ancestors 'none'; base-uri 'none'; form-action 'self'"
)
_NONCE = "earmark.style_nonce"

View = Callable[[HttpRequest], HttpResponse]


def private_responses(get_response: View) -> View:
    """Keep recordings and labels out of caches, and other sites' scripts out of pages."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        nonce = f" 'nonce-{request.META[_NONCE]}'" if _NONCE in request.META else ""
        response.setdefault("Cache-Control", "no-store")
        response.setdefault("Content-Security-Policy", POLICY.format(nonce=nonce))
        return response

    return middleware


def policy_context(request: HttpRequest) -> dict[str, Callable[[], str]]:
    """wavesurfer writes a style element. Only a page that asks for the nonce has one in its policy."""
    return {"style_nonce": lambda: request.META.setdefault(_NONCE, token_urlsafe(16))}


class AttemptsMiddleware(MiddlewareMixin):
    """Answers too many tries on a page, as the REST framework does in the API."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, TooManyAttempts):
            return None
        response = render(request, "429.html", {"reason": error.detail}, status=429)
        response["Retry-After"] = error.wait
        return response
