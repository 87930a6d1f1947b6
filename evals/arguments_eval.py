"""The arguments evaluation: fill a tool's arguments from its schema alone, or after example calls."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from langchain_core.tools import BaseTool
from pydantic import BeforeValidator

from kaiverse.base.errors import InputError
from kaiverse.evals.bench import NAME, NO_MODEL, Bench, Home, progress, scratch
from kaiverse.evals.matching import is_accepted, says
from kaiverse.evals.results import Figure, Result, Table, as_json, average, grouped, share
from kaiverse.evals.rows import (
    Arguments,
    Data,
    Record,
    Row,
    StrictRow,
    Text,
    ToolSpec,
    inferred_schema,
    numbered,
    parse,
    records,
    source,
    title,
)


class Cold(Row):
    goal: Text
    tool: ToolSpec
    accepted: dict[str, list[Any]]


class Taught(StrictRow):
    goal: Text
    tool: Annotated[
        ToolSpec, BeforeValidator(lambda given: {"name": given} if isinstance(given, str) else given)
    ]
    arguments: Arguments
    split: Literal["teach", "test"] = "test"


def read_calls(paths: list[Path]) -> tuple[list[Cold], dict[str, list[Taught]]]:
    """Return the cold rows (whose tool is known only by its schema), and the taught rows grouped by tool."""
    cold: list[Cold] = []
    taught: dict[str, list[Taught]] = {}
    for where, row in (record for path in paths for record in records(path, _unfold)):
        if isinstance(row, dict) and "arguments" in row:
            call = parse(Taught, (where, row))
            taught.setdefault(call.tool.name, []).append(call)
        else:
            cold.append(parse(Cold, (where, row)))
            if not cold[-1].tool.parameters:
                raise InputError(f"{where}: tool.parameters: Field required")
    for name, calls in taught.items():
        if all(call.split == "teach" for call in calls):
            raise InputError(f"{paths[-1].name} holds no test rows for the tool {name!r}.")
    return cold, taught


def _unfold(document: dict[str, Any]) -> Iterator[Record]:
    if "goal" in document:
        return
    for name, splits in document.items():
        for split, rows in splits.items() if isinstance(splits, dict) else ():
            yield from numbered(f"{name}, {split} row", rows, tool=name, split=split)


def taught_tool(calls: list[Taught]) -> BaseTool:
    """Build the tool for these calls. If no row gives a schema, infer one with all arguments optional."""
    spec = next((call.tool for call in calls if call.tool.parameters), calls[0].tool)
    parameters = spec.parameters or inferred_schema([call.arguments for call in calls])
    return spec.model_copy(update={"parameters": parameters}).stub()


BUNDLED = ("arguments_cold.json", "arguments_taught.json")
VERDICTS = {"right": "Calls wholly right", "wrong": "Calls wrong", "asks": "Calls where it asks"}

Findings = tuple[dict[str, Figure], dict[str, Table]]


class Filled(NamedTuple):
    call: Taught
    given: Arguments


def arguments(data: Data = None, *, home: Home = None, **settings: Any) -> Result:
    """Measure how well `select` fills a tool's arguments, with one tool at a time and no model.

    Args:
        data: The path of a JSON or JSON Lines file of rows. None uses the bundled set.
        home: The home whose encoder, model and related settings are used. The evaluation itself runs in
            temporary homes.
        **settings: Overrides for those settings, such as `encoder`.
    """
    cold, taught = read_calls(list(dict.fromkeys(source(data, name) for name in BUNDLED)))
    bench = Bench(home, settings | NO_MODEL)
    cold_figures, cold_tables = _cold(bench, cold) if cold else ({}, {})
    taught_figures, taught_tables = _taught(bench, taught) if taught else ({}, {})
    return bench.result("arguments", title(data), cold_figures | taught_figures, cold_tables | taught_tables)


def _cold(bench: Bench, rows: list[Cold]) -> Findings:
    filled = list(_fill_cold(bench, rows))
    verdicts = [_verdict(row, given) for row, given in filled]
    plain = [_verdict(row, _numbers_in_order(row)) for row in rows]
    figures = {
        key: share(label, (it == key for it in verdicts), {"numbers in order": plain.count(key) / len(rows)})
        for key, label in VERDICTS.items()
    }
    wrong = Table(
        title="Wrong calls",
        columns=["Goal", "Given", "Accepted"],
        rows=[
            [row.goal, as_json(it), as_json(row.accepted)]
            for row, it in filled
            if _verdict(row, it) == "wrong"
        ],
    )
    asks = Table(
        title="Where it asks",
        columns=["Goal", "Accepted"],
        rows=[[row.goal, as_json(row.accepted)] for row, given in filled if given is None],
    )
    return figures, {"wrong": wrong, "asks": asks}


def _fill_cold(bench: Bench, rows: list[Cold]) -> Iterator[tuple[Cold, Arguments | None]]:
    by_tool = grouped(rows, lambda row: row.tool.model_dump_json())
    with scratch() as folder:  # All tools can share one home, because `select` learns nothing.
        for group in progress(list(by_tool.values()), "Filling"):
            with bench.open(folder, tools=[group[0].tool.stub()], builtin_tools=False) as universe:
                yield from ((row, universe[NAME].select(row.goal)[0].arguments) for row in group)


def _verdict(row: Cold, given: Arguments | None) -> str:
    if given is None:
        return "asks"
    return "right" if is_accepted(given, row.accepted) else "wrong"


def _numbers_in_order(row: Cold) -> Arguments | None:
    """The baseline: fill required numeric arguments with the goal's numbers in order, or return None."""
    properties, required = row.tool.parameters["properties"], row.tool.parameters.get("required", [])
    numbers = [float(number) for number in re.findall(r"-?\d+(?:\.\d+)?", row.goal)]
    numeric = all(properties.get(name, {}).get("type") in ("integer", "number") for name in required)
    return dict(zip(required, numbers, strict=False)) if numeric and len(numbers) >= len(required) else None


