from argparse import ArgumentParser
from typing import Any

from annotation.management.base import EarmarkCommand
from annotation.services import people
from webapp.accounts import tokens
from webapp.accounts.names import account_named


class Command(EarmarkCommand):
    help = "Print a new API token. It lasts until it is revoked on the account page."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--user", metavar="NAME", help="whom it acts as (default: the owner)")
        parser.add_argument("--name", default="command line", help="what it is for (default: %(default)s)")

    def handle(self, *, user: str | None, name: str, **options: Any) -> None:
        owner = people.owner()
        self.stdout.write(tokens.create(owner if user is None else account_named(user), name)[1])
