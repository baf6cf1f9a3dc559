"""The pages that let someone in. They are plain forms, since the API is for those who are signed in."""

from django.contrib import auth
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_GET, require_http_methods

from ml.errors import EarmarkError
from webapp.accounts import attempts, invitations, links
from webapp.accounts.forms import ChoosePasswordForm, NewcomerForm, SignInForm

SPENT = "That link has been used, or has expired."
shows_a_form = require_http_methods(["GET", "HEAD", "POST"])


@login_not_required
@shows_a_form
def sign_in(request: HttpRequest) -> HttpResponse:
    form = SignInForm(request, request.POST if request.method == "POST" else None)
    if form.is_valid():
        return _enter(request, form.get_user(), _next_page(request))
    if request.user.is_authenticated and not form.is_bound:
        return redirect(_next_page(request))
    return render(request, "accounts/sign_in.html", {"form": form})


@login_not_required
@require_GET
def sign_in_by_link(request: HttpRequest, token: str) -> HttpResponse:
    if (link := links.find(token)) and links.spend(link):
        return _enter(request, link.user, _next_page(request))
    return redirect(_next_page(request)) if request.user.is_authenticated else _spent(request, SPENT)


@login_not_required
@shows_a_form
def choose_password(request: HttpRequest, token: str) -> HttpResponse:
    if not (link := links.find(token, sets_password=True)):
        return _spent(request, f"{SPENT} Ask the server's owner for another.")
    form = ChoosePasswordForm(link.user, request.POST if request.method == "POST" else None)
    if form.is_valid() and links.spend(link):
        form.save(commit=False).save(update_fields=["password"])
        return _enter(request, link.user, "/")
    return render(request, "accounts/choose_password.html", {"form": form})


@login_not_required
@shows_a_form
def join(request: HttpRequest, token: str) -> HttpResponse:
    """Only a POST spends the invitation, so a chat program's preview of the link does not."""
    if not (invitation := invitations.find(token)):
        return _spent(request, invitations.SPENT)
    page, is_sent = invitation.project.get_absolute_url(), request.method == "POST"
    if isinstance(user := request.user, User) and not invitation.name:
        if not is_sent:
            context = {"invitation": invitation, "adds_nothing": invitations.adds_nothing(invitation, user)}
            return render(request, "accounts/join.html", context)
        try:
            invitations.accept(invitation, user)
        except EarmarkError as error:
            return _spent(request, str(error))
        return redirect(page)
    form = NewcomerForm(request.POST if is_sent else None, invitation.name)
    if form.is_valid():
        name, password = form.cleaned_data["username"], form.cleaned_data["new_password1"]
        try:
            # A refusal tells that a name exists, so whoever invites cannot have many.
            with attempts.limited({f"names tried by guests of {invitation.author_id}": attempts.MANY}):
                return _enter(request, invitations.accept_as_newcomer(invitation, name, password), page)
        except EarmarkError as error:
            form.add_error("username", str(error))
    return render(request, "accounts/join.html", {"invitation": invitation, "form": form})


def _enter(request: HttpRequest, user: User, page: str) -> HttpResponse:
    auth.login(request, user)
    attempts.remember_browser(response := redirect(page), user.username)
    return response


def _spent(request: HttpRequest, reason: str) -> HttpResponse:
    attempts.count_wrong_secret(request)
    return render(request, "accounts/spent.html", {"reason": reason}, status=403)


def _next_page(request: HttpRequest) -> str:
    page = request.GET.get("next", "")
    return page if page.startswith("/") and url_has_allowed_host_and_scheme(page, None) else "/"
