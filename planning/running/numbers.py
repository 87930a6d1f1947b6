"""A plan's `as_text`, `as_number` and `as_numbers`, which pass a text or a table on to a later call.

A number that can be read in two ways is refused, since a guess would spoil a sum.
"""

import calendar
import re
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from itertools import pairwise
from typing import Any

from kaiverse.base.errors import InputError
from kaiverse.language.numerals import tokenize
from kaiverse.language.plain import in_words, spaced
from kaiverse.language.tables import Grid, TableRow, grid_of, is_figure
from kaiverse.language.text import stem, words
from kaiverse.tools import phrases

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
_TOTAL = re.compile(r"\W*((?:sub|grand )?totals?|sum)\b.*\d", re.IGNORECASE)
_CELLS = re.compile(r"\A\s*[\[{]|[^\W\d]\"?,\S|\S,\"?[^\W\d]")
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
_DATE = re.compile(r"\d+([-/.])\d+\1\d+(?:[ T].*)?|\d+:\d\d.*")
_YEAR = re.compile(r"(?:19|20)\d\d")
_DECIMAL_COMMA = re.compile(r"\D*(?:\d+|\d{1,3}(?:[. \xa0]\d{3})+),\d\d?\D*")
_EXPONENT = re.compile(r"[-+]?\d(?:\.\d+)?[eE][-+]\d\d?")
_KEY = re.compile(r"(?:^| )(?:id|no|nr|number|ref|code|year)$")


class WhichColumn(InputError):
    """The column is ambiguous. The message is the question for the user."""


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


def _numbers_in_line(line: str, in_cells: bool) -> list[str]:
    line = _GROUP_MARK.sub("", _LIST_MARK.sub("", line))
    for what, pattern in _DOUBTS.items():
        if found := re.search(pattern, line, re.IGNORECASE):
            raise UnsureNumber(found[0], what)
    numbers = []
    for figure in _FIGURE.finditer(line):
        first, *rest = (f"0{part}" if part[0] == "." else part for part in _parts(figure, in_cells))
        numbers += [f"-{first}" if figure["minus"] else first, *rest]
    return numbers


def _bounded(numbers: list[str]) -> list[str]:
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
    in_cells, lines = _CELLS.search(text) is not None, text.splitlines()
    found: dict[int, list[str]] = {}
    for at, line in enumerate(lines):
        try:
            if found and (total := _TOTAL.match(line)):
                raise UnsureNumber(total[1], "the sum of the lines above")
            if numbers := _numbers_in_line(line, in_cells):
                found[at] = numbers
        except UnsureNumber as doubt:
            raise doubt.on_line(at + 1) from None
    numbers = _bounded([number for row in found.values() for number in row])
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


def table_in(text: str, column: str = "") -> Grid | None:
    """Find a table in the text. Return None for JSON, bare numbers, or commas that are only in numbers."""
    grid = None if text.lstrip().startswith(("[", "{")) else grid_of(text)
    if grid and grid.delimiter == "," and not _CELLS.search(text) and re.search(r"\d,\d", text):
        grid = grid if _is_numbered(grid) and re.search(r"\d,(?!\d{3}\b)", text) else None
    if grid and _numeric(grid):
        texts = (cell for row in grid.rows if row.filled > 1 for cell in row.cells)
        if grid.header or _is_numbered(grid) or any(cell and not is_figure(cell) for cell in texts):
            return grid
    # A sheet of one column has no delimiter.
    rows = [
        TableRow(at, [line.strip().strip('"')]) for at, line in enumerate(text.split("\n"), 1) if line.strip()
    ]
    at = next((at for at, row in enumerate(rows[:5]) if column and _key(row.cells[0]) == _key(column)), None)
    return None if at is None else Grid("", rows[:at], rows[at].cells, rows[at + 1 :])


def is_loose(name: str) -> bool:
    """Whether the name may mean all of a file's numbers, as "amounts" and "everything" do."""
    name = re.sub(r"(?i)^all\b *", "", name)
    return not name or any(phrases.is_only("of_file", f"{lead}{name} in") for lead in ("the ", ""))


def named_column(grid: Grid, name: str) -> int | None:
    """Find a column by its header or part of it, or by its position: "second", "2", "B" or "last"."""
    wanted, headers = _key(name), [_key(it) for it in grid.header]
    exact = [at for at, header in enumerate(headers) if wanted and header == wanted]
    partly = [at for at, header in enumerate(headers) if wanted and set(wanted) <= set(header)]
    if exact or (partly and len(name) > 1):
        return (exact or partly)[0] if len(exact or partly) == 1 else None
    name, width = name.casefold(), max(len(row.cells) for row in grid.rows) if grid.rows else 0
    places = {chr(ord("a") + at): at + 1 for at in range(26)} | {"first": 1, "second": 2, "last": width}
    place = places.get(name) or (tokens[0].value if len(tokens := tokenize(name)) == 1 else None)
    return int(place) - 1 if place and 1 <= place <= width else None


