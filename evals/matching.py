"""Check a text for a phrase or a number, and a call for its arguments, ignoring differences of formatting."""

import re
from decimal import Context
from fractions import Fraction
from typing import Any

OPTIONAL = ""
"""Listing this among an argument's accepted values means that the argument may be left out."""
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


def is_accepted(arguments: dict[str, Any], accepted: dict[str, Any]) -> bool:
    """Return whether every argument has one of its accepted values, and none is missing or added."""
    options = {name: it if isinstance(it, list) else [it] for name, it in accepted.items()}
    return arguments.keys() <= options.keys() and all(
        any(_same(arguments[name], it) for it in values) if name in arguments else OPTIONAL in values
        for name, values in options.items()
    )


def _same(given: Any, wanted: Any) -> bool:
    if isinstance(given, str) and isinstance(wanted, str):
        return _bare(given) == _bare(wanted)
    if type(given) in (int, float) and isinstance(wanted, str):  # Spreadsheets export numbers as text.
        return wanted.strip() in (str(given), str(given).removesuffix(".0"))
    if isinstance(given, list) and isinstance(wanted, list):
        return len(given) == len(wanted) and all(map(_same, given, wanted))
    if isinstance(given, dict) and isinstance(wanted, dict):
        return given == wanted or is_accepted(given, wanted)
    return bool(given == wanted) and isinstance(given, bool) == isinstance(wanted, bool)


def _bare(text: str) -> str:
    """Letter case and separators do not make a value wrong."""
    return re.sub(r"[\s,./_-]", "", text.casefold())
