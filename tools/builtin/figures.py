"""The `math` and `status` tools."""

import time
from contextlib import suppress
from importlib.metadata import version

from kaiverse.memory.store import Store
from kaiverse.tools.maths import calculate
from kaiverse.tools.tool import (
    TEXT,
    Arguments,
    CallContext,
    Tool,
    ToolOptions,
    ToolResult,
    text_schema,
)


def _as_number(answer: str) -> float | str:
    """Convert an answer to a number, unless that would lose precision or change how it is written."""
    with suppress(ValueError):
        number = float(answer) if "." in answer else int(answer)
        if str(number) == answer and abs(number) < 2**63:
            return number
    return answer


def math() -> Tool:
    def work_out(arguments: Arguments, _: CallContext) -> ToolResult:
        answer = calculate(arguments["expression"])
        return ToolResult(kind="ok", text=answer, value=_as_number(answer))

    schema = text_schema(expression="The sum, in figures or words.")
    return Tool(
        "math",
        "Work out arithmetic exactly.",
        schema,
        work_out,
        ToolOptions(read_only=True, trusted=True),
        returns={"type": "number"},
        built_in=True,
    )


def status(store: Store, bundled_setting: bool) -> Tool:
    memory, product = ("lattice", "Kaiverse ") if bundled_setting else ("memory", "")
    opened = time.monotonic()

    def report(_: Arguments, call: CallContext) -> ToolResult:
        cells, facts = (call.lattice.size(user=call.user, region=region) for region in (None, "facts"))
        text = (
            f"{memory.title()}: {cells:,} cells (facts: {facts:,}). Load: {store.load} in flight. "
            f"Uptime: {time.monotonic() - opened:,.0f} s. Version: {product}{version('kaiverse')}."
        )
        return ToolResult(kind="ok", text=text, value=text)

    description = f"Report telemetry: {memory} size, load, uptime and version."
    options = ToolOptions(read_only=True, trusted=True)
    return Tool("status", description, text_schema(), report, options, TEXT, built_in=True, lendable=False)
