from argparse import ArgumentParser, BooleanOptionalAction
from typing import Any

from django.db import transaction

from annotation.formats.charts import as_csv
from annotation.management.base import EarmarkCommand
from annotation.services import people
from ml.errors import EarmarkError
from webapp.accounts import control
from webapp.accounts.names import account_named
from webapp.server import last_address


class Command(EarmarkCommand):
    help = "Change someone's account. With no option, print it, or all of them, as CSV."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", nargs="?")
        parser.add_argument(
            "--reset-password",
            action="store_true",
            help="end their password, sessions and tokens, and print a link for choosing a new password",
        )
        parser.add_argument("--active", dest="is_active", action=BooleanOptionalAction, help="whether they can sign in")
        parser.add_argument(
            "--owns-server", dest="is_superuser", action=BooleanOptionalAction, help="whether they own the server"
        )

    def handle(self, *, name: str | None, reset_password: bool, **options: Any) -> None:
        people.owner()
        flags = {flag: options[flag] for flag in ("is_active", "is_superuser") if options[flag] is not None}
        if not flags and not reset_password:
            return self._list(name)
        if not name:
            raise EarmarkError("Name the account to change. `earmark account` lists them.")
        with transaction.atomic():
            user = control.change(account_named(name), **flags)
            link = reset_password and control.reset_password(user, last_address())
        return self.stdout.write(link) if link else self._list(name)

    def _list(self, name: str | None) -> None:
        listed = control.everyone().filter(pk=account_named(name).pk) if name else control.everyone()
        rows = [
            (
                user.username,
                "yes" if user.is_active else "no",
                "yes" if user.is_superuser else "no",
                "; ".join(f"{each.project} ({each.role})" for each in user.memberships.all()),
            )
            for user in listed
        ]
        self.print_data([as_csv([("name", "active", "owns_server", "projects"), *rows])])
