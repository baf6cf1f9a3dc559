"""What is known when a notification comes, and the ways in which it can arrive."""

from dataclasses import dataclass, field
from enum import StrEnum

from conversations.taxonomy import Aspect


class Modality(StrEnum):
    """From the loudest down."""

    RING = "ring"
    CHIME = "chime"
    VIBRATE = "vibrate"
    LIGHT = "light"
    LATER = "later"


WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
#: Android's, as in the thesis, each with its other names.
ACTIVITIES = {
    "still": (),
    "walking": (),
    "running": (),
    "on foot": (),
    "on a bicycle": ("on bicycle", "cycling"),
    "in a vehicle": ("in vehicle", "in a car", "driving", "automotive"),
    "tilting": (),
}
#: The sender groups that a rule may name before any notification has.
GROUPS = {
    "family": (),
    "partner": (),
    "friends": ("friend",),
    "colleagues": ("colleague",),
    "work": (),
    "strangers": ("stranger",),
}
#: The fields that hold the name of a project's label.
LABELLED = ("type", "speech_event", "affect")
#: Interruptibility is not among them: it is all but the answer.
RATINGS = ("valence", "activation", "power", "novelty", *map(str, (Aspect.FORMALITY, Aspect.DEPTH, Aspect.VALENCE)))
#: What describes a conversation.
CONVERSATIONAL = (*LABELLED, *RATINGS)

#: Each field, and the pooled vector, in a sentence.
TITLES = {
    "hour": "the time of day",
    "weekday": "the day",
    "minutes_since_screen_on": "the minutes since the screen was on",
    "minutes_to_next_entry": "the minutes to the next calendar entry",
    "minutes_since_last_entry": "the minutes since the last calendar entry",
    "sender_group": "the sender’s group",
    "messages_from_sender": "the number of messages from the sender",
    "activity": "your activity",
    "noise_level": "the noise level",
    "place": "the place",
    "talking": "whether you are talking",
    "type": "the conversation’s type",
    "speech_event": "the speech event",
    "affect": "the affect",
    "vector": "how the conversation sounds",
} | {name: f"the {name}" for name in RATINGS}


@dataclass(frozen=True)
class Situation:
    """None and "" are unknown."""

    #: Local, from 0 up to 24.
    hour: float | None = None
    #: 0 is Monday.
    weekday: int | None = None
    minutes_since_screen_on: float | None = None
    minutes_to_next_entry: float | None = None
    minutes_since_last_entry: float | None = None
    sender_group: str = ""
    messages_from_sender: float | None = None
    activity: str = ""
    noise_level: float | None = None
    #: A cluster's id, never coordinates.
    place: str = ""

    #: None while nothing is listening, which is not the same as False.
    talking: bool | None = None
    type: str = ""
    speech_event: str = ""
    affect: str = ""
    #: Some of `RATINGS`.
    ratings: dict[str, float] = field(default_factory=dict)

    @property
    def known(self) -> dict[str, float | str]:
        """By the keys of `TITLES`. Texts are categories, and the rest have an order."""
        talking = {True: "yes", False: "no", None: ""}[self.talking]
        values = vars(self) | self.ratings | {"talking": talking}
        return {name: values[name] for name in TITLES if values.get(name) not in (None, "")}

    def shown(self, name: str) -> str:
        """One of `known`, as a person would write it."""
        if isinstance(value := self.known[name], str):
            return value
        if name == "weekday":
            return WEEKDAYS[int(value)]
        return clock(value) if name == "hour" else f"{value:.6g}"


def clock(hour: float) -> str:
    return "{:02}:{:02}".format(*divmod(round(hour * 60), 60))


def usual_name(text: str, names: dict[str, tuple[str, ...]]) -> str:
    return next((name for name, others in names.items() if text in others), text)
