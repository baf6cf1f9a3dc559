"""When to listen: the dynamic probing of section 12.2 of Schulze's thesis. Times are milliseconds on any one clock."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple, Self

from conversations.ml.turns import GAP_MS
from conversations.ml.windows import WINDOW_MS


class State(StrEnum):
    IDLE = "idle"
    SPEECH = "speech"
    SPEAKER = "speaker"


class Schedule(NamedTuple):
    windows: int
    cycle_ms: int


#: In the state `SPEAKER` there is no rest. Its schedule is for a device that is offline, and so cannot be told to stop.
SCHEDULES = {State.IDLE: Schedule(2, 60_000), State.SPEECH: Schedule(5, 30_000), State.SPEAKER: Schedule(5, 30_000)}
#: With no window for longer than any rest, the device has stopped.
STALE_MS = 90_000
#: How long a request for the most exhaustive state holds, if the user is not heard.
WAKE_MS = 30_000
#: A window adds to the evidence by how far its score passes `DOUBT`, and takes away at most `MOST_AGAINST`.
DOUBT, MOST_AGAINST, ENOUGH = 0.5, 0.1, 0.5
#: Five windows often miss one voice among several. So while talk goes on, a probe lasts this long after it is first
#: heard, and this long after a window that may be the user's.
FIRST_LOOK_MS, SECOND_LOOK_MS = 90_000, 30_000
#: With no speech for this long, the talk is over.
LULL_MS = SCHEDULES[State.SPEECH].windows * WINDOW_MS


@dataclass(frozen=True)
class Probing:
    state: State = State.IDLE
    #: When the latest window ended, and the latest that had speech.
    heard_ms: int | None = None
    speech_ms: int | None = None
    #: When the probe under way began, and how many windows it has had. Without any, when the next is due.
    probe_ms: int = 0
    windows: int = 0
    #: That the user is among those who speak: a cumulative sum, as in Page's test.
    evidence: float = 0
    #: When the user's conversation was first heard, if they are in one.
    since_ms: int | None = None
    #: The state `SPEAKER` holds until then, and so does a probe of the state `SPEECH` while there is talk.
    until_ms: int = 0

    def at(self, now_ms: int) -> Self:
        """What still holds."""
        return self if self.heard_ms is None or now_ms - self.heard_ms <= STALE_MS else type(self)()

    def rest_ms(self, now_ms: int) -> int:
        return 0 if self.windows else max(0, self.probe_ms - now_ms)

    def woken(self, now_ms: int) -> Self:
        """In the most exhaustive state, which by itself says nothing of a conversation."""
        until_ms = max(self.until_ms, now_ms + WAKE_MS)
        return replace(self, state=State.SPEAKER, probe_ms=0, windows=0, until_ms=until_ms)

    def after(self, ended_ms: int, has_speech: bool, score: float | None) -> Self:
        """With one more window. `score` is None without speech, or without a voice to compare it with."""
        now = self.at(ended_ms)
        now = replace(
            now,
            heard_ms=ended_ms,
            speech_ms=ended_ms if has_speech else now.speech_ms,
            probe_ms=now.probe_ms if now.windows else ended_ms - WINDOW_MS,
            windows=now.windows + 1,
            evidence=now.evidence if score is None else max(0, now.evidence + max(score - DOUBT, -MOST_AGAINST)),
        )
        if now.state == State.IDLE:
            return now._probe(State.SPEECH, ended_ms + FIRST_LOOK_MS) if has_speech else now._resting(State.IDLE)
        if now.evidence >= ENOUGH:
            since_ms = ended_ms - WINDOW_MS if now.since_ms is None else now.since_ms
            return replace(now, state=State.SPEAKER, evidence=0, since_ms=since_ms, until_ms=ended_ms + GAP_MS)
        if now.state == State.SPEAKER:
            return now if ended_ms < now.until_ms else now._probe(State.SPEECH)
        if score is not None and score >= 0:
            now = replace(now, until_ms=max(now.until_ms, ended_ms + SECOND_LOOK_MS))
        # Half a window allows for the delays of requests.
        if now.speech_ms is None or ended_ms - now.speech_ms > LULL_MS - WINDOW_MS / 2:
            return now._resting(State.IDLE)
        return now if ended_ms < now.until_ms else now._resting(State.SPEECH)

    def _probe(self, state: State, until_ms: int = 0) -> Self:
        """One that begins at once."""
        return replace(self, state=state, probe_ms=0, windows=0, since_ms=None, until_ms=until_ms)

    def _resting(self, then: State) -> Self:
        """If the probe is complete. The next begins a cycle after it would have, had it been no longer than usual."""
        if self.windows < (usual := SCHEDULES[self.state].windows):
            return self
        due_ms = self.probe_ms + (self.windows - usual) * WINDOW_MS + SCHEDULES[then].cycle_ms
        evidence = self.evidence if then == State.SPEECH else 0
        return replace(self, state=then, probe_ms=due_ms, windows=0, evidence=evidence)