def _taught(bench: Bench, tools: dict[str, list[Taught]]) -> Findings:
    filled = {name: _fill_taught(bench, calls) for name, calls in tools.items()}
    looked_up = [_look_up(calls) for calls in tools.values()]
    every = [it for results in filled.values() for it in results]
    exact = average(it.given == it.call.arguments for results in looked_up for it in results)
    figures = {
        "slot_f1": Figure(
            label="Slot F1 when taught, mean over tools",
            value=average(slot_scores(results)[2] for results in filled.values()),
            n=len(every),
            baselines={"taught values": average(slot_scores(results)[2] for results in looked_up)},
        ),
        "exact": share(
            "Calls exact when taught",
            (it.given == it.call.arguments for it in every),
            {"taught values": exact},
        ),
    }
    by_tool = Table(
        title="Taught tools",
        columns=["Tool", "Taught", "Tested", "Precision", "Recall", "F1"],
        rows=[[name, len(tools[name]) - len(it), len(it), *slot_scores(it)] for name, it in filled.items()],
    )
    misses = Table(
        title="Misses when taught",
        columns=["Goal", "Given", "Right"],
        rows=[
            [call.goal, as_json(it), as_json(call.arguments)] for call, it in every if it != call.arguments
        ],
    )
    return figures, {"taught_tools": by_tool, "taught_misses": misses}


def _fill_taught(bench: Bench, calls: list[Taught]) -> list[Filled]:
    tool = taught_tool(calls)
    with bench.universe(tools=[tool], builtin_tools=False) as universe:
        resident = universe[NAME]
        for call in progress([it for it in calls if it.split == "teach"], "Teaching"):
            try:
                resident.teach(call.goal, tool.name, call.arguments)
            except InputError as error:
                raise InputError(f"The row {call.goal!r}: {error}") from None
        tests = progress([it for it in calls if it.split == "test"], "Filling")
        return [Filled(call, resident.select(call.goal)[0].arguments or {}) for call in tests]


def _look_up(calls: list[Taught]) -> list[Filled]:
    """The baseline: each argument takes the longest of its taught values that the goal holds."""
    pairs = (pair for call in calls if call.split == "teach" for pair in call.arguments.items())
    known = sorted(pairs, key=lambda pair: len(str(pair[1])))
    return [
        Filled(call, {name: value for name, value in known if says(call.goal, str(value))})
        for call in calls
        if call.split == "test"
    ]


def slot_scores(filled: Sequence[Filled]) -> tuple[float, float, float]:
    """Return precision, recall and F1. An argument is right when its name and whole value match."""
    right = sum(pair in it.call.arguments.items() for it in filled for pair in it.given.items())
    given, wanted = sum(len(it.given) for it in filled), sum(len(it.call.arguments) for it in filled)
    return right / max(given, 1), right / max(wanted, 1), 2 * right / max(given + wanted, 1)
