"""What a resident learns from a call, from being taught, and from a rating."""

import json
from collections.abc import Mapping
from typing import Any

from kaiverse.base.errors import InputError, NotFoundError
from kaiverse.language.text import MAX_MESSAGE_CHARS, checked
from kaiverse.memory.experience.traces import NO_TOOL, Verdict
from kaiverse.planning.deps import PlanningDeps
from kaiverse.planning.plan import PlannedCall, Progress
from kaiverse.planning.running.program import program
from kaiverse.storage.runs import StoredRun
from kaiverse.tools.arguments import faults, free_text_argument
from kaiverse.tools.tool import ToolResult

ROUTINE, SURPRISE = 0.6, 0.9
"""The salience of a success, and of a failure."""


def learn_from_call(deps: PlanningDeps, progress: Progress, call: PlannedCall, result: ToolResult) -> None:
    tool, intent, user = deps.tool(call.tool), progress.intent(call.line), progress.user
    # A refusal says nothing about the tool, and a request to forget may quote what is to be forgotten.
    if result.kind == "refused" or tool.erases or tool.name in deps.timekeeping:
        return
    worked, text, experience = (
        result.kind == "ok",
        intent.text if intent else progress.goal,
        deps.ranker.experience,
    )
    if progress.call and (
        progress.call.answer > 1 or progress.first_step or not progress.call.trusted_arguments
    ):
        return  # The goal alone did not lead to this call.
    if not intent and not (
        progress.plan and program(progress.plan.code).called & deps.tools.keys() == {deps.names[tool.name]}
    ):
        return  # No part of the goal is known to be this tool's.
    confirmed = intent and intent.confirmed and intent.learnable and not intent.leans
    cell = experience.record(
        text,
        tool.name,
        "failed" if not worked else "praised" if confirmed else "worked",
        result.text,
        user,
        summed=not progress.self_filed and not (intent.claimed if intent else tool.claim),
        self_filed=progress.self_filed,
    )
    if tool.built_in and tool.name == "remember" and progress.turn:  # The trace quotes the fact.
        deps.lattice.provenance(user, progress.thread).note("made", [cell], progress.turn)
    deps.lattice.workspace.post(cell, ROUTINE if worked else SURPRISE, user)
    spelled_out = intent and not (intent.claimed or intent.uses or intent.leans or progress.answers)
    if worked and spelled_out and call.arguments and not free_text_argument(tool.schema):
        experience.lessons.add(tool.name, text, [text, call.arguments], user)


def teach(
    deps: PlanningDeps, text: str, name: str | None, arguments: Mapping[str, Any] | None, user: str | None
) -> None:
    _check_size(arguments or {})
    if name is None:
        if arguments:
            raise InputError("An example of calling nothing takes no arguments.")
        deps.ranker.experience.record(text, NO_TOOL, "taught", "", user, summed=False)
        return
    checked(name, "tool's name")
    if name not in deps.names or name in deps.timekeeping:
        has = ", ".join(sorted(deps.ranker.own))
        raise NotFoundError(f"{deps.character.name} has no tool named {name!r}. It has: {has}.")
    given, schema = dict(arguments or {}), {**deps.tool(name).schema, "required": []}
    unknown = [f"it has no argument {key!r}" for key in given if key not in schema.get("properties", {})]
    if wrong := unknown or faults(schema, given):
        raise InputError(f"That is no valid call to {name}: {'; '.join(wrong)}")
    experience = deps.ranker.experience
    experience.record(text, name, "taught", "", user, summed=True)
    if given:
        experience.lessons.add(name, text, [text, given], user, taught=True)


def _check_size(arguments: Mapping[str, Any]) -> None:
    """Each value is searched for in the goal, which is slow for a long one."""
    try:
        size = len(json.dumps(dict(arguments), ensure_ascii=False))
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"The arguments must be a mapping of JSON values: {error}.") from None
    if size > MAX_MESSAGE_CHARS:
        raise InputError(f"The arguments have {size:,} characters; the limit is {MAX_MESSAGE_CHARS:,}.")


def learn_from_rating(deps: PlanningDeps, stored: StoredRun, good: bool) -> None:
    """Praise goes to every step that worked. Blame goes only to a step that is known to be the wrong one."""
    experience = deps.ranker.experience
    steps = [
        (step, deps.tool(step.tool)) for step in stored.run.steps if step.tool and step.tool in deps.names
    ]
    if good:
        judged = [(step, tool) for step, tool in steps if step.ok]
    else:
        suspects = [(step, tool) for step, tool in steps if step.ok == stored.run.done]
        # What an exact grammar read is right, beside a step that was chosen by likeness.
        suspects = [(step, tool) for step, tool in suspects if not tool.claim] or suspects
        judged = suspects if len({tool.name for _, tool in suspects}) == 1 else []
    verdict: Verdict = "praised" if good else "rejected"
    for step, tool in judged:
        if not (tool.erases or tool.name in deps.timekeeping):
            experience.record(
                step.subtask, tool.name, verdict, step.observation, stored.user, summed=not tool.claim
            )
        if not good:
            experience.lessons.drop(tool.name, step.subtask, stored.user)
