"""Draw a result in a terminal."""

from collections.abc import Iterator

import numpy as np
import rich.table
from rich import box
from rich.console import Group, RenderableType
from rich.text import Text

from kaiverse.evals.output.layout import caption, cell_text, is_numeric, span, summary
from kaiverse.evals.results import Cell, Curve, Result, Table

ROWS_SHOWN = 20
CELL_CHARS = 160
PLOT_ROWS, PLOT_COLUMNS = 11, 60
MARKS = "*o+x"


def render(result: Result) -> RenderableType:
    """Return the result in a form that `rich.print` can display."""
    parts: list[RenderableType] = [
        Text(f"Evaluation: {result.name}", "bold"),
        Text(_safe(caption(result))),
        _table(summary(result)),
    ]
    if result.curve:
        parts.append(Text("\n".join(_plot(result.curve)) + "\n"))
    return Group(*parts, *(_table(table) for table in result.tables.values() if table.rows))


def _safe(cell: Cell) -> str:
    """Return the cell as one short line with no control characters."""
    text = "".join(char if char.isprintable() else " " for char in cell_text(cell))
    return text if len(text) <= CELL_CHARS else text[: CELL_CHARS - 3] + "..."


def _table(table: Table) -> RenderableType:
    drawn = rich.table.Table(box=box.SIMPLE_HEAD)
    for at, column in enumerate(table.columns):
        drawn.add_column(Text(column), justify="right" if is_numeric(table, at) else "left", overflow="fold")
    for row in table.rows[:ROWS_SHOWN]:
        drawn.add_row(*(Text(_safe(cell)) for cell in row))
    cut = f" (the first {ROWS_SHOWN} of {len(table.rows)}; --json and --report have all)"
    return Group(Text(table.title + (cut if len(table.rows) > ROWS_SHOWN else ""), "bold"), drawn)


def _plot(curve: Curve) -> Iterator[str]:
    low, high = span(curve)
    grid = np.full((PLOT_ROWS, PLOT_COLUMNS), " ")
    marked = list(zip(MARKS, curve.series.items(), strict=False))
    for mark, (_, values) in reversed(marked):  # Kaiverse's line is drawn last, so that it is on top.
        line = np.interp(np.linspace(curve.x[0], curve.x[-1], PLOT_COLUMNS), curve.x, values)
        grid[np.rint((high - line) / (high - low) * (PLOT_ROWS - 1)).astype(int), range(PLOT_COLUMNS)] = mark
    yield curve.title
    for level, row in zip(np.linspace(high, low, PLOT_ROWS), grid, strict=True):
        yield f"  {level:.2f} |{''.join(row)}".rstrip()
    yield f"       +{'-' * PLOT_COLUMNS}"
    yield f"        {curve.x[0]:<8}{curve.x_label:^{PLOT_COLUMNS - 16}}{curve.x[-1]:>8}"
    yield "        " + "   ".join(f"{mark} {name}" for mark, (name, _) in marked)
