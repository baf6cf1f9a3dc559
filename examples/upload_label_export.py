"""Upload recordings, label what Earmark asks about, and export the result. It needs only `requests`.

    export EARMARK_TOKEN=$(earmark token)
    python upload_label_export.py http://127.0.0.1:8000 PROJECT a.wav b.flac > labels.csv

The token must be that of an owner of the project. An upload that is cut off goes on where it stopped.
"""

import os
import sys
import time
import uuid
import zlib
from argparse import ArgumentParser
from pathlib import Path
from typing import Any
from urllib.parse import quote

import requests
from requests.adapters import HTTPAdapter
from urllib3 import Retry

PIECE = 8 << 20


class Project:
    def __init__(self, address: str, name: str, token: str) -> None:
        self.url = f"{address.rstrip('/')}/api/projects/{quote(name)}/"
        self.session = requests.Session()
        self.session.headers["Authorization"] = f"Bearer {token}"
        # Uploads and annotations have ids of our choosing, so even a POST is safe to repeat.
        retry = Retry(total=10, backoff_factor=0.5, allowed_methods=None, status_forcelist=[502, 503, 504, 507])
        self.session.mount(self.url, HTTPAdapter(max_retries=retry))

    def call(self, method: str, path: str, *, may_be_missing: bool = False, **options: Any) -> requests.Response:
        response = self.session.request(method, self.url + path, timeout=120, **options)
        if not response.ok and not (may_be_missing and response.status_code == 404):
            sys.exit(f"{method} {path} was answered with {response.status_code}: {response.text}")
        return response


def upload(project: Project, file: Path) -> int:
    """Returns the id of the job that adds the file."""
    size, changed = file.stat().st_size, file.stat().st_mtime_ns
    # The same file gets the same id in the next run.
    path = f"uploads/{uuid.uuid5(uuid.NAMESPACE_URL, f'{project.url} {file.resolve()} {size} {changed}')}/"
    known = project.call("GET", path, may_be_missing=True).json()
    if known.get("job"):
        return int(known["job"]["id"])
    if offset := known.get("received", 0):
        print(f"{file.name}: going on from byte {offset:,}", file=sys.stderr)
    with file.open("rb") as stream:
        crc32 = 0
        while stream.tell() < offset:
            crc32 = zlib.crc32(stream.read(min(PIECE, offset - stream.tell())), crc32)
        while True:
            crc32 = zlib.crc32(piece := stream.read(PIECE), crc32)
            terms = {"name": file.name, "size": size, "offset": offset, "crc32": crc32}
            answer = project.call("PUT", path, params=terms, data=piece)
            if answer.status_code == 201:
                return int(answer.json()["id"])
            offset += len(piece)


def wait_for(project: Project, job: int) -> None:
    # A round's job is forgotten once a later round is done.
    while (answer := project.call("GET", f"jobs/{job}/", may_be_missing=True)).ok:
        state = answer.json()
        if state["state"] == "failed":
            sys.exit(f"{state['name'] or state['kind']}: {state['message']}")
        if state["state"] not in ("waiting", "running"):
            return
        time.sleep(0.5)


def decide(item: dict[str, Any]) -> str:
    """Put your own rule or model here. `recordings/ID/clip/?start_ms=&end_ms=` gives the item's sound."""
    return "long" if item["end_ms"] - item["start_ms"] > 1500 else "short"


def label(project: Project, tier_name: str, count: int) -> None:
    tiers = {tier["name"]: tier for tier in project.call("GET", "tiers/").json()}
    tier = tiers.get(tier_name) or project.call("POST", "tiers/", json={"name": tier_name}).json()
    wait_for(project, project.call("POST", "rounds/").json()["id"])  # a round fills the queue
    holder = str(uuid.uuid4())
    taken = project.call("POST", "queue/", json={"tiers": [tier["id"]], "count": count, "holder": holder}).json()
    for item in taken["items"]:
        chosen = project.call("POST", "labels/", json={"tier": tier["id"], "name": decide(item)}).json()
        place = {key: item[key] for key in ("recording", "start_ms", "end_ms", "channel")}
        answer = {"id": str(uuid.uuid4()), "tier": tier["id"], "label": chosen["id"]}
        project.call("POST", "annotations/", json=place | answer)
    project.call("DELETE", f"queue/{holder}/")


def main() -> None:
    parser = ArgumentParser(description="Upload recordings, label some segments, and print the labels as CSV.")
    parser.add_argument("address")
    parser.add_argument("project")
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--tier", default="length")
    parser.add_argument("--count", type=int, default=10, help="segments to label, up to 50")
    asked = parser.parse_args()
    token = os.environ.get("EARMARK_TOKEN") or sys.exit("Set EARMARK_TOKEN to a token from your account page.")

    project = Project(asked.address, asked.project, token)
    for job in [upload(project, file) for file in asked.files]:
        wait_for(project, job)
    label(project, asked.tier, asked.count)
    export = project.call("GET", "export/", params={"format": "csv"}, stream=True)
    sys.stdout.buffer.writelines(export.iter_content(1 << 16))


if __name__ == "__main__":
    main()
