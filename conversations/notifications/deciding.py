"""How a notification should arrive, and why: by a rule, or else by the forest, or else by default."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from conversations.ml.preferences import VECTOR, Case, Forest
from conversations.notifications.rules import Reading, listed
from conversations.notifications.situations import CONVERSATIONAL, TITLES, Modality, Situation
from conversations.notifications.vocabulary import Vocabulary
from ml.arrays import Floats

DEFAULT = Modality.VIBRATE
#: The forest is grown from this many answers on.
FEWEST_ANSWERS = 10
#: It decides only if this many were given as things are now: talking, not talking, or with that unknown.
#: One that has never met a conversation would otherwise ring in a meeting.
FEWEST_ALIKE = 3
STATES = {"yes": "in a conversation", "no": "outside a conversation", "": "while Earmark is not listening"}
#: A reason names up to this many fields, and none that added less than this share of what the first did.
MOST_NAMED, LEAST_WEIGHT = 3, 1 / 4


class Decision(NamedTuple):
    modality: Modality
    #: "rule", "forest" or "default".
    decided_by: str
    reason: str


class Learner(NamedTuple):
    forest: Forest | None
    #: How many answers there are, by the keys of `STATES`.
    answers: Mapping[str, int]


def state_of(situation: Situation) -> str:
    return str(situation.known.get("talking", ""))


def case_of(situation: Situation, ids: Mapping[str, int], vector: Floats | None) -> Case:
    """Labels go by their `ids`, so that a rename changes nothing that was learnt."""
    return Case(situation.known | {subject: f"#{id}" for subject, id in ids.items()}, vector)


def decide(
    situation: Situation,
    vector: Floats | None,
    rules: Sequence[tuple[str, Reading]],
    learner: Learner,
    vocabulary: Vocabulary,
) -> Decision:
    """`rules` are in order, each with its sentence."""
    asides, unsure = [], []
    for number, (text, rule) in enumerate(rules, 1):
        applies = rule.when.holds(situation, vocabulary) if rule.when else True
        is_excepted = rule.unless.holds(situation, vocabulary) if rule.unless else False
        if applies and not is_excepted:
            doubt = " Its exception is not known to hold." * (is_excepted is None)
            decision = Decision(rule.modality, "rule", f"Your rule {number} says: “{text.rstrip('.')}”.{doubt}")
            break
        if applies:
            asides.append(f"Rule {number} gave way to its exception.")
        elif applies is None and not is_excepted:
            unsure.append(str(number))
    else:
        decision = _learnt(situation, case_of(situation, vocabulary.ids(situation), vector), learner)
    if unsure:
        which = f"Rule {unsure[0]} asks" if len(unsure) == 1 else f"Rules {listed(unsure, 'and')} ask"
        asides.append(f"{which} about something that is not known.")
    if situation.talking is None:
        asides.append("Earmark is not listening for your voice, so it cannot tell whether you are talking.")
    return decision._replace(reason=" ".join([decision.reason, *asides]))


def _learnt(situation: Situation, case: Case, learner: Learner) -> Decision:
    total, alike = sum(learner.answers.values()), learner.answers.get(state := state_of(situation), 0)
    if not learner.forest:
        return _default(f"the forest needs {FEWEST_ANSWERS} answers and has {total}")
    if alike < FEWEST_ALIKE:
        return _default(f"the forest needs {FEWEST_ALIKE} answers given {STATES[state]} and has {alike}")
    answer, share, weights = learner.forest.judge(case)
    reason = f"From your {total:,} answers, {share:.0%} of the forest’s vote is for {answer}."
    if named := [_named(name, situation, case) for name, weight in weights if weight >= LEAST_WEIGHT * weights[0][1]]:
        return Decision(Modality(answer), "forest", f"{reason} What weighed most: {listed(named[:MOST_NAMED], 'and')}.")
    return Decision(Modality(answer), "forest", f"{reason} That is your usual answer.")


def _named(name: str, situation: Situation, case: Case) -> str:
    if name == VECTOR:
        return TITLES[name] if case.vector is not None else "having no conversation to hear"
    if name not in situation.known:
        return f"{TITLES[name]} ({'none' if situation.talking is False and name in CONVERSATIONAL else 'unknown'})"
    if name == "talking":
        return f"that you are {'' if situation.talking else 'not '}in a conversation"
    return f"{TITLES[name]} ({situation.shown(name)})"


def _default(why: str) -> Decision:
    reason = f"No rule applies, and {why}. The default is to vibrate, which you notice and others hardly do."
    return Decision(DEFAULT, "default", reason)
