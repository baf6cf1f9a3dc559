"""Leaving a person's labels out of training and export, and bringing them back."""

from django.contrib.auth.models import User
from django.db import transaction

from annotation.models import Change, Exclusion, Project
from annotation.services.jobs import request_round
from annotation.services.ledger import noting


@transaction.atomic
def set_left_out(project: Project, person: User, *, left_out: bool, by: User) -> None:
    """Safe to repeat. The round that follows puts what only they had labelled back in the pool."""
    request_round(project)  # first, for its lock on the project
    summary = f"{'Left out' if left_out else 'Brought back'} the labels of {person}"
    with noting(project, by, Change.Kind.SCHEME, summary) as entry:
        own = project.exclusions.filter(user=person)
        if not left_out:
            entry.delete(own)
        elif not own.exists():
            entry.create(Exclusion(project=project, user=person))
