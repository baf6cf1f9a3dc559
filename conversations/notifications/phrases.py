"""Matching a sentence against patterns, and saying what could have stood where it went wrong.

A pattern is a row of elements. `in|during` is either word, `the?` may be left out, `calendar_entry` is two words,
and `{name}` is a slot, which gives a value.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from difflib import get_close_matches
from functools import lru_cache
from typing import Any

from ml.errors import EarmarkError

# A hyphen between letters is as good as a space.
TOKEN = re.compile(r'"[^"]*"|\d+(?:[:.]\d+)?|\w+(?:\'\w+)*|(?<![^\W\d])-|-(?![^\W\d])|[^\s-]')
#: What may stand in many places, and would only lengthen a message.
FILLERS = {f'"{each}"' for each in (",", ", and", ", or", ":", "!", "then", "always", "otherwise", "only", "just")}
QUOTES = str.maketrans("“”„«»’‘", '"""""\'\'')

#: Each way to go on: the next token's index, and a value.
type Matches[T] = Iterator[tuple[int, T]]
type Slot = Callable[[int], Matches[Any]]


@lru_cache(4096)
def tokens_of(text: str) -> tuple[str, ...]:
    return tuple(TOKEN.findall(unicodedata.normalize("NFC", text).translate(QUOTES).casefold()))


class Sentence:
    def __init__(self, text: str) -> None:
        self.tokens = tokens_of(text)
        self.slots: dict[str, Slot] = {}
        #: By a token's index: what could stand there, and the words to which it may be a near miss.
        self.expected: dict[int, dict[str, None]] = defaultdict(dict)
        self._spellings: dict[int, set[str]] = defaultdict(set)

    def token(self, at: int) -> str:
        return self.tokens[at] if at < len(self.tokens) else ""

    def quoted(self, at: int) -> str:
        return token[1:-1].strip() if (token := self.token(at)).startswith('"') else ""

    def choose[T](self, at: int, choices: Iterable[tuple[str, T]], what: str = "") -> Matches[T]:
        """The choices whose names stand here, bare or in quotation marks. `what` sums them up in a message."""
        for name, value in choices:
            words = tokens_of(name)
            same = next((n for n, each in enumerate(words) if each != self.token(at + n)), len(words))
            if words and tokens_of(self.quoted(at)) == words:
                yield at + 1, value
            elif same < len(words):
                self.expected[at + same][what if what and not same else f'"{" ".join(words[same:])}"'] = None
                self._spellings[at + same].add(words[same])
            elif words:
                yield at + same, value

    def match(self, at: int, pattern: str) -> Matches[tuple[Any, ...]]:
        """With the values of the pattern's slots."""
        element, _, rest = pattern.partition(" ")
        steps: list[tuple[int, tuple[Any, ...]]]
        if element.startswith("{"):
            steps = [(end, (value,)) for end, value in self.slots[element[1:-1]](at)]
        else:
            words = element.removesuffix("?").replace("_", " ").split("|")
            steps = [*self.choose(at, ((each, ()) for each in words)), *[(at, ())] * element.endswith("?")]
        for middle, first in steps:
            for end, others in self.match(middle, rest) if rest else [(middle, ())]:
                yield end, first + others

    def any_of[T](self, at: int, patterns: Mapping[str, Callable[..., T]]) -> Matches[T]:
        for pattern, make in patterns.items():
            for end, values in self.match(at, pattern):
                yield end, make(*values)

    def past(self, at: int, pattern: str) -> int:
        """Where the longest match ends, or `at` if there is none."""
        return max((end for end, _ in self.match(at, pattern)), default=at)

    def not_understood(self) -> EarmarkError:
        """About the furthest word that anything reached."""
        at = max(at for at, expected in self.expected.items() if expected)
        word, before = self.token(at), " ".join(self.tokens[max(0, at - 4) : at]).replace(" ,", ",")
        where = f'after "{before}"' if before else "at the start"
        problem = (
            f'"{word.strip('"') or word}" is not understood {where}.' if word else f"The rule ends too soon, {where}."
        )
        guess = "".join(f' Did you mean "{each}"?' for each in get_close_matches(word, self._spellings[at], 1, 0.8))
        choices = [each for each in self.expected[at] if each not in FILLERS] or self.expected[at]
        return EarmarkError(f"{problem}{guess} There could stand: {'; '.join(choices)}.")
