"""A person's own rules, notifications and answers."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

import msgspec
from django.contrib.auth.models import User
from django.db.models import Count, QuerySet
from django.db.models.fields.json import KT
from django.utils import timezone

from annotation.models import Change, Patch, Project, Tier
from conversations.ml.preferences import Case, Forest
from conversations.models import Notification, Recipient, Rule
from conversations.notifications import deciding
from conversations.notifications.deciding import Decision, Learner, case_of
from conversations.notifications.rules import Labelled, Manner, OneOf, Reading
from conversations.notifications.situations import LABELLED, RATINGS, Modality, Situation
from conversations.notifications.table import Entry
from conversations.notifications.vocabulary import Term, Vocabulary, with_labels
from conversations.selectors.context import context_of
from conversations.selectors.learnt import AFFECT
from conversations.selectors.listening import floats_in, listener_of, voice_of
from conversations.selectors.studies import aspect_tiers
from conversations.taxonomy import SPEECH_EVENTS, TYPES, Aspect
from ml.arrays import Floats

#: As in the thesis: the newest prompts displace older ones, and memory fades.
MOST_PROMPTS, LAPSE_HOURS = 3, 6
NO_TIERS = "The project has no conversation tiers, so it cannot tell this yet. Its owner can add them."


def recipient_of(project: Project, user: User) -> Recipient:
    """Unsaved, for someone who has no preferences yet."""
    return Recipient.objects.filter(project=project, user=user).first() or Recipient()


def rules_of(project: Project, user: User) -> QuerySet[Rule]:
    return Rule.objects.filter(recipient__project=project, recipient__user=user)


def notifications_of(project: Project, user: User) -> QuerySet[Notification]:
    return Notification.objects.filter(recipient__project=project, recipient__user=user)


def waiting(notifications: QuerySet[Notification]) -> QuerySet[Notification]:
    return notifications.filter(answer="", is_asked=True, created__gt=_lapse())


def lapsed(notifications: QuerySet[Notification]) -> QuerySet[Notification]:
    return notifications.filter(answer="", is_asked=True, created__lte=_lapse())


def _lapse() -> datetime:
    return timezone.now() - timedelta(hours=LAPSE_HOURS)


def vocabulary_of(project: Project) -> Vocabulary:
    """The template's words stand in until the project has its tiers."""
    tiers = aspect_tiers(project)
    terms = {
        "type": _terms(tiers.get(Aspect.TYPE), TYPES),
        "speech_event": _terms(tiers.get(Aspect.SPEECH_EVENT), SPEECH_EVENTS),
        "affect": _terms(project.tiers.filter(name=AFFECT).first()),
    }
    return Vocabulary(terms, {aspect: (tier.low, tier.high) for aspect, tier in tiers.items()})


def _terms(tier: Tier | None, usual: tuple[str, ...] = ()) -> list[Term]:
    if not tier:
        return list(map(Term, usual))
    labels, first_names = tier.labels.all(), {}
    if missing := set(usual) - {label.name for label in labels}:
        # The history knows which label "formal goal-directed" has become.
        patches = Patch.objects.filter(change__project=tier.project_id, change__kind=Change.Kind.SCHEME)
        renames = patches.filter(model="annotation.label", before__has_key="name").values_list("keys", "before")
        first_names = {id: old["name"] for ids, old in renames if old and old["name"] in missing for id in ids}
    return [Term(label.name, label.pk, first_names.get(label.pk, "")) for label in labels]


def values_met(project: Project, user: User, subject: str) -> set[str]:
    """The sender groups, or the places, that their notifications have had."""
    return set(notifications_of(project, user).order_by().values_list(KT(f"situation__{subject}"), flat=True)) - {""}


def reading_of(rule: Rule) -> Reading:
    return msgspec.convert(rule.reading, Reading)


@dataclass(frozen=True)
class Explained:
    rule: Rule
    modality: Modality
    understood: str
    #: Why it may never apply.
    warnings: list[str]


