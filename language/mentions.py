"""Find the parts of a request that could be a tool's arguments: numbers, times, quotations and so on."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from fractions import Fraction
from functools import cache
from typing import Any, NamedTuple

from kaiverse.language.dates import find_times, formatted, time_at
from kaiverse.language.numerals import tokenize
from kaiverse.language.quoting import PATH, quotations
from kaiverse.language.text import bundled, stem

SHAPES = {
    "email": r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+",
    "url": r"""\b(?:[a-z][a-z0-9+]{1,10}://|www\.)[^\s<>"']*[^\s<>"'.,;:!?)]"""
    r"|(?<![\w@./-])(?:[a-z0-9-]+\.)+(?:com|org|net|io|dev|edu|gov|ai|uk)\b(?![@.]\w)(?:/\S*\w)?",
    "path": rf"(?=\S*\.[a-z]\w|[~.]*/|[a-z]:){PATH}",
    "phone": r"(?<![\w-])(?:\+\d[\d ()-]{6,18}\d|(?:\(\d{3}\) ?|\d{3}[-.])?\d{3}-\d{4}"
    r"|0\d{2,4} ?\d{3,4} ?\d{3,4})(?![\w-])",
    "code": r"(?<![\w/-])(?:#(?=\w))?(?=[\w-]{0,40}\d)[a-z][a-z0-9]*(?:[_-][a-z0-9]+)*\b"
    r"|(?<![\w/-])\d+(?:-\d+)+\b|\b[a-z]+(?:_[a-z]+)+\b",
}
"""Values that are known by their form. No part of one is a value of its own."""
NUMBERS = ("number", "year")
SPELLINGS: dict[str, Callable[[str], str]] = {
    "same": str,
    "lower": str.lower,
    "upper": str.upper,
    "title": str.title,
}
MAX_UNIT_TOKENS = 6

# Any word has a capital at the start of a sentence, so a name cannot begin there.
_CAPITALISED = r"(?:(?:[A-Z]\.)+|[A-Z][\w'’]*)"
_NAME = re.compile(rf"(?<=[^.?!] )(?!I\b){_CAPITALISED}(?:(?: of| the| de| &){{0,2}}[ -]{_CAPITALISED})*")


class Unit(NamedTuple):
    measure: str
    name: str
    size: Fraction


class Mention(NamedTuple):
    """A possible value. `first` and `stop` give its tokens, as a slice does."""

    kind: str
    first: int
    stop: int
    value: Any
    unit: Unit | None = None

    @property
    def tokens(self) -> set[int]:
        return set(range(self.first, self.stop))


def _singular(word: str) -> str:
    """Give "metres" and "meter" one spelling. Unlike a stem, this keeps "weekly" apart from "week"."""
    return word.removesuffix("s").replace("tre", "ter") if len(word) > 2 else word


@cache
def _units() -> dict[tuple[str, ...], Unit]:
    units = {}
    for measure, sizes in bundled("kaiverse.language", "units.toml").items():
        for spellings, size in sizes.items():
            for spelling in spellings.split():
                key = tuple(_singular(token.word) for token in tokenize(spelling.replace("_", " ")))
                units[key] = Unit(measure, spellings.split()[0], Fraction(str(size)))
    return units


def opening_unit(words: Sequence[str]) -> tuple[Unit | None, int]:
    """Return the unit that the words begin with, and how many words it has."""
    key = tuple(map(_singular, words[:MAX_UNIT_TOKENS]))
    while key and key not in _units():
        key = key[:-1]
    return _units().get(key), len(key)


def as_number(value: Fraction) -> int | float | None:
    """Convert a fraction to a JSON number. Return None if it is too large to be one."""
    if abs(value) >= 10**300:
        return None
    return int(value) if value.denominator == 1 else float(value)


