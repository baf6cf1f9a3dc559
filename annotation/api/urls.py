from django.urls import include, path
from drf_spectacular.views import SpectacularAPIView
from rest_framework.routers import SimpleRouter

from annotation.api import (
    annotations,
    audits,
    clusters,
    edits,
    exports,
    hunts,
    imports,
    jobs,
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
)

site = SimpleRouter(use_regex_path=False)
site.register("projects", projects.Projects, "project")
site.register("demo", projects.Demo, "demo")

project = SimpleRouter(use_regex_path=False)
project.register("tiers", tiers.Tiers, "tiers")
project.register("labels", tiers.Labels, "labels")
project.register("uploads", recordings.Uploads, "uploads")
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
project.register("skips", queue.Skips, "skips")
project.register("hunts", hunts.Hunts, "hunts")
project.register("denials", hunts.Denials, "denials")
project.register("annotations", annotations.Annotations, "annotations")
project.register("completions", annotations.Completions, "completions")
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
    *site.urls,
    path("projects/<str:project>/", include(project.urls)),
]
