"""Django's own forms, for names in any letter case."""

from typing import Any

from django import forms
from django.contrib.auth.forms import AuthenticationForm, SetPasswordForm
from django.contrib.auth.models import User

from annotation.limits import LONGEST_NAME
from webapp.accounts import attempts
from webapp.accounts.names import accounts, called


class SignInForm(AuthenticationForm):
    error_messages = {"invalid_login": "That name and password do not match."}

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields["username"].label = "Name"

    def clean_username(self) -> str:
        user = called(name := self.cleaned_data["username"], accounts())
        return user.username if user else str(name)

    def clean(self) -> dict[str, Any]:
        if self.errors:
            return self.cleaned_data
        assert self.request
        with attempts.limited(attempts.on_signing_in(self.request, self.cleaned_data["username"])):
            return super().clean()


class ChoosePasswordForm(SetPasswordForm):  # type: ignore[type-arg]
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields["new_password1"].label = "Password"
        self.fields["new_password2"].label = "Password again"


class NewcomerForm(ChoosePasswordForm):
    username = forms.CharField(
        label="Name", max_length=LONGEST_NAME, widget=forms.TextInput({"autocomplete": "username", "autofocus": True})
    )
    field_order = ["username"]

    def __init__(self, data: Any, name: str) -> None:
        """`name` is the one that the invitation fixes, if it does."""
        super().__init__(User(), data, initial={"username": name})
        self.fields["username"].disabled = bool(name)

    def clean_username(self) -> str:
        self.user.username = self.cleaned_data["username"]  # so that a password like it is refused
        return str(self.user.username)