class Passage:
    """A text with its tokens, and the mentions that can be found without knowing the tool."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens = tokenize(text)
        self.words = [token.word for token in self.tokens]
        self.stems = [stem(word) for word in self.words]
        self._starts = [token.start for token in self.tokens]
        self.sealed: set[int] = set()
        """The tokens of quotations, times and shaped values, which cannot be read in any other way."""
        self.mentions = list(self._sealed_mentions())
        self.mentions += self._numbers()
        self.sealed.update(at for it in self.mentions if it.kind == "time" for at in it.tokens)
        names = (Mention("name", *self.between(*it.span()), it[0]) for it in _NAME.finditer(text))
        self.mentions += [it for it in names if it.tokens and self.sealed.isdisjoint(it.tokens)]

    def span(self, first: int, stop: int) -> str:
        return self.text[self.tokens[first].start : self.tokens[stop - 1].end]

    def between(self, start: int, end: int) -> tuple[int, int]:
        """Return the tokens that start within these characters, as the start and stop of a slice."""
        return bisect_left(self._starts, start), bisect_left(self._starts, end)

    def word(self, at: int) -> str:
        return self.words[at] if 0 <= at < len(self.words) else ""

    def unit_at(self, at: int) -> tuple[Unit | None, int]:
        return opening_unit(self.words[at : at + MAX_UNIT_TOKENS])

    def value(self, first: int, stop: int, style: str, now: datetime) -> Any:
        """Read some tokens as a value, or return None.

        The style is one of `SPELLINGS`, "number", or a `strftime` pattern for a date or a time.
        """
        if style in SPELLINGS:
            return SPELLINGS[style](self.span(first, stop))
        if style != "number":
            return formatted(self.span(first, stop), style, now)
        numbers = (it for it in self.mentions if it.kind in NUMBERS and (it.first, it.stop) == (first, stop))
        return next((as_number(it.value) for it in numbers), None)

    def _touches_previous(self, at: int) -> bool:
        return 0 < at < len(self.tokens) and self.tokens[at - 1].end == self.tokens[at].start

    def _sealed_mentions(self) -> Iterator[Mention]:
        for start, end in quotations(self.text):
            if inner := self.text[start + 1 : end - 1]:
                quoted = Mention("quoted", *self.between(start, end), inner)
                self.sealed |= quoted.tokens
                yield quoted
                for kind, pattern in SHAPES.items():  # A quoted address is still an address.
                    if re.fullmatch(pattern, inner, re.IGNORECASE):
                        yield quoted._replace(kind=kind)
        times = [self._time(it.start, it.end) for it in find_times(self.text)]
        for kind, pattern in SHAPES.items():
            for match in re.finditer(pattern, self.text, re.IGNORECASE):
                found = Mention(kind, *self.between(*match.span()), match[0].lstrip("#"))
                is_time = any(found.tokens <= it.tokens for it in times)
                if found.tokens and self.sealed.isdisjoint(found.tokens) and not is_time:
                    self.sealed |= found.tokens
                    yield found
        yield from (it for it in times if it.tokens and self.sealed.isdisjoint(it.tokens))

    def _time(self, start: int, end: int) -> Mention:
        """A time's preposition is no part of its value, unless it needs one, as "at 7" does."""
        if lead := re.match(r"(?:on|at|from) ", self.text[start:end], re.IGNORECASE):
            rest = time_at(self.text, start + lead.end())
            start = rest.start if rest and rest.end == end else start
        return Mention("time", *self.between(start, end), self.text[start:end])

    def _numbers(self) -> list[Mention]:
        # "In 10 minutes" is a time but also ten minutes, and "at 7" may be seven of anything.
        dates = [it for it in self.mentions if it.kind == "time" and it.stop - it.first > 1]
        in_dates = {at for it in dates for at in it.tokens}
        found: list[Mention] = []
        for at in range(len(self.tokens)):
            number = None if at in self.sealed or (found and at < found[-1].stop) else self._number_at(at)
            if not number or (at in in_dates and not number.unit and number.kind != "year"):
                continue
            found.append(self._joined(found, number))
        return found

    def _joined(self, earlier: list[Mention], number: Mention) -> Mention:
        """Read "1 hour and 30 minutes" as one amount. Its first half is taken off the list."""
        large, small = earlier[-1].unit if earlier else None, number.unit
        if not (large and small and large.measure == small.measure and large.size > small.size > 0):
            return number
        gap = self.words[earlier[-1].stop + 1 : number.first]
        if gap and (gap != ["and"] or small.measure != "time"):
            return number
        left = earlier.pop()
        return number._replace(first=left.first, value=left.value * large.size / small.size + number.value)

    def _number_at(self, at: int) -> Mention | None:
        value, stop = self._quantity_at(at)
        if value is None:
            return None
        first, unit = at, self.unit_at(stop + (self.word(stop) == "-"))[0]
        if self.word(at - 1) in ("$", "€", "£", "¥"):
            first, unit = at - 1, self.unit_at(at - 1)[0]
            if self._touches_previous(stop) and self.word(stop) in ("k", "m"):
                value, stop = value * (1000 if self.word(stop) == "k" else 10**6), stop + 1
        elif unit and self.words[stop + 1 : stop + 4] == ["and", "a", "half"]:
            value, stop = value + Fraction(1, 2), stop + 4
        is_dash = self.word(first - 1) in ("-", "−") and self._touches_previous(first)
        is_hyphen = self._touches_previous(first - 1) and self.word(first - 2)[-1].isalnum()
        if self.word(first - 1) in ("minus", "negative") or (is_dash and not is_hyphen):
            value, first = -value, first - 1
        is_year = not unit and len(self.words[at]) == 4 and self.words[at].isdigit() and 1000 < value < 2200
        return Mention("year" if is_year else "number", first, stop, value, unit)

    def _quantity_at(self, at: int) -> tuple[Fraction | None, int]:
        """Return the amount that starts at a token, and where it stops."""
        word, value = self.words[at], self.tokens[at].value
        if word == "half" and self.word(at + 1) in ("a", "an") and self.unit_at(at + 2)[0]:
            return Fraction(1, 2), at + 2
        if word in ("a", "an") and (unit := self.unit_at(at + 1)[0]) and unit.measure == "time":
            is_rate = any(token.value is not None for token in self.tokens[max(at - 2, 0) : at])
            return None if is_rate else Fraction(1), at + 1
        if value is None or self.word(at - 1) == "^":
            return None, at
        if self.words[at + 1 : at + 4] == ["and", "a", "half"]:
            return value + Fraction(1, 2), at + 4
        if self.word(at + 1) == "/" and self._touches_previous(at + 2) and (by := self.tokens[at + 2].value):
            return value / by, at + 3
        return value, at + 1
