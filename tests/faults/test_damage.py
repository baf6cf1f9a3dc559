"""Files of the data folder that are cut short, emptied, deleted or overwritten, under a running server."""

import io
import json
import os
import random
import re
import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from hashlib import sha256
from itertools import cycle
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urlencode

import numpy as np
import pytest
import redis

from ml.features import load
from ml.files import LARGE, load_array, save_array
from ml.learning.space import Space
from tests.faults.corpus import Corpus, refusal, talk
from tests.faults.traps import PATIENCE_S
from tests.installation import eventually
from tests.sounds import vowel


def garbage(size):
    return random.Random(0).randbytes(size)


def overwrite(file, start, size):
    with file.open("rb+") as opened:
        opened.seek(start)
        opened.write(garbage(size))


def truncated(file):
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 3 // 4])


def emptied(file):
    file.write_bytes(b"")


def deleted(file):
    file.unlink()


def garbled(file):
    overwrite(file, 0, file.stat().st_size)


def garbled_within(file):
    """Its header and its size still look right."""
    overwrite(file, file.stat().st_size * 3 // 4, 16)


DAMAGES = [truncated, emptied, deleted, garbled, garbled_within]
#: Each kind's files, and what shows it to people.
KINDS = {
    "peaks": ("audio/*/{digest}.peaks.npy", "outline"),
    "vectors": ("vectors/*/{digest}.*.classic*.npy", "vectors"),
    "interval vectors": ("projects/{id}/intervals/*.npy", "retrained"),
    "space": ("projects/{id}/rounds/*.npz", "similar"),
    "codes of a part": ("projects/{id}/rounds/*.codes.npy", "grid"),
    "segments of a part": ("projects/{id}/rounds/*.segments.npy", "export"),
    "suggestions": ("projects/{id}/rounds/*-????????????.npy", "export"),
    "verdicts": ("projects/{id}/rounds/*.verdicts.npy", "disputed"),
    "checked": ("projects/{id}/rounds/*.checked.npy", "progress"),
    "map": ("projects/{id}/rounds/*.map*.npy", "map"),
    "voiceprints": ("projects/{id}/voices/*.npy", "clusters"),
}
PAGES = ["", "label/", "review/", "map/", "speakers/", "recordings/", "progress/", "export/"]


class Sights(Corpus):
    """What people see of a project that has every kind of derived file."""

    def __init__(self, site):
        super().__init__(site.address, site.visitor)
        self.folder, self.audio = site.folder, talk()
        self.begin(self.audio)
        self.save(self.label(4) | {"end_ms": 8800})  # too little of a segment to stand for it
        self.call("clusters/", "POST")
        self.train()

    def files(self, kind):
        return sorted(self.folder.glob(KINDS[kind][0].format(id=self.id, digest=sha256(self.audio).hexdigest())))

    def ask(self, path, **query):
        return self.call(f"{path}?{urlencode(query)}")

    def outline(self):
        return self.ask(f"recordings/{self.recording['id']}/peaks/")

    def vectors(self):
        archive = zipfile.ZipFile(io.BytesIO(self.visitor.read(f"{self.api}export/?format=vectors&zip=true")))
        # Not their last bits, which depend on the number of threads.
        return archive.read("index.csv"), np.load(archive.open("vectors.npy")).shape

    def retrained(self):
        self.save(self.label(0))
        self.train()
        return self.export()

    def similar(self):
        stretch = {"recording": self.recording["id"], "start_ms": 600, "end_ms": 1400, "tier": self.speaker}
        return [card["start_ms"] % 4000 for card in self.ask("segments/similar/", **stretch, limit=3)["results"]]

    def grid(self):
        return {card["start_ms"] for card in self.ask("segments/suggested/", label=self.voices[0])["results"]}

    def export(self):
        return self.said("speaker", "model")

    def disputed(self):
        return self.ask("segments/disputed/", tier=self.speaker)["count"]

    def progress(self):
        return [each["suggested"] for each in self.visitor.progress(self.name)["speaker"]["classes"]]

    def map(self):
        return self.ask("segments/map/", tier=self.speaker)["start_ms"]

    def clusters(self):
        return self.ask("clusters/").get("stem")

    def queue(self):
        items = self.call("queue/", "POST", tiers=[self.speaker], holder=self.acknowledged[0], count=50)["items"]
        return {(item["start_ms"], item["questions"][0]["suggestion"] is None) for item in items}


def look(sight):
    """None while the server says that it is being made again. It must never fail outright."""
    try:
        return sight()
    except HTTPError as error:
        if error.code != 400 or "when the round has finished" not in json.load(error)["detail"]:
            raise


def is_whole(file):
    return (Space.load(file) if file.suffix == ".npz" else load_array(file)) is not None


@pytest.fixture(scope="module")
def sights(shared):
    return Sights(shared)


def damage_and_recover(sights, kinds, damage, *more):
    views = [getattr(sights, name) for name in dict.fromkeys([*(KINDS[kind][1] for kind in kinds), *more])]
    before = [view() for view in views]
    for kind in kinds:
        assert sights.files(kind), kind
        for file in sights.files(kind):
            damage(file)
            assert not is_whole(file), file
    for page in [*PAGES, f"recordings/{sights.recording['id']}/"] * bool(more):
        sights.visitor.read(f"/projects/{sights.name}/{page}")

    def has_recovered():
        shown = [look(view) is not None for view in views]
        return all(shown) and all(any(map(is_whole, sights.files(kind))) for kind in kinds)

    eventually(has_recovered, PATIENCE_S)
    sights.settle()
    assert [view() for view in views] == before


@pytest.mark.parametrize(("kind", "damage"), list(zip(KINDS, cycle(DAMAGES))))
def test_to_look_at_a_damaged_file_has_it_made_again(site, sights, kind, damage):
    damage_and_recover(sights, [kind], damage)


@pytest.mark.parametrize("damage", DAMAGES)
def test_every_derived_file_is_damaged_at_once(site, sights, damage):
    for prints in sights.folder.glob(f"vectors/*/{sha256(sights.audio).hexdigest()}.*"):
        if prints not in sights.files("vectors"):
            damage(prints)  # the recording's own voiceprints, from which the project's are gathered
    damage_and_recover(sights, KINDS, damage, "queue")


@pytest.mark.parametrize("damage", [truncated, deleted, garbled, garbled_within])
def test_damaged_audio_is_named_and_adding_the_file_again_mends_it(site, sights, damage):
    clip = partial(
        sights.visitor.read, f"{sights.api}recordings/{sights.recording['id']}/clip/?start_ms=0&end_ms=24000"
    )
    before = clip()
    damage(*site.folder.glob(f"audio/*/{sha256(sights.audio).hexdigest()}.flac"))
    status, message = refusal(clip)
    assert status == 400
    assert re.fullmatch(r'The stored audio of "first.wav" is (damaged|missing.*)\. Add the file again\.', message)
    sights.upload("first.wav", sights.audio)
    sights.settle()
    assert clip() == before
    assert sorted(row["id"] for row in sights.every("annotations/")) == sorted(sights.acknowledged)


def test_a_round_that_needs_damaged_audio_runs_once_that_is_mended(site):
    sights = Sights(site)
    before = sights.export()
    for file in [*site.folder.glob(f"audio/*/{sha256(sights.audio).hexdigest()}.flac"), *sights.files("vectors")]:
        garbled_within(file)
    deleted(*sights.files("codes of a part"))
    assert look(sights.export) is None
    [job] = eventually(lambda: [job for job in sights.every("jobs/") if job["state"] == "failed"], PATIENCE_S)
    assert job["message"] == 'The stored audio of "first.wav" is damaged. Add the file again.'
    sights.upload("first.wav", sights.audio)
    eventually(lambda: look(sights.export) == before, PATIENCE_S)


def test_work_goes_on_after_damaged_messages(shared):
    site, corpus = shared, Corpus(shared.address, shared.visitor).begin()
    restarts = site.log.read_text().count("was started again")
    if url := os.environ.get("CELERY_BROKER_URL"):
        name = site("shell", "-v0", "-c", "from django.conf import settings; print(settings.INSTALLATION)").stdout
        with redis.Redis.from_url(url) as broker:
            broker.lpush(f"earmark-{name.strip()}:ingest", garbage(100))
        # kombu cannot pass over it, so it costs the worker that takes it.
        restarts += 1
        eventually(lambda: site.log.read_text().count("was started again") == restarts, PATIENCE_S)
        corpus.upload("second.wav", talk())
    else:
        with ThreadPoolExecutor() as client, site.holding("rename */broker/*.ingest.msg") as trap:
            client.submit(corpus.upload, "second.wav", talk())
            trap.caught()
            message = next(site.folder.glob("broker/*.ingest.msg.*"))
            for n, damage in enumerate(DAMAGES):
                damage(Path(shutil.copy(message, copy := message.with_name("copy"))))
                if copy.exists():
                    copy.rename(message.with_name(f"{n}.ingest.msg"))
            garbled_within(message)
        eventually(lambda: not list(site.folder.glob("broker/?.ingest.msg")), PATIENCE_S)
    corpus.assert_whole(recordings=2)
    assert site.log.read_text().count("was started again") == restarts


@pytest.mark.parametrize("damage", DAMAGES)
def test_the_encoders_graph_is_assembled_again(encoder, graph, tmp_path, damage):
    damage(Path(shutil.copy(graph, tmp_path)))
    sound = vowel(1, 200)
    assert load.load_extractor("encoder", tmp_path)(sound).tobytes() == encoder(sound).tobytes()
    assert (tmp_path / graph.name).read_bytes() == graph.read_bytes()


@pytest.fixture(scope="module")
def graph(encoder, tmp_path_factory):
    load.load_extractor("encoder", folder := tmp_path_factory.mktemp("graph"))
    return next(folder.iterdir())


@pytest.mark.parametrize("rows", [5, LARGE // 4], ids=["read", "mapped"])
def test_no_damage_to_an_array_goes_unnoticed(tmp_path, rows):
    save_array(tmp_path / "a.npy", array := np.arange(rows))
    whole = (tmp_path / "a.npy").read_bytes()
    places = sorted({*range(0, 160, 1 if rows == 5 else 16), len(whole) // 2, *range(len(whole) - 20, len(whole))})
    for n, at in enumerate(places):
        for kind, content in enumerate([whole[:at], whole[:at] + bytes([whole[at] ^ 16]) + whole[at + 1 :]]):
            (file := tmp_path / f"{n}-{kind}.npy").write_bytes(content)
            if (kind, at) == (0, 128 + array.nbytes):  # with no seal, as Earmark 0.2 wrote it
                np.testing.assert_array_equal(load_array(file), array)
            else:
                assert load_array(file) is None
            file.unlink()
