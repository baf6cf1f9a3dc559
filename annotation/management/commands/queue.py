from argparse import ArgumentParser
from typing import Any

from django.db import transaction

from annotation.formats import csv
from annotation.formats.tables import escape
from annotation.management.base import EarmarkCommand
from annotation.models import Tier
from annotation.selectors.projects import project_named
from annotation.services.lessons import next_to_label
from annotation.services.tiers import tier_to_label
from ml.affect import strategies as for_ratings
from ml.errors import EarmarkError
from ml.learning.querying import STRATEGIES, plug_in
from ml.time import to_seconds


class Command(EarmarkCommand):
    help = "Print the segments to label next, given every label so far, as CSV: file,start,end,reason."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("--tier", required=True)
        parser.add_argument("-n", type=int, default=10, help="how many (default: %(default)s)")
        parser.add_argument(
            "--strategy",
            default="default",
            help=f"{', '.join(STRATEGIES)}, or a modAL strategy's import path. "
            f"On a rating tier: {', '.join(for_ratings.STRATEGIES)}",
        )
        parser.add_argument("--seed", type=int, default=0, help="for ties and samples (default: %(default)s)")

    def handle(self, *, project: str, tier: str, n: int, strategy: str, seed: int, **options: Any) -> None:
        if n < 1 or seed < 0:
            raise EarmarkError("-n must be 1 or more, and --seed 0 or more.")
        with transaction.atomic():  # a wrong strategy must not leave a new tier behind
            asked = tier_to_label(project_named(project), tier)
            (for_ratings.named if asked.kind == Tier.Kind.RATING else plug_in)(strategy)
        chosen = next_to_label(asked, n, strategy=strategy, seed=seed)
        header = ["file", "start", "end", "reason", *["channel"] * any(item.channel for item, _ in chosen)]
        rows = (
            [escape(item.recording.name), *map(to_seconds, item.span), why, str(item.channel or "")][: len(header)]
            for item, why in chosen
        )
        self.print_data(csv.lines(header, rows))
        if len(chosen) < n:
            self.say(f"Only {len(chosen)} are left to label." if chosen else "Nothing is left to label.")
