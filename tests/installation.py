"""Running the `earmark` command and its server, on whichever database and broker the environment names."""

import csv
import io
import json
import os
import signal
import subprocess
import sys
import time
import urllib.request
from pathlib import Path
from urllib.parse import urlsplit
from uuid import uuid4

import psutil
import psycopg

ROOT = Path(__file__).resolve().parents[1]


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.05)
    return result


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class Installation:
    def __init__(self, folder):
        self.folder = folder
        self.command = [sys.executable, str(ROOT / "manage.py")]
        self.env = os.environ | {"EARMARK_DATA": str(folder)}
        self.log = folder.with_suffix(".log")
        self.server = None
        self._processes = []
        self._database = f"earmark_{uuid4().hex}"
        self._first_database = os.environ.get("DATABASE_URL")  # a benchmark may point the environment at ours

    def __enter__(self):
        if url := os.environ.get("DATABASE_URL"):
            self._sql(f"CREATE DATABASE {self._database}")
            self.env["DATABASE_URL"] = urlsplit(url)._replace(path=f"/{self._database}").geturl()
        return self

    def __exit__(self, *error):
        for process in self._processes:
            process.terminate()
            process.communicate(timeout=30)
        if os.environ.get("DATABASE_URL"):
            self._sql(f"DROP DATABASE {self._database} WITH (FORCE)")
        if self.log.exists():
            print(self.log.read_text(), file=sys.stderr)

    def __call__(self, *arguments, status=0, **env):
        command = [*self.command, *map(str, arguments)]
        done = subprocess.run(
            command, env=self.env | env, cwd=self.folder.parent, capture_output=True, text=True, timeout=600
        )
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def start(self, *arguments):
        with self.log.open("a") as log:
            command = [*self.command, *map(str, arguments)]
            process = subprocess.Popen(
                command, env=self.env, cwd=self.folder.parent, stdout=subprocess.PIPE, stderr=log, text=True
            )
        self._processes.append(process)
        return process

    def serve(self, *arguments, port=0):
        """Start the server, and return the sign-in link that it prints."""
        self.server = self.start("serve", "--port", port, *arguments)
        link = self.server.stdout.readline().strip()
        assert link, self.log.read_text()
        self.address, self.port = link.partition("/sign-in/")[0], urlsplit(link).port
        return link

    def stop(self):
        self.server.send_signal(signal.SIGINT)
        return self.server.wait(30)

    def export(self, project, *options):
        return rows_of(self("export", project, "--format", "csv", *options).stdout)

    def _sql(self, statement):
        with psycopg.connect(self._first_database, autocommit=True) as connection:
            connection.execute(statement)


class Visitor:
    """A signed-in client of the server."""

    def __init__(self, link):
        self._cookies = urllib.request.HTTPCookieProcessor()
        self._opener = urllib.request.build_opener(self._cookies, urllib.request.ProxyHandler({}))
        self._address = link.partition("/sign-in/")[0]
        self.landing = self._opener.open(link).read().decode()

    @property
    def cookies(self):
        return {cookie.name: cookie.value for cookie in self._cookies.cookiejar}

    def read(self, path, method="GET", data=None, **headers):
        headers["X-CSRFToken"] = self.cookies["csrftoken"]
        return self._opener.open(urllib.request.Request(self._address + path, data, headers, method=method)).read()

    def call(self, path, method="GET", **body):
        data = json.dumps(body).encode() if method != "GET" else None
        return json.loads(self.read(path, method, data, **{"Content-Type": "application/json"}) or "null")

    def sign_in(self, page):
        """Share this session with a browser."""
        page.context.add_cookies([{"name": n, "value": v, "url": self._address} for n, v in self.cookies.items()])

    def progress(self, project):
        return {tier["name"]: tier for tier in json.loads(self.read(f"/api/projects/{project}/progress/"))}
