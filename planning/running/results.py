"""How a plan made with no model passes a result on: as text, or as its numbers."""

from collections.abc import Callable
from decimal import Decimal
from typing import Any

from kaiverse.base.errors import InputError
from kaiverse.language.plain import in_words
from kaiverse.planning.running.columns import column_numbers, is_loose, table_in
from kaiverse.planning.running.numbers import numbers_in


def _as_text(value: Any, column: str = "") -> str:
    return "" if value is None else in_words(value)


def _as_numbers(value: Any, column: str) -> str:
    grid = table_in(text := _as_text(value), column)
    if not grid and not is_loose(column):
        raise InputError(f"it is no table with a column “{column}”.")
    if not (numbers := column_numbers(grid, column) if grid else numbers_in(text)):
        raise InputError("it holds no number.")
    return ", ".join(numbers)


def _as_number(value: Any, column: str) -> float | Decimal:
    if isinstance(value, Decimal):
        return value
    if "," in (number := _as_numbers(value, column)):
        raise InputError("it holds several numbers, and one is needed.")
    return float(number) if "." in number else int(number)


CONVERSIONS: dict[str, Callable[[Any, str], Any]] = {
    "as_text": _as_text,
    "as_numbers": _as_numbers,
    "as_number": _as_number,
}
