from django.http import HttpRequest

from annotation.models import Project
from annotation.selectors.projects import category_tiers
from annotation.selectors.simulations import FEWEST_LABELS, results_of, shortage, simulations_of
from annotation.services import simulations as limits
from annotation.views.base import Context, project_page
from ml.simulation.plan import FEATURES, MODELS, SCORES, STRATEGIES, Plan

FOLDS = {
    "auto": "Automatic",
    "speaker": "By speaker, from the speaker tier",
    "recording": "By recording",
    "time": "Blocked in time",
    "random": "At random",
}


@project_page
def simulate(request: HttpRequest, project: Project) -> Context:
    """Shows the simulation that `?run=` names, or else the newest. The form starts from that one's plan."""
    runs = list(simulations_of(project).defer("results"))
    shown = next((run for run in runs if str(run.pk) == request.GET.get("run")), runs[0] if runs else None)
    results = results_of(shown) if shown else None
    tiers = [(tier, shortage(tier)) for tier in category_tiers(project)]
    return {
        "tiers": tiers,
        "is_possible": any(not reason for _, reason in tiers),
        "runs": runs,
        "is_busy": any(run.is_unfinished for run in runs),
        "shown": shown,
        "results": results,
        "chart": results.chart().as_json() if results else "",
        "plan": Plan(**shown.plan) if shown else Plan(features=[project.features], batch=project.batch_size),
        "choices": {"strategies": STRATEGIES, "features": FEATURES, "folds": FOLDS, "scores": SCORES, "models": MODELS},
        "limits": limits,
        "fewest": FEWEST_LABELS,
    }
