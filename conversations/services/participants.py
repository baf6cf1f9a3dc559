"""Importing a study's table, and scoring its participants for the report."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import groupby
from operator import itemgetter

from django.db import transaction
from django.db.models import F

from annotation.models import Project
from annotation.services import erasures
from annotation.services.jobs import lock
from annotation.templatetags.figures import count
from conversations.models import Observation, Participant
from conversations.notifications.situations import CONVERSATIONAL
from conversations.notifications.table import MOST_ANSWERS, Entry, StudyTable
from conversations.selectors.participants import Report, entries_of
from conversations.services.notifications import as_bytes
from ml.errors import EarmarkError

MOST_PARTICIPANTS = 1000


@dataclass
class Imported:
    is_dry_run: bool
    participants: int
    remarks: list[str]
    added: int = 0
    changed: int = 0
    removed: int = 0
    unchanged: int = 0

    @property
    def summary(self) -> str:
        would = "would be " * self.is_dry_run
        others = [f"{n:,} {would}{name}" for name, n in (("changed", self.changed), ("removed", self.removed)) if n]
        parts = [f"{count(self.added, 'row')} {would}added", *others]
        parts += [f"{self.unchanged:,} there already"] * bool(self.unchanged)
        return f"{count(self.participants, 'participant')}: {', '.join(parts)}."


@transaction.atomic
def import_table(project: Project, table: StudyTable, *, dry_run: bool = False) -> Imported:
    """A row is known by its participant and id, or else by what it says.

    Rows without ids that an earlier file of this name had for the same participants, and this one has not, are removed.
    """
    lock(project)
    by_name = defaultdict(list)
    for entry in table.entries:
        by_name[entry.participant].append(entry)
    there = Participant.objects.filter(project=project)
    if len({*by_name, *there.values_list("name", flat=True)}) > MOST_PARTICIPANTS:
        raise EarmarkError(
            f'A study has at most {MOST_PARTICIPANTS:,} participants. Is "participant" the right column?'
        )
    imported = Imported(dry_run, len(by_name), table.remarks)
    for name, entries in by_name.items():
        _merge(there.get_or_create(project=project, name=name)[0], _rows(table.name, entries), table.name, imported)
    with_vectors = Observation.objects.filter(participant__project=project, vector_size__gt=0)
    if len(sizes := sorted(with_vectors.values_list("vector_size", flat=True).distinct())) > 1:
        raise EarmarkError(
            f"The study would have vectors of both {sizes[0]:,} and {sizes[1]:,} values. Delete its earlier rows first."
        )
    transaction.set_rollback(dry_run)
    return imported


def _rows(source: str, entries: list[Entry]) -> dict[str, Observation]:
    rows, times = {}, Counter[str]()
    for _, id, situation, vector, answer in entries:
        said = json.dumps([situation.known, answer], sort_keys=True).encode() + as_bytes(vector)
        digest = hashlib.blake2b(said, digest_size=16).hexdigest()
        times[digest] += not id  # two notifications may be alike in every way
        key = f"id {id}" if id else f"{digest} {times[digest]}"
        rows[key] = Observation(
            key=key,
            source="" if id else source,
            digest=digest,
            situation=asdict(situation),
            vector=as_bytes(vector),
            answer=answer,
            is_talking=situation.talking,
            is_described=not situation.known.keys().isdisjoint(CONVERSATIONAL),
            vector_size=0 if vector is None else len(vector),
        )
    return rows


def _merge(participant: Participant, rows: dict[str, Observation], source: str, imported: Imported) -> None:
    own = participant.observations
    digests = dict(own.values_list("key", "digest"))
    fresh = [row for key, row in rows.items() if digests.get(key) != row.digest]
    changed = [row.key for row in fresh if row.key in digests]
    removed = set(own.filter(source=source).values_list("key", flat=True)) - set(rows)
    if len(digests.keys() - removed | rows.keys()) > MOST_ANSWERS:
        raise EarmarkError(
            f'"{participant}" would have more than {MOST_ANSWERS:,} rows, which is the most for one person.'
        )
    own.filter(key__in=[*changed, *removed]).delete()
    for row in fresh:
        row.participant = participant
    Observation.objects.bulk_create(fresh, batch_size=200)
    if fresh or removed:
        Participant.objects.filter(pk=participant.pk).update(scores={}, revision=F("revision") + 1)
    imported.added += len(fresh) - len(changed)
    imported.changed += len(changed)
    imported.removed += len(removed)
    imported.unchanged += len(rows) - len(fresh)


@transaction.atomic
def delete(project: Project, name: str | None = None) -> int:
    """One participant's rows, or else all. Returns how many that was."""
    lock(project)
    chosen = Participant.objects.filter(project=project)
    if name is not None and not (chosen := chosen.filter(name=name)):
        raise EarmarkError(f'The study has no participant "{name}".')
    erasures.order(project)
    return chosen.delete()[1].get(Observation._meta.label, 0)


def scoring(project: Project) -> Iterator[float]:
    """Score what the report lacks, a cross-validation a step, and yield the share that is done.

    Each is saved at once, so the caller can stop at any step, and anyone can go on from there.
    """
    report = Report(project)
    left = len(pending := report.pending)
    for participant, trials in groupby(pending, itemgetter(0)):
        entries = entries_of(participant)
        unchanged = Participant.objects.filter(pk=participant.pk, revision=participant.revision)
        for _, trial in trials:
            if not unchanged.exists():  # an import or a deletion came between
                break
            score = trial.score(entries)._asdict()
            with transaction.atomic():
                for scores in unchanged.select_for_update().values_list("scores", flat=True):
                    unchanged.update(scores=scores | {trial.key: score})
            left -= 1
            yield 1 - left / len(report.trials)
