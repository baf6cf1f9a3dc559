"""A project on a running server, used by a client that tries again as the browser does."""

import io
import json
import time
from http.client import HTTPException
from itertools import count
from urllib.error import HTTPError
from urllib.parse import urlencode
from uuid import uuid4

import soundfile

from tests.browser.studies import Study
from tests.faults.traps import PATIENCE_S
from tests.installation import eventually
from tests.sounds import HIGH, LOW, RATE, turns

TURNS = 12
_seeds = count()


def insist(request):
    """Its answer, once there is one that is no failure of the server's."""

    def attempt():
        try:
            return [request()]
        except (OSError, HTTPException) as error:
            if isinstance(error, HTTPError) and error.code < 500:
                raise
            return None

    return eventually(attempt, PATIENCE_S)[0]


def refusal(request):
    """The status and the message with which it fails, or None if it does not."""
    try:
        request()
    except HTTPError as error:
        text = error.read().decode()
        return error.code, json.loads(text)["detail"] if "json" in error.headers["Content-Type"] else text
    return None


def talk():
    """A WAV file of turns by a low and a high voice. Audio is stored by its hash, so each has noise of its own."""
    samples = turns([LOW, HIGH] * (TURNS // 2), next(_seeds))
    soundfile.write(file := io.BytesIO(), samples, RATE, format="WAV")
    return file.getvalue()


class Corpus(Study):
    def __init__(self, address, visitor):
        super().__init__(address, visitor)
        self.id, self.speaker = self.call("")["id"], self.tier("speaker")["id"]
        self.voices = [self.call("labels/", "POST", tier=self.speaker, name=name)["id"] for name in ("low", "high")]
        self.acknowledged = []

    def begin(self, audio=None):
        """With one recording, and a tier that has been trained."""
        self.upload("first.wav", audio or talk())
        self.settle()
        [self.recording] = self.recordings()
        for turn in range(4):
            self.save(self.label(turn))
        self.train()
        return self

    def upload(self, name, data, id=None):
        query = urlencode({"name": name, "size": len(data)})
        return json.loads(self.visitor.read(f"{self.api}uploads/{id or uuid4()}/?{query}", "PUT", data))

    def label(self, turn):
        place = {"recording": self.recording["id"], "start_ms": 2000 * turn + 500, "end_ms": 2000 * turn + 1500}
        return place | {"id": str(uuid4()), "tier": self.speaker, "label": self.voices[turn % 2]}

    def save(self, label):
        self.call("annotations/", "POST", **label)
        self.acknowledged.append(label["id"])

    def recordings(self):
        return self.every("recordings/")

    def every(self, path):
        rows = (page := self.call(f"{path}?limit=5000"))["results"]
        while page["next"]:
            rows += (page := self.call(f"{path}?limit=5000&offset={len(rows)}"))["results"]
        return rows

    def settle(self):
        """Until no job is left to do. None may fail."""
        deadline = time.monotonic() + PATIENCE_S
        while left := [job for job in insist(lambda: self.every("jobs/")) if job["state"] not in ("done", "skipped")]:
            assert time.monotonic() < deadline, left
            assert all(job["state"] != "failed" for job in left), left
            time.sleep(0.1)

    def assert_whole(self, recordings):
        """The work ends by itself: each recording and label is there once, and a round has taken in all of them."""
        self.settle()
        assert [each["segments"] for each in self.recordings()] == [TURNS] * recordings
        assert sorted(row["id"] for row in self.every("annotations/")) == sorted(self.acknowledged)
        suggested = self.said("speaker", "model")
        assert len(suggested) == TURNS * recordings - len(set(self.said("speaker")))
        assert all(label == ["low", "high"][start // 2000 % 2] for start, _, label in suggested)
