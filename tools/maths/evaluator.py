"""Work out the tree of a sum in fractions, within fixed bounds."""

import math
import statistics
from collections.abc import Callable
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import reduce
from typing import Any

from lark import Tree

from kaiverse.base.errors import InputError

MAX_DIGITS = 1000
_LIMIT = 10**MAX_DIGITS
_WORKING = Context(prec=60)  # For roots, which fractions cannot hold.
_SHOWN = Context(prec=10, rounding=ROUND_HALF_UP)
_NOISE = Fraction(1, 10**45)
_TOO_LARGE = f"The sum is too large: no number in it may have more than {MAX_DIGITS:,} digits."


class Percent(Fraction):
    """A percentage. Adding it to a plain number, or subtracting it, changes the number by that share."""


def _bounded(value: Fraction) -> Fraction:
    if abs(value.numerator) >= _LIMIT or value.denominator >= _LIMIT:
        raise InputError(_TOO_LARGE)
    return value


def _whole(value: Fraction, what: str) -> int:
    if value.denominator != 1 or value < 0:
        raise InputError(f"{what} needs a whole number that is not negative.")
    return int(value)


def _decimal(value: Fraction, context: Context = _WORKING) -> Decimal:
    return context.divide(value.numerator, value.denominator)


def _exact_root(number: int, degree: int) -> int | None:
    if number < 2 or degree > number.bit_length():
        return number if number < 2 else None
    root = 1 << -(-number.bit_length() // degree)
    while (closer := ((degree - 1) * root + number // root ** (degree - 1)) // degree) < root:
        root = closer
    return root if root**degree == number else None


def _ends(value: Fraction) -> bool:
    """Whether the decimal ends: the denominator divides a power of ten."""
    return pow(10, value.denominator.bit_length(), value.denominator) == 0


class Evaluator:
    """One method for each rule of maths.lark. Use one evaluator for one sum."""

    def __init__(self) -> None:
        self.exact = True

    def answer(self, tree: Tree[Any]) -> str:
        value = self.value(tree)
        context = Context(prec=5 * MAX_DIGITS) if self.exact and _ends(value) else _SHOWN
        return f"{_decimal(value, context).normalize(context):f}"

    def value(self, tree: Tree[Any]) -> Fraction:
        # Not recursive: a long chain of additions is a deep tree.
        values: dict[int, Any] = {}
        for node in tree.iter_subtrees():
            parts = [values[id(c)] if isinstance(c, Tree) else _bounded(c.value) for c in node.children]
            try:
                result = getattr(self, node.data)(*parts)
            except ZeroDivisionError:
                raise InputError("Division by zero has no answer.") from None
            values[id(node)] = _bounded(result) if isinstance(result, Fraction) else result
        return Fraction(values[id(tree)])

    def constant(self, value: Fraction) -> Fraction:
        self.exact = False
        return value

    def percent(self, value: Fraction) -> Fraction:
        return Percent(value / 100)

    def fraction(self, *parts: Fraction) -> Fraction:
        *count, part = parts  # "two thirds" ends in 1/3, and "one third" in the ordinal 3.
        return math.prod(count, start=part if part < 1 else 1 / part)

    def mixed(self, whole: Fraction, part: Fraction) -> Fraction:
        return whole + part

    def negate(self, value: Fraction) -> Fraction:
        return type(value)(-value)

    def add(self, left: Fraction, right: Fraction) -> Fraction:
        if isinstance(right, Percent):
            return Percent(left + right) if isinstance(left, Percent) else left * (1 + right)
        cancels = not self.exact and abs(left + right) < abs(left) * _NOISE
        return Fraction(0) if cancels else left + right

    def subtract(self, left: Fraction, right: Fraction) -> Fraction:
        return self.add(left, self.negate(right))

    def add_to(self, amount: Fraction, base: Fraction) -> Fraction:
        return self.add(base, amount)

    def subtract_from(self, amount: Fraction, base: Fraction) -> Fraction:
        return self.subtract(base, amount)

    def multiply(self, left: Fraction, right: Fraction) -> Fraction:
        return _bounded(left * right)

    def divide(self, left: Fraction, right: Fraction) -> Fraction:
        return left / right

    def divide_into(self, divisor: Fraction, dividend: Fraction) -> Fraction:
        return dividend / divisor

    def modulo(self, left: Fraction, right: Fraction) -> Fraction:
        return left % right

    def distance(self, left: Fraction, right: Fraction) -> Fraction:
        return abs(left - right)

    def absolute(self, value: Fraction) -> Fraction:
        return abs(value)

    def reciprocal(self, value: Fraction) -> Fraction:
        return 1 / value

    def share(self, part: Fraction, whole: Fraction = Fraction(1)) -> Fraction:
        return 100 * part / whole

    def share_of(self, whole: Fraction, part: Fraction) -> Fraction:
        return self.share(part, whole)

    def change(self, old: Fraction, new: Fraction) -> Fraction:
        return self.share(new - old, abs(old))

    def power(self, base: Fraction, exponent: Fraction) -> Fraction:
        if base < 0 and exponent.denominator % 2 == 0:
            raise InputError("An even root of a negative number is not a real number.")
        sign = -1 if base < 0 and exponent.numerator % 2 else 1
        top, bottom = (_exact_root(part, exponent.denominator) for part in abs(base).as_integer_ratio())
        digits = abs(exponent.numerator) * Fraction(math.log10(max(top or 1, bottom or 1)))
        if top is not None and bottom is not None and digits <= MAX_DIGITS:
            return sign * Fraction(top, bottom) ** exponent.numerator
        # 1.001 ** 3650 is small, though its exact fraction is not.
        if abs(exponent * Fraction(_WORKING.log10(_decimal(abs(base))))) > MAX_DIGITS:
            raise InputError(_TOO_LARGE)
        self.exact = False
        return sign * Fraction(_WORKING.power(_decimal(abs(base)), _decimal(exponent)))

    def square(self, value: Fraction) -> Fraction:
        return value**2

    def cube(self, value: Fraction) -> Fraction:
        return value**3

    def root(self, degree: Fraction, value: Fraction) -> Fraction:
        return self.power(value, 1 / degree)

    def square_root(self, value: Fraction) -> Fraction:
        return self.root(Fraction(2), value)

    def factorial(self, value: Fraction) -> Fraction:
        if value > MAX_DIGITS:
            raise InputError(_TOO_LARGE)
        return Fraction(math.factorial(_whole(value, "A factorial")))

    def several(self, *values: Fraction) -> list[Fraction]:
        return list(values)

    def total(self, values: list[Fraction]) -> Fraction:
        return reduce(lambda left, right: _bounded(self.add(left, right)), values)

    def product(self, values: list[Fraction]) -> Fraction:
        return reduce(self.multiply, values)

    def mean(self, values: list[Fraction]) -> Fraction:
        return self.total(values) / len(values)

    def median(self, values: list[Fraction]) -> Fraction:
        return statistics.median(values)

    def largest(self, values: list[Fraction]) -> Fraction:
        return max(values)

    def smallest(self, values: list[Fraction]) -> Fraction:
        return min(values)

    def gcd(self, values: list[Fraction]) -> Fraction:
        return Fraction(math.gcd(*(_whole(abs(value), "A common divisor") for value in values)))

    def lcm(self, values: list[Fraction]) -> Fraction:
        return Fraction(math.lcm(*(_whole(abs(value), "A common multiple") for value in values)))

    def ceiling(self, value: Fraction) -> Fraction:
        return Fraction(math.ceil(value))

    def floor(self, value: Fraction) -> Fraction:
        return Fraction(math.floor(value))

    # Each precision rule returns a function that gives the step to which a value is rounded.
    def nearest(self, step: Fraction) -> Callable[[Fraction], Fraction]:
        return lambda _: step

    def places(self, count: Fraction) -> Callable[[Fraction], Fraction]:
        return self.nearest(self.power(Fraction(1, 10), Fraction(_whole(count, "Rounding"))))

    def figures(self, count: Fraction) -> Callable[[Fraction], Fraction]:
        step = self.places(count - 1)
        return lambda value: step(value) * Fraction(10) ** _decimal(value).adjusted()

    def rounded(self, value: Fraction, precision: Callable[[Fraction], Fraction] | None = None) -> Fraction:
        """Halves round away from zero, as at school."""
        step = precision(value) if precision else Fraction(1)
        self.exact = self.exact or step > abs(value) * _NOISE
        return (-1 if value < 0 else 1) * math.floor(abs(value) / step + Fraction(1, 2)) * step
