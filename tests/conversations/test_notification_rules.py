"""The grammar of rules, and what they decide."""

import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conversations.notifications.deciding import Learner, decide
from conversations.notifications.grammar import understand
from conversations.notifications.situations import Situation
from conversations.notifications.vocabulary import Term, Vocabulary
from conversations.taxonomy import SPEECH_EVENTS, TYPES
from ml.errors import EarmarkError

AFFECTS = ("happy", "angry", "conflict")
WORDS = Vocabulary(
    {"type": [*map(Term, TYPES)], "speech_event": [*map(Term, SPEECH_EVENTS)], "affect": [*map(Term, AFFECTS)]}
)
FORMAL = {"talking": True, "type": "formal goal-directed"}
EXAMPLE = "in a formal conversation, light only, unless it is family"


@pytest.fixture
def data_folder():
    """Nothing here needs a database."""


def decided(*texts, **known):
    rules = [(text, understand(text, WORDS)) for text in texts]
    return decide(Situation(**known), None, rules, Learner(None, {}), WORDS)


def truth(condition, **known):
    return understand(f"{condition}, ring", WORDS).when.holds(Situation(**known), WORDS)


def test_a_rule_with_an_exception():
    assert decided(EXAMPLE, **FORMAL, sender_group="work") == ("light", "rule", f"Your rule 1 says: “{EXAMPLE}”.")
    family = decided(EXAMPLE, "otherwise ring", **FORMAL, sender_group="family")
    assert (family.modality, family.reason.endswith("Rule 1 gave way to its exception.")) == ("ring", True)
    nobody = decided(EXAMPLE, **FORMAL)
    assert (nobody.modality, "exception is not known to hold" in nobody.reason) == ("light", True)


def test_not_listening_is_not_the_same_as_not_talking():
    rules = "when I am not talking, ring", EXAMPLE
    assert decided(*rules, talking=False).modality == "ring"
    unknown = decided(*rules)
    assert unknown[:2] == ("vibrate", "default")
    assert "Rules 1 and 2 ask about something that is not known. Earmark is not listening" in unknown.reason
    assert [truth("when Earmark is not listening", talking=each) for each in (None, False)] == [True, False]


@pytest.mark.parametrize(
    ("type", "formality", "expected"),
    [
        ("formal goal-directed", None, "formal"),
        ("less formal goal-directed", None, "less formal"),
        ("informal", None, "informal"),
        ("informal", 0.9, "informal"),
        ("superficial", None, None),
        ("superficial", 0.9, "formal"),
        ("", 1, "formal"),
        ("", 0, "less formal"),
        ("", -1, "informal"),
    ],
)
def test_formal_informal_and_less_formal_are_kept_apart(type, formality, expected):
    known = {"talking": True, "type": type, "ratings": {} if formality is None else {"formality": formality}}
    for word in ("formal", "less formal", "informal"):
        assert truth(f"in a {word} conversation", **known) is (word == expected)


@pytest.mark.parametrize(
    ("condition", "field", "true", "false"),
    [
        ("from family or a friend", "sender_group", "friends", "work"),
        ("when it isn’t family", "sender_group", "work", "family"),
        ("from “Book Club”", "sender_group", "book club", "family"),
        ("when I'm driving", "activity", "in a vehicle", "still"),
        ("on foot", "activity", "running", "on a bicycle"),
        ("at home or place 3", "place", "3", "33"),
        ("between 10 pm and 7:00", "hour", 6.99, 7),
        ("from 9:30-12:00", "hour", 9.5, 9.3),
        ("after 12 am", "hour", 0, None),
        ("before noon", "hour", 0, 12),
        ("ON WEEKENDS", "weekday", 6, 4),
        ("on Monday and Friday", "weekday", 0, 1),
        ("within 1 hour before a calendar entry", "minutes_to_next_entry", 60, 61),
        ("5 minutes after a meeting", "minutes_since_last_entry", 0, 6),
        ("when the noise is above -40", "noise_level", -30, -40),
    ],
)
def test_a_condition_is_true_false_or_unknown(condition, field, true, false):
    answers = truth(condition, **{field: true}), truth(condition, **{field: false}), truth(condition)
    assert answers == (True, None if false is None else False, None)


def test_conditions_on_a_conversation():
    known = {"talking": True, "speech_event": "gossip", "affect": "angry", "ratings": {"depth": 0.5}}
    assert truth("during small talk or gossip", **known)
    assert truth("in a deep, angry conversation", **known)
    assert truth("in a deep, happy conversation", **known) is False
    assert truth("when the affect is not happy or angry", **known) is False
    assert truth("in a negatively valenced conversation", **known) is None
    assert truth("during gossip", talking=False) is False
    assert truth("during gossip or at home", place="home")
    assert truth("during gossip and at home", place="home") is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("in a formel conversation, light", '"formel" is not understood after "in a". Did you mean "formal"?'),
        ("when talking, loud", '"loud" is not understood .* ring, chime, vibrate, light, later'),
        ("light unless it is urgent", '"urgent" is not understood'),
        ("when the type is chat, ring", '"chat" .* There could stand: .*superficial, informal'),
        ("in a formal conversation", "ends too soon"),
        ("after 10, later", '"10" .* "22:00" or "10 pm"'),
        ("never ring", '"never" is not understood at the start'),
        ("ring or chime", '"or" is not understood'),
        ("after 22:00 and before 7:00, later", "No time is both"),
        ("at home and at work, ring", "never both"),
        ("at home, on Monday or driving, ring", "two ways"),
        ("during conflict, light", "could mean that the affect is “conflict” or that the speech event"),
        ('at "48.137, 11.575", ring', "Cluster places on the device"),
        ("at place 48.1, ring", "Cluster places on the device"),
        ("family or " * 40, "at most 300 characters"),
    ],
)
def test_what_is_not_understood_is_refused_and_named(text, message):
    with pytest.raises(EarmarkError, match=message):
        understand(text, WORDS)


@given(st.lists(st.sampled_from([*EXAMPLE.split(), *'not or and , " - at place 7:00 pm after from 3'.split()])))  # noqa: SIM905
@settings(max_examples=300, derandomize=True, deadline=None)
def test_any_words_are_understood_or_refused(words):
    try:
        assert understand(" ".join(words), WORDS).modality == "light"
    except EarmarkError as error:
        assert str(error).endswith(".")  # noqa: PT017


def test_every_example_in_the_manual_is_understood():
    manual = (Path(__file__).parents[2] / "docs" / "notifications.md").read_text("utf-8")
    examples = re.findall(r"`([^`]+)`", manual.partition("| About |")[2].partition("\n\n")[0])
    assert len(examples) > 20
    assert {understand(f"{each}, later", WORDS).modality for each in examples} == {"later"}
