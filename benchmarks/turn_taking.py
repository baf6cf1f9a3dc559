"""The pages about conversations, at 1,000 hours with 50,000 speaker labels and a million segments.

There is no audio: the round is made up, with a suggested speaker for each segment. Times are the processor's.
"""

import time
from statistics import median
from typing import Any

import numpy as np

from benchmarks.bench import fresh_earmark, share_with_this_process, table
from ml.files import save_array
from ml.learning.belief import SUGGESTION
from ml.learning.pool import SEGMENT, Part

RECORDINGS, SEGMENTS_EACH, LABELS_EACH, SPEAKERS = 1000, 1000, 50, 20
EVERY_MS, LENGTH_MS = 3600, 1800


def fill(project: Any, author: Any) -> None:
    from annotation import paths
    from annotation.models import Annotation
    from annotation.services import tiers

    tier = project.tiers.get(name="speaker")
    speakers = np.array([tiers.add_label(tier, name=f"speaker {n}").pk for n in range(SPEAKERS)])
    facts = {"rate": 16_000, "channels": 1, "duration_ms": 3_600_000, "voice_ms": 1_800_000, "segments": SEGMENTS_EACH}
    recordings = [project.recordings.create(name=f"{n:04}", digest=f"{n:064}", **facts).pk for n in range(RECORDINGS)]
    segments = np.zeros(RECORDINGS * SEGMENTS_EACH, SEGMENT)
    segments["recording"] = np.repeat(recordings, SEGMENTS_EACH)
    segments["start"] = np.tile(np.arange(SEGMENTS_EACH) * EVERY_MS, RECORDINGS)
    segments["end"] = segments["start"] + LENGTH_MS
    suggested = np.zeros(len(segments), SUGGESTION)
    suggested["label"] = speakers[
        (segments["recording"] + np.random.default_rng(0).integers(4, size=len(segments))) % SPEAKERS
    ]

    labelled = segments["start"] < LABELS_EACH * EVERY_MS
    places, labels = segments[["recording", "start", "end"]][labelled].tolist(), suggested["label"][labelled].tolist()
    Annotation.objects.bulk_create(
        Annotation(recording_id=pk, start_ms=start, end_ms=end, tier=tier, label_id=label, author=author, how="blind")
        for (pk, start, end), label in zip(places, labels, strict=True)
    )
    Part(segments, np.zeros((len(segments), 1), np.int8)).save(paths.rounds(project.pk) / "part")
    save_array(paths.rounds(project.pk) / "speakers.npy", suggested)
    project.round = project.rounds.create(number=1, parts=["part"], space_segments=0, segments=len(segments))
    tier.fits.create(round=project.round, suggestions="speakers", examples=len(labels), classes=SPEAKERS, unlabelled=0)
    project.save()


def main() -> None:
    with fresh_earmark() as earmark:
        share_with_this_process(earmark)
        from django.test import Client

        from annotation.services import jobs, people, projects

        with jobs.without_workers():
            project = projects.create(name="bench", member=people.owner())
            fill(project, people.owner())
        client = Client(SERVER_NAME="localhost")
        client.force_login(people.owner())

        def cost(path: str) -> float:
            began = time.process_time()
            assert client.get(f"/projects/bench/{path}").status_code == 200
            return time.process_time() - began

        def costs(query: str) -> list[str]:
            one = f"conversations/{project.recordings.all()[0].pk}/0/{query}"
            first = cost(f"conversations/{query}")
            later = [median(cost(path) for _ in range(5)) for path in (f"conversations/{query}&page=7", one)]
            return [f"{seconds:.2f} s" for seconds in (first, *later)]

        cost("recordings/")  # which loads the code and the pool
        rows = [["People's labels", *costs("?suggestions=false")], ["With suggestions", *costs("?suggestions=true")]]
    table(["", "The list, after a change", "The list again", "One conversation"], rows)


if __name__ == "__main__":
    main()
