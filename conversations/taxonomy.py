"""What a conversation can be called, after Goldsmith and Baxter (1996), as chapter 5 of Schulze's thesis gives them."""

from enum import StrEnum

#: The `unit` of the tiers that are labelled per conversation.
UNIT = "conversation"


class Aspect(StrEnum):
    """What one of the template's tiers means, whatever it is renamed to. The value is the name that it starts with."""

    TYPE = "conversation type"
    SPEECH_EVENT = "speech event"
    FORMALITY = "formality"
    DEPTH = "depth"
    VALENCE = "conversation valence"
    INTERRUPTIBILITY = "interruptibility"


TYPES = (
    "superficial", "informal", "involving positive", "negatively valenced",
    "formal goal-directed", "less formal goal-directed",
)  # fmt: skip
SPEECH_EVENTS = (
    "gossip", "making plans", "asking a favor", "reminiscing", "joking around", "asking out", "making up",
    "catching up", "small talk", "conflict", "serious conversation", "talking about problems", "love talk",
    "breaking bad news", "recapping", "complaining", "sports talk", "getting to know", "group discussion",
    "persuading", "decision making", "getting/giving instructions", "class information talk", "lecture",
    "interrogation", "morning talk", "bedtime talk", "relationship talk", "current events talk",
)  # fmt: skip
