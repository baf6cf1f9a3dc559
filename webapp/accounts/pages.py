"""One's own account, and for the server's owner everyone's."""

from django.conf import settings
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.csrf import ensure_csrf_cookie

from annotation.limits import LONGEST_NAME
from annotation.selectors.access import require_server_owner
from annotation.services.people import OWNER
from webapp.accounts.control import everyone


@ensure_csrf_cookie
def account(request: HttpRequest) -> HttpResponse:
    return render(request, "accounts/account.html", {"longest_name": LONGEST_NAME})


@ensure_csrf_cookie
def people(request: HttpRequest) -> HttpResponse:
    assert isinstance(request.user, User)
    require_server_owner(request.user)
    return render(request, "accounts/people.html", {"people": everyone(), "first_owner": OWNER})


def browser_context(request: HttpRequest) -> dict[str, str]:
    """Whose unsaved work the browser may hold for this page."""
    user = getattr(request, "user", None)
    return {"account": f"{settings.INSTALLATION}-{user.pk}"} if user and user.is_authenticated else {}
