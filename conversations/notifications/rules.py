"""What a rule means. A condition is true, false, or None if what it asks about is unknown."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec import Struct

from conversations.notifications.situations import TITLES, WEEKDAYS, Modality, Situation, clock
from conversations.notifications.vocabulary import Term, Vocabulary

type Truth = bool | None


class Meaning(NamedTuple):
    """A word such as "formal" is settled by the conversation's type if that says so, and otherwise by a rating."""

    type: str
    not_types: tuple[str, ...]
    rating: str
    #: Of the rating's scale: 0, 1 or 2.
    third: int


FORMAL, LESS_FORMAL, INFORMAL = "formal goal-directed", "less formal goal-directed", "informal"
MEANINGS = {
    "formal": Meaning(FORMAL, (LESS_FORMAL, INFORMAL), "formality", 2),
    "less formal": Meaning(LESS_FORMAL, (FORMAL, INFORMAL), "formality", 1),
    "informal": Meaning(INFORMAL, (FORMAL, LESS_FORMAL), "formality", 0),
    "deep": Meaning("", ("superficial",), "depth", 2),
    "superficial": Meaning("superficial", (), "depth", 0),
}


class Base(Struct, frozen=True, tag=True):
    """Rules are stored as JSON under these classes' names."""

    def parts(self) -> Iterator[Base]:
        yield self


class Talking(Base, frozen=True):
    def holds(self, situation: Situation, vocabulary: Vocabulary) -> Truth:
        return situation.talking

    def words(self, vocabulary: Vocabulary, no: str = "") -> str:
        return "Earmark is listening, and you are not in a conversation" if no else "you are in a conversation"


class Listening(Base, frozen=True):
    def holds(self, situation: Situation, vocabulary: Vocabulary) -> Truth:
        return situation.talking is not None

    def words(self, vocabulary: Vocabulary, no: str = "") -> str:
        return f"Earmark is {no}listening"


class Manner(Base, frozen=True):
    #: One of `MEANINGS`.
    word: str

    def holds(self, situation: Situation, vocabulary: Vocabulary) -> Truth:
        if not situation.talking:
            return situation.talking
        meaning, kind = MEANINGS[self.word], vocabulary.now("type", situation.type) if situation.type else None
        if kind and kind in self._types(vocabulary):
            return True
        if kind and any(map(kind.is_called, meaning.not_types)):
            return False
        if (rating := situation.ratings.get(meaning.rating)) is None:
            return False if kind and meaning.type else None
        low, high = vocabulary.scales.get(meaning.rating, (-1, 1))
        return min(max(int(3 * (rating - low) / (high - low)), 0), 2) == meaning.third

    def words(self, vocabulary: Vocabulary, no: str = "") -> str:
        meaning = MEANINGS[self.word]
        rated = f"its {meaning.rating} is in the {('bottom', 'middle', 'top')[meaning.third]} third"
        types = listed([f"“{each.name}”" for each in self._types(vocabulary)])
        article = "an" if self.word == INFORMAL else "a"
        how = f"its type is {types}, or failing that {rated}" if types else rated
        return f"you are {no}in {article} {self.word} conversation ({how})"

    def _types(self, vocabulary: Vocabulary) -> list[Term]:
        names = list(filter(None, (self.word, MEANINGS[self.word].type)))
        return [each for each in vocabulary.terms["type"] if any(map(each.is_called, names))]


class Labelled(Base, frozen=True):
    #: One of `LABELLED`.
    subject: str
    name: str
    id: int | None

    def holds(self, situation: Situation, vocabulary: Vocabulary) -> Truth:
        if not situation.talking:
            return situation.talking
        heard, term = getattr(situation, self.subject), self.term(vocabulary)
        return heard == term.name if heard and term else None

    def words(self, vocabulary: Vocabulary, no: str = "") -> str:
        return f"{TITLES[self.subject]} is {no}“{(self.term(vocabulary) or self).name}”"

    def term(self, vocabulary: Vocabulary) -> Term | None:
        return vocabulary.now(self.subject, self.name, self.id)


class OneOf(Base, frozen=True):
    subject: str
    values: tuple[str | int, ...]

    def holds(self, situation: Situation, vocabulary: Vocabulary) -> Truth:
        return None if (value := situation.known.get(self.subject)) is None else value in self.values

    def words(self, vocabulary: Vocabulary, no: str = "") -> str:
        names = [WEEKDAYS[each] if isinstance(each, int) else f"“{each}”" for each in self.values]
        return f"{TITLES[self.subject]} is {no}{listed(names)}"


class Hours(Base, frozen=True):
    """Past midnight if it ends before it starts. The end is excluded."""

    start: float
    end: float

    def holds(self, situation: Situation, vocabulary: Vocabulary) -> Truth:
        if (hour := situation.hour) is None:
            return None
        return self.start <= hour < self.end if self.start < self.end else not self.end <= hour < self.start

    def words(self, vocabulary: Vocabulary, no: str = "") -> str:
        return f"the time is {no}from {clock(self.start)} until {clock(self.end)}"


class AtMost(Base, frozen=True):
    subject: str
    limit: float

    def holds(self, situation: Situation, vocabulary: Vocabulary) -> Truth:
        return None if (value := getattr(situation, self.subject)) is None else bool(value <= self.limit)

    def words(self, vocabulary: Vocabulary, no: str = "") -> str:
        verb = "are" if self.subject.startswith("minutes") else "is"
        return f"{TITLES[self.subject]} {verb} {'over' if no else 'at most'} {self.limit:g}"


class Not(Base, frozen=True):
    condition: Condition

    def holds(self, situation: Situation, vocabulary: Vocabulary) -> Truth:
        return None if (truth := self.condition.holds(situation, vocabulary)) is None else not truth

    def words(self, vocabulary: Vocabulary, no: str = "") -> str:
        return self.condition.words(vocabulary, "" if no else "not ")

    def parts(self) -> Iterator[Base]:
        return self.condition.parts()


class Joined(Base, frozen=True):
    conditions: tuple[Condition, ...]
    #: Whether one of them is enough.
    is_any: bool = False

    def holds(self, situation: Situation, vocabulary: Vocabulary) -> Truth:
        truths = {each.holds(situation, vocabulary) for each in self.conditions}
        return self.is_any if self.is_any in truths else None if None in truths else not self.is_any

    def words(self, vocabulary: Vocabulary, no: str = "") -> str:
        def bracketed(each: Condition) -> str:
            words = each.words(vocabulary, no)
            return f"[{words}]" if isinstance(each.condition if isinstance(each, Not) else each, Joined) else words

        return (" or " if self.is_any != bool(no) else " and ").join(map(bracketed, self.conditions))

    def parts(self) -> Iterator[Base]:
        return (part for each in self.conditions for part in each.parts())


type Condition = Talking | Listening | Manner | Labelled | OneOf | Hours | AtMost | Not | Joined


class Reading(Struct, frozen=True):
    """How a sentence was understood. It applies if `when` is true, and `unless` is not known to be."""

    modality: Modality
    when: Condition | None = None
    unless: Condition | None = None

    def words(self, vocabulary: Vocabulary) -> str:
        start = f"If {self.when.words(vocabulary)}" if self.when else "Always"
        return f"{start}: {self.modality}." + (f" Not if {self.unless.words(vocabulary)}." if self.unless else "")

    def parts(self) -> list[Base]:
        return [part for each in (self.when, self.unless) if each for part in each.parts()]


def listed(names: Iterable[str], joint: str = "or") -> str:
    *most, last = list(names) or [""]
    return f"{', '.join(most)} {joint} {last}" if most else last
