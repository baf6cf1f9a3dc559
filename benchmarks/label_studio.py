"""A throwaway Label Studio with one annotated recording, for comparison with the timeline."""

import json
import os
import secrets
import socket
import subprocess
import time
import urllib.request
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.sax.saxutils import quoteattr

from playwright.sync_api import Page

from benchmarks.bench import scratch
from tests.installation import ROOT

type Region = tuple[int, int, str]  # start ms, end ms, label

COMMAND = ROOT / "benchmarks" / ".label-studio" / "bin" / "label-studio"
EMAIL = "bench@example.com"
OFFLINE = {
    "COLLECT_ANALYTICS": "false",
    "FEATURE_FLAGS_OFFLINE": "true",
    "FRONTEND_SENTRY_DSN": "",
    "LATEST_VERSION_CHECK": "false",
    "SENTRY_DSN": "",
}
# Its "Sound Event Detection" template.
TEMPLATE = """<View>
  <Labels name="label" toName="audio" zoom="true" hotkey="ctrl+enter">{labels}</Labels>
  <Audio name="audio" value="$audio"/>
</View>"""
# The time, once the editor is ready. Its own `isReady` comes before anything is drawn, so this looks at the player.
READY = """(regions) => {
  const player = window.Htx?.annotationStore?.selected?.names.get("audio")?._ws;
  return (
    player?.loaded &&
    player.visualizer.waveformRenderer.lastWaveformRenderedWidth > 0 &&
    player.regions.list.length === regions &&
    player.media.audio.el.readyState >= HTMLMediaElement.HAVE_FUTURE_DATA &&
    performance.now()
  );
}"""


@dataclass(frozen=True)
class Server:
    address: str
    secret: str  # both the password and the API token

    def send(self, path: str, body: bytes | None, content_type: str) -> Any:
        headers = {"Authorization": f"Token {self.secret}", "Content-Type": content_type}
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(urllib.request.Request(self.address + path, body, headers), timeout=300) as reply:
            return json.load(reply)

    def create(self, path: str, **fields: Any) -> int:
        return int(self.send(path, json.dumps(fields).encode(), "application/json")["id"])


@dataclass(frozen=True)
class Task:
    server: Server
    path: str
    regions: int

    def sign_in(self, page: Page) -> None:
        page.goto(f"{self.server.address}/user/login/")
        page.fill("[name=email]", EMAIL)
        page.fill("[name=password]", self.server.secret)
        page.press("[name=password]", "Enter")
        page.wait_for_url(lambda url: "/user/login" not in url)

    def open(self, page: Page) -> float:
        """Milliseconds from the start of navigation until the waveform and regions are drawn, and it can play."""
        page.goto(self.server.address + self.path, wait_until="commit")
        return float(page.wait_for_function(READY, arg=self.regions).json_value())


@contextmanager
def label_studio(wav: Path, regions: Sequence[Region]) -> Iterator[Task]:
    """Label Studio takes uploads of up to 250 MiB: an hour of 16 kHz mono, but not of 48 kHz."""
    with scratch() as folder, serve(folder) as server:
        project = server.create("/api/projects/", title="Bench", label_config=config(name for *_, name in regions))
        task = _upload(server, project, wav)
        server.create(f"/api/tasks/{task}/annotations/", result=[result(*each) for each in enumerate(regions)])
        yield Task(server, f"/projects/{project}/data?task={task}", len(regions))


@contextmanager
def serve(folder: Path) -> Iterator[Server]:
    if not COMMAND.exists():
        raise SystemExit("Label Studio is not installed. Run: make benchmarks/.label-studio/installed")
    port, secret, log = _free_port(), secrets.token_hex(20), folder / "server.log"
    command = [
        *(str(COMMAND), "start", "--no-browser", "--internal-host=127.0.0.1", f"--port={port}"),
        *(f"--username={EMAIL}", f"--password={secret}", f"--user-token={secret}", "--enable-legacy-api-token"),
    ]
    # Little is inherited: it would obey Earmark's DJANGO_SETTINGS_MODULE, and names as common as HOST and DEBUG.
    env = OFFLINE | {"PATH": os.environ["PATH"], "HOME": str(folder), "BASE_DATA_DIR": str(folder / "data")}
    with (
        log.open("w") as output,
        subprocess.Popen(command, env=env, cwd=folder, stdout=output, stderr=output) as process,
    ):
        try:
            if not _comes_up(process, port):
                raise RuntimeError(f"Label Studio did not start:\n{log.read_text()}")
            yield Server(f"http://127.0.0.1:{port}", secret)
        finally:
            process.terminate()


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def _comes_up(process: subprocess.Popen[bytes], port: int) -> bool:
    deadline = time.monotonic() + 300  # it migrates its database first
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", port)):
            return True
        time.sleep(0.2)
    return False


def config(labels: Iterable[str]) -> str:
    return TEMPLATE.format(labels="".join(f"<Label value={quoteattr(name)}/>" for name in sorted(set(labels))))


def _upload(server: Server, project: int, wav: Path) -> int:
    """As its Import button does. Returns the id of the task that this makes."""
    boundary = secrets.token_hex()
    head = f'--{boundary}\r\nContent-Disposition: form-data; name="file"; filename="recording.wav"\r\n\r\n'
    reply = server.send(
        f"/api/projects/{project}/import?return_task_ids=true",
        b"".join([head.encode(), wav.read_bytes(), f"\r\n--{boundary}--\r\n".encode()]),
        f"multipart/form-data; boundary={boundary}",
    )
    return int(reply["task_ids"][0])


def result(number: int, region: Region) -> dict[str, Any]:
    start_ms, end_ms, label = region
    value = {"start": start_ms / 1000, "end": end_ms / 1000, "channel": 0, "labels": [label]}
    return {"id": f"region{number}", "from_name": "label", "to_name": "audio", "type": "labels", "value": value}
