from argparse import ArgumentParser
from typing import Any

from annotation.management.base import EarmarkCommand
from annotation.models import Role
from annotation.selectors.projects import project_named
from annotation.services import people
from annotation.services.names import clean_name
from webapp.accounts import invitations
from webapp.server import last_address


class Command(EarmarkCommand):
    help = "Print a link that lets one person into a project."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("--role", choices=Role.values, default=Role.ANNOTATOR.value, help="default: %(default)s")
        parser.add_argument(
            "--days", type=int, default=invitations.DAYS, help="until it expires (default: %(default)s)"
        )
        parser.add_argument("--note", default="", help="whom it is for, as the Team page will list it")
        parser.add_argument("--name", default="", help="the newcomer's name, such as one that label files credit")

    def handle(self, *, project: str, role: str, days: int, note: str, name: str, **options: Any) -> None:
        terms: dict[str, Any] = {"role": role, "days": days, "note": note and clean_name(note, "guest"), "name": name}
        _, link = invitations.invite(project_named(project), author=people.owner(), address=last_address(), **terms)
        self.stdout.write(link)
