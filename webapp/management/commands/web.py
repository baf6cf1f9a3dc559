import socket
from argparse import ArgumentParser
from typing import Any

from annotation.management.base import EarmarkCommand
from webapp import server
from webapp.workers import exit_with_parent


class Command(EarmarkCommand):
    help = "For `serve`: answer requests on the socket that it has opened, until it ends."
    runs_own_jobs = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("descriptor", type=int)
        parser.add_argument("host")

    def handle(self, *, descriptor: int, host: str, **options: Any) -> None:
        exit_with_parent()
        server.prepare(socket.socket(fileno=descriptor), host).run()
