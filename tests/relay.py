"""A bad line to a test's own server."""

import socket
import struct
from contextlib import suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer
from threading import Thread

import numpy as np


class Relay(ThreadingTCPServer):
    """Passes bytes to `port` on 127.0.0.1, and cuts the connection after each count in `drop_after`, in turn."""

    daemon_threads = True

    def __init__(self, port, drop_after, then_refuse=False):
        super().__init__(("127.0.0.1", 0), _Passing)
        self.port, self.drop_after, self.then_refuse = port, list(np.cumsum(drop_after)), then_refuse
        self.address = f"http://127.0.0.1:{self.server_address[1]}"
        self.passed = self.drops = 0
        self.refuses = False
        Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        super().__exit__(*error)

    def lets_through(self, data):
        self.passed += len(data)
        if self.drop_after and self.passed > self.drop_after[0]:
            del self.drop_after[0]
            self.refuses = self.then_refuse and not self.drop_after
            self.drops += 1
            return False
        return not self.refuses


class _Passing(BaseRequestHandler):
    def handle(self):
        with socket.create_connection(("127.0.0.1", self.server.port)) as site:
            Thread(target=_copy, args=[site, self.request, bool], daemon=True).start()
            _copy(self.request, site, self.server.lets_through)


def _copy(source, target, lets_through):
    with suppress(OSError):
        while (data := source.recv(1 << 16)) and lets_through(data):
            target.sendall(data)
    with suppress(OSError):
        target.shutdown(socket.SHUT_RDWR)


def padded(file, size, seed=0):
    """Make a WAV file large without making it long, by a chunk that decoders pass over."""
    sound = file.read_bytes()
    body = sound[8:] + b"JUNK" + struct.pack("<I", size) + np.random.default_rng(seed).bytes(size)
    file.write_bytes(b"RIFF" + struct.pack("<I", len(body)) + body)
    return file
