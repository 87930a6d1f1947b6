"""The requests evaluation: send whole requests through `ask`, and check the tool calls that are made."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from langchain_core.tools import BaseTool
from pydantic import ConfigDict, Field, model_validator
from scipy.optimize import linear_sum_assignment
from typing_extensions import TypedDict

from kaiverse import Reply
from kaiverse.base.errors import InputError
from kaiverse.evals.bench import NAME, Bench, Home, progress
from kaiverse.evals.matching import OPTIONAL, is_accepted
from kaiverse.evals.results import Figure, Result, Table, average, calls_text, grouped, share
from kaiverse.evals.rows import (
    Arguments,
    Data,
    Record,
    StrictRow,
    Text,
    ToolSpec,
    is_tool,
    numbered,
    parse,
    records,
    source,
    title,
)

REFERENCE = re.compile(r"\$(\d{1,3})\.([^\W\d]\w*)")
"""Matches a reference such as `$0.city`, the field `city` of call 0's result, but not `$5.99`."""
NUMERIC = ("integer", "number")


class OfferedTool(ToolSpec):
    model_config = ConfigDict(extra="forbid")

    returns: list[Text] = Field([], description="The fields of the dict that it returns.")
    read_only: bool = Field(False, description="It has no effects.")

    @property
    def properties(self) -> dict[str, dict[str, Any]]:
        return dict(self.parameters.get("properties", {}))


class WantedCall(StrictRow):
    tool: Text
    arguments: Arguments = Field({}, description="One right way to make the call.")
    accepted: dict[str, list[Any]] = Field({}, description="All the right values of an argument.")


class RequestRow(StrictRow):
    goal: Text = Field(description="What is said.")
    kind: str = Field("request", description="Its group in the results.")
    tools: list[OfferedTool] = Field(min_length=1, description="All that the resident has.")
    calls: list[WantedCall] = Field(description="The right calls; none if it must call nothing.")

    @model_validator(mode="after")
    def _can_be_served(self) -> Self:
        names = [tool.name for tool in self.tools]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two tools are named {twice[0]!r}")
        for at, call in enumerate(self.calls):
            if call.tool not in names:
                raise ValueError(f"call {at} names {call.tool!r}, which is not among the tools")
            for earlier, field in references([call.arguments, call.accepted]):
                if earlier >= at or field not in self.tool(self.calls[earlier].tool).returns:
                    raise ValueError(f"${earlier}.{field} is not a field that an earlier call returns")
        return self

    def tool(self, name: str) -> OfferedTool:
        return next(tool for tool in self.tools if tool.name == name)


class SeenCall(NamedTuple):
    tool: str
    arguments: Arguments
    result: Any


def read_requests(path: Path) -> list[RequestRow]:
    """Read the requests. A row with a `name` and no `goal` is a tool for requests that list none."""
    found = records(path, _unfold)
    shared = [parse(OfferedTool, record) for record in found if is_tool(record[1])]
    defaults = {"tools": shared} if shared else {}
    rows = [
        parse(RequestRow, (where, defaults | row if isinstance(row, dict) else row))
        for where, row in found
        if not is_tool(row)
    ]
    if not rows:
        raise InputError(f"{path.name} holds tools, and no requests.")
    return rows


def _unfold(document: dict[str, Any]) -> Iterator[Record]:
    if "goal" in document or "name" in document:
        return
    for kind, rows in document.items():
        yield from numbered(f"{kind} row", rows, kind=kind)


def resolved(value: Any, look_up: Callable[[int, str], Any]) -> Any:
    """The value with each reference in it, at any depth, replaced."""
    if isinstance(value, dict):
        return {key: resolved(it, look_up) for key, it in value.items()}
    if isinstance(value, list):
        return [resolved(it, look_up) for it in value]
    match = REFERENCE.fullmatch(value) if isinstance(value, str) else None
    return look_up(int(match[1]), match[2]) if match else value


def references(value: Any) -> list[tuple[int, str]]:
    found: list[tuple[int, str]] = []
    resolved(value, lambda at, field: found.append((at, field)))
    return found


class Stubs:
    """Fake tools for one row. They record their calls, and every field that they return is unique."""

    def __init__(self, row: RequestRow) -> None:
        self._row = row
        self.made: list[SeenCall] = []
        self.tools = [self._stub(tool) for tool in row.tools]

    def _stub(self, tool: OfferedTool) -> BaseTool:
        types = {field: self._type(tool.name, field) for field in tool.returns}

        def call(**arguments: Any) -> Any:
            first = 7_001 + 1_000 * len(self.made)
            fields = {
                field: number if kind is int else f"{field}-{number}"
                for number, (field, kind) in enumerate(types.items(), first)
            }
            self.made.append(SeenCall(tool.name, arguments, fields or "Done."))
            return self.made[-1].result

        call.__annotations__["return"] = TypedDict("Returned", types) if types else str  # type: ignore[operator]
        return tool.stub(call, read_only=tool.read_only)

    def _type(self, tool: str, field: str) -> type:
        """A field is text, unless the right calls pass it to an argument that takes a number."""
        row = self._row
        passed = {f"${at}.{field}" for at, call in enumerate(row.calls) if call.tool == tool}
        numeric = any(
            row.tool(call.tool).properties.get(name, {}).get("type") in NUMERIC
            for call in row.calls
            for name, value in call.arguments.items()
            if isinstance(value, str) and value in passed
        )
        return int if numeric else str


