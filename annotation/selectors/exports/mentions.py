"""Finding names and local paths in free text."""

import re
from collections.abc import Iterable

#: A shorter name, such as "A", is too often an ordinary word to be looked for in texts.
SHORTEST = 3
#: Scripts in which a name runs on into the next word: Thai, Lao, Tibetan, Burmese, Khmer, Chinese, Japanese, Korean.
UNSPACED = "\u0e00-\u109f\u1780-\u17ff\u3005\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003ffff"
LETTER = rf"[^\W_{UNSPACED}]"
EDGE = rf"(?!(?<={LETTER}){LETTER})"

#: A path starts at a drive, a home, a share, the root or the current folder. A web address is no local path.
START = r"(?:file:/+|(?!https?:)[a-z][a-z0-9+]{1,9}://+|(?:[a-z]:|~\w*|\.\.?)[/\\]+|(?<!:)[/\\]{2})"
#: A folder's name may hold spaces, but does not run on past a file's name or into the next path.
FOLDER = rf"""(?:(?![\s,])(?:(?![\s,'(=](?:{START}|[/\\])|\.\w{{2,4}}[\s,])[^/\\;|"\n])+[/\\]+)"""
LOCAL_FOLDERS = re.compile(rf"""(?<![\w/\\.~])(?:{START}{FOLDER}*|[/\\]{FOLDER}+)(?=[^\s/\\,;"')])""", re.IGNORECASE)


def parts(name: str) -> list[str]:
    """What a text may call someone: `day1/a:Ann Lee` is also `Ann Lee`, `Ann` and `Lee`."""
    own = name.rpartition(":")[2]
    words = re.split(r"[\s,._()・-]+", own.partition("@")[0])
    found = dict.fromkeys([name, own, *(word for word in words if word.casefold() != "speaker")])  # as in "Speaker 3"
    return [
        part for part in found if not part.isdigit() and (len(part) >= SHORTEST or re.match(f"[{UNSPACED}]{{2}}", part))
    ]


def finder(words: Iterable[str]) -> re.Pattern[str]:
    """Matches the longest of them, in any letter case, where it is not part of a longer word."""
    choices = "|".join(map(re.escape, sorted(words, key=len, reverse=True))) or "(?!)"
    return re.compile(f"{EDGE}(?:{choices}){EDGE}", re.IGNORECASE)
