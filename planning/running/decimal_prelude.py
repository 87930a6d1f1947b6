"""Source that runs in the sandbox before a plan that may meet Decimals. See `decimals.py`."""

import decimal
from typing import Any

# No sum or product of the Decimals that may pass between tools is rounded at this many digits.
decimal.getcontext().prec = 400


def as_written(value: Any) -> Any:
    """A float as the Decimal that it was written as, so that 0.1 equals Decimal("0.10")."""
    return decimal.Decimal(repr(value)) if isinstance(value, float) and abs(value) < 2**53 else value


def are_exact(operands: Any) -> bool:
    """Whether they are all numbers, and one is a Decimal."""
    others = [it for it in operands if not isinstance(it, decimal.Decimal)]
    return len(others) < len(operands) and not [it for it in others if not isinstance(it, (int, float))]


def as_decimal(number: Any) -> Any:
    """Only 15 digits of a float are sure. The rest is noise, as in 1 - 0.07."""
    if isinstance(number, float):
        return decimal.Decimal(f"{number:.15g}" if abs(number) < 1e9 else repr(number))
    return decimal.Decimal(number)


def shortened(value: Any) -> Any:
    """A quotient that does not end keeps 15 digits, or 6 places if that is more."""
    if value == round(value, 100):
        return value
    near = round(value, 100)
    return round(near, max(6, 14 - near.adjusted())).normalize() + 0


def calculated(formula: Any, divides: bool, *operands: Any) -> Any:
    if not are_exact(operands):
        return formula(*operands)
    result = formula(*[as_decimal(it) for it in operands])
    return shortened(result) if divides else result


def exact_sum(function: Any, iterable: Any, *more: Any, **options: Any) -> Any:
    items, starts = list(iterable), [*more, *options.values()]
    if are_exact(items + starts):
        return sum([as_decimal(it) for it in items + starts])
    return function(items, *more, **options)


def exact_mean(function: Any, data: Any) -> Any:
    items = list(data)
    return shortened(exact_sum(sum, items) / len(items)) if are_exact(items) else function(items)


def exact_float(value: Any = 0.0) -> Any:
    return value if isinstance(value, decimal.Decimal) else float(value)


def is_instance(value: Any, kinds: Any) -> bool:
    return isinstance(value, kinds) or (isinstance(value, decimal.Decimal) and isinstance(0.0, kinds))


def as_floats(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: as_floats(it) for name, it in value.items()}
    if isinstance(value, (list, tuple)):
        return [as_floats(it) for it in value]
    if isinstance(value, decimal.Decimal):
        return float(value) if as_written(float(value)) == value else str(value)
    return value
