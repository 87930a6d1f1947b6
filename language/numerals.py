"""Split a text into words, marks and numbers, whether the numbers are in digits or spelt out."""

import re
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from text_to_num import find_numbers

SCALES = {
    "dozen": 12,
    "hundred": 100,
    "thousand": 10**3,
    "million": 10**6,
    "billion": 10**9,
    "trillion": 10**12,
}

_PIECE = re.compile(
    r"""(?P<digits>
          (?: (?<![0-9],) [0-9]{1,3} (?:,[0-9]{3})+ (?!,?[0-9]) (?:\.[0-9]+)?  # 12,500 but not 1,200,30
            | [0-9]+ (?:\.[0-9]+)?
            | (?<![\w.]) \.[0-9]+ )
          (?:[eE][-+]?[0-9]{1,4}(?![0-9]))? )
        (?P<ordinal>(?:st|nd|rd|th)\b)?
      | [^\W\d_²³]+ (?:['’][^\W\d_]+)? | \*\* | \S""",
    re.VERBOSE,
)
_MAX_NUMERAL_CHARS = 2000


class Numeral(NamedTuple):
    word: str
    """The token's text, in lower case."""
    start: int
    end: int
    value: Fraction | None = None
    ordinal: bool = False

    # These methods are the interface that text2num requires of a token.
    def text(self) -> str:
        return self.word

    def nt_separated(self, previous: "Numeral") -> bool:
        return False

    def not_a_number_part(self) -> bool:
        return self.value is not None or self.word in ("o", "oh")


def tokenize(text: str) -> list[Numeral]:
    """The tokens of a text. "forty-one", "2.5 million" and "a dozen" are one token each."""
    return _scaled(_spelt(list(_pieces(text))))


def _pieces(text: str) -> Iterator[Numeral]:
    for match in _PIECE.finditer(text):
        digits = match["digits"]
        value = Fraction(digits.replace(",", "")) if digits and len(digits) <= _MAX_NUMERAL_CHARS else None
        yield Numeral(match[0].lower().replace("’", "'"), *match.span(), value, bool(match["ordinal"]))


def _spelt(tokens: list[Numeral]) -> list[Numeral]:
    for found in find_numbers(tokens, "en", 0):  # "two hundred and three hundred" is not 203 and 100.
        if found.end < len(tokens) and tokens[found.end].word in SCALES:
            run = tokens[found.start : found.end]
            tokens[found.start : found.end] = [t._replace(word="&") if t.word == "and" else t for t in run]
    for found in reversed(find_numbers(tokens, "en", 0)):
        run = tokens[found.start : found.end]
        digits = found.text.rstrip("stndrh") if found.is_ordinal else found.text
        if digits.replace(".", "", 1).isdigit() and not run[-1].word.endswith(("ths", "rds", "nds", "sts")):
            word = " ".join(token.word for token in run)
            number = Numeral(word, run[0].start, run[-1].end, Fraction(digits), found.is_ordinal)
            tokens[found.start : found.end] = [number]
    return tokens


def _scaled(tokens: list[Numeral]) -> list[Numeral]:
    merged: list[Numeral] = []
    for token in tokens:
        if merged and token.word.partition(" ")[0] in SCALES:
            last, scale = merged[-1], token.value or Fraction(SCALES.get(token.word, 1))
            count = 1 if last.word == "a" else last.value if token.word in SCALES else None
            if count is not None and not last.ordinal:
                merged[-1] = Numeral(f"{last.word} {token.word}", last.start, token.end, count * scale)
                continue
        merged.append(token)
    return merged
