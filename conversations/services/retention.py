"""Deleting what is kept of a person once it has had its time."""

from django.db import transaction
from django.db.models import Exists, OuterRef

from annotation.models import Membership
from annotation.services import erasures
from conversations.models import Listener, Notification, Recipient
from conversations.selectors.notifications import lapsed
from conversations.services import listening


def discard_expired() -> None:
    """For the server to call now and then."""
    listening.discard_old()
    lapsed(Notification.objects.all()).update(is_asked=False, vector=b"")
    _discard_outsiders()


@transaction.atomic
def _discard_outsiders() -> None:
    """Rows that were made by an owner of the server have no membership to go with, when that person loses access."""
    is_member = Exists(Membership.objects.filter(project=OuterRef("project"), user=OuterRef("user")))
    for model in (Listener, Recipient):
        for row in model.objects.filter(~is_member, membership=None, user__is_superuser=False):
            erasures.order(row.project)
            row.delete()
