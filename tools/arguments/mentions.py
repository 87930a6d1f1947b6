"""Find the stretches of a text that could be values: numbers, dates, quotations and so on."""

from bisect import bisect_left
from collections.abc import Iterator
from fractions import Fraction
from typing import Any, NamedTuple

from kaiverse.language.quoting import quotations
from kaiverse.language.text import stem
from kaiverse.tools.arguments.lexicon import Unit, lexicon, singular
from kaiverse.tools.maths.numerals import tokenize

# Nothing inside a quotation or one of these is a value of its own.
SHAPES = ("email", "url", "path", "phone", "moment", "date", "time", "code")
NUMBERS = ("number", "year", "ordinal")
CALENDAR = ("moment", "date", "time")
_LONGEST_ENTRY = 6


class Mention(NamedTuple):
    kind: str
    first: int
    stop: int
    """The tokens, as a slice."""
    value: Any
    unit: Unit | None = None

    @property
    def mask(self) -> int:
        return (1 << self.stop) - (1 << self.first)


class Passage:
    """A text, its tokens, and the mentions that can be found without knowing the tool."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens = tokenize(text)
        self.words = [token.word for token in self.tokens]
        self.stems = [stem(word) for word in self.words]
        self._singulars = [singular(word) for word in self.words]
        self._starts = [token.start for token in self.tokens]
        self.sealed = 0
        self.mentions = list(self._patterned())
        self.mentions += self._numbers()
        self.mentions += self._listed()

    def span(self, first: int, stop: int) -> str:
        return self.text[self.tokens[first].start : self.tokens[stop - 1].end]

    def mention(self, kind: str, first: int, stop: int) -> Mention:
        return Mention(kind, first, stop, self.span(first, stop))

    def between(self, start: int, end: int) -> tuple[int, int]:
        """The tokens that start within these characters."""
        return bisect_left(self._starts, start), bisect_left(self._starts, end)

    def word(self, at: int) -> str:
        return self.words[at] if 0 <= at < len(self.words) else ""

    def free(self, at: int) -> bool:
        return 0 <= at < len(self.words) and not self.sealed >> at & 1

    def glued(self, at: int) -> bool:
        """Whether no space parts this token from the one before."""
        return 0 < at < len(self.tokens) and self.tokens[at - 1].end == self.tokens[at].start

    def _patterned(self) -> Iterator[Mention]:
        patterns, moments = lexicon().patterns, 0
        for start, end in quotations(self.text):
            if inner := self.text[start + 1 : end - 1]:
                found = Mention("quoted", *self.between(start, end), inner)
                self.sealed |= found.mask
                # A quoted address is still an address.
                yield from (found._replace(kind=kind) for kind in SHAPES if patterns[kind].fullmatch(inner))
                yield found
        for kind in (*SHAPES, "name"):
            for match in patterns[kind].finditer(self.text):
                found = Mention(kind, *self.between(*match.span()), match[0].lstrip("#"))
                # A moment's date and time are mentions too.
                is_part = kind in CALENDAR and found.mask & moments == found.mask
                if found.mask and (is_part or not found.mask & self.sealed):
                    moments |= found.mask if kind == "moment" else 0
                    self.sealed |= found.mask if kind in SHAPES else 0
                    yield found

    def _numbers(self) -> list[Mention]:
        found: list[Mention] = []
        # "in 10 minutes" is a time, but also ten minutes; "at 7" may be seven of anything.
        loose = [m for m in self.mentions if m.kind in ("date", "time") and self._is_loose(m)]
        open_tokens = ~self.sealed | sum({m.mask for m in loose})
        dates = sum({m.mask for m in self.mentions if m.kind == "date"})
        for at in range(len(self.tokens)):
            if found and at < found[-1].stop:
                continue
            if (number := self._number(at)) and (
                open_tokens >> at & 1 or (number.kind == "year" and dates >> at & 1)
            ):
                found.append(
                    _joined(found.pop(), number) if found and self._continues(found[-1], number) else number
                )
        return found

    def _is_loose(self, mention: Mention) -> bool:
        return mention.stop == mention.first + 1 or any(map(self.unit_at, range(mention.first, mention.stop)))

    def _number(self, at: int) -> Mention | None:
        value, first, stop = self._quantity(at)
        if value is None:
            return None
        unit = lexicon().units.get((self.word(first - 1),))
        if unit and unit.measure == "money" and not self.word(first - 1).isalpha():
            first -= 1
            if self.glued(stop) and self.word(stop) in ("k", "m"):
                value, stop = value * (1000 if self.word(stop) == "k" else 10**6), stop + 1
        else:
            unit = self.unit_at(stop + (self.word(stop) == "-"))
            if (
                unit
                and self.words[stop + 1 : stop + 4] == ["and", "a", "half"]
                and not self.unit_at(stop + 4)
            ):
                value, stop = value + Fraction(1, 2), stop + 4
        if self.word(first - 1) in ("minus", "negative") or (
            self.word(first - 1) in ("-", "−") and self.glued(first) and not self._ends_operand(first - 1)
        ):
            value, first = -value, first - 1
        is_year = not unit and len(self.words[at]) == 4 and self.words[at].isdigit() and 1000 < value < 2200
        return Mention(
            "year" if is_year else "ordinal" if self.tokens[at].ordinal else "number",
            first,
            stop,
            value,
            unit,
        )

    def _ends_operand(self, at: int) -> bool:
        return self.glued(at) and self.word(at - 1)[-1].isalnum()

    def _quantity(self, at: int) -> tuple[Fraction | None, int, int]:
        word, value = self.words[at], self.tokens[at].value
        if word == "half" and self.word(at + 1) in ("a", "an") and self.unit_at(at + 2):
            return Fraction(1, 2), at, at + 2
        if word in ("a", "an") and (unit := self.unit_at(at + 1)) and unit.measure == "time":
            is_rate = any(token.value is not None for token in self.tokens[max(at - 2, 0) : at])
            return None if is_rate else Fraction(1), at, at + 1
        if value is None or (self.word(at - 1) == "^" and self.glued(at)):
            return None, at, at
        if self.words[at + 1 : at + 4] == ["and", "a", "half"]:
            return value + Fraction(1, 2), at, at + 4
        if self.word(at + 1) == "/" and self.glued(at + 2) and (divisor := self.tokens[at + 2].value):
            return value / divisor, at, at + 3
        return value, at, at + 1

    def unit_at(self, at: int) -> Unit | None:
        return lexicon().units.get(self._entry(at))

    def _entry(self, at: int) -> tuple[str, ...]:
        """The longest listed phrase that starts here."""
        known, said = lexicon().vocabulary, tuple(self._singulars[at : at + _LONGEST_ENTRY])
        while said and said not in known:
            said = said[:-1]
        return said

    def _continues(self, left: Mention, right: Mention) -> bool:
        """ "1 hour and 30 minutes" is one amount."""
        if not left.unit or not right.unit or left.unit.measure != right.unit.measure:
            return False
        gap = self.words[left.stop + 1 : right.first]
        return left.unit.size > right.unit.size > 0 and (
            not gap or (gap == ["and"] and left.unit.measure == "time")
        )

    def _listed(self) -> Iterator[Mention]:
        at = 0
        while at < len(self.words):
            entry = self._entry(at) if self.free(at) else ()
            yield from (self.mention(it, at, at + len(entry)) for it in lexicon().vocabulary.get(entry, ()))
            at += len(entry) or 1


def _joined(left: Mention, right: Mention) -> Mention:
    assert left.unit and right.unit
    return right._replace(first=left.first, value=left.value * left.unit.size / right.unit.size + right.value)
