from argparse import ArgumentParser
from typing import Any

from annotation.management.base import EarmarkCommand
from annotation.selectors.progress import TierProgress, tier_progress
from annotation.selectors.projects import learnt_tiers, project_named
from annotation.services import jobs
from annotation.templatetags.figures import coefficient, coefficients, count, interval
from ml.errors import EarmarkError


class Command(EarmarkCommand):
    help = "Run a round now: retrain each tier whose labels changed, and refresh its suggestions and queue."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")

    def handle(self, *, project: str, **options: Any) -> None:
        target = project_named(project)
        before = target.round_id
        jobs.train_now(target)
        if not target.round:
            raise EarmarkError(f'"{target}" has no segments to learn from. Add recordings with `earmark add`.')
        self.say(f"Round {target.round.number} is " + ("up to date." if target.round_id == before else "done."))
        for progress in tier_progress(target, learnt_tiers(target)):
            if progress.fit and progress.fit.examples:
                self.say(_describe(progress))


def _describe(progress: TierProgress) -> str:
    fit = progress.fit
    assert fit
    facts = [count(fit.examples, "example"), f"{fit.unlabelled:,} unlabelled"]
    if fit.confidence is not None:
        facts.append(f"mean confidence {fit.confidence:.0%}")
    if progress.accuracy:
        facts.append(f"accuracy {interval(progress.accuracy)} by {count(fit.checks, 'check')}")
    if fit.uar is not None:
        facts.append(f"leave-one-out UAR {fit.uar:.0%}")
    if progress.ccc:
        checked = f"correlation {coefficients(progress.correlation)} and CCC {coefficients(progress.ccc)}"
        facts.append(f"{checked} by {count(fit.checks, 'check')}")
    if fit.ccc is not None:
        facts.append(f"held-out correlation {coefficient(fit.correlation)} and CCC {coefficient(fit.ccc)}")
    return f"{progress.tier}: {', '.join(facts)}. {progress.advice}".rstrip()
