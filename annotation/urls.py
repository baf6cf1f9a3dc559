from django.urls import path

from annotation.views import (
    agreement,
    assignments,
    audits,
    exports,
    imports,
    projects,
    recordings,
    review,
    simulations,
    speakers,
    team,
)

urlpatterns = [
    path("", projects.projects, name="projects"),
    path("projects/", projects.projects),
    path("projects/<str:name>/", projects.overview, name="overview"),
    path("projects/<str:name>/label/", projects.label, name="label"),
    path("projects/<str:name>/recordings/", recordings.recordings, name="recordings"),
    path("projects/<str:name>/recordings/<int:pk>/", recordings.timeline, name="timeline"),
    path("projects/<str:name>/review/", review.review, name="review"),
    path("projects/<str:name>/map/", review.map_, name="map"),
    path("projects/<str:name>/speakers/", speakers.speakers, name="speakers"),
    path("projects/<str:name>/progress/", projects.progress, name="progress"),
    path("projects/<str:name>/audit/", audits.audit, name="audit"),
    path("projects/<str:name>/simulate/", simulations.simulate, name="simulate"),
    path("projects/<str:name>/team/", team.team, name="team"),
    path("projects/<str:name>/team/assignments/", assignments.assignments, name="assignments"),
    path("projects/<str:name>/team/agreement/", agreement.agreement, name="agreement"),
    path("projects/<str:name>/team/disagreements/", agreement.disagreements, name="disagreements"),
    path("projects/<str:name>/team/pace/", agreement.pace, name="pace"),
    path("projects/<str:name>/import/", imports.import_, name="import"),
    path("projects/<str:name>/export/", exports.export, name="export"),
    path("projects/<str:name>/settings/", projects.settings, name="settings"),
]
