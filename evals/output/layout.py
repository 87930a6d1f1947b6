"""Formatting shared by the terminal output and the HTML report."""

from math import ceil, floor

from kaiverse.evals.results import Cell, Curve, Figure, Result, Table, Unit

FORMATS: dict[Unit, str] = {
    "share": "{:.3f}",
    "count": "{:,.0f}",
    "ms": "{:.2f} ms",
    "ratio": "{:.2f}×",
    "mean": "{:,.2f}",
}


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
