"""People's names, which are the same in any letter case."""

import unicodedata

from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX
from django.contrib.auth.models import User
from django.db.models import Q, QuerySet

from annotation.services.names import clean_name
from ml.errors import EarmarkError

#: Someone whom a label file credits, and who has never had an account.
ONLY_CREDITED = Q(is_active=False, last_login=None, password__startswith=UNUSABLE_PASSWORD_PREFIX)


def accounts() -> QuerySet[User]:
    return User.objects.exclude(ONLY_CREDITED)


def folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def called(name: str, among: QuerySet[User]) -> User | None:
    """Label files can credit both "Ann" and "ann". Then the exact spelling decides."""
    # Compared here, because SQLite knows the case of ASCII letters only.
    wanted = folded(name)
    alike = {each: pk for pk, each in among.values_list("pk", "username") if folded(each) == wanted}
    return among.get(pk=alike.get(name, min(alike.values()))) if alike else None


def account_named(name: str) -> User:
    if not (user := called(name, accounts())):
        raise EarmarkError(f'Nobody called "{name}" has an account. Invite them to a project first.')
    return user


def clean_person_name(text: str) -> str:
    name = clean_name(" ".join(text.split()), "person")
    if not name.isprintable():
        raise EarmarkError("That name holds a character that cannot be seen. Type it again.")
    return name
