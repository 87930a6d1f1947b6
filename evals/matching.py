"""Check whether a text contains a phrase or a number, ignoring differences of formatting."""

import re
from decimal import Context
from fractions import Fraction

SIGNIFICANT = Context(prec=10)

_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}\b)")
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:e[-+]?\d{1,3})?")


def plain(text: str) -> str:
    return _THOUSANDS.sub("", " ".join(text.casefold().replace("’", "'").split()))


def says(text: str, phrase: str) -> bool:
    """Return whether the phrase occurs as whole words, in any case. 12 does not match 120, 12.5 or -12."""
    pattern = rf"(?<!\w)(?<!\d\.)(?!(?<=-)(?<!\w-)\d){re.escape(plain(phrase))}(?!\w|\.\d)"
    return re.search(pattern, plain(text)) is not None


def ends_with_number(text: str, answer: Fraction) -> bool:
    """Return whether the last number in the text equals `answer`.

    An answer with a finite decimal form must match exactly, and any other to ten significant digits.
    """
    numbers = _NUMBER.findall(plain(text))
    if not numbers:
        return False
    given = Fraction(numbers[-1])
    if 10 ** answer.denominator.bit_length() % answer.denominator == 0:
        return given == answer
    return SIGNIFICANT.divide(*given.as_integer_ratio()) == SIGNIFICANT.divide(*answer.as_integer_ratio())
