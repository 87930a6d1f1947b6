"""`kaiverse stats` and `kaiverse procedures`."""

from typing import TYPE_CHECKING, Annotated

import typer
from rich import box
from rich.table import Table
from rich.text import Text

from kaiverse.base.errors import InputError, NotFoundError
from kaiverse.cli.common import (
    DEFAULT_HOME,
    Home,
    Json,
    ResidentName,
    errors,
    only_result_on_stdout,
    output,
    print_json,
    printable,
)
from kaiverse.cli.session import open_resident

if TYPE_CHECKING:
    from kaiverse.base.apprentice import Stats, StatsRow, WorkDay

BAR = 16


def stats(
    home: Home = DEFAULT_HOME,
    resident: ResidentName = None,
    days: Annotated[int, typer.Option(help="How many days to count, up to today.")] = 30,
    as_json: Json = False,
) -> None:
    """Show how much a resident served with no model, how well, and what that saved."""
    with only_result_on_stdout(), open_resident(home, resident, None) as asked:
        found = asked.stats(days)
    if as_json:
        print_json(found)
        return
    output.print(printable(_summary(found)))
    if found.total.requests:
        output.print(
            _table("Day", [*found.by_day, found.total]), _table("Tool", found.by_tool), soft_wrap=False
        )
        output.print("Each request served alone saves a planning call. Tokens and money are estimates.")
    if found.work:
        output.print(_plot(found.work), soft_wrap=False)
    if found.spending:
        spent = Table(
            "Day (UTC)", "User", "Model calls", "Tokens", "Cost", box=box.SIMPLE_HEAD, pad_edge=False
        )
        for it in found.spending:
            spent.add_row(
                it.day,
                Text(printable(it.user or "(all)")),
                f"{it.calls:,}",
                f"{it.tokens:,}",
                f"${it.cost:,.4f}",
            )
        output.print(spent, soft_wrap=False)
    for row in (it for it in found.by_tool if it.could_be_alone):
        output.print(
            f"With alone=True on {printable(row.name)}, it would have served {row.could_be_alone:,} more "
            f"alone, and saved {row.tokens_to_save:,} tokens and ${row.money_to_save:,.2f}."
        )


def _summary(found: "Stats") -> str:
    whose = f"{found.resident}'s apprentice"
    if not found.error_budget:
        return f"{whose} is off: error_budget is 0."
    budget = f"an error budget of {100 * found.error_budget:g}%"
    if found.threshold is None:
        return f"{whose} does not act alone yet. It learns from a model's plans, within {budget}."
    return f"{whose} acts alone where it may, from a confidence of {found.threshold:.2f}, within {budget}."


def _plot(days: "list[WorkDay]") -> Table:
    """Draw a bar for each day's share of failed calls, and one for its model calls a request."""
    table = Table(
        "Day", "Requests", "Failed calls", "Model calls a request", box=box.SIMPLE_HEAD, pad_edge=False
    )
    failed = [it.failed_calls / max(it.tool_calls, 1) for it in days]
    asked = [it.model_calls / it.requests for it in days]
    for day, share, calls in zip(days, failed, asked, strict=True):
        bars = ["█" * round(BAR * value / (max(of) or 1)) for value, of in ((share, failed), (calls, asked))]
        table.add_row(day.day, f"{day.requests:,}", f"{share:4.0%} {bars[0]}", f"{calls:4.1f} {bars[1]}")
    return table


def _table(heading: str, rows: "list[StatsRow]") -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    table.add_column(heading, overflow="fold")
    for column in ("Requests", "Alone", "Share", "Checks", "Checked\nerror", "Tokens\nsaved", "Money\nsaved"):
        table.add_column(column, justify="right", no_wrap=True)
    for row in rows:
        table.add_row(
            printable(row.name),
            f"{row.requests:,}",
            f"{row.alone:,}",
            f"{row.share_alone:.0%}",
            f"{row.checked:,}",
            "" if row.checked_error is None else f"{row.checked_error:.1%}",
            f"{row.tokens_saved:,}",
            f"${row.money_saved:,.2f}",
        )
    return table


def procedures(
    name: Annotated[str | None, typer.Argument(help="Show this one's code.")] = None,
    home: Home = DEFAULT_HOME,
    resident: ResidentName = None,
    delete: Annotated[bool, typer.Option("--delete", help="Delete the one that is named.")] = False,
    as_json: Json = False,
) -> None:
    """List the plans of several calls that a resident keeps as functions, or show or delete one."""
    if delete and not name:
        raise InputError("Name the procedure to delete.")
    with only_result_on_stdout(), open_resident(home, resident, None) as asked:
        found = [it for it in asked.procedures() if name in (None, it.name)]
        if name is not None and not found:
            raise NotFoundError(f"{asked.name} has no procedure named {name!r}.")
        if name and delete:
            asked.delete_procedure(name)
    if as_json:
        print_json(found[0] if name else found)
    elif name:
        output.print(printable(f"Deleted {name}." if delete else found[0].code))
    elif not found:
        errors.print(f"{asked.name} has no procedures yet. They come from a model's plans of several calls.")
    else:
        for it in found:
            output.print(printable(f"{it.name}({', '.join(it.parameters)})  calls {', '.join(it.tools)}"))
