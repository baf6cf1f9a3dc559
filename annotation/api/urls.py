from django.urls import include, path
from django.views.decorators.csrf import ensure_csrf_cookie
from django.views.generic import TemplateView
from drf_spectacular.views import SpectacularAPIView
from rest_framework.routers import SimpleRouter

from annotation.api import (
    accounts,
    agreement,
    annotations,
    assignments,
    audits,
    clusters,
    edits,
    exports,
    guidelines,
    history,
    hunts,
    imports,
    jobs,
    members,
    practice,
    progress,
    projects,
    queue,
    recordings,
    review,
    segmenting,
    simulations,
    speakers,
    tiers,
    timeline,
    uploads,
)

site = SimpleRouter(use_regex_path=False)
site.register("projects", projects.Projects, "project")
site.register("demo", projects.Demo, "demo")
site.register("tokens", accounts.Tokens, "tokens")
site.register("people", accounts.People, "people")

project = SimpleRouter(use_regex_path=False)
project.register("members", members.Members, "members")
project.register("invitations", members.Invitations, "invitations")
project.register("tiers", tiers.Tiers, "tiers")
project.register("labels", tiers.Labels, "labels")
project.register("uploads", uploads.Uploads, "uploads")
project.register("tiers", guidelines.GuidedTiers, "guided-tiers")
project.register("labels", guidelines.GuidedLabels, "guided-labels")
project.register("guidelines", guidelines.Guidelines, "guidelines")
project.register("examples", guidelines.Examples, "examples")
project.register("history", history.History, "history")
project.register("recordings", recordings.Recordings, "recordings")
project.register("recordings", timeline.Timelines, "timelines")
project.register("segments", review.Segments, "segments")
project.register("segmenting", segmenting.Segmenting, "segmenting")
project.register("speakers", speakers.Speakers, "speakers")
project.register("enrolments", speakers.Enrolments, "enrolments")
project.register("clusters", clusters.Clusters, "clusters")
project.register("namings", clusters.Namings, "namings")
project.register("edits", edits.Edits, "edits")
project.register("jobs", jobs.Jobs, "jobs")
project.register("rounds", jobs.Rounds, "rounds")
project.register("queue", queue.Queue, "queue")
project.register("assignments", assignments.Assignments, "assignments")
project.register("practice", practice.Practice, "practice")
project.register("skips", queue.Skips, "skips")
project.register("hunts", hunts.Hunts, "hunts")
project.register("denials", hunts.Denials, "denials")
project.register("annotations", annotations.Annotations, "annotations")
project.register("completions", annotations.Completions, "completions")
project.register("agreement", agreement.Agreement, "agreement")
project.register("disagreements", agreement.Disagreements, "disagreements")
project.register("annotators", agreement.Annotators, "annotators")
project.register("progress", progress.Progress, "progress")
project.register("stretches", audits.Stretches, "stretches")
project.register("audits", audits.Audits, "audits")
project.register("simulations", simulations.Simulations, "simulations")
project.register("import", imports.Imports, "import")
project.register("export", exports.Export, "export")
project.register("releases", exports.Releases, "releases")

app_name = "api"
urlpatterns = [
    path("", SpectacularAPIView.as_view(), name="schema"),
    path("docs/", ensure_csrf_cookie(TemplateView.as_view(template_name="api_docs.html")), name="docs"),
    path("account/", accounts.Account.as_view({"get": "retrieve"}), name="account"),
    path("account/password/", accounts.Account.as_view({"post": "password"}), name="password"),
    path("account/join/", accounts.Account.as_view({"post": "join"}), name="join"),
    *site.urls,
    path("projects/<str:project>/", include(project.urls)),
]
