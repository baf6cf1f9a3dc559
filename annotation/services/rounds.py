"""A round: retrain the tiers that changed, then publish their suggestions, queues and checks at once."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache

from annotation import paths
from annotation.models import Check, Fit, Hunt, Job, Project, QueueItem, Round, Tier
from annotation.selectors.assignments import plans
from annotation.selectors.demand import is_too_short
from annotation.selectors.hunts import followed
from annotation.selectors.projects import learnt_tiers
from annotation.selectors.ratings import marks_of
from annotation.selectors.rounds import current_fits, has_its_arrays
from annotation.selectors.speakers import Speakers
from annotation.services import blind, comparisons
from annotation.services.checks import draw_checks
from annotation.services.claims import Claim
from annotation.services.jobs import request_voices
from annotation.services.pools import Draft, draft_round
from annotation.services.rows import batches, insert_instances
from annotation.services.unit_pools import unit_draft
from ml.arrays import Floats


@dataclass
class Results:
    """Rows that are not saved yet."""

    fits: list[Fit] = field(default_factory=list)
    hunts: list[Hunt] = field(default_factory=list)
    items: list[QueueItem] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)
    #: As in `Answers`.
    closing: dict[int, bool] = field(default_factory=dict)


def run(claim: Claim) -> None:
    project = claim.job.project
    try:
        draft = draft_round(project, claim.report)
        results = _retrain(claim, draft) if draft else Results()
    except OSError:
        _discard_draft(claim)
        raise
    blind.tidy(project)
    # A request that began before this round is published still reads the last one's suggestions.
    last = _stems_in_use(project) if _adds_to_last(project, draft) else set()
    compared = comparisons.compare(project, {fit.tier_id for fit in results.fits})
    with claim.committing():
        if not draft:
            Project.objects.filter(pk=project.pk).update(round=None)
        elif results.fits:
            _publish(draft.round, results)
            comparisons.save(compared)
        project.jobs.filter(kind=Job.Kind.ROUND, pk__lt=claim.job.pk).exclude(state__in=Job.UNFINISHED).delete()
    _discard_unused_files(project, spared=last)
    if not project.jobs.filter(kind__in=Job.QUEUES["ingest"], state__in=Job.UNFINISHED).exists():
        request_voices(project)


def _adds_to_last(project: Project, draft: Draft | None) -> bool:
    return bool(draft and project.round and draft.round.space == project.round.space)


def _retrain(claim: Claim, draft: Draft) -> Results:
    project = draft.round.project
    standing, tiers, results = current_fits(project), list(learnt_tiers(project)), Results()
    # The speaker tier is older than any that is centred on it, so it is trained first.
    speakers, length = Speakers(project, standing, draft.pool.segments), 0
    assigned, chances = plans(project), dict[str, tuple[dict[Tier, Floats], Draft]]()

    @cache
    def draft_of(unit: str) -> Draft | None:
        return unit_draft(draft, unit, speakers.fit) if unit else draft

    for done, tier in enumerate(tiers):
        marks, hunts, own = marks_of(tier), followed(tier), draft_of(tier.unit)
        fingerprint = marks.fingerprint(
            [*draft.round.parts_of(tier.unit), speakers.version_for(marks), *(str(hunt.pk) for hunt in hunts)]
            + [plan.version for plan in assigned[tier.pk]]
        )
        if _still_stands(tier, standing.get(tier.pk), fingerprint):
            continue
        # Not before, since these load scikit-learn, and most commands ask for a round that has nothing to do.
        from annotation.services import fits, lessons, portions, trails

        if not own:
            results.fits.append(fits.blank(draft.round, tier, fingerprint, standing.get(tier.pk)))
            continue
        claim.report(f"training {tier}", done / len(tiers))
        lesson = lessons.lesson_on(marks, own, speakers)
        standing[tier.pk] = fits.record(lesson, fingerprint, standing.get(tier.pk))
        results.fits.append(standing[tier.pk])
        results.items += portions.queues(lesson, assigned[tier.pk])
        results.closing |= lesson.answers.closing
        chances.setdefault(tier.unit, ({}, own))[0][tier] = lesson.chances()
        length = max(length, lesson.queue_length)
        for hunt in hunts:
            items, checks, answers = trails.follow(lesson, hunt)
            results.hunts.append(hunt)
            results.items += items
            results.checks += checks
            results.closing |= answers.closing
    for shared, own in chances.values():
        results.checks += draw_checks(own, shared, length)
    return results


def _still_stands(tier: Tier, fit: Fit | None, fingerprint: str) -> bool:
    if not fit or fit.fingerprint != fingerprint or is_too_short(tier, fit):
        return False
    return has_its_arrays(tier, fit)


def _publish(round: Round, results: Results) -> None:
    project = round.project
    round.save()
    Project.objects.filter(pk=project.pk).update(round=round)
    # What the rows refer to can be deleted during a round, but not from here on: see `request_round`.
    tiers = project.tiers.in_bulk([fit.tier_id for fit in results.fits])
    hunts = {None, *Hunt.objects.filter(tier__in=tiers).values_list("pk", flat=True)}
    assignments = {None, *project.assignments.values_list("pk", flat=True)}
    recordings = project.recordings.in_bulk({row.recording_id for row in (*results.items, *results.checks)})

    def stands(row: QueueItem | Check) -> bool:
        if isinstance(row, QueueItem) and row.assignment_id not in assignments:
            return False
        return row.tier_id in tiers and row.hunt_id in hunts and row.recording_id in recordings

    Fit.objects.bulk_create(fit for fit in results.fits if fit.tier_id in tiers)
    Hunt.objects.bulk_update(results.hunts, ["round", "checks", "remaining"])
    QueueItem.objects.filter(tier__in=tiers).delete()
    insert_instances(QueueItem, filter(stands, results.items))
    Check.objects.filter(tier__in=tiers, is_served=False).delete()
    for is_closed in (True, False):
        for some in batches((pk for pk, now in results.closing.items() if now == is_closed), 900):
            Check.objects.filter(pk__in=some).update(is_closed=is_closed)
    insert_instances(Check, filter(stands, results.checks))


def _discard_draft(claim: Claim) -> None:
    """Or each attempt on a full disk would keep what it had written, and leave the next less room."""
    newest = claim.job.project.rounds.last()
    files = list(paths.rounds(claim.job.project_id).glob(f"{newest.number + 1 if newest else 1}-*"))
    if claim.row().exists():  # so none of them is a later attempt's
        for file in files:
            file.unlink(missing_ok=True)


def _stems_in_use(project: Project) -> set[str]:
    if not (round := project.round):
        return set()
    suggestions = (fit.suggestions for fit in current_fits(project).values())
    return {round.space, *suggestions, *(stem for unit in ("", *round.units) for stem in round.parts_of(unit))}


def _discard_unused_files(project: Project, spared: set[str]) -> None:
    """Files of a later round than the published one are left alone: the next may be writing them already."""
    newest = project.rounds.last()
    project.refresh_from_db()
    used = spared | _stems_in_use(project)
    for file in paths.rounds(project.pk).glob("[0-9]*"):
        stem = file.name.partition(".")[0]
        if newest and int(stem.partition("-")[0]) <= newest.number and stem not in used:
            with suppress(OSError):  # Windows will not delete a file that a reader has mapped
                file.unlink()
