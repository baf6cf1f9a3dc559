"""Annotators who each give a label a second, with all the requests that the label page makes for that."""

import http.client
import json
import random
import time
from collections import defaultdict
from dataclasses import dataclass, field
from functools import partial
from typing import Any
from urllib.parse import urlencode
from uuid import uuid4

# As in static/js/label/, with company.
AHEAD, FETCHED_AHEAD, ITEMS_BETWEEN_CHECKS, SOON_S = 12, 4, 4, 0.4
type Item = dict[str, Any]


@dataclass
class Tally:
    #: The seconds that each request took, by its kind.
    waits: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    errors: list[str] = field(default_factory=list)
    acknowledged: list[str] = field(default_factory=list)


class Connection:
    def __init__(self, port: int, cookies: dict[str, str], tally: Tally) -> None:
        self._http, self._tally = http.client.HTTPConnection("127.0.0.1", port, timeout=60), tally
        self._headers = {
            "Cookie": "; ".join(f"{name}={value}" for name, value in cookies.items()),
            "X-CSRFToken": cookies["csrftoken"],
            "Content-Type": "application/json",
        }

    def ask(self, kind: str, path: str, body: Item | None = None) -> bytes | None:
        """None if it failed."""
        began = time.perf_counter()
        try:
            self._http.request(
                "POST" if body else "GET",
                f"/api/projects/bench/{path}",
                json.dumps(body) if body else None,
                self._headers,
            )
            answer = (response := self._http.getresponse()).read()
        except (OSError, http.client.HTTPException) as error:
            self._http.close()
            self._tally.errors.append(f"{kind}: {error!r}")
            return None
        self._tally.waits[kind].append(time.perf_counter() - began)
        if response.status >= 300:
            self._tally.errors.append(f"{kind}: {response.status} {answer[:200]!r}")
            return None
        return answer


class Annotator:
    """`label` is the person. `feed` and `fetch` are what their tab does meanwhile. Each needs a thread."""

    def __init__(self, port: int, cookies: dict[str, str], tier: Item, tally: Tally, *, with_audio: bool) -> None:
        self._connection = partial(Connection, port, cookies, tally)
        self._tier, self._tally, self._with_audio, self._holder = tier, tally, with_audio, str(uuid4())
        self._upcoming: list[Item] = []
        self._checks: list[Item] = []
        self._shown: list[Item] = []

    def label(self, until: float, rng: random.Random) -> None:
        """On the second, however long the last save took. A second with no item ready is lost."""
        connection, since_check, tick = self._connection(), 0, time.monotonic()
        while (tick := max(tick + 1, time.monotonic())) < until:
            time.sleep(max(0, tick - time.monotonic()))
            is_check = bool(self._checks) and since_check >= ITEMS_BETWEEN_CHECKS
            source = self._checks if is_check else self._upcoming
            if not source or (self._with_audio and "fetched" not in source[0]):
                continue
            self._shown = [item := source[0]]
            del source[0]
            since_check = 0 if is_check else since_check + 1
            label, key = rng.choice(self._tier["labels"])["id"], str(uuid4())
            said = {"id": key, "tier": self._tier["id"], "label": label, "how": "blind" if is_check else "shown"}
            if connection.ask("save", "annotations/", _place(item) | said):
                self._tally.acknowledged.append(key)

    def feed(self, until: float) -> None:
        connection = self._connection()
        while time.monotonic() < until:
            if len(self._upcoming) < AHEAD / 2:
                asked = {
                    "tiers": [self._tier["id"]],
                    "holder": self._holder,
                    "count": AHEAD - len(self._upcoming),
                    "check": not self._checks,
                    "in_hand": [_place(item) for item in self._upcoming + self._checks + self._shown],
                }
                taken = json.loads(connection.ask("queue", "queue/", asked) or "{}")
                self._upcoming += taken.get("items", [])
                self._checks += filter(None, [taken.get("check")])
            time.sleep(SOON_S)

    def fetch(self, until: float) -> None:
        connection = self._connection()
        while self._with_audio and time.monotonic() < until:
            for item in self._upcoming[:FETCHED_AHEAD] + self._checks:
                if "fetched" not in item:
                    connection.ask("excerpt", f"recordings/{item['recording']}/excerpt/?{urlencode(item['window'])}")
                    item["fetched"] = True
            time.sleep(SOON_S)


def _place(item: Item) -> Item:
    return {key: item[key] for key in ("recording", "start_ms", "end_ms")}
