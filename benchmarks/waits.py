"""Timing what a user waits for in one synthetic project. Django must be set up before this is imported."""

import re
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any
from uuid import uuid4

import psutil
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext
from rest_framework.test import APIClient

from annotation.models import Annotation, Change
from annotation.services import jobs, people
from benchmarks.bench import timed
from benchmarks.synthetic import EVERY_MS, LENGTH_MS, NAME, TIERS, Synthetic
from tests.installation import ROOT, Visitor

RUNS, BATCH = 3, 10
API = f"/api/projects/{NAME}/"
COMMANDS = (
    "train study",
    "queue study --tier affect -n 20",
    "export study -o labels.csv",
    "export study --suggestions -o all.csv",
    "export study --format textgrid -o grids",
    "export study --format conversations -o conversations.csv",
    "import study labels.csv --dry-run",
    "agreement study",
    "speakers study",
    "conversations study",
)

type Rows = Iterator[tuple[str, str]]


def rounds(made: Synthetic) -> Rows:
    """As a worker runs them, each after a batch of labels. Memory is the most that was not mapped from files."""

    def after(*tiers: str) -> tuple[float, int]:
        for tier in tiers:
            made.label(tier, BATCH)
        return _with_memory(partial(jobs.train_now, made.project))

    def cell(runs: list[tuple[float, int]]) -> str:
        return f"{median(seconds for seconds, _ in runs):.1f} s, {max(size for _, size in runs) / 1e9:.1f} GB"

    yield "The first: the space, voices and all tiers", cell([after()])
    for tier in TIERS:
        yield f"After labels on `{tier}`", cell([after(tier) for _ in range(RUNS)])
    yield "After labels on all four", cell([after(*TIERS) for _ in range(RUNS)])


def requests(made: Synthetic) -> Rows:
    """Through Django's whole stack, as the owner. Before each, someone saves a label on every tier."""
    client = APIClient(SERVER_NAME="localhost")
    client.force_login(people.owner())
    ids = furnish(made, client)
    for name, send in asked(client, ids):
        runs, saved = [], []
        for _ in range(RUNS):
            saved += [each.pk for tier in TIERS for each in made.label(tier, 1)]
            with CaptureQueriesContext(connection) as queries:
                runs.append(timed(send))
        Annotation.objects.filter(pk__in=saved).delete()  # or they would fill a small project
        yield f"`{name}`", f"{1000 * median(runs):.0f} ({len(queries)})"


def commands(earmark: Any, folder: Path) -> Rows:
    """Each as a whole process."""
    visitor = Visitor(earmark.serve("--no-workers", "--processes", 1))
    yield "A new server's first list of recordings", f"{timed(visitor.read, f'/projects/{NAME}/recordings/'):.1f} s"
    earmark.stop()
    for command in COMMANDS:
        words = [folder / word if word.endswith((".csv", "grids")) else word for word in command.split()]
        yield f"`{command}`", f"{timed(earmark, *words):.1f} s"


def asked(client: APIClient, ids: dict[str, Any]) -> Iterator[tuple[str, Callable[[], object]]]:
    """Each route of a project that is read and that `ids` can fill in, and what the label page sends."""
    for line in (ROOT / "tests/annotation/routes.txt").read_text().splitlines():
        if (route := re.fullmatch(r"\w+ +GET\S* +(\S*~\S*)", line)) and ids.keys() >= set(re.findall(r"{(\w+)}", line)):
            url = "/" + route[1].replace("~", f"projects/{NAME}/").format(**ids)
            yield route[1].replace("~", "") or "overview", partial(_send, client.get, url)
    place = {"recording": ids["recording"], "tier": ids["tier"], "start_ms": EVERY_MS, "end_ms": EVERY_MS + LENGTH_MS}
    for path, body in {
        "queue/": {"tiers": ids["tiers"], "holder": uuid4(), "check": True},
        "annotations/": place | {"label": ids["label"]},
        "skips/": place,
        "edits/": {"add": [place | {"label": ids["label"]}]},
    }.items():
        yield f"POST api/{path}", partial(_send, client.post, API + path, body, format="json")


def furnish(made: Synthetic, client: APIClient) -> dict[str, Any]:
    """One of each thing that grows with a project, by its name in routes.txt."""

    def post(path: str, form: str = "json", **body: Any) -> Any:
        return _send(client.post, API + path, body, format=form).json()

    project = made.project
    tiers, recording = {tier.name: tier for tier in project.tiers.all()}, project.recordings.all()[0]
    event, table = tiers["event"], f"file,start,end,tier,label\n{recording.name},0,1.8,speaker,actor 0\n"
    post("import/", "multipart", file=SimpleUploadedFile("one.csv", table.encode()))
    answers = "participant,answer\n" + "".join(f"simulated,{each}\n" for each in ("ring", "light") * 20)
    post("notification-study/table/", "multipart", file=SimpleUploadedFile("answers.csv", answers.encode()))
    while not post("notification-study/report/")["is_done"]:
        pass
    post("assignments/", tiers=[tiers["valence"].pk], people=[people.owner().username])
    ids = {
        "recording": recording.pk,
        "tiers": [tiers[name].pk for name in ("speaker", "affect", "event")],
        "tier": tiers["affect"].pk,
        "label": tiers["affect"].labels.get(name="happy").pk,
        "change": Change.objects.filter(project=project).latest("pk").pk,
        "hunt": post("hunts/", tier=event.pk, labels=[event.labels.get(name="laugh").pk])["id"],
        "stretch": post("stretches/", tier=event.pk)["id"],
        "assignment": project.assignments.latest("pk").pk,
        "release": post("releases/", name=uuid4().hex, format="csv")["id"],
    }
    jobs.train_now(project)
    clusters = _send(client.get, API + "clusters/").json()
    return ids | {"stem": clusters["stem"], "cluster": clusters["results"][0]["number"]}


def _send(method: Callable[..., Any], url: str, *body: Any, **how: Any) -> Any:
    response = method(url, *body, **how)
    content = response.getvalue()
    assert response.status_code < 300, (url, content[:300])
    return response


def _with_memory(work: Callable[[], object]) -> tuple[float, int]:
    process, sizes = psutil.Process(), [0]

    def look() -> None:
        memory = process.memory_info()
        sizes.append(memory.rss - getattr(memory, "shared", 0))

    with jobs.every(0.02, look):
        began = time.perf_counter()
        work()
        return time.perf_counter() - began, max(sizes)
