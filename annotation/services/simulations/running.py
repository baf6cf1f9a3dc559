"""A simulation's job."""

import time
from functools import partial

from annotation.models import Job, Simulation
from annotation.services.claims import Claim, Superseded
from annotation.services.simulations.from_tiers import task_of
from ml.cores import CORES
from ml.simulation.plan import Plan
from ml.simulation.runs import simulate

#: Half the cores are left to the people who are labelling.
PROCESSES = min(max(1, CORES // 2), 4)
LOOK_EVERY_S = 0.3


def run(claim: Claim) -> None:
    wanted, looked = Simulation.objects.filter(job__in=claim.row()), time.monotonic()

    def report(message: str, progress: float) -> None:
        nonlocal looked
        claim.report(message, progress)
        if time.monotonic() - looked >= LOOK_EVERY_S:
            looked = time.monotonic()
            if not wanted.exists():
                raise Superseded

    try:
        if simulation := wanted.select_related("tier__project").first():
            plan = Plan(**simulation.plan)
            task = task_of(simulation.tier, plan.features, report)
            results = simulate(task, plan, processes=PROCESSES, progress=partial(report, "replaying"))
            with claim.committing():
                Simulation.objects.filter(pk=simulation.pk).update(results=results.as_dict())
    finally:
        # Deleting a tier deletes its simulations, and leaves their jobs.
        Job.objects.filter(kind=Job.Kind.SIMULATION, simulation=None).delete()
