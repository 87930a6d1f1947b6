"""How often is the right tool among those that the model is shown, with no experience?"""

import argparse
import json
from pathlib import Path
from random import Random
from statistics import mean
from typing import Any

from langchain_core.language_models import SimpleChatModel
from langchain_core.tools import StructuredTool

from kaiverse.evals.bench import NAME, Bench, progress
from kaiverse.evals.results import wilson
from kaiverse.evals.rows import source
from kaiverse.evals.tools_eval import read_course
from kaiverse.planning.model.functions import function_name


class Decliner(SimpleChatModel):
    """Keeps the tools that it is shown and calls none, so that none gains experience."""

    shown: list[Any] = []  # noqa: RUF012  (pydantic copies it)

    @property
    def _llm_type(self) -> str:
        return "scripted"

    def bind_tools(self, tools: Any, **_: Any) -> "Decliner":
        self.shown = list(tools)
        return self

    def _call(self, *_: Any, **__: Any) -> str:
        return "No tool serves."


def stub(query: str) -> str:
    return "Done."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, help="tools and goals, as for `kaiverse eval tools`")
    parser.add_argument("--rows", type=int, help="take a seeded sample of this many test goals")
    options = parser.parse_args()
    course = read_course(source(options.data, "tools.jsonl"))
    goals, model = course.test, Decliner()
    if options.rows is not None:
        if options.rows < 1:
            parser.error("--rows must be at least 1")
        goals = Random(1).sample(goals, min(options.rows, len(goals)))
    tools = [
        StructuredTool.from_function(stub, name=name, description=about)
        for name, about in course.descriptions.items()
    ]
    requests = []
    with Bench(None, {"error_budget": 0}).universe(
        tools=tools, builtin_tools=False, model=model, error_budget=0
    ) as universe:
        for number, goal in enumerate(progress(goals, "Planning")):
            model.shown = []
            universe[NAME].run(goal.goal, user=f"u{number}")  # A new user has no earlier messages.
            requests.append(model.shown)
        names = [function_name(universe[NAME]._deps, goal.tool) for goal in goals]
    listed = mean(
        any(it["function"]["name"] == name for it in shown)
        for name, shown in zip(names, requests, strict=True)
    )
    low, high = wilson(listed, len(goals))
    print(f"{len(tools)} tools, {len(goals):,} goals, {requests.count([])} of them with no tools shown")
    print(f"the right tool is listed: {listed:.3f} (95%: {low:.3f} to {high:.3f})")
    print(f"characters in the tools shown: {mean(len(json.dumps(it)) for it in requests):,.0f}")


if __name__ == "__main__":
    main()
