"""Whole requests with a scripted model that makes no mistake, beside LangChain's agent.

One tool-calling model serves both, and Kaiverse trusts the tools' results.

The file is not named requests.py, as that would hide the library from every script in this folder.
"""

import argparse
import json
import re
from collections.abc import Callable
from pathlib import Path
from random import Random
from statistics import mean
from typing import Any, NamedTuple

from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.utils.function_calling import convert_to_openai_tool
from rich import box
from rich.console import Console
from rich.table import Table

from kaiverse.evals.bench import NAME, Bench, progress
from kaiverse.evals.requests_eval import (
    RequestRow,
    Stubs,
    Verdict,
    judge,
    read_requests,
    references,
    resolved,
)
from kaiverse.evals.rows import source

SENTENCE = "That is all I have to say."


class Measured(NamedTuple):
    verdict: Verdict
    prompts: list[int]
    """The characters of each call to the model."""


def listed_as(tool: str) -> str:
    return re.sub(r"\W", "_", tool)


class ToolCaller(BaseChatModel):
    """Makes at once every right call whose tool is offered and whose arguments are known.

    That takes the fewest turns. It knows a result only from its prompt, and tries no call twice.
    """

    row: RequestRow
    prompts: list[int] = []  # noqa: RUF012  (pydantic copies it)
    tried: set[int] = set()  # noqa: RUF012

    @property
    def _llm_type(self) -> str:
        return "scripted"

    def bind_tools(self, tools: Any, *, tool_choice: Any = None, **_: Any) -> Any:
        return self.bind(tools=[convert_to_openai_tool(tool) for tool in tools], tool_choice=tool_choice)

    def _generate(
        self, messages: Any, *_: Any, tools: Any = (), tool_choice: Any = None, **__: Any
    ) -> ChatResult:
        earlier = [it for sent in messages for it in getattr(sent, "tool_calls", [])]
        written = compact([[it["name"], it["args"]] for it in earlier]) + compact(tools)
        self.prompts.append(sum(len(it.text) for it in messages) + len(written))
        offered = set() if tool_choice == "none" else {it["function"]["name"] for it in tools}
        results = {it.tool_call_id: fields(it.text) for it in messages if isinstance(it, ToolMessage)}
        calls = []
        for at, call in enumerate(self.row.calls):
            name = call.tool if call.tool in offered else listed_as(call.tool)
            known = all(field in results.get(str(source), {}) for source, field in references(call.arguments))
            if at not in self.tried and name in offered and known:
                self.tried.add(at)
                arguments = resolved(call.arguments, lambda source, field: results[str(source)][field])
                calls.append({"id": str(at), "name": name, "args": arguments})
        answer = AIMessage("" if calls else SENTENCE, tool_calls=calls)
        return ChatResult(generations=[ChatGeneration(message=answer)])


def fields(result: str) -> dict[str, Any]:
    """Read the JSON object in a tool's result. An error has no fields."""
    try:
        return json.JSONDecoder().raw_decode(result, result.index("{"))[0]
    except ValueError:
        return {}


def compact(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def kaiverse(method: str) -> Callable[[RequestRow], Measured]:
    bench = Bench(None, {"error_budget": 0})

    def measure(row: RequestRow) -> Measured:
        stubs, model = Stubs(row), ToolCaller(row=row)
        with bench.universe(
            tools=stubs.tools, builtin_tools=False, trust_tools=True, model=model
        ) as universe:
            getattr(universe[NAME], method)(row.goal)
        return Measured(judge(row, stubs.made), model.prompts)

    return measure


def langchain(row: RequestRow) -> Measured:
    stubs, model = Stubs(row), ToolCaller(row=row)
    create_agent(model, stubs.tools).invoke({"messages": [("user", row.goal)]}, {"max_concurrency": 1})
    return Measured(judge(row, stubs.made), model.prompts)


def cells(measured: list[Measured]) -> list[str]:
    return [
        str(len(measured)),
        f"{mean(it.verdict.right for it in measured):.1%}",
        f"{mean(it.verdict.wrong_calls > 0 for it in measured):.1%}",
        f"{mean(len(it.prompts) for it in measured):.2f}",
        f"{mean(sum(it.prompts) for it in measured):,.0f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, help="rows, as for `kaiverse eval requests`")
    parser.add_argument("--rows", type=int, help="take a seeded sample of this many")
    parser.add_argument("--misses", action="store_true", help="print each request that was not right")
    options = parser.parse_args()
    rows = read_requests(source(options.data, "requests.jsonl"))
    if options.rows is not None:
        if options.rows < 1:
            parser.error("--rows must be at least 1")
        rows = Random(1).sample(rows, min(options.rows, len(rows)))
    columns = "Agent", "Kind", "Rows", "Right", "A wrong call", "Model calls", "Prompt characters"
    table = Table(*columns, box=box.MARKDOWN)
    for agent, measure in {"run": kaiverse("run"), "ask": kaiverse("ask"), "create_agent": langchain}.items():
        measured = [(row, measure(row)) for row in progress(rows, agent)]
        for kind in sorted({row.kind for row in rows}):
            table.add_row(agent, kind, *cells([it for row, it in measured if row.kind == kind]))
        table.add_row(agent, "all", *cells([it for _, it in measured]))
        for row, it in measured:
            if options.misses and not it.verdict.right:
                print(
                    f"{agent}, {row.kind}: {row.goal[:200]!r} made {[call[:2] for call in it.verdict.made]}"
                )
    Console(width=120, markup=False).print(table)


if __name__ == "__main__":
    main()
