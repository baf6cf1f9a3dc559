"""A PostgreSQL and a Redis server of a test's own, which it may stop."""

import os
import shutil
import socket
import subprocess
from pathlib import Path
from tempfile import mkdtemp

import redis

from tests.conftest import missing
from tests.installation import eventually


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def program(name):
    """Debian keeps PostgreSQL's off the PATH."""
    found = shutil.which(name) or max(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), default=None)
    return found or missing(f"{name} is not installed")


class Postgres:
    def __enter__(self):
        # It refuses to run as root, and its own user cannot enter pytest's folders.
        self._initdb, self._pg_ctl = program("initdb"), program("pg_ctl")
        self._user = "postgres" if os.getuid() == 0 else None
        self._folder, self._port = Path(mkdtemp(prefix="earmark-postgres-")), free_port()
        shutil.chown(self._folder, self._user or os.getuid())
        self.url = f"postgresql://earmark@127.0.0.1:{self._port}/postgres"
        self._run(self._initdb, "--username", "earmark", "--auth", "trust", "--encoding", "UTF8", "--no-sync")
        self.start()
        return self

    def __exit__(self, *error):
        self.stop()
        shutil.rmtree(self._folder)

    def start(self):
        options = f"-h 127.0.0.1 -p {self._port} -k {self._folder}"
        self._run(self._pg_ctl, "--log", "log", "--options", options, "--timeout", "240", "--wait", "start")

    def stop(self):
        """As in a crash: it recovers from its log when it starts again."""
        self._run(self._pg_ctl, "--mode", "immediate", "--wait", "stop")

    def _run(self, command, *arguments):
        whole = [command, "--pgdata", "data", *arguments]
        subprocess.run(whole, user=self._user, cwd=self._folder, check=True, stdout=subprocess.DEVNULL)


class Redis:
    def __enter__(self):
        self._port = free_port()
        self.url = f"redis://127.0.0.1:{self._port}/0"
        self.start()
        return self

    def __exit__(self, *error):
        self.stop()

    def start(self):
        """Empty: it saves nothing."""
        command = [program("redis-server"), "--bind", "127.0.0.1", "--port", str(self._port), "--save", ""]
        self._process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        eventually(self._answers)

    def stop(self):
        self._process.kill()
        self._process.wait()

    def _answers(self):
        try:
            with redis.Redis.from_url(self.url) as client:
                return client.ping()
        except redis.ConnectionError:
            return False
