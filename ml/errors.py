from collections.abc import Sequence

LISTED = 10


class EarmarkError(Exception):
    """A failure that the user can act on. The message names the cause and, where there is one, the remedy."""


class ConflictError(EarmarkError):
    """A change was made without sight of a later one, and would undo or double it."""


def refuse(causes: Sequence[str]) -> None:
    """Raise an error that lists the first few causes, if there are any."""
    if causes:
        more = [f"…and {len(causes) - LISTED:,} more."] * (len(causes) > LISTED)
        raise EarmarkError("\n".join([*causes[:LISTED], *more]))
