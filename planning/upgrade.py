"""Read a waiting run as the record has it. One of format version 1 is given a plan here."""

import json
from typing import Any

from kaiverse.planning.deps import PlanningDeps
from kaiverse.planning.intents import written
from kaiverse.planning.local.planner import with_intents
from kaiverse.planning.local.references import Subtask
from kaiverse.planning.plan import Intent, MadeCall, PlannedCall, Progress
from kaiverse.tools.tool import ToolResult


def stored_progress(deps: PlanningDeps, text: str) -> Progress:
    fields = json.loads(text)
    return Progress.model_validate_json(text) if "version" in fields else _from_version_1(deps, fields)


def _from_version_1(deps: PlanningDeps, old: dict[str, Any]) -> Progress:
    """It has its subtasks, the calls that were made, and the call that it waits on."""
    goal, choice, done = old["run"]["goal"], old["choice"], old["achieved"]
    subtasks = [Subtask(it["text"], it["template"]) for it in old["plan"]]
    progress = Progress(
        goal=goal,
        request=goal,
        now=deps.ranker.now(),
        made=[
            MadeCall(tool=it["tool"], arguments=it["arguments"], result=ToolResult(**it["result"]))
            for it in done
        ],
        **{key: old[key] for key in ("user", "max_steps", "self_filed", "commands")},
    )
    intents = [
        Intent(
            text=subtask.text,
            tool=call["tool"],
            arguments=call["arguments"],
            missing=call.get("missing", []),
            thought=call.get("thought", ""),
            claimed=call.get("by_grammar", False),
        )
        for subtask, call in zip(subtasks, [*done, choice], strict=False)
    ]
    waiting = PlannedCall(tool=choice["tool"], arguments=choice["arguments"], line=len(intents))
    intents = with_intents(deps, progress, intents, subtasks[len(intents) :])
    return progress.but(plan=written(deps, intents, "local"), waiting=None if choice["missing"] else waiting)
