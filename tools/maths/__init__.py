"""Exact, bounded arithmetic on sums in symbols or words. Nothing is passed to `eval`."""

import re
from itertools import accumulate

from kaiverse.base.errors import InputError
from kaiverse.language.text import checked
from kaiverse.tools.maths.reading import read

__all__ = ["calculate", "is_sum"]

MAX_DEPTH = 100

_IN_BASE = re.compile(r"in base (\d\d?),? (?:what is )?(-?[0-9a-z]{1,99}) ?([-+*]) ?(-?[0-9a-z]{1,99})[?.]?")


def is_sum(text: str) -> bool:
    """Whether the whole text asks for arithmetic, even if that has no answer, as 7 / 0 has none."""
    return _in_base(text) is not None or read(text) is not None


def calculate(text: str) -> str:
    """The answer alone: exact where its decimal ends, otherwise to ten significant digits."""
    from kaiverse.tools.maths.evaluator import Evaluator

    text = checked(text, "sum")
    if max(accumulate((mark == "(") - (mark == ")") for mark in text)) > MAX_DEPTH:
        raise InputError(f"The sum is too large: brackets may be nested {MAX_DEPTH} deep at most.")
    if (answer := _in_base(text)) is not None:
        return answer
    if (tree := read(text)) is None:
        raise InputError("That is no sum that I can read.")
    return Evaluator().answer(tree)


def _in_base(text: str) -> str | None:
    """Answer a sum such as "in base 16, what is ff + 1?". Return None for any other text."""
    if not (match := _IN_BASE.fullmatch(text.strip().lower())) or not 2 <= (base := int(match[1])) <= 36:
        return None
    from numpy import base_repr

    try:
        left, right = int(match[2], base), int(match[4], base)
    except ValueError:
        return None
    return base_repr({"+": left + right, "-": left - right, "*": left * right}[match[3]], base).lower()