def column_numbers(grid: Grid, name: str) -> list[str]:
    """Return a column's numbers. Raises WhichColumn for an unclear column, InputError for an unclear cell."""
    at, numbers = _chosen(grid, name), list[str]()
    commas = grid.delimiter != "," and any(_DECIMAL_COMMA.fullmatch(_cell(row, at)) for row in grid.rows)
    width = len(grid.header) or len(next(row for row in grid.rows if row.filled > 1).cells)
    since_total = 0
    for row in grid.rows:
        try:
            if (number := _number(grid, row, at, width, commas)) is None:
                continue
            if _is_total(grid, row, at, number, numbers, since_total):
                since_total = len(numbers)
            else:
                numbers = _bounded([*numbers, number])
        except UnsureNumber as doubt:
            raise doubt.on_line(row.line) from None
    return numbers


def _is_numbered(grid: Grid) -> bool:
    """Whether the first column counts the rows."""
    firsts = [row.cells[0] for row in grid.rows if row.filled > 1]
    counts = [int(it) for it in firsts if it.isdecimal() and len(it) < 20]
    return len(counts) == len(firsts) and all(after == before + 1 for before, after in pairwise(counts))


def _key(name: str) -> list[str]:
    return [stem(word) for word in words(spaced(name))]


def _cell(row: TableRow, at: int) -> str:
    return row.cells[at] if at < len(row.cells) else ""


def _numeric(grid: Grid) -> list[int]:
    """Return the columns with at least one number, so that a column of mostly unreadable amounts counts."""
    rows = (row.cells[: len(grid.header) or None] for row in grid.rows if row.filled > 1)
    cells = (cell for row in rows for cell in enumerate(row))
    return sorted({at for at, cell in cells if is_figure(cell) and not _DATE.fullmatch(cell)})


def _is_key(header: str) -> bool:
    spelt = re.sub("[#№]", " no", spaced(header))
    return _KEY.search(" ".join(words(spelt))) is not None


def _chosen(grid: Grid, name: str) -> int:
    if name and (at := named_column(grid, name)) is not None:
        return at
    numeric = _numeric(grid)
    labels = [_cell(TableRow(0, grid.header), at) or f"column {at + 1}" for at in numeric]
    # "The amounts in a.csv" need not be the header's word, but an id is never what they mean.
    loose = is_loose(name)
    if loose and len(labels) == 1 and not _is_key(labels[0]):
        return numeric[0]
    missing = "" if loose else f"I find no single column “{name}”. "
    raise WhichColumn(f"{missing}Which column do you mean: {' or '.join(it[:40] for it in labels[:12])}?")


def _number(grid: Grid, row: TableRow, at: int, width: int, commas: bool) -> str | None:
    cell, line = _cell(row, at), grid.delimiter.join(row.cells)
    if any(row.cells[width:]) or (len(row.cells) <= at and re.search(r"\d", line)):
        raise UnsureNumber(line, "a title, or a row with another number of cells")
    if not any(map(str.isalnum, cell)):
        return None
    if row is grid.rows[0] and not grid.header and _YEAR.fullmatch(cell):
        raise UnsureNumber(cell, "a heading")
    if _EXPONENT.fullmatch(cell):
        return f"{Decimal(cell):f}"
    if commas and re.search(r"\.\d\d?(?!\d)", cell):
        raise UnsureNumber(cell, "in another notation than the rest")
    if not commas and grid.delimiter == ";" and re.fullmatch(r"\D*[1-9]\d{0,2}[.,]\d{3}\D*", cell):
        raise UnsureNumber(cell, "thousands or a fraction")
    plain = re.sub(r"(?<=\d)[. \xa0](?=\d)", "", cell).replace(",", ".") if commas else cell
    if len(found := _numbers_in_line(f'"{plain}"', in_cells=False)) != 1:
        raise UnsureNumber(cell, "no plain number")
    return found[0]


def _is_total(grid: Grid, row: TableRow, at: int, number: str, above: list[str], since_total: int) -> bool:
    """Whether the row is a total to skip: it sums the rows above, and is labelled as one or has no label."""
    if not above:
        return False
    others = [cell for column, cell in enumerate(row.cells) if column != at and cell]
    labelled = any(_TOTAL.match(f"{cell} 0") for cell in others)
    first = [cell for column, cell in enumerate(grid.rows[0].cells) if column != at and cell]
    worded = all(map(is_figure, others)) and not all(map(is_figure, first))
    bare = worded or (bool(first) and not others)
    last = row is grid.rows[-1]
    if not (labelled or bare or last):
        return False
    adds_up = Fraction(number) in (sum(map(Fraction, part)) for part in (above, above[since_total:]))
    if adds_up and (labelled or (bare and len(above) > 1)):
        return True
    if labelled or (bare and last and not others) or (adds_up and len(above) > 2 and Fraction(number)):
        raise UnsureNumber(number, "the sum of the lines above")
    return False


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
