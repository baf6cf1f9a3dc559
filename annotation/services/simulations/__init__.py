"""Starting, stopping and deleting a project's simulations. The other modules here are slow to import."""

from dataclasses import asdict

from django.contrib.auth.models import User
from django.db import transaction

from annotation.models import Job, Project, Simulation, Tier
from annotation.selectors.simulations import shortage, simulations_of
from annotation.units import check_per_segment
from ml.errors import EarmarkError
from ml.simulation.plan import Plan

# The server is shared, so these are tighter than the command's.
#: Of a tier with more examples, a random sample takes part.
MOST_EXAMPLES = 20_000
LARGEST_BUDGET = 2_000
MOST_SEEDS = MOST_FOLDS = 10
#: In all runs together.
MOST_ROUNDS = 10_000
MOST_UNFINISHED = 3
MOST_KEPT = 100


@transaction.atomic
def start(tier: Tier, plan: Plan, *, author: User) -> Simulation:
    check_per_segment(tier, "a simulation")
    if reason := shortage(tier):
        raise EarmarkError(reason)
    if (rounds := plan.rounds(MOST_EXAMPLES, plan.fold_count)) > MOST_ROUNDS:
        raise EarmarkError(
            f"That is {rounds:,} rounds, and {MOST_ROUNDS:,} are the most. Raise the batch, or choose fewer "
            "strategies, seeds or labels. `earmark simulate` takes more."
        )
    project = Project.objects.select_for_update().get(pk=tier.project_id)
    if simulations_of(project).filter(job__state__in=Job.UNFINISHED).count() >= MOST_UNFINISHED:
        raise EarmarkError(f"{MOST_UNFINISHED} simulations are under way already. Wait for one, or stop one.")
    if simulations_of(project).count() >= MOST_KEPT:
        raise EarmarkError(f"The project has {MOST_KEPT} simulations, which is the most. Delete some.")
    job = project.jobs.create(kind=Job.Kind.SIMULATION)
    return Simulation.objects.create(job=job, tier=tier, author=author, plan=asdict(plan))


def stop(simulation: Simulation) -> None:
    """Its worker notices within a round. One that has ended stays as it is."""
    Job.objects.filter(pk=simulation.job_id, state__in=Job.UNFINISHED).update(state=Job.State.SKIPPED, message="")
    simulation.job.refresh_from_db()


def delete(simulation: Simulation) -> None:
    simulation.job.delete()
