from collections.abc import Callable

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin

from webapp.accounts.attempts import TooManyAttempts
from webapp.accounts.pages import browser_context

type View = Callable[[HttpRequest], HttpResponse]


def private_responses(get_response: View) -> View:
    """Keep recordings and labels out of caches."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response.setdefault("Cache-Control", "no-store")
        return response

    return middleware


def same_account(get_response: View) -> View:
    """Refuse an open page once someone else has signed in beside it, or its work would be saved as theirs."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if (account := request.headers.get("X-Earmark-Account")) and account != browser_context(request).get("account"):
            return JsonResponse({"detail": "The person who opened that page is no longer signed in."}, status=403)
        return get_response(request)

    return middleware


class AttemptsMiddleware(MiddlewareMixin):
    """Answers too many tries on a page, as the REST framework does in the API."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, TooManyAttempts):
            return None
        response = render(request, "429.html", {"reason": error.detail}, status=429)
        response["Retry-After"] = error.wait
        return response
