from uuid import uuid4

import numpy as np
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from numpy.lib.recfunctions import drop_fields

from annotation import paths
from annotation.models import Project
from tests.annotation.helpers import labelled, name_speakers, suggested

FIRST_RELEASE = ("annotation", "0001_initial")


def test_a_project_of_the_first_release_keeps_its_labels_and_its_curve(owner, api):
    old = MigrationExecutor(connection).migrate([FIRST_RELEASE]).apps

    def make(model, **fields):
        return old.get_model("annotation", model).objects.create(**fields)

    try:
        project = make("Project", name="study")
        tier = make("Tier", project=project, name="voice", role="voice")
        label = make("Label", tier=tier, name="not voice", role="not_voice")
        sizes = {"rate": 16000, "channels": 1, "duration_ms": 9000, "segments": 0, "voice_ms": 0}
        place = {"recording": make("Recording", project=project, name="a.wav", **sizes), "start_ms": 5, "end_ms": 70}
        make("Annotation", id=uuid4(), tier=tier, label=label, author_id=owner.pk, how="blind", **place)
        project.round = make("Round", project=project, number=1, space_segments=9, parts=[], segments=9)
        project.save()
        make("Fit", round=project.round, tier=tier, examples=4, classes=2, unlabelled=5, suggestions="1-a", uar=0.75)
    finally:
        executor = MigrationExecutor(connection)
        executor.migrate(executor.loader.graph.leaf_nodes())

    assert labelled(Project.objects.get()) == [("a.wav", 5, 70, "voice", "not voice")]
    assert Project.objects.values_list("detector", "splits").get() == ("energy", False)
    [point] = api.get("/api/projects/study/progress/").json()[0]["curve"]
    assert (point["examples"], point["uar"], point["estimated_uar"]) == (4, 0.75, None)
    assert "Cannot tell yet" in api.get("/projects/study/progress/?by=minutes").text


def test_a_round_whose_files_know_no_channels_still_gives_its_suggestions(talk, api):
    name_speakers(talk)
    before = suggested(talk.project, "speaker")
    for file in paths.rounds(talk.project_id).glob("*.npy"):
        if (array := np.load(file)).dtype.names:
            np.save(file, drop_fields(array, "channel"))
    assert len(before) == 20
    assert suggested(talk.project, "speaker") == before
    assert api.get("/projects/study/progress/").status_code == 200
