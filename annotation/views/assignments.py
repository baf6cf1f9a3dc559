from django.core.paginator import Paginator
from django.db.models import Count, Sum
from django.http import Http404, HttpRequest

from annotation.models import Assignment, Project
from annotation.selectors.assignments import assignments_of, chosen, folders, labellers
from annotation.selectors.projects import learnt_tiers
from annotation.selectors.workload import by_recording, workload
from annotation.views.base import Context, id_in, project_page

RECORDINGS_A_PAGE = 100
NAMES_SHOWN = 5


@project_page
def assignments(request: HttpRequest, project: Project) -> Context:
    """`?folder=`, `?search=` and `?unassigned` choose what to assign. `?assignment=ID` shows one, by recording."""
    context = {"labellers": labellers(project), "orders": list(Assignment.Order)}
    if (pk := id_in(request, "assignment")) is not None:
        if not (found := workload(project, assignments_of(project).filter(pk=pk))):
            raise Http404
        listing = Paginator(by_recording(found[0]), RECORDINGS_A_PAGE).get_page(request.GET.get("page"))
        return context | {"work": found[0], "listing": listing}
    folder, search = (request.GET.get(name, "").replace("\0", "").strip() for name in ("folder", "search"))
    unassigned = "unassigned" in request.GET
    recordings = chosen(project, folder=folder, search=search, unassigned=unassigned)
    return context | {
        "workload": workload(project, assignments_of(project)),
        "tiers": learnt_tiers(project),
        "folders": folders(project),
        "choice": {"folder": folder, "search": search, "unassigned": unassigned},
        "chosen": recordings.aggregate(recordings=Count("pk"), segments=Sum("segments", default=0)),
        "names": recordings.values_list("name", flat=True)[:NAMES_SHOWN],
    }
