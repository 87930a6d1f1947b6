"""Which tools a model is shown, and under which names."""

import re
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

from kaiverse.base.transcript import Turn
from kaiverse.planning.deps import RUN_PLAN, PlanningDeps, prompts
from kaiverse.planning.model.stubs import stub
from kaiverse.tools.arguments.model_calls import as_function
from kaiverse.tools.tool import Tool, text_schema

ALL_SHOWN, SHORTLIST = 100, 60
"""Up to the first number of the owner's tools, all are shown. Past it, as many as the second."""
MAX_NAME_CHARS = 64


def shown_tools(deps: PlanningDeps, message: str, user: str | None, latest: Sequence[Turn]) -> list[str]:
    """The tools' names, in a fixed order, so that a provider's prefix cache holds."""
    deps.ranker.toolbox.refresh()
    usable = [tool for tool in deps.tools.values() if tool.switched_on and _has_a_use(deps, tool)]
    given = {tool.name for tool in usable if not tool.built_in}
    if len(given) <= ALL_SHOWN:
        return [tool.name for tool in usable]
    # "Yes, do that" names no tool, but the turn before it does.
    rankings = [deps.ranker.by_relevance(message, deps.ranker.recall(message, user))]
    rankings += [deps.ranker.by_relevance(f"{it.message} {it.reply}", []) for it in latest[-1:]]
    in_turn = (name for names in zip_longest(*rankings) for name in names if name in given)
    chosen = {*list(dict.fromkeys(in_turn))[:SHORTLIST], *(call.tool for it in latest for call in it.calls)}
    return [tool.name for tool in usable if tool.built_in or tool.name in chosen]


def _has_a_use(deps: PlanningDeps, tool: Tool) -> bool:
    return not (tool.built_in and tool.name == "research_docs") or any(deps.docs.glob("[!.]*"))


def function_name(deps: PlanningDeps, tool: str) -> str:
    """Providers take only short, plain names."""
    plain = re.fullmatch(r"[\w-]+", tool, re.ASCII) and tool != RUN_PLAN
    return (tool if plain else deps.names.get(tool, re.sub(r"\W", "_", tool, flags=re.ASCII)))[
        :MAX_NAME_CHARS
    ]


def tool_named(deps: PlanningDeps, function: str) -> Tool | None:
    if function in deps.tools:
        return deps.tools[function]
    return next(
        (it for it in deps.tools.values() if function in (it.name, function_name(deps, it.name))), None
    )


def functions(deps: PlanningDeps, tools: Sequence[str]) -> list[dict[str, Any]]:
    """For a model with tool calling."""
    schema = text_schema(code=prompts()["run_plan"]["code"])
    plan = {"name": RUN_PLAN, "description": prompts()["run_plan"]["description"], "parameters": schema}
    listed = [as_function(function_name(deps, name), deps.tool(name)) for name in tools]
    return [*listed, {"type": "function", "function": plan}]


def stubs(deps: PlanningDeps, tools: Sequence[str]) -> str:
    """For a model with none, which answers with a plan in a block of code."""
    return "\n\n".join([prompts()["stubs"], *(stub(deps.names[name], deps.tool(name)) for name in tools)])
