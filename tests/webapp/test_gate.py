from concurrent.futures import ThreadPoolExecutor
from threading import Event

from webapp import gate


def test_what_is_fetched_ahead_waits_its_turn_and_a_save_does_not(monkeypatch):
    monkeypatch.setattr(gate, "LONGEST_WAIT_S", 60)
    entered, go, served = Event(), Event(), []

    def application(environ, start_response):
        served.append(environ["PATH_INFO"].removeprefix("/api/projects/study/"))
        if len(served) == 1:
            entered.set()
            go.wait(60)

    gated = gate.gated(application)
    paths = ["recordings/1/excerpt/", "recordings/2/excerpt/", "annotations/", "queue/"]
    with ThreadPoolExecutor(4) as threads:
        for path in paths:
            asked = threads.submit(gated, {"PATH_INFO": f"/api/projects/study/{path}"}, None)
            entered.wait(60) if "excerpt" in path else asked.result(60)
        go.set()
    assert served == [paths[0], *paths[2:], paths[1]]
