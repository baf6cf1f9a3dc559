"""The words of the history."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from annotation.models import Annotation
from annotation.templatetags.figures import count, rating

LONGEST_QUOTE = 80
LISTED_VALUES = 3
#: A path on the server, and what follows from `features`.
UNSHOWN = ("speaker_model", "extractor")


def quoted(text: object) -> str:
    words = " ".join(str(text).split())
    return f"“{words[:LONGEST_QUOTE]}{'…' * (len(words) > LONGEST_QUOTE)}”"


def of_annotations(added: Sequence[Annotation], retracted: Sequence[Annotation], author: int, is_back: bool) -> str:
    """`is_back` if what is added had been there before."""
    # A text is quoted only in a change that goes when its recording does.
    quotes = len({each.recording_id for each in (*added, *retracted)}) == 1
    new, old = (_some(some, author, quotes) if some else "" for some in (added, retracted))
    if not old:
        return f"{'Restored' if is_back else 'Added'} {new}"
    if not new:
        return f"Deleted {old}"
    if len(added) == len(retracted) == 1 and _value(added[0]) == _value(retracted[0]):
        return f"{'Confirmed' if added[0].span == retracted[0].span else 'Moved or resized'} {old}"
    return f"Replaced {old} with {new}"


def of_fields(what: str, before: Mapping[str, Any], after: Mapping[str, Any]) -> str:
    if list(after) == ["name"]:
        return f"Renamed {what} to {quoted(after['name'])}"
    parts = [
        name.replace("_", " ") + f" from {_setting(before[name])} to {_setting(value)}" * (name not in UNSHOWN)
        for name, value in after.items()
    ]
    return f"Changed {what}: {'; '.join(parts)}"


def of_revert(summary: str) -> str:
    word, _, rest = summary.partition(": ")
    if word in ("Reverted", "Did again"):
        return f"{'Did again' if word == 'Reverted' else 'Reverted'}: {rest}"
    return f"Reverted: {summary}"


def _some(annotations: Sequence[Annotation], author: int, quotes: bool) -> str:
    first = annotations[0]
    values = Counter(map(_value, annotations))
    if len(values) > LISTED_VALUES or (not quotes and any(each.text for each in annotations)):
        words = count(len(annotations), "annotation")
    else:
        words = ", ".join(f"{times:,} × " * (times > 1) + value for value, times in values.most_common())
    authors = {each.author_id for each in annotations}
    return words if author in authors else f"{words} by {first.author if len(authors) == 1 else 'others'}"


def _value(annotation: Annotation) -> str:
    if annotation.rating is not None:
        return f"the rating {rating(annotation.rating)}"
    return quoted(annotation.label or annotation.text)


def _setting(value: object) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, int | float):
        return rating(value)
    return quoted(", ".join(value) if isinstance(value, list) else value) if value else "nothing"
