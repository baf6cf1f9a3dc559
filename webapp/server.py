"""The web server, and the address at which it was last started."""

import errno
import gc
import os
import socket
from threading import Thread, Timer
from typing import Any

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver
from waitress.server import BaseWSGIServer, MultiSocketServer, create_server

from annotation.limits import LARGEST_REQUEST, MB
from ml import scipy
from ml.cores import CORES
from ml.errors import EarmarkError
from webapp.gate import gated

HOST, PORT = "127.0.0.1", 8000
SPARE_PORTS = 20
EVERYWHERE = ("0.0.0.0", "::")
#: A process runs Python on one core at a time. Windows cannot hand a socket to another.
PROCESSES = min(CORES, 4) if os.name == "posix" else 1
#: Of each process. Under a crowd most threads wait at the gate, and a browser keeps up to six connections open.
THREADS, CONNECTIONS = 48, 700
LOAD_LATER_S = 0.5
_ADDRESS = "address"


def listen(host: str, port: int | None) -> socket.socket:
    """Bind to `port`, or to the first free one from 8000 on."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for attempt in range(PORT, PORT + SPARE_PORTS) if port is None else [port]:
        try:
            return socket.create_server((host, attempt), family=family)
        except (OSError, OverflowError) as error:
            cause = error
            if getattr(error, "errno", None) != errno.EADDRINUSE:
                break
    raise EarmarkError(f"Cannot listen on {host}, port {attempt}: {cause}. Choose another with --host or --port.")


def start(listener: socket.socket, host: str) -> str:
    """Answer requests in the background, and return the site's address."""
    Thread(target=prepare(listener, host).run, daemon=True).start()
    address = settings.SITE_URL or f"http://{_name(host)}:{listener.getsockname()[1]}"
    (settings.DATA_FOLDER / _ADDRESS).write_text(address)
    return address


def prepare(listener: socket.socket, host: str) -> BaseWSGIServer | MultiSocketServer:
    # On every interface, any name may lead here. A stranger's name gets no cookie, and so no data.
    settings.ALLOWED_HOSTS.append("*" if host in EVERYWHERE and not settings.SITE_URL else _name(host))
    proxy: dict[str, Any] = {}
    if settings.TRUSTED_PROXY:
        proxy = {"trusted_proxy": settings.TRUSTED_PROXY, "trusted_proxy_headers": "x-forwarded-for x-forwarded-proto"}
    server = create_server(
        gated(get_wsgi_application()),
        sockets=[listener],
        threads=THREADS,
        connection_limit=CONNECTIONS,
        asyncore_use_poll=True,
        outbuf_overflow=4 * MB,  # a larger answer passes through a temporary file
        max_request_body_size=LARGEST_REQUEST + 1,  # the first size that it refuses
        ident="",
        **proxy,
    )
    # What is loaded by now stays for good. Going through it in every collection would cost a large request 50 ms.
    get_resolver().check()
    gc.freeze()
    loading = Timer(LOAD_LATER_S, _load_the_rest)
    loading.daemon = True
    loading.start()
    return server


def _load_the_rest() -> None:
    """The first page needs no SciPy, but the first clip does."""
    assert scipy.fft


def _name(host: str) -> str:
    return socket.gethostname() if host in EVERYWHERE else f"[{host}]" if ":" in host else host


def last_address() -> str:
    file = settings.DATA_FOLDER / _ADDRESS
    return settings.SITE_URL or (file.read_text() if file.exists() else f"http://{HOST}:{PORT}")
