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
DOUBT, MOST_AGAINST, ENOUGH = 0.5, 0.25, 1.0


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
    #: The state `SPEAKER` holds until then.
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
            return now._probe(State.SPEECH) if has_speech else now._resting(State.IDLE)
        if now.evidence >= ENOUGH:
            since_ms = ended_ms - WINDOW_MS if now.since_ms is None else now.since_ms
            return replace(now, state=State.SPEAKER, evidence=0, since_ms=since_ms, until_ms=ended_ms + GAP_MS)
        if now.state == State.SPEAKER:
            return now if ended_ms < now.until_ms else replace(now._probe(State.SPEECH), since_ms=None)
        return now._resting(State.SPEECH if now.speech_ms and now.speech_ms > now.probe_ms else State.IDLE)

    def _probe(self, state: State) -> Self:
        """One that begins at once."""
        return replace(self, state=state, probe_ms=0, windows=0)

    def _resting(self, then: State) -> Self:
        """If the probe is complete."""
        if self.windows < SCHEDULES[self.state].windows:
            return self
        evidence = self.evidence if then == State.SPEECH else 0
        return replace(
            self, state=then, probe_ms=self.probe_ms + SCHEDULES[then].cycle_ms, windows=0, evidence=evidence
        )
