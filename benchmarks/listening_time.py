"""The server's time for a live window: a whole request, with its session, the database and the models."""

import time
from base64 import b64encode
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
import soundfile

from benchmarks.bench import DATA, fresh_earmark, scratch, share_with_this_process, table
from benchmarks.listening_trials import ENROLLED_WINDOWS, in_windows, readers
from conversations.ml.windows import WINDOW_MS
from ml.audio.load import load
from ml.audio.mel import RATE
from ml.mixing.surroundings import pink
from ml.speaker.enrolment import WINDOW

URL = "/api/projects/bench/listening/"
WINDOWS = 160
#: By RAVDESS's numbers. The ratings and the types are made up: only the cost of their models matters here.
EMOTIONS = {"2": ("neutral", 0, "informal"), "3": ("happy", 1, "informal"), "5": ("angry", -1, "negatively valenced")}


def label_rows(folder: Path) -> Iterator[str]:
    """Writes a recording for each of eight actors and each emotion."""
    yield "file,start,end,tier,label"
    for actor in range(1, 9):
        for number, (affect, rating, kind) in EMOTIONS.items():
            takes = [load(file) for file in sorted(DATA.glob(f"ravdess/03-01-0{number}-02-*-{actor:02}.opus"))]
            soundfile.write(folder / (name := f"{actor}-{affect}.wav"), np.concatenate(takes), RATE)
            said = {"speaker": actor, "affect": affect, "conversation type": kind, "formality": -rating}
            for tier, label in (said | dict.fromkeys(("valence", "activation"), rating)).items():
                yield f"{name},,,{tier},{label}"


def furnish(earmark: Any, folder: Path) -> None:
    from annotation.models import Project
    from conversations.services.studies import add_template

    (audio := folder / "audio").mkdir()
    (folder / "labels.csv").write_text("\n".join(label_rows(audio)), "utf-8")
    earmark("add", "bench", audio)
    add_template(Project.objects.get())
    earmark("import", "bench", folder / "labels.csv")
    earmark("train", "bench")


def sent(client: Any, windows: Sequence[bytes]) -> tuple[list[str], Any]:
    """The figures of `WINDOWS` requests, and the last answer. The first few load and fit the models, and are apart."""
    times = []
    for n in range(-8, WINDOWS):
        body = {"windows": [{"id": str(uuid4()), "age_ms": 0, "features": _text(windows[n % len(windows)])}]}
        began = time.perf_counter(), time.process_time()
        response = client.post(f"{URL}windows/", body, "application/json")
        times.append((time.perf_counter() - began[0], time.process_time() - began[1]))
        assert response.status_code == 200, response.content
    wall, processor = 1000 * np.array(times[8:]).T
    figures = [wall.mean(), np.percentile(wall, 95), processor.mean(), 1000 * np.max(times[:8])]
    return [f"{wall.mean() / WINDOW_MS:.4f}", *(f"{ms:.1f}" for ms in figures)], response.json()


def _text(features: bytes) -> str:
    return b64encode(features).decode()


def rows() -> Iterator[list[str]]:
    from django.test import Client

    from annotation.services import people

    user, other, *_ = readers(0)
    client = Client(headers={"host": "localhost"})
    client.force_login(people.owner())
    sample = list(map(_text, in_windows(user.sample)[:ENROLLED_WINDOWS]))
    assert client.put(f"{URL}voice/", {"features": sample}, "application/json").status_code == 200
    own, others = (in_windows(np.concatenate(person.said)) for person in (user, other))
    yield ["A quiet room", *sent(client, in_windows(pink(8 * WINDOW, np.random.default_rng(0)) / 1000))[0]]
    figures, answer = sent(client, others)
    assert not answer["context"]["in_conversation"]
    yield ["Someone else's speech", *figures]
    figures, answer = sent(client, [*own, *others])
    assert all(answer["context"][name] for name in ("in_conversation", "affect", "type", "ratings")), answer
    yield ["The user's conversation, with no pauses", *figures]


def main() -> None:
    with fresh_earmark() as earmark, scratch() as folder:
        share_with_this_process(earmark)
        furnish(earmark, folder)
        table(
            ["Windows of", "Share of 2.56 s", "Mean ms", "95th percentile", "Processor", "Slowest of the first"], rows()
        )
