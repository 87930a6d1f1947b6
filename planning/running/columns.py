"""The numbers of one column of a table: the one that was named, or the only one that holds amounts."""

import re
from decimal import Decimal
from fractions import Fraction
from itertools import pairwise

from kaiverse.base.errors import InputError
from kaiverse.language.numerals import tokenize
from kaiverse.language.plain import spaced
from kaiverse.language.tables import Grid, TableRow, grid_of, is_figure
from kaiverse.language.text import stem, words
from kaiverse.planning.running.numbers import CELLS, TOTAL, UnsureNumber, bounded, in_line
from kaiverse.tools import phrases

_DATE = re.compile(r"\d+([-/.])\d+\1\d+(?:[ T].*)?|\d+:\d\d.*")
_YEAR = re.compile(r"(?:19|20)\d\d")
_DECIMAL_COMMA = re.compile(r"\D*(?:\d+|\d{1,3}(?:[. \xa0]\d{3})+),\d\d?\D*")
_EXPONENT = re.compile(r"[-+]?\d(?:\.\d+)?[eE][-+]\d\d?")
_KEY = re.compile(r"(?:^| )(?:id|no|nr|number|ref|code|year)$")


class WhichColumn(InputError):
    """The column is ambiguous. The message is the question for the user."""


def table_in(text: str, column: str = "") -> Grid | None:
    """Find a table in the text. Return None for JSON, bare numbers, or commas that are only in numbers."""
    grid = None if text.lstrip().startswith(("[", "{")) else grid_of(text)
    if grid and grid.delimiter == "," and not CELLS.search(text) and re.search(r"\d,\d", text):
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
                numbers = bounded([*numbers, number])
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
    if len(found := in_line(f'"{plain}"', in_cells=False)) != 1:
        raise UnsureNumber(cell, "no plain number")
    return found[0]


def _is_total(grid: Grid, row: TableRow, at: int, number: str, above: list[str], since_total: int) -> bool:
    """Whether the row is a total to skip: it sums the rows above, and is labelled as one or has no label."""
    if not above:
        return False
    others = [cell for column, cell in enumerate(row.cells) if column != at and cell]
    labelled = any(TOTAL.match(f"{cell} 0") for cell in others)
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
