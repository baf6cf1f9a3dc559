"""Leaving a person's labels out of training and export, and bringing them back."""

from django.contrib.auth.models import User
from django.db import transaction

from annotation.models import Project
from annotation.services.jobs import request_round


@transaction.atomic
def set_left_out(project: Project, person: User, *, left_out: bool) -> None:
    """Safe to repeat. The round that follows puts what only they had labelled back in the queue."""
    request_round(project)
    if left_out:
        project.exclusions.get_or_create(user=person)
    else:
        project.exclusions.filter(user=person).delete()
