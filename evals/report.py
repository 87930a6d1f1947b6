"""Show an evaluation's result in a terminal, or as one HTML file with nothing to fetch."""

import os
from collections.abc import Iterator
from importlib.resources import files
from math import ceil, floor
from pathlib import Path

import numpy as np
import rich.table
from jinja2 import Environment, StrictUndefined
from rich import box
from rich.console import Group, RenderableType
from rich.text import Text

from kaiverse.evals.results import Cell, Curve, Figure, Result, Table, Unit

ROWS_SHOWN = 20
CELL_CHARS = 160
PLOT_ROWS, PLOT_COLUMNS = 11, 60
MARKS = "*o+x"
FORMATS: dict[Unit, str] = {
    "share": "{:.3f}",
    "count": "{:,.0f}",
    "ms": "{:.2f} ms",
    "ratio": "{:.2f}×",
    "mean": "{:,.2f}",
}


def write_report(result: Result, path: str | os.PathLike[str]) -> None:
    """Write an evaluation's result as one self-contained HTML file.

    Args:
        result: What an evaluation returned.
        path: The file to write. Missing folders are created, and an existing file is replaced.
    """
    engine = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    engine.globals |= {it.__name__: it for it in (caption, cell_text, is_numeric, span)}
    template = engine.from_string((files("kaiverse.evals") / "data" / "report.html").read_text("utf-8"))
    page = template.render(result=result, summary=summary(result))
    target = Path(path).expanduser()
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_text(page, "utf-8", "replace")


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


def caption(result: Result) -> str:
    return f"On {result.data}, with the encoder {result.encoder} and {result.model or 'no model'}."


def cell_text(cell: Cell) -> str:
    return f"{cell:.3f}" if isinstance(cell, float) else str(cell)


def is_numeric(table: Table, column: int) -> bool:
    return any(not isinstance(row[column], str) for row in table.rows)


def span(curve: Curve) -> tuple[float, float]:
    """The lowest and highest share on a plot's axis, in whole tenths."""
    shares = [value for values in curve.series.values() for value in values]
    low = min(floor(min(shares) * 10), 9)
    return low / 10, max(ceil(max(shares) * 10), low + 1) / 10


def summary(result: Result) -> Table:
    """The figures as a table, with a column for each baseline."""
    methods = list(dict.fromkeys(name for it in result.figures.values() for name in it.baselines))
    return Table(
        title="Figures",
        columns=["Figure", "Kaiverse", "95% interval", "Rows", *methods],
        rows=[_row(figure, methods) for figure in result.figures.values()],
    )


def _row(figure: Figure, methods: list[str]) -> list[Cell]:
    show = FORMATS[figure.unit].format
    interval = "{:.3f} to {:.3f}".format(*figure.interval) if figure.interval else ""
    others = (show(figure.baselines[name]) if name in figure.baselines else "" for name in methods)
    return [figure.label, show(figure.value), interval, figure.n or "", *others]
