"""From a sentence to a rule. docs/notifications.md has the grammar in words."""

from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from functools import cache, partial
from itertools import combinations

from conversations.notifications import fields
from conversations.notifications.phrases import Matches, Sentence, Slot
from conversations.notifications.rules import (
    MEANINGS,
    AtMost,
    Condition,
    Hours,
    Joined,
    Labelled,
    Listening,
    Manner,
    Not,
    OneOf,
    Reading,
    Talking,
)
from conversations.notifications.situations import ACTIVITIES, GROUPS, LABELLED, TITLES, WEEKDAYS, Modality, Situation
from conversations.notifications.vocabulary import Vocabulary
from ml.errors import EarmarkError

LONGEST_RULE = 300
A_CONDITION = 'a condition, such as "in a formal conversation", "from family", "driving", "at home" or "after 22:00"'
MIXED = (
    'This joins conditions both with "or" and with "and" or a comma, which can be read in two ways. Write two rules.'
)
ENTRY = "a|an|my|the? calendar_entry|calendar_event|appointment|meeting"
BEFORE, AFTER = "minutes_to_next_entry", "minutes_since_last_entry"
DAYS = {
    **{name + ending: (day,) for day, name in enumerate(WEEKDAYS) for ending in ("", "s")},
    **dict.fromkeys(("weekdays", "a weekday"), (0, 1, 2, 3, 4)),
    **dict.fromkeys(("weekends", "the weekend", "a weekend"), (5, 6)),
}


def joined(conditions: Iterable[Condition], is_any: bool = False) -> Condition:
    first, *others = dict.fromkeys(conditions)
    return Joined((first, *others), is_any) if others else first


def so(is_so: bool, condition: Condition) -> Condition:
    return condition if is_so else Not(condition)


def one_of(subject: str) -> Callable[[Iterable[tuple[str | int, ...]]], Condition]:
    return lambda values: OneOf(subject, tuple(dict.fromkeys(each for several in values for each in several)))


def hours(start: float, end: float) -> Condition:
    if start == end:
        raise EarmarkError('That time ends as it starts. Write it like "between 22:00 and 7:00".')
    return Hours(start, end)


either = partial(joined, is_any=True)

CONDITIONS: dict[str, Callable[..., Condition]] = {
    "talking": Talking,
    "in|during a|any? conversation|conversations": Talking,
    "Earmark {is} listening": lambda is_so: so(is_so, Listening()),
    "{kinds}": either,
    "in|during a|an? {kinds} conversation|conversations?": either,
    "in|during a|an? {kind} ,|and? {kind} conversation|conversations": lambda *both: joined(both),
    "the? conversation {is} {kinds}": lambda is_so, kinds: so(is_so, either(kinds)),
    "the? conversation? type {is} {type}": lambda is_so, kinds: so(is_so, either(kinds)),
    "the? speech_event {is} {speech_event}": lambda is_so, kinds: so(is_so, either(kinds)),
    "the|my? affect|mood {is} {affect}": lambda is_so, kinds: so(is_so, either(kinds)),
    "{known_groups}": one_of("sender_group"),
    "from {groups}": one_of("sender_group"),
    "the? sender {is} {groups}": lambda is_so, groups: so(is_so, one_of("sender_group")(groups)),
    "{activities}": one_of("activity"),
    "at {places}": one_of("place"),
    "between {time} and {time}": hours,
    "from {time} to|until|- {time}": hours,
    "after {time}": lambda start: hours(start, 24),
    "before {time}": lambda end: hours(0, end or 24),
    "at night": lambda: Hours(22, 7),
    "on|at? {days}": one_of("weekday"),
    f"within? {{minutes}} before {ENTRY}": partial(AtMost, BEFORE),
    f"within? {{minutes}} after {ENTRY}": partial(AtMost, AFTER),
    f"within {{minutes}} of {ENTRY}": lambda limit: either([AtMost(BEFORE, limit), AtMost(AFTER, limit)]),
    "the? noise level? is over|above {number}": lambda limit: Not(AtMost("noise_level", limit)),
    "the? noise level? is at_most {number}": partial(AtMost, "noise_level"),
}


def understand(
    text: str, vocabulary: Vocabulary, groups: Collection[str] = (), places: Collection[str] = ()
) -> Reading:
    """`groups` and `places` are those that notifications have had, which need no quotation marks."""
    if fields.PAIR.search(text):
        raise EarmarkError(fields.NO_COORDINATES)
    if len(text) > LONGEST_RULE:
        raise EarmarkError(f"A rule has at most {LONGEST_RULE} characters. Write several.")
    return Parser(text, vocabulary, groups, places).rule()


