"""Find the rows and the header of a table that a spreadsheet saved, whatever stands above it."""

import csv
import re
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

DELIMITERS = "\t;|,"
"""Commas come last, as they also stand inside the cells of the other kinds."""
HEADER_WITHIN = 20

_FIGURE = re.compile(r"\W*(?:[A-Z]{3} ?)?\d[\d\W]*(?:[eE][-+]\d+|[^\W\d]{1,3})?")
_YEAR = re.compile(r"\b20[1-4]\d\b")


class TableRow(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


class Grid(NamedTuple):
    delimiter: str
    above: list[TableRow]
    """The title and whatever else stands above the header."""
    header: list[str]
    """Empty if the table has none."""
    rows: list[TableRow]


def is_figure(cell: str) -> bool:
    """Whether it is a number or a date, in any notation, with at most a short unit."""
    return len(cell) < 50 and _FIGURE.fullmatch(cell) is not None


def grid_of(text: str) -> Grid | None:
    """Parse a table, or return None unless two lines split alike.

    Blank rows, ruled lines and repeats of the header are left out.
    """
    readings = {mark: _rows(text, mark) for mark in DELIMITERS if mark in text}
    delimiter = max(readings, key=lambda mark: _alike(readings[mark]), default=None)
    if delimiter is None or _alike(rows := readings[delimiter]) < 2:
        return None
    if (at := _header_at(rows)) is None:
        return Grid(delimiter, [], [], rows)
    header = rows[at].cells
    return Grid(delimiter, rows[:at], header, [row for row in rows[at + 1 :] if row.cells != header])


def _rows(text: str, delimiter: str) -> list[TableRow]:
    reader = csv.reader(
        (f"{line}\n" for line in text.split("\n")), delimiter=delimiter, skipinitialspace=True
    )
    rows, line = [], 1
    try:
        for cells in reader:
            if "".join(cells).strip("-=_: \n"):
                rows.append(TableRow(line, [cell.strip() for cell in cells]))
            line = reader.line_num + 1
    except csv.Error:  # A cell is over 128 KB, so this is not the delimiter.
        return []
    return rows


def _alike(rows: list[TableRow]) -> int:
    return max(Counter(len(row.cells) for row in rows if row.filled > 1).values(), default=0)


def _names_columns(cells: list[str]) -> bool:
    """Whether the cells could be a header: only words, or words and consecutive years."""
    figures = [cell for cell in cells if is_figure(cell)]
    years = [int(cell) for cell in figures if _YEAR.fullmatch(cell)]
    steps = {after - before for before, after in pairwise(years)}
    return not figures or (len(years) == len(figures) and steps in ({1}, {-1}))


def _header_at(rows: list[TableRow]) -> int | None:
    """Return the index of the fullest row of words, preferring one that no blank line follows."""
    worded = [
        at for at, row in enumerate(rows[:-1][:HEADER_WITHIN]) if row.filled > 1 and _names_columns(row.cells)
    ]
    if not worded:
        return None
    at = max(worded, key=lambda at: (rows[at].filled, rows[at + 1].line == rows[at].line + 1))
    # A row of words below rows of numbers is not a header. A title above it may hold a date or a year.
    joined = [row for n, row in enumerate(rows[:at]) if rows[at].line - row.line == at - n]
    cells = (cell for row in joined if row.filled >= rows[at].filled for cell in row.cells)
    return None if any(is_figure(cell) and not _YEAR.search(cell) for cell in cells) else at
