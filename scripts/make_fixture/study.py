"""One person's work on synthetic vowels. Recordings are uploaded, so that no row holds a path."""

import io
import json
from pathlib import Path
from uuid import uuid4

import soundfile
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.db import connection

from annotation import paths
from annotation.models import Job, Label, Project
from annotation.services import jobs, people
from scripts.make_fixture import conversations, team
from scripts.make_fixture.client import PROJECT, Client, turn
from tests.sounds import HIGH, LOW, PLAIN, RATE, turns

IMPORTED = "file,start,end,tier,label\ntalk.wav,0.5,1.5,affect,happy\ntalk.wav,2.5,3.5,affect,sad\n"
LISTS = ["annotations/", "assignments/", "disagreements/", "history/", "invitations/", "members/", "practice/"]


def make(folder: Path) -> None:
    """Fill the data folder, and write beside it its backup and what this version exports."""
    call_command("migrate", verbosity=0)
    owner = Client(people.owner())
    with jobs.without_workers():
        owner.post("/api/projects/", name=PROJECT, description="Synthetic vowels, labelled by a script.", **PLAIN)
        project = Project.objects.get()
        _upload(owner, "talk.wav", [LOW, HIGH] * 5)
        jobs.finish(project.jobs.all(), "ingest")
        jobs.train_now(project)
        _label(owner, project)
        conversations.study(owner, project)
        team.work(owner, project)
        jobs.train_now(project)
        owner.post("releases/", name="first", format="csv")
        _upload(owner, "waiting.wav", [LOW])
    for name, options in {"labels.csv": "", "suggestions.csv": "&suggestions=true"}.items():
        (folder / name).write_bytes(owner.send("GET", f"export/?format=csv{options}").getvalue())
    counts = {path: owner.send("GET", path).data["count"] for path in LISTS + conversations.LISTS}
    (folder / "counts.json").write_text(json.dumps(counts, indent=2) + "\n")
    Job.objects.update(worker="")  # it names this machine
    (paths.root() / "secret-key").unlink()
    call_command("backup", folder / "backup.zip")
    connection.close()


def _sound(pitches: list[int]) -> bytes:
    """At 8 kHz and in 11 bits, to be small."""
    samples = (turns(pitches)[::2] * 1024).round() / 1024
    soundfile.write(file := io.BytesIO(), samples, RATE // 2, format="WAV")
    return file.getvalue()


def _upload(owner: Client, name: str, pitches: list[int]) -> None:
    data = _sound(pitches)
    owner.send("PUT", f"uploads/{uuid4()}/?name={name}&size={len(data)}", data, content_type="audio/wav")


def _label(owner: Client, project: Project) -> None:
    talk, tiers = project.recordings.get(), {tier.name: tier.pk for tier in project.tiers.all()}
    speakers = [owner.post("labels/", tier=tiers["speaker"], name=name)["id"] for name in ("low", "high")]
    rating = owner.post("tiers/", name="valence", kind="rating")["id"]
    for n in range(6):
        owner.post("annotations/", tier=tiers["speaker"], label=speakers[n % 2], **turn(talk, n))
        owner.post("annotations/", tier=rating, rating=[-0.5, 0.75][n % 2], **turn(talk, n))
    notes = owner.post("tiers/", name="notes", kind="text")["id"]
    owner.post("annotations/", tier=notes, text='=naïve, "quoted"\nand broken', **turn(talk, 1))

    laugh, cough = (Label.objects.get(name=name).pk for name in ("laugh", "cough"))
    mistake = owner.post("annotations/", tier=tiers["event"], label=cough, **turn(talk, 1))["id"]
    owner.post("edits/", remove=[mistake], add=[{"tier": tiers["event"], "label": laugh, **turn(talk, 1)}])
    owner.post("completions/", tier=tiers["event"], recording=talk.pk, start_ms=0, end_ms=6000)
    owner.post("skips/", id=uuid4(), tier=tiers["affect"], **turn(talk, 7))
    hunt = owner.post("hunts/", tier=tiers["event"], labels=[laugh])["id"]
    owner.post("denials/", hunt=hunt, **turn(talk, 8))
    owner.post("stretches/", tier=tiers["event"])
    table = {"file": SimpleUploadedFile("affect.csv", IMPORTED.encode()), "annotator": "script"}
    owner.send("POST", "import/", table, format="multipart")
    sample = {"file": SimpleUploadedFile("low.wav", _sound([LOW] * 2)), "speaker": speakers[0]}
    owner.send("POST", "enrolments/", sample, format="multipart")