def right_calls(row: RequestRow, made: list[SeenCall]) -> int:
    """Count the calls made that match a wanted call. Order matters only where one refers to another."""
    fits = np.zeros((len(row.calls), len(made)), bool)

    def returned(at: int, field: str) -> Any:
        earlier = np.flatnonzero(fits[at])
        return made[earlier[0]].result[field] if earlier.size else object()

    for at, wanted in enumerate(row.calls):
        accepted = resolved(_accepted(wanted, row.tool(wanted.tool)), returned)
        fits[at] = [it.tool == wanted.tool and is_accepted(it.arguments, accepted) for it in made]
    return int(fits[linear_sum_assignment(fits, maximize=True)].sum())


def _accepted(call: WantedCall, tool: OfferedTool) -> dict[str, list[Any]]:
    """An argument that the row does not mention may be given its default."""
    defaults = {name: [OPTIONAL, it["default"]] for name, it in tool.properties.items() if "default" in it}
    return defaults | {name: [value] for name, value in call.arguments.items()} | call.accepted


OFFER = "Shall I"
"""A run's outcome starts with this when it proposes a call and waits for confirmation."""


@dataclass(frozen=True)
class Verdict:
    made: list[SeenCall]
    wrong_calls: int
    missing_calls: int

    @property
    def right(self) -> bool:
        return not (self.wrong_calls or self.missing_calls)


@dataclass(frozen=True)
class Trial:
    row: RequestRow
    reply: Reply
    first: Verdict
    after_yes: Verdict
    """The verdict after confirming a proposed call. It equals `first` if no call was proposed."""

    @property
    def right_after_yes(self) -> bool:
        return self.after_yes.right and not self.first.right

    @property
    def wrong_offer(self) -> bool:
        return self.after_yes.wrong_calls > self.first.wrong_calls


def requests(data: Data = None, *, home: Home = None, **settings: Any) -> Result:
    """Send each request to a new resident that has only the row's tools, and check the calls it makes.

    If the resident proposes a call, it is answered "yes" and checked again.

    Args:
        data: The path of a JSON or JSON Lines file of rows. None uses the bundled set.
        home: The home whose encoder, model and related settings are used. The evaluation itself runs in
            temporary homes.
        **settings: Overrides for those settings, such as `encoder`.
    """
    rows, bench = read_requests(source(data, "requests.jsonl")), Bench(home, settings)
    trials = [try_request(bench, row) for row in progress(rows, "Requests")]
    tables = {"kinds": _by_kind(trials), "misses": _misses(trials)}
    return bench.result("requests", title(data), _figures(trials), tables)


def judge(row: RequestRow, made: list[SeenCall]) -> Verdict:
    right = right_calls(row, made)
    return Verdict(list(made), len(made) - right, len(row.calls) - right)


def try_request(bench: Bench, row: RequestRow) -> Trial:
    stubs = Stubs(row)
    with bench.universe(tools=stubs.tools, builtin_tools=False) as universe:
        reply = universe[NAME].ask(row.goal)
        first = judge(row, stubs.made)
        if reply.run and reply.run.status == "needs_input" and reply.run.outcome.startswith(OFFER):
            universe[NAME].ask("yes")
        return Trial(row, reply, first, judge(row, stubs.made))


def _figures(trials: list[Trial]) -> dict[str, Figure]:
    def mean(label: str, values: Iterable[int]) -> Figure:
        return Figure(label=label, value=average(values), unit="mean", n=len(trials))

    return {
        "right": share("Requests with just the right calls", (it.first.right for it in trials)),
        "wrong": share("With a wrong call", (it.first.wrong_calls > 0 for it in trials)),
        "right_after_yes": share("Right after one yes", (it.right_after_yes for it in trials)),
        "wrong_offer": share("With a wrong offer", (it.wrong_offer for it in trials)),
        "model_calls": mean("Model calls a request", (it.reply.usage.calls for it in trials)),
        "prompt_tokens": mean("Prompt tokens a request", (it.reply.usage.input_tokens for it in trials)),
    }


def _by_kind(trials: list[Trial]) -> Table:
    kinds = grouped(trials, lambda trial: trial.row.kind)
    return Table(
        title="By kind",
        columns=["Kind", "Rows", "Right", "Wrong call", "After yes", "Wrong offer", "Model calls", "Tokens"],
        rows=[[kind, len(its), *(it.value for it in _figures(its).values())] for kind, its in kinds.items()],
    )


def _misses(trials: list[Trial]) -> Table:
    """Wrong calls come first, since the terminal shows only the top of the table."""
    missed = [it for it in trials if not it.first.right or it.wrong_offer]
    missed.sort(key=lambda it: (not it.first.wrong_calls, not it.wrong_offer, it.right_after_yes))
    return Table(
        title="Misses",
        columns=["Request", "Fault", "Called", "Wanted", "Reply"],
        rows=[
            [it.row.goal, _fault(it), _written(it.after_yes.made), _written(it.row.calls), it.reply.text]
            for it in missed
        ],
    )


def _fault(trial: Trial) -> str:
    if trial.first.wrong_calls:
        return "wrong call"
    if trial.wrong_offer:
        return "wrong offer"
    return "needs a yes" if trial.right_after_yes else "missing call"


def _written(calls: Iterable[SeenCall | WantedCall]) -> str:
    return calls_text((call.tool, call.arguments) for call in calls)
