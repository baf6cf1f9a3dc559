import zlib
from uuid import uuid4

import numpy as np
import pytest

from annotation import paths
from annotation.models import Job
from annotation.services import projects, uploads

DATA = np.random.default_rng(0).bytes(1000)
OTHER = np.random.default_rng(1).bytes(1000)


@pytest.fixture
def upload(api, project):
    class Upload:
        id = uuid4()
        url = f"/api/projects/study/uploads/{id}/"
        file = paths.upload(project.pk, id, "a.wav")

        def put(self, start, end, data=DATA, **terms):
            terms = {"name": "a.wav", "size": 1000, "offset": start} | terms
            return api.put(self.url, data[start:end], content_type="application/octet-stream", query_params=terms)

        def get(self):
            return api.get(self.url).json()

    return Upload()


def test_the_api_says_how_much_has_arrived(upload, api):
    assert api.get(upload.url).status_code == 404
    arrived = {"size": 1000, "received": 300, "crc32": zlib.crc32(DATA[:300])}
    assert upload.put(0, 300).json() == arrived
    assert upload.get() == arrived | {"job": None}
    job = upload.put(300, 1000).json()
    assert upload.get() == {"size": 1000, "received": 1000, "crc32": zlib.crc32(DATA), "job": job}


def test_pieces_may_repeat_and_overlap(upload):
    for start, end, received in [(0, 400, 400), (0, 400, 400), (100, 200, 400), (250, 700, 700), (700, 700, 700)]:
        assert upload.put(start, end, crc32=zlib.crc32(DATA[:end])).json()["received"] == received
    assert upload.put(701, 1000).status_code == 400
    assert [upload.put(start, 1000).status_code for start in (600, 600, 0)] == [201] * 3
    assert (upload.file.read_bytes(), Job.objects.count()) == (DATA, 1)


def test_a_piece_that_a_crash_cut_short_does_not_count(upload):
    upload.put(0, 400)
    with upload.file.open("ab") as file:
        file.write(bytes(900))  # as after a power cut: the length reached the disk, and the data did not
    assert upload.get()["received"] == 400
    assert upload.put(400, 1000).status_code == 201
    assert upload.file.read_bytes() == DATA


def test_an_upload_whose_bytes_are_lost_starts_again(upload, api):
    upload.put(0, 400)
    upload.file.write_bytes(DATA[:100])
    assert (api.get(upload.url).status_code, upload.put(400, 1000).status_code) == (404, 400)
    assert upload.put(0, 1000).status_code == 201
    assert upload.file.read_bytes() == DATA


@pytest.mark.parametrize("arrived", [400, 1000])
def test_an_id_cannot_be_used_for_another_file(upload, arrived):
    upload.put(0, arrived)
    refused = [
        upload.put(400, 1000, name="b.wav"),
        upload.put(400, 900, size=900),
        upload.put(0, 1000, OTHER),
        upload.put(400, 1000, OTHER, crc32=zlib.crc32(OTHER)),
    ]
    assert [each.status_code for each in refused] == [409] * 4
    assert upload.put(400, 1000).status_code == 201
    assert upload.file.read_bytes() == DATA


def test_an_id_cannot_be_used_in_another_project(upload, owner):
    projects.create(name="other", member=owner)
    upload.put(0, 1000)
    upload.url = upload.url.replace("study", "other")
    assert upload.put(0, 1000).status_code == 409


def test_too_long_a_piece_changes_nothing(upload):
    upload.put(0, 400)
    assert upload.put(400, 1001, DATA + b"x").status_code == 400
    assert upload.get()["received"] == 400


def test_an_unfinished_upload_can_be_given_up_and_goes_after_a_day(upload, api, project, monkeypatch):
    def left():
        return [*paths.uploads(project.pk).iterdir(), *paths.upload_notes(project.pk).iterdir()]

    upload.put(0, 400)
    assert ([api.delete(upload.url).status_code for _ in range(2)], left()) == ([204, 204], [])
    upload.put(0, 400)
    uploads.discard_abandoned()
    assert len(left()) == 2
    monkeypatch.setattr(uploads, "ABANDONED_AFTER_S", -1)
    uploads.discard_abandoned()
    assert left() == []
