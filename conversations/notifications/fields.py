"""Reading a situation from texts, alike for the API and for tables."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from datetime import date
from typing import Any

from annotation.formats.text import number
from annotation.services.names import clean_name
from conversations.notifications.situations import ACTIVITIES, GROUPS, WEEKDAYS, Modality, usual_name
from ml.errors import EarmarkError

LONGEST_WORD = 64
LARGEST_NUMBER = 10**9
#: What programs and people write for "unknown".
NOTHING = {"", "-", "?", "na", "n/a", "#n/a", "nan", "null", "none", "unknown"}
TRUTHS = dict.fromkeys(("yes", "y", "true", "1", "1.0"), True) | dict.fromkeys(("no", "n", "false", "0", "0.0"), False)

NO_COORDINATES = (
    "Earmark takes no coordinates. Cluster places on the device (the thesis joins those within 500 m), "
    'and give only the cluster’s id as "place", such as 3 or home.'
)
COORDINATE_NAMES = re.compile(
    r"(^|_)(lat|latitude|lon|lng|longitude|latlng|latlon|latlong|coords?|coordinates?|gps|geo|geohash)(_|$)|^long$"
)
PAIR = re.compile(r"\d[.,]\d{3,}[^\d]{1,12}\d{1,3}[.,]\d{3}|\d\s*°|\bgeo:")
#: A place is held to more: no fraction, no two numbers side by side, and no plus code.
LIKE_COORDINATES = re.compile(r"\d[.,]\d|\d[\s,;/]+-?\d|\w\+\w|°")

TIME = re.compile(r"(\d{1,2})(?::([0-5]\d)(?::[0-5]\d(?:[.,]\d+)?)?)?\s*(?:([ap])\.?m\.?)?", re.ASCII)
DATED = re.compile(r"(?:(\d{4})[-/.](\d\d?)[-/.](\d\d?)|(\d\d?)\.(\d\d?)\.(\d{4}))(?:t|,? +)(.+)", re.ASCII)
ZONE = re.compile(r"\s*(z|utc|[-+]\d\d(:?\d\d)?)$")


def key(name: str) -> str:
    """A field's name, however it is cased and spaced."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", name))
    return re.sub(r"[\W_]+", "_", words.casefold()).strip("_")


def refuse_coordinates(names: Iterable[str]) -> None:
    if any(COORDINATE_NAMES.search(key(name)) for name in names):
        raise EarmarkError(NO_COORDINATES)


def word(text: str) -> str:
    """Any text that is kept. Coordinates are looked for first, so that no message repeats them."""
    if PAIR.search(text):
        raise EarmarkError(NO_COORDINATES)
    return " ".join(clean_name(text, "given", LONGEST_WORD).split())


def as_typed(text: str) -> str:
    """A column of whole numbers is often saved as 1.0, 2.0 and so on."""
    return re.sub(r"^(-?\d+)[.,]0$", r"\1", text)


def place(text: str) -> str:
    text = as_typed(text)
    if LIKE_COORDINATES.search(text):
        raise EarmarkError(NO_COORDINATES)
    return word(text).casefold()


def group(text: str) -> str:
    return usual_name(word(text).casefold(), GROUPS)


def activity(text: str) -> str:
    return one_of(usual_name(key(text).replace("_", " "), ACTIVITIES), ACTIVITIES)


def modality(text: str) -> Modality:
    return Modality(one_of(text.casefold(), Modality))


def one_of(text: str, choices: Iterable[str]) -> str:
    if text not in list(choices):
        raise EarmarkError(f'"{text[:40]}" is none of {", ".join(choices)}.')
    return text


def truth(text: str) -> bool:
    if text.casefold() not in TRUTHS:
        raise EarmarkError(f'"{text[:40]}" is neither yes nor no.')
    return TRUTHS[text.casefold()]


def real(text: str) -> float:
    if abs(value := number(text.replace("−", "-"))) > LARGEST_NUMBER:
        raise EarmarkError(f"{text[:40]} is too large.")
    return float(value)


def amount(text: str) -> float:
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        raise EarmarkError(f'"{text}" can be read in two ways. Write it with no thousands separator, or with a point.')
    if (value := real(text)) < 0:
        raise EarmarkError(f"{text[:40]} is negative. Leave it out if it is unknown.")
    return value


def tally(text: str) -> float:
    if not (value := amount(text)).is_integer() or re.fullmatch(r"\d{1,3}\.000", text):
        raise EarmarkError(f'"{text[:40]}" is not a whole number. Write it with no thousands separator.')
    return value


def weekday(text: str) -> int:
    for day, name in enumerate(WEEKDAYS):
        if len(text) > 1 and name.casefold().startswith(text.casefold()):
            return day
    raise EarmarkError(
        f'"{text[:40]}" is no day’s name. Write it like Monday or Mon: programs number the days differently.'
    )


def hour(text: str) -> float:
    if ":" in text or text.casefold().endswith("m"):
        return time_of_day(text)
    if not 0 <= (value := real(text)) < 24:
        raise EarmarkError(f"{text[:40]} is no hour from 0 to 23.")
    return int(value * 60 + 1e-6) / 60


def time_of_day(text: str) -> float:
    if found := TIME.fullmatch(text.casefold()):
        hours, minutes, half = int(found[1]), found[2], found[3]
        if half and 1 <= hours <= 12:
            return hours % 12 + 12 * (half == "p") + int(minutes or 0) / 60
        if minutes and not half and hours < 24:
            return hours + int(minutes) / 60
    raise EarmarkError(f'"{text[:40]}" is not understood. Write it like 14:30, or with the date like 2027-01-08T14:30.')


def local_time(text: str) -> dict[str, Any]:
    """The clock as it is written: an offset changes nothing. The date gives the weekday, and is not kept."""
    if dated := DATED.fullmatch(text.casefold()):
        parts = dated.groups()[:3] if dated[1] else dated.groups()[5:2:-1]
        with suppress(ValueError):
            return {"weekday": date(*map(int, parts)).weekday(), "hour": time_of_day(ZONE.sub("", dated[7]))}
    return {"hour": time_of_day(text)}


#: What the device knows.
SURROUNDINGS: dict[str, Callable[[str], Any]] = {
    "local_time": local_time,
    "hour": hour,
    "weekday": weekday,
    "minutes_since_screen_on": amount,
    "minutes_to_next_entry": amount,
    "minutes_since_last_entry": amount,
    "sender_group": group,
    "messages_from_sender": tally,
    "activity": activity,
    "noise_level": real,
    "place": place,
}


def read(texts: Mapping[str, str], readers: Mapping[str, Callable[[str], Any]]) -> dict[str, Any]:
    """The values of those of the readers' fields that are given. A local time becomes an hour and a weekday."""
    values = {}
    for name, reader in readers.items():
        if (text := texts.get(name, "").strip()).casefold() not in NOTHING:
            try:
                values[name] = reader(text)
            except EarmarkError as error:
                raise EarmarkError(f"{name}: {error}") from None
    timed: dict[str, Any] = values.pop("local_time", {})
    for name in timed.keys() & values.keys():
        if int(timed[name]) != int(values[name]):
            raise EarmarkError(f"{name} does not agree with local_time. Give only one of them.")
    return values | timed
