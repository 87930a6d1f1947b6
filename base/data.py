"""Turn any Python value into plain JSON data, which plans, checkpoints and the database can all hold.

Between tools, such data may also hold Decimals, so that money stays exact.
"""

import math
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import is_dataclass
from decimal import Decimal
from types import GeneratorType
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, PlainSerializer, TypeAdapter
from pydantic_core import to_jsonable_python

MAX_DEPTH = 40
MAX_DIGITS = 100
"""The most digits that a Decimal may have when written without an exponent."""
_DECIMAL_KEY = "\0"
"""The key that marks a Decimal in JSON. No other data has it, since `storable` removes NUL."""
_ANY = TypeAdapter[Any](Any)


def storable(text: str) -> str:
    """Remove NUL, which PostgreSQL rejects, and replace lone surrogates, which UTF-8 cannot encode."""
    return (text if text.isascii() else text.encode(errors="replace").decode()).replace("\0", "")


def as_json_number(number: Decimal) -> float | str:
    """A float if that has the same digits, or else the digits as text."""
    return float(number) if Decimal(repr(float(number))) == number else f"{number:f}"


def as_data(value: Any, depth: int = MAX_DEPTH, decimal: Callable[[Decimal], Any] = as_json_number) -> Any:
    """Convert a value to JSON data. Raise ValueError if it is too deep, circular, or has too many digits."""
    if not depth:
        raise ValueError(f"its data is nested more than {MAX_DEPTH} deep")
    depth -= 1
    if (kind := type(value)) is str:  # Faster than `match`, and a large result has millions of strings.
        return storable(value)
    if kind is int:
        return value if abs(value) < 2**63 else str(value)  # A checkpoint holds 64 bits.
    match value:
        case None | bool():
            return value
        case float():
            return float(value) if math.isfinite(value) else None
        case Decimal():
            return decimal(_written_out(value)) if value.is_finite() else None
        case dict() | Mapping():
            return {str(as_data(key, depth)): as_data(it, depth, decimal) for key, it in value.items()}
        case list() | tuple() | deque() | GeneratorType():
            return [as_data(item, depth, decimal) for item in value]
        case set() | frozenset():  # Sorted, so that a replay in another process gives the same call.
            return sorted((as_data(item, depth, decimal) for item in value), key=repr)
    return as_data(_dumped(value), depth, decimal)


def _dumped(value: Any) -> Any:
    """Dump models and dataclasses in Python mode, since JSON mode would turn their Decimals into text."""
    if isinstance(value, BaseModel):
        return value.model_dump(by_alias=True)
    if is_dataclass(type(value)):
        return _ANY.dump_python(value, by_alias=True)
    return to_jsonable_python(value, fallback=str, bytes_mode="base64")


def _written_out(number: Decimal) -> Decimal:
    if abs(number.adjusted()) > MAX_DIGITS or len(digits := f"{number:f}") > MAX_DIGITS + len("-."):
        raise ValueError(f"a Decimal has more than {MAX_DIGITS} digits")
    return Decimal(digits)


def as_exact_data(value: Any) -> Any:
    return as_data(value, decimal=Decimal)


def holds_decimals(data: Any) -> bool:
    if isinstance(data, dict | list):
        return any(map(holds_decimals, data.values() if isinstance(data, dict) else data))
    return isinstance(data, Decimal)


def with_decimals_marked(data: Any) -> Any:
    """Replace each Decimal with a JSON marker that `with_decimals_restored` turns back into it."""
    return as_data(data, decimal=lambda it: {_DECIMAL_KEY: str(it)}) if holds_decimals(data) else data


def with_decimals_restored(data: Any) -> Any:
    if isinstance(data, list):
        return [with_decimals_restored(it) for it in data]
    if not isinstance(data, dict):
        return data
    if _DECIMAL_KEY in data:
        return Decimal(data[_DECIMAL_KEY])
    return {key: with_decimals_restored(it) for key, it in data.items()}


ExactData = Annotated[
    Any,
    PlainSerializer(with_decimals_marked, when_used="json"),
    BeforeValidator(lambda data, info: with_decimals_restored(data) if info.mode == "json" else data),
]
"""A pydantic field type whose Decimals survive a round trip through JSON."""
