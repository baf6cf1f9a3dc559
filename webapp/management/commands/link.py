from argparse import ArgumentParser
from typing import Any

from annotation.management.base import EarmarkCommand
from annotation.services import people
from webapp.accounts.links import make_link
from webapp.accounts.names import account_named
from webapp.server import last_address


class Command(EarmarkCommand):
    help = "Print a one-time sign-in link. It lasts a day."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--user", metavar="NAME", help="whom it signs in (default: the owner)")

    def handle(self, *, user: str | None, **options: Any) -> None:
        owner = people.owner()
        self.stdout.write(make_link(owner if user is None else account_named(user), last_address()))
