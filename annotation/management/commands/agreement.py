from argparse import ArgumentParser
from typing import Any

from annotation.formats import csv
from annotation.formats.tables import escape
from annotation.management.base import EarmarkCommand
from annotation.selectors.agreement import Agreement, agreement_in
from annotation.selectors.projects import project_named

HEADER = (
    "tier",
    "first",
    "second",
    "sounds",
    "same",
    "distance",
    "alpha",
    "kappa",
    "icc",
    "overlap",
    "icc_form",
    "reason",
)
CONFUSIONS = ("tier", "first", "second", "times", "share")


class Command(EarmarkCommand):
    help = "Print how far people agree on their blind labels, as CSV: for each tier, everyone and then each pair."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("--imported", action="store_true", help="take in imported labels too")
        parser.add_argument("--confusions", action="store_true", help="print which labels get confused instead")

    def handle(self, *, project: str, imported: bool, confusions: bool, **options: Any) -> None:
        tiers = agreement_in(project_named(project), imported=imported)
        if confusions:
            confused = (row for each in tiers for row in each.confused)
            rows = [
                [str(tier), *map(str, labels), str(times), _number(share)] for tier, labels, times, share in confused
            ]
        else:
            rows = [_cells(row) for each in tiers for row in (each.overall, *each.pairs)]
        self.print_data(csv.lines(CONFUSIONS if confusions else HEADER, [list(map(escape, row)) for row in rows]))
        if not tiers:
            self.say("No two people have labelled the same sound" + ("." if imported else " blind. Try --imported."))


def _cells(row: Agreement) -> list[str]:
    figures = row.figures
    coefficients = [each.value if each else None for each in (figures.alpha, figures.kappa, figures.icc)]
    numbers = map(_number, (figures.same, figures.distance, *coefficients, figures.overlap))
    return [row.tier.name, *(row.people or ("", "")), str(figures.sounds), *numbers, row.icc_form, row.reason]


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:z.4f}"