class Parser(Sentence):
    def __init__(self, text: str, vocabulary: Vocabulary, groups: Collection[str], places: Collection[str]) -> None:
        super().__init__(text)
        self.vocabulary = vocabulary
        labels = {
            subject: [(each.name, Labelled(subject, each.name, each.id)) for each in vocabulary.terms[subject]]
            for subject in LABELLED
        }
        # "informal" is also the name of a type, which the word takes in.
        kinds: list[tuple[str, Condition]] = [(word, Manner(word)) for word in MEANINGS]
        kinds += [each for each in labels["type"] if each[0].casefold() not in MEANINGS]
        kinds += labels["speech_event"] + labels["affect"]
        kind = self._among(kinds, f"{', '.join(MEANINGS)}, or one of the project’s types, speech events and affects")

        named = {other: (name,) for name, others in GROUPS.items() for other in (name, *others)}
        named |= {each: (each,) for each in groups}
        named |= {f"{article} {name}": value for name, value in named.items() for article in ("my", "a")}
        group = self._among(named.items(), f"a sender group ({', '.join(GROUPS)}, or another in quotation marks)")
        spots = [(each, (each,)) for each in ("home", "work", *places) if each != "night" and not each.isdecimal()]
        spot = self._among(spots, 'a place (home, work, "place" and an id, or an id in quotation marks)')
        doings: dict[str, tuple[str, ...]] = {
            other: (name,) for name, others in ACTIVITIES.items() for other in (name, *others)
        } | {"on foot": ("on foot", "walking", "running")}

        self.slots = {
            "is": self._among({"is": True, "is not": False, "isn't": False}.items()),
            "modality": self._among([(each, each) for each in Modality], ", ".join(Modality)),
            "kind": kind,
            "kinds": self._several(kind, "or"),  # "a deep, formal conversation" is both
            "known_groups": self._several(group),
            "groups": self._several(lambda at: iter([*group(at), *self._in_quotes(at, fields.group)])),
            "places": self._several(lambda at: iter([*spot(at), *self._place(at)]), "or|,|, or"),
            "activities": self._several(self._among(doings.items(), ", ".join(ACTIVITIES)), "or|,|, or"),
            "days": self._several(self._among(DAYS.items(), "a day’s name, weekdays, weekends")),
            "time": self._time,
            "number": self._number,
            "minutes": self._minutes,
        }
        for subject, choices in labels.items():
            names = ", ".join(name for name, _ in choices[:40]) or "a label, but the project has none"
            self.slots[subject] = self._several(self._among(choices, names), "or|,|, or")

    def rule(self) -> Reading:
        """Conditions stand before or after the modality, and exceptions last."""
        at, before = self._clause(0, ",|and|, and")
        at = self.past(at, ",|:? then?") if before else at
        if not (ways := list(self.match(at, "always|otherwise? ,? only|just? {modality} only?"))):
            raise self.not_understood()
        at, (modality,) = max(ways)
        at, after = self._clause(self.past(at, ","), ",|and|, and")
        exceptions = []
        while (start := self.past(at, ",? and? unless|except|but_not")) > at:
            at, exception = self._clause(start, "and")
            if not exception:
                raise self.not_understood()
            exceptions.append(exception)
        if (at := self.past(at, ".|!")) < len(self.tokens):
            self.expected[at]["the end of the rule"] = None
            raise self.not_understood()
        when = [each for each in (before, after) if each]
        self._check_is_possible(when)
        return Reading(modality, joined(when) if when else None, either(exceptions) if exceptions else None)

    def _clause(self, at: int, ands: str) -> tuple[int, Condition | None]:
        """Conditions that are all joined alike. Side by side, they are joined by "and"."""
        conditions: list[Condition] = []
        joints = set()
        while True:
            after_or = self.past(at, ",? or") if conditions else at
            start = max(after_or, self.past(at, ands.replace(" ", "_"))) if conditions else at
            if not (found := self._condition(start)):
                break
            joints |= {after_or > at} if conditions else set()
            at = found[0]
            conditions.append(found[1])
        if len(joints) > 1:
            raise EarmarkError(MIXED)
        if True not in joints:
            self._check_is_possible(conditions)
        return at, joined(conditions, True in joints) if conditions else None

    def _condition(self, first: int) -> tuple[int, Condition] | None:
        """The longest that starts here."""
        earlier = {at: dict(self.expected[at]) for at in range(first, len(self.tokens) + 1)}
        lead = self.past(first, "when|if|while|whenever? I_am|I'm|it_is|it's|we_are?")
        start = self.past(lead, "not|it_isn't")
        found = set(self.any_of(start, CONDITIONS))
        for at in range(first, start + 1):  # every first word would be too long a list
            self.expected[at] = earlier[at] | {A_CONDITION: None}
        if not found:
            return None
        end = max(end for end, _ in found)
        condition, *others = (each for at, each in found if at == end)
        if others:
            meanings = " or that ".join(sorted(each.words(self.vocabulary) for each in (condition, *others)))
            raise EarmarkError(
                f'"{" ".join(self.tokens[start:end])}" could mean that {meanings}. '
                'Say which, like "the type is …", "the speech event is …", "the affect is …" or "from …".'
            )
        return end, so(start == lead, condition)

    def _check_is_possible(self, together: list[Condition]) -> None:
        for one, other in combinations(together, 2):
            if isinstance(one, Hours) and isinstance(other, Hours):
                if not any(a.holds(Situation(hour=b.start), self.vocabulary) for a, b in ((one, other), (other, one))):
                    raise EarmarkError('No time is both of those. Write it like "between 22:00 and 7:00".')
            elif isinstance(one, OneOf) and isinstance(other, OneOf):
                if one.subject == other.subject and not set(one.values) & set(other.values):
                    raise EarmarkError(f'{TITLES[one.subject].capitalize()} is never both of those. Join them by "or".')
            elif isinstance(one, Labelled) and isinstance(other, Labelled) and one.subject == other.subject:
                raise EarmarkError(f'{TITLES[one.subject].capitalize()} has one label at a time. Join them by "or".')

    def _among[T](self, choices: Iterable[tuple[str, T]], what: str = "") -> Slot:
        return partial(self.choose, choices=list(choices), what=what)

    def _several(self, slot: Slot, joints: str = "or|,|, or|and|, and") -> Slot:
        """One or more. "Monday and Friday" means either, since a notification has one day."""

        @cache
        def matches(at: int) -> list[tuple[int, tuple[object, ...]]]:
            found: list[tuple[int, tuple[object, ...]]] = []
            for end, value in set(slot(at)):
                found.append((end, (value,)))
                if (start := self.past(end, joints.replace(" ", "_"))) > end:
                    # Two ways to read one stretch are enough to refuse it, and more would multiply.
                    found += [(last, (value, *rest)) for last, rest in dict(matches(start)).items()]
                    found += [(last, (value, *rest)) for last, rest in dict(reversed(matches(start))).items()]
            return list(dict.fromkeys(found))

        return lambda at: iter(matches(at))

    def _in_quotes(self, at: int, reader: Callable[[str], str]) -> Matches[tuple[str]]:
        if name := self.quoted(at):
            yield at + 1, (reader(name),)

    def _place(self, at: int) -> Matches[tuple[str]]:
        start = self.past(at, "place")
        yield from self._in_quotes(start, fields.place)
        if start > at:
            self.expected[start]["a place’s id"] = None
            if self.token(start)[:1].isalnum():
                yield start + 1, (fields.place(self.token(start)),)

    def _time(self, at: int) -> Matches[float]:
        yield from self.choose(at, [("noon", 12.0), ("midnight", 0.0)], 'a time, such as "22:00" or "10 pm"')
        for end in (at + 1, at + 2):
            with suppress(EarmarkError):
                yield end, fields.time_of_day("".join(map(self.token, range(at, end))) + "?" * (end > len(self.tokens)))
        if self.token(at) == "24:00":
            yield at + 1, 0.0

    def _number(self, at: int) -> Matches[float]:
        self.expected[at]["a number"] = None
        end = at + 1 + (self.token(at) == "-")
        with suppress(EarmarkError):
            yield end, fields.real("".join(self.tokens[at:end]))

    def _minutes(self, at: int) -> Matches[float]:
        units: dict[str, Callable[[float], float]] = {
            "{number} minutes|minute|min": lambda n: n,
            "{number} hours|hour": lambda n: 60 * n,
        }
        return ((end, minutes) for end, minutes in self.any_of(at, units) if minutes >= 0)
