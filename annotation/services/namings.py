"""Naming a cluster of voices, which labels a speaker across recordings."""

from collections.abc import Collection
from uuid import UUID, uuid4

import numpy as np
from django.contrib.auth.models import User
from django.db import transaction

from annotation.limits import LARGEST_EDIT
from annotation.models import Annotation, Change, Edit, Naming, Project
from annotation.selectors.clusters import Clustering
from annotation.services import jobs, rights, tiers
from annotation.services.edits import apply_edit
from annotation.services.ledger import noting
from annotation.services.summaries import of_revert, quoted
from annotation.templatetags.figures import count
from ml.errors import ConflictError


@transaction.atomic
def name_cluster(
    project: Project, *, id: UUID, author: User, stem: str, cluster: int, name: str, left_out: Collection[int] = ()
) -> Naming:
    """Label its members, but for the rows `left_out`. Of a very large one, the most typical. Safe to repeat."""
    jobs.request_round(project)  # first, for its lock on the project
    if earlier := project.namings.filter(pk=id).first():
        return earlier
    if Edit.objects.filter(pk=id).exists():
        raise ConflictError("A naming with that id has been undone, or the id is another edit's. Make a new one.")
    clustering = Clustering.named(project, stem)
    rows = clustering.rows_of(cluster)
    if not (members := clustering.members(rows[~np.isin(rows, list(left_out))][:LARGEST_EDIT])):
        raise ConflictError("Nothing of this cluster is left to name. Someone else may have named it.")
    label, recordings = tiers.add_speaker(clustering.tier, name), project.recordings.in_bulk()
    naming = project.namings.create(id=id, author=author, name=label.name, segments=len(members))
    said = {"tier": clustering.tier, "label": label, "how": Annotation.How.BULK}
    annotations = [
        Annotation(
            pk=pk,
            recording=recordings[each.recording],
            start_ms=each.start_ms,
            end_ms=each.end_ms,
            channel=each.channel,
            **said,
        )
        for pk, each in zip(naming.annotation_ids, members, strict=True)
    ]
    with noting(project, author, Change.Kind.NAMING, _in_words(naming)) as entry:
        apply_edit(project, id=id, author=author, add=annotations, entry=entry)
        entry.created(naming)
    return naming


@transaction.atomic
def undo(naming: Naming, *, author: User) -> None:
    """Retract its annotations. Any that people have corrected since stay corrected."""
    project, row = naming.project, Naming.objects.filter(pk=naming.pk)
    rights.require_own(author, project, [naming.author_id], "naming")
    jobs.request_round(project)
    its_own = {"patches__model": row.model._meta.label_lower, "patches__keys": [str(naming.pk)]}
    made = project.changes.filter(**its_own, patches__before__isnull=True, revert=None).first()
    with noting(project, author, Change.Kind.NAMING, of_revert(_in_words(naming)), reverts=made) as entry:
        apply_edit(project, id=uuid4(), author=author, remove=naming.annotation_ids, force=True, entry=entry)
        entry.delete(row)


def _in_words(naming: Naming) -> str:
    return f"Named a cluster of {count(naming.segments, 'segment')} {quoted(naming)}"
