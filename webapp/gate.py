"""Under a crowd, saving a label goes first.

What the label page fetches ahead of need waits in line, one of each kind at a time. More would only take the
interpreter from each other, and from the saves.
"""

import re
from collections.abc import Iterable
from threading import Lock
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

FETCHED_AHEAD = re.compile(r"/api/projects/[^/]+/(?:recordings/[0-9]+/)?(queue|excerpt)/")
#: One that is stuck, such as behind another project's import, must not stop the rest.
LONGEST_WAIT_S = 3


def gated(application: WSGIApplication) -> WSGIApplication:
    lines = {"queue": Lock(), "excerpt": Lock()}

    def gate(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        found = FETCHED_AHEAD.fullmatch(environ["PATH_INFO"])
        if not (found and lines[found[1]].acquire(timeout=LONGEST_WAIT_S)):
            return application(environ, start_response)
        try:
            return application(environ, start_response)
        finally:
            lines[found[1]].release()

    return gate
