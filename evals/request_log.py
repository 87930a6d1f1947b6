"""The apprentice evaluation's input: a log of requests, each with the call that was made for it."""

import tomllib
from collections.abc import Iterator
from pathlib import Path
from random import Random
from string import Formatter
from typing import Any, NamedTuple, Self

from pydantic import Field, model_validator

from kaiverse.base.errors import InputError
from kaiverse.evals.results import grouped
from kaiverse.evals.rows import (
    Arguments,
    Record,
    Row,
    Text,
    ToolSpec,
    inferred_schema,
    is_tool,
    numbered,
    parse,
    records,
    source,
)
from kaiverse.tools.schema import faults

FEWEST_ROWS, MOST_ROWS, BUNDLED_ROWS = 3, 20_000, 600


class Logged(Row):
    goal: Text
    tool: Text | None = Field(description="None where nothing was to be called.")
    arguments: Arguments

    @model_validator(mode="before")
    @classmethod
    def _no_call_has_no_arguments(cls, row: dict[str, Any]) -> dict[str, Any]:
        return row | {"arguments": {}} if row.get("tool") is None else row

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)


class Log(NamedTuple):
    tools: list[ToolSpec]
    requests: list[Logged]


def read_log(path: Path) -> Log:
    """Read a log. If no row declares a tool, the tools are inferred from the calls."""
    found = records(path, _unfold)
    declared = {it.name: it for it in (parse(ToolSpec, record) for record in found if is_tool(record[1]))}
    asked = [record for record in found if not is_tool(record[1])]
    if not FEWEST_ROWS <= len(asked) <= MOST_ROWS:
        raise InputError(
            f"A log holds {FEWEST_ROWS} to {MOST_ROWS:,} requests; {path.name} has {len(asked):,}."
        )
    requests = [parse(Logged, record) for record in asked]
    tools = {it.name: it for it in _inferred(requests)}
    for (where, _), row in zip(asked, requests, strict=True):
        if declared and row.tool and row.tool not in declared:
            raise InputError(f"{where}: {row.tool!r} is not among the tools.")
        if declared and row.tool and (wrong := faults(declared[row.tool].parameters, row.arguments)):
            raise InputError(f"{where}: the arguments do not fit the schema of {row.tool}: {wrong[0]}.")
    if not tools:
        raise InputError(f"No request in {path.name} calls a tool.")
    for name, spec in declared.items():
        tools[name] = spec if spec.parameters or name not in tools else tools[name]
    return Log(list(tools.values()), requests)


def read_requests(path: Path) -> list[Logged]:
    """Read only the requests of a log, however few."""
    return [parse(Logged, record) for record in records(path, _unfold) if not is_tool(record[1])]


def bundled_log(rows: int = BUNDLED_ROWS) -> Log:
    """Generate a log from model-written templates. Each blank is an argument with a random value."""
    written, random = tomllib.loads(source(None, "log.toml").read_text("utf-8")), Random(1)
    requests = []
    for _ in range(rows):
        tool = random.choice(list(written["requests"]))
        template = random.choice(written["requests"][tool])
        blanks = [name for _, name, _, _ in Formatter().parse(template) if name]
        values = {name: _value(written["values"][name], random) for name in blanks}
        goal = template.format(**values)
        requests.append(Logged(goal=goal, tool=None if tool == "none" else tool, arguments=values))
    return Log(_inferred(requests), requests)


def _value(choices: list[Any], random: Random) -> Any:
    """Pick a random value. A pair of integers is a range, and a # in a string becomes a random digit."""
    if isinstance(choices[0], int):
        return random.randint(*choices)
    return "".join(str(random.randrange(10)) if it == "#" else it for it in random.choice(choices))


def _inferred(requests: list[Logged]) -> list[ToolSpec]:
    return [
        ToolSpec(
            name=tool,
            description=tool.replace("_", " ").replace("-", " "),
            parameters=inferred_schema([row.arguments for row in rows]),
        )
        for tool, rows in grouped(requests, lambda row: row.tool or "").items()
        if tool
    ]


def _unfold(document: dict[str, Any]) -> Iterator[Record]:
    for key in ("tools", "requests"):
        yield from numbered(f"{key} row", document.get(key, []))
