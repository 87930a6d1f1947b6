"""The numbers in a result. One that can be read in two ways is refused, as a guess would spoil a sum."""

import calendar
import re
from fractions import Fraction

from kaiverse.base.errors import InputError

MAX_NUMBERS, MAX_CHARS = 500, 20_000

_PLAIN = re.compile(r"\d+(?:\.\d+)?|\.\d+")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?")
# Match digits with all that joins them, so that a date or a foreign notation is judged whole.
_FIGURE = re.compile(
    r"(?<![\w.])(?P<minus>[-−–])?(?P<currency>[$€£¥] ?)?(?P<digits>\.?\d+(?:(?:[-–.,:/'’_]|[eE][-+]?)\d+)*)"
)
_GROUP_MARK = re.compile(r"(?<=\d)['’\u00a0\u2009\u202f](?=\d{3}(?!\d))")
_LIST_MARK = re.compile(r"^\s*\d{1,3}[.)] +(?=\S)")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
TOTAL = re.compile(r"\W*((?:sub|grand )?totals?|sum)\b.*\d", re.IGNORECASE)
CELLS = re.compile(r"\A\s*[\[{]|[^\W\d]\"?,\S|\S,\"?[^\W\d]")
"""Matches JSON, or a comma with no space next to a word. In such a text, commas separate values."""
_WITH_YEAR = re.compile(r"(?<![\w$€£¥.,])(?<![:=] )20[1-4]\d(?![\w.,])")
_MONTH = "|".join([*calendar.month_name[1:], *calendar.month_abbr[1:]])
_DAY = r"(?:[0-2]?\d|3[01])"
_DOUBTS = {
    "a date": rf"(?<![\w.,]){_DAY}\.?[ /-](?:{_MONTH})\b|\b(?:{_MONTH})\.?[ /-](?:{_DAY}|20\d\d)(?![.,]?\d)",
    "no plain number": r"\b\d+(?:\.\d+)?(?:st|nd|rd|th|k|bn| ?(?:thousand|million|billion))\b|\d?[¼½¾]",
    "part of a name": r"(?<![\w.,])\d+-[^\W\d]+|#\d+",
    "a lost value": r"#(?:REF|VALUE|NUM|DIV/0)!|#N/A|#NAME\?|\bNaN\b",
    "negative": r"\([$€£¥]?\d[\d.,]*\)|(?<![\w.,])\d[\d.,]*-(?![\w-])",
    "one number or several": r"(?<![\w.,])(?<!\d )(?:\d\d?(?: \d{3})+|\d{3} 0\d\d)(?!\d)",
}


class UnsureNumber(Exception):
    """An ambiguous number. Its arguments are the text that was found, and what that may be instead."""

    def on_line(self, line: int) -> InputError:
        found, what = self.args
        advice = "Give only the amounts, one a line, written like -1234.5."
        return InputError(f'"{found[:40]}" on line {line} may be {what}. {advice}')


def _parts(figure: re.Match[str], in_cells: bool) -> list[str]:
    digits, line = figure["digits"], figure.string
    quoted = line.count('"', 0, figure.start()) % 2 == 1
    parts, commas_divide = digits.split(","), in_cells and not quoted
    if not all(map(_PLAIN.fullmatch, parts)):
        raise UnsureNumber(digits, "a date, a time or a number in another notation")
    if _THOUSANDS.fullmatch(digits):
        # Where semicolons divide the cells, a comma is most often the decimal mark.
        beside_semicolon = ";" in line and len(parts) == 2 and "." not in digits
        a_row = line.strip() == digits and len(parts[0]) == len(parts[-1]) == 3 and parts[-1] != "000"
        if commas_divide or beside_semicolon or a_row:
            raise UnsureNumber(digits, "one number or several")
        return ["".join(parts)]
    padded = any(re.match(r"0\d", part) for part in parts[1:])
    grouped = re.fullmatch(r"\d\d?(?:,\d\d)+,\d{3}(?:\.\d+)?", digits)  # As in India.
    decimal_comma = len(parts) == 2 and "." not in parts[1]
    if padded or ((decimal_comma or grouped) and (";" in line or not commas_divide)):
        raise UnsureNumber(digits, "one number or several")
    return parts


def in_line(line: str, in_cells: bool) -> list[str]:
    line = _GROUP_MARK.sub("", _LIST_MARK.sub("", line))
    for what, pattern in _DOUBTS.items():
        if found := re.search(pattern, line, re.IGNORECASE):
            raise UnsureNumber(found[0], what)
    numbers = []
    for figure in _FIGURE.finditer(line):
        first, *rest = (f"0{part}" if part[0] == "." else part for part in _parts(figure, in_cells))
        numbers += [f"-{first}" if figure["minus"] else first, *rest]
    return numbers


def bounded(numbers: list[str]) -> list[str]:
    if len(numbers) > MAX_NUMBERS:
        raise InputError(
            f"it has {len(numbers):,} numbers or more, and the limit for a sum is {MAX_NUMBERS}."
        )
    return numbers


def numbers_in(text: str) -> list[str]:
    """Each number in plain figures. Raises InputError with the line of one that is in doubt."""
    if len(text) > MAX_CHARS:
        raise InputError(f"it has {len(text):,} characters, and the limit for a sum is {MAX_CHARS:,}.")
    text = _COLOUR.sub("", text)
    in_cells, lines = CELLS.search(text) is not None, text.splitlines()
    found: dict[int, list[str]] = {}
    for at, line in enumerate(lines):
        try:
            if found and (total := TOTAL.match(line)):
                raise UnsureNumber(total[1], "the sum of the lines above")
            if numbers := in_line(line, in_cells):
                found[at] = numbers
        except UnsureNumber as doubt:
            raise doubt.on_line(at + 1) from None
    numbers = bounded([number for row in found.values() for number in row])
    if len(found) > 1 and (odd := _out_of_line(lines, found)):
        raise UnsureNumber(lines[odd[0]].strip(), odd[1]).on_line(odd[0] + 1)
    return numbers


def _out_of_line(lines: list[str], found: dict[int, list[str]]) -> tuple[int, str] | None:
    """Find a line that does not look like the other amounts. Return its index and what it may be."""
    worded = [at for at in found if re.search(r"[^\W\d]", lines[at])]
    first, *rest = found
    if crowded := [at for at in worded if len(found[at]) > 1]:
        return crowded[0], "a name or an id beside an amount"
    set_off = rest[0] > first + 1 and len(rest) > 1 and rest[1] == rest[0] + 1
    if first in worded and (worded == [first] or set_off or _WITH_YEAR.search(lines[first])):
        return first, "a title"
    *above, last = found
    apart = (bool(worded) and last not in worded) or last > above[-1] + 1
    # Under a heading the lines are a sheet's column, whose total often has nothing to set it apart.
    apart = apart or (len(above) > 2 and Fraction(found[last][0]) != 0 and any(map(str.strip, lines[:first])))
    adds_up = sum(Fraction(it) for at in above for it in found[at]) == Fraction(found[last][0])
    return (last, "the sum of the lines above") if apart and adds_up and len(above) > 1 else None
