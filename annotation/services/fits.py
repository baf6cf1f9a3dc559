"""What a round keeps of one tier's lesson: a row of figures, and its arrays."""

from datetime import timedelta

import numpy as np

from annotation import paths
from annotation.models import Fit, Round, Tier
from annotation.selectors.checks import Answers
from annotation.selectors.effort import time_spent
from annotation.selectors.rounds import suggestions_of
from annotation.services.lessons import Lesson
from annotation.services.pools import new_stem
from annotation.services.ratings import RatingLesson
from ml.affect.agreement import agreement
from ml.arrays import Ints, Records
from ml.files import save_array


def record(lesson: Lesson | RatingLesson, fingerprint: str, last: Fit | None) -> Fit:
    """Write the arrays, and return the row unsaved. `last` is the tier's standing fit."""
    fit = blank(lesson.draft.round, lesson.tier, fingerprint, last)
    fit.unlabelled = int(lesson.coverage.open.sum())
    if isinstance(lesson, RatingLesson):
        _add_ratings(fit, lesson)
    else:
        _add_labels(fit, lesson, last)
    return fit


def blank(round: Round, tier: Tier, fingerprint: str, last: Fit | None) -> Fit:
    """As for a tier that has nothing to ask about."""
    fit = Fit(round=round, tier=tier, fingerprint=fingerprint, examples=0, classes=0, unlabelled=0)
    spent, fit.timed_until = time_spent(tier, last.timed_until if last else None)
    fit.spent_ms = spent // timedelta(milliseconds=1) + ((last and last.spent_ms) or 0)
    return fit


def _add_ratings(fit: Fit, lesson: RatingLesson) -> None:
    forecast, stops = lesson.forecast, lesson.tier.scale.nearest_stops
    fit.labelled, fit.examples = _counts(stops(forecast.targets)), len(forecast.targets)
    if forecast.ratings is None:
        return
    _save(fit, {"npy": lesson.suggestions})
    _add_checks(fit, lesson.answers)
    fit.suggested, fit.choice = _counts(stops(forecast.ratings[lesson.open_rows])), forecast.choice
    fit.correlation, fit.ccc = agreement(forecast.targets, forecast.held_out) or (None, None)
    fit.estimated_correlation, fit.estimated_ccc = lesson.estimates() or (None, None)


def _add_labels(fit: Fit, lesson: Lesson, last: Fit | None) -> None:
    fit.labelled = _counts(lesson.belief.targets)
    fit.examples, fit.classes = sum(fit.labelled.values()), len(fit.labelled)
    if lesson.held_out:
        fit.accuracy, fit.uar = lesson.held_out.accuracy, lesson.held_out.uar
    if lesson.belief.classifier or lesson.given.any() or lesson.recognition:
        _add_suggestions(fit, lesson)
    if lesson.belief.classifier:
        fit.choice = lesson.belief.classifier.choice
        _add_estimates(fit, lesson)
        fit.changed = last.changed if last and last.examples == fit.examples else _changed(lesson, last)


def _add_suggestions(fit: Fit, lesson: Lesson) -> None:
    fit.lone = [int(label) for label, examples in fit.labelled.items() if examples == 1]
    _save(fit, {"npy": lesson.suggestions, "verdicts.npy": lesson.verdicts(), "checked.npy": lesson.checked()})
    offered = lesson.suggestions[lesson.coverage.open]
    offered = offered[offered["label"] > 0]
    fit.suggested = _counts(offered["label"])
    fit.confidence = float(offered["confidence"].mean()) if len(offered) else None


def _save(fit: Fit, arrays: dict[str, Records]) -> None:
    fit.suggestions = new_stem(fit.round)
    for ending, array in arrays.items():
        save_array(paths.rounds(fit.round.project_id) / f"{fit.suggestions}.{ending}", array)


def _add_checks(fit: Fit, answers: Answers) -> None:
    fit.checks, fit.skipped_checks, fit.void_checks = len(answers.checks), answers.skipped, answers.void


def _add_estimates(fit: Fit, lesson: Lesson) -> None:
    assessment = lesson.assessment
    _add_checks(fit, lesson.answers)
    fit.estimated_accuracy, fit.estimated_uar = assessment.accuracy, assessment.uar
    fit.recalls = {str(label): recall for label, recall in assessment.recalls.items()}


def _changed(lesson: Lesson, last: Fit | None) -> float | None:
    """None if the pool was made anew, since its rows are then in another order."""
    project, unit = lesson.tier.project, lesson.tier.unit
    before, parts = suggestions_of(project, last), project.round.parts_of(unit) if project.round else ()
    if before is None or parts != lesson.draft.round.parts_of(unit)[: len(parts)]:
        return None
    rows = lesson.open_rows[lesson.open_rows < len(before)]
    return float(np.mean(before["label"][rows] != lesson.suggestions["label"][rows])) if len(rows) else None


def _counts(labels: Ints) -> dict[str, int]:
    ids, counts = np.unique(labels, return_counts=True)
    return dict(zip(map(str, ids), counts.tolist(), strict=True))