def explained_rules(project: Project, user: User) -> list[Explained]:
    vocabulary, explained, last_word = vocabulary_of(project), [], 0
    met = {subject: values_met(project, user, subject) for subject in ("sender_group", "place")}
    for rule in rules_of(project, user):
        reading = reading_of(rule)
        warnings = [f"Rule {last_word} always applies, so this one is never reached."] * bool(last_word)
        for part in reading.parts():
            if isinstance(part, Labelled) and not part.term(vocabulary):
                warnings.append(f"The label “{part.name}” was removed or merged. Write this rule again.")
            elif isinstance(part, Labelled | Manner) and not _has_tier(part, vocabulary):
                warnings.append(NO_TIERS)
            elif isinstance(part, OneOf) and (seen := met.get(part.subject)):
                what = part.subject.replace("_", " ")
                warnings += [
                    f"No notification has had the {what} “{each}” yet." for each in part.values if each not in seen
                ]
        if not (last_word or reading.when or reading.unless):
            last_word = rule.position
        explained.append(Explained(rule, reading.modality, reading.words(vocabulary), list(dict.fromkeys(warnings))))
    return explained


def _has_tier(part: Labelled | Manner, vocabulary: Vocabulary) -> bool:
    return any(each.id for each in vocabulary.terms[part.subject if isinstance(part, Labelled) else "type"])


def situation_now(project: Project, user: User, surroundings: dict[str, Any]) -> tuple[Situation, Floats | None]:
    """The caller's `surroundings` with what live listening knows, and the conversation's pooled vector."""
    context, situation = context_of(project, user), Situation(**surroundings)
    if context.in_conversation:
        ratings = {name: round(context.ratings[name], 4) for name in RATINGS if name in context.ratings}
        names = {subject: getattr(context, subject) for subject in LABELLED}
        return with_labels(replace(situation, talking=True, ratings=ratings), names), context.vector
    # Until their voice is enrolled, any speech could be theirs.
    is_unknown = not context.heard or (context.has_speech and voice_of(listener_of(project, user)) is None)
    return replace(situation, talking=None if is_unknown else False), None


def decision_for(
    project: Project, user: User, situation: Situation, vector: Floats | None, vocabulary: Vocabulary
) -> Decision:
    recipient = recipient_of(project, user)
    learner = Learner(Forest.from_bytes(bytes(recipient.forest)) if recipient.forest else None, recipient.learnt)
    rules = [(rule.text, reading_of(rule)) for rule in rules_of(project, user)]
    return deciding.decide(situation, vector, rules, learner, vocabulary)


def as_answered(notification: Notification) -> tuple[Situation, dict[str, int]]:
    """With the person's corrections, and its labels' ids."""
    situation, ids = Situation(**notification.situation), dict(notification.labels)
    for subject, (name, id) in notification.corrections.items():
        situation = with_labels(situation, {subject: name})
        ids = {each: ids[each] for each in ids if each != subject} | ({subject: id} if id else {})
    return replace(situation, talking=True) if "type" in notification.corrections else situation, ids


def answered(notifications: QuerySet[Notification]) -> QuerySet[Notification]:
    return notifications.exclude(answer="").order_by("id")


def examples_of(recipient: Recipient, vocabulary: Vocabulary) -> tuple[list[Case], list[str], Counter[str]]:
    """What the forest learns from: the cases, their answers, and how many there are in each of `STATES`."""
    cases, answers, states = [], [], Counter[str]()
    for each in answered(recipient.notifications.all()):
        situation, ids = as_answered(each)
        cases.append(case_of(situation, vocabulary.ids(situation) | ids, floats_in(each.vector)))
        answers.append(each.answer)
        states[deciding.state_of(situation)] += 1
    return cases, answers, states


def entries_of(project: Project, user: User) -> Iterator[Entry]:
    """Their answers, as rows of a study table."""
    vocabulary = vocabulary_of(project)
    for each in answered(notifications_of(project, user)).iterator():
        situation = vocabulary.renamed(*as_answered(each))
        yield Entry(user.username, each.key, situation, floats_in(each.vector), Modality(each.answer))


@dataclass(frozen=True)
class Progress:
    #: How often each modality was the answer.
    answers: dict[str, int]
    #: How many were given in each of `STATES`.
    states: dict[str, int]
    accuracy: float | None
    needed: int = deciding.FEWEST_ANSWERS

    @property
    def total(self) -> int:
        return sum(self.answers.values())

    @property
    def commonest_share(self) -> float | None:
        """The accuracy of always giving the commonest answer."""
        return max(self.answers.values()) / self.total if self.total else None


def progress_of(project: Project, user: User) -> Progress:
    recipient = recipient_of(project, user)
    given = dict(answered(notifications_of(project, user)).order_by().values_list("answer").annotate(Count("id")))
    states = {words: recipient.learnt.get(state, 0) for state, words in deciding.STATES.items()}
    return Progress({each.value: given.get(each, 0) for each in Modality}, states, recipient.accuracy)
