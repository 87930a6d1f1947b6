"""What a resident learns from each thing that happens: a call, a whole run, teaching, and a rating."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from random import Random
from typing import Any

from kaiverse.base.errors import InputError, NotFoundError
from kaiverse.base.lessons import Source
from kaiverse.base.runs import Run
from kaiverse.base.transcript import ANONYMOUS
from kaiverse.language.model import Usage
from kaiverse.language.text import MAX_MESSAGE_CHARS, checked
from kaiverse.learning.apprentice import Apprentice
from kaiverse.learning.examples import DECLINE, MODELS_OWN
from kaiverse.learning.experience import Verdict
from kaiverse.learning.notes import note_a_rating
from kaiverse.learning.procedures import generalised
from kaiverse.planning.deps import PlanningDeps
from kaiverse.planning.model.calls import code_of
from kaiverse.planning.plan import PlannedCall, Progress
from kaiverse.planning.running.program import program
from kaiverse.storage.runs import StoredRun
from kaiverse.tools.schema import faults
from kaiverse.tools.tool import Arguments, ToolResult

SUCCESS_SALIENCE, FAILURE_SALIENCE = 0.6, 0.9
MAX_NOTE_CHARS, MAX_ROWS = 1_000, 20_000
FIRST_BATCH, BATCH_GROWTH = 12, 0.3
"""Rows are taught in batches, and each is an exam for what was fitted on the batches before it."""


def learn_from_call(deps: PlanningDeps, progress: Progress, call: PlannedCall, result: ToolResult) -> None:
    """Keep what came of a call as an agency cell. A call that the user confirmed is also a lesson."""
    tool, intent, user = deps.tool(call.tool), progress.intent(call.line), progress.user
    # A refusal says nothing about the tool, and a request to forget may quote what is to be forgotten.
    if result.kind == "refused" or tool.erases or tool.name in deps.unranked:
        return
    is_confirmed_call = progress.call and progress.call.tool == tool.name and progress.consent == "given"
    if is_confirmed_call and result.kind == "ok":
        _learn_if_said(deps, progress.goal, tool.name, call.arguments, user, "offer")
    if (asked := progress.call) and (asked.answer > 1 or progress.first_step or not asked.trusted_arguments):
        return  # The goal alone did not lead to this call.
    if not intent and not (
        progress.plan and program(progress.plan.code).called & deps.tools.keys() == {deps.names[tool.name]}
    ):
        return  # No part of the goal is known to be this tool's.
    worked, text = result.kind == "ok", intent.text if intent else progress.goal
    confirmed = intent and intent.confirmed and intent.learnable and not (intent.leans or intent.uses)
    cell = deps.ranker.experience.record(
        text,
        tool.name,
        "failed" if not worked else "praised" if confirmed else "worked",
        result.text,
        user,
        summed=not progress.self_filed and not (intent.claimed if intent else tool.built_in),
        self_filed=progress.self_filed,
    )
    if tool.built_in and tool.name == "remember" and progress.turn:  # The cell quotes the fact.
        deps.lattice.provenance(user, progress.thread).note("made", [cell], progress.turn)
    deps.lattice.workspace.post(cell, SUCCESS_SALIENCE if worked else FAILURE_SALIENCE, user)
    if worked and confirmed:
        deps.learner.learn(text, tool.name, call.arguments, user, "offer")


def _learn_if_said(
    deps: PlanningDeps, request: str, tool: str, arguments: Arguments, user: str | None, source: Source
) -> None:
    """A value that is not in the request may be a stranger's, so such a call makes no example."""
    if not deps.tool(tool).built_in and not deps.learner.example(request, tool, arguments, user).unplaced:
        deps.learner.learn(request, tool, arguments, user, source)


def learn_from_run(
    deps: PlanningDeps, apprentice: Apprentice, run: Run, progress: Progress, usage: Usage
) -> None:
    """Score the apprentice's guess against what the model did, and keep that as a lesson."""
    # A refusal says nothing of what the model meant, and a call that is only offered may be a stranger's.
    if progress.guess is None or run.status in ("refused", "needs_input"):
        return
    if any(deps.tool(step.tool).erases for step in run.steps if step.tool):
        return
    calls = [*progress.calls, *filter(None, [progress.call]), *progress.queued]
    code = "\n".join(code_of(deps, call) for call in calls)
    held_up = run.status in ("done", "no_tool", "needs_approval") or bool(progress.failures)
    if not calls:
        label, arguments = DECLINE, Arguments()
    elif held_up and progress.model_answers == 1 and all(call.trusted_arguments for call in calls):
        label, arguments = _only_call(deps, code, progress.user)
        if label == MODELS_OWN and run.status in ("done", "needs_approval"):
            label, arguments = _as_procedure(deps, code, progress)
    else:
        label, arguments = MODELS_OWN, {}
    apprentice.examine(progress.guess, label, arguments, progress.user, usage)
    apprentice.learn_from_model(progress.request, label, arguments, progress.user, progress.thread)


def teach(
    deps: PlanningDeps,
    apprentice: Apprentice | None,
    request: str,
    tool: str | None,
    arguments: Mapping[str, Any],
    user: str | None,
) -> None:
    """Learn a taught call. Only the owner's counts as an exam, or a user could inflate the trust."""
    check_call(deps, tool, arguments)
    _examine(deps, apprentice if user is None else None, request, tool, arguments)
    _keep_taught(deps, request, tool, arguments, user)


def teach_many(
    deps: PlanningDeps, apprentice: Apprentice | None, rows: Sequence[Mapping[str, Any]]
) -> list[tuple[str, str | None, Arguments]]:
    """Teach the owner's rows, or none of them if any is wrong. Return them as (request, tool, arguments)."""
    if not isinstance(rows, list | tuple) or len(rows) > MAX_ROWS:
        raise InputError(f"The rows must be a list of at most {MAX_ROWS:,}.")
    checked_rows = [_checked_row(deps, number, row) for number, row in enumerate(rows, 1)]
    # A file is often sorted by tool, and an exam on a tool that was never seen says nothing.
    waiting = list({row[0]: row for row in checked_rows}.values())
    Random(0).shuffle(waiting)
    taught = 0
    while batch := waiting[taught : taught + max(FIRST_BATCH, int(BATCH_GROWTH * taught))]:
        for row in batch:
            _examine(deps, apprentice, *row)
        with deps.learner.paused():
            for row in batch:
                _keep_taught(deps, *row, None)
        deps.learner.wait()
        taught += len(batch)
    return checked_rows


def _checked_row(
    deps: PlanningDeps, number: int, row: Mapping[str, Any]
) -> tuple[str, str | None, Arguments]:
    try:
        if not isinstance(row, Mapping) or not row.keys() >= {"goal", "tool"}:
            raise InputError('it needs a "goal" and a "tool", which is None for no call.')
        check_call(deps, row["tool"], arguments := row.get("arguments") or {})
        return checked(row["goal"], "goal"), row["tool"], dict(arguments)
    except (InputError, NotFoundError) as error:
        raise InputError(f"Row {number}: {error} Nothing was taught.") from None


def _examine(
    deps: PlanningDeps,
    apprentice: Apprentice | None,
    request: str,
    tool: str | None,
    arguments: Mapping[str, Any],
) -> None:
    """A request that it has learned already is no exam."""
    if apprentice and not deps.lessons.has(request, None):
        apprentice.examine(apprentice.guess(request, None), tool or DECLINE, dict(arguments), None, None)


def _keep_taught(
    deps: PlanningDeps, request: str, tool: str | None, arguments: Mapping[str, Any], user: str | None
) -> None:
    deps.ranker.experience.record(request, tool or DECLINE, "taught", "", user, summed=tool is not None)
    deps.learner.learn(request, tool or DECLINE, dict(arguments), user, "taught")


def check_call(deps: PlanningDeps, tool: str | None, arguments: Mapping[str, Any]) -> None:
    try:
        size = len(json.dumps(dict(arguments), ensure_ascii=False))
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"The arguments must be a mapping of JSON values: {error}.") from None
    if size > MAX_MESSAGE_CHARS:  # Each value is searched for in the request, which is slow for a long one.
        raise InputError(f"The arguments have {size:,} characters; the limit is {MAX_MESSAGE_CHARS:,}.")
    if tool is None:
        if arguments:
            raise InputError("An example of calling nothing takes no arguments.")
        return
    checked(tool, "tool's name")
    if tool not in deps.names or tool in deps.unranked:
        has = ", ".join(sorted(deps.ranker.own))
        raise NotFoundError(f"{deps.character.name} has no tool named {tool!r}. It has: {has}.")
    schema = {**deps.tool(tool).schema, "required": []}
    unknown = [f"it has no argument {key!r}" for key in arguments if key not in schema.get("properties", {})]
    if wrong := unknown or faults(schema, dict(arguments)):
        raise InputError(f"That is no valid call to {tool}: {'; '.join(wrong)}")


def learn_from_rating(
    deps: PlanningDeps, apprentice: Apprentice | None, stored: StoredRun, good: bool, note: str | None
) -> None:
    """Praise goes to every step that worked. Blame goes only to a step that is known to be the wrong one."""
    run, user = stored.run, stored.user
    note_a_rating(deps, run, user, good, None if note is None else checked(note, "note", MAX_NOTE_CHARS))
    deps.runs.rate(run.id, "good" if good else "bad")
    steps = [(step, deps.tool(step.tool)) for step in run.steps if step.tool and step.tool in deps.names]
    if good:
        judged = [(step, tool) for step, tool in steps if step.ok]
    else:
        suspects = [(step, tool) for step, tool in steps if step.ok == run.done]
        # What an exact grammar read is right, beside a step that was chosen by likeness.
        suspects = [(step, tool) for step, tool in suspects if not tool.built_in] or suspects
        judged = suspects if len({tool.name for _, tool in suspects}) == 1 else []
    verdict: Verdict = "praised" if good else "rejected"
    for step, tool in judged:
        if tool.erases or tool.name in deps.unranked:
            continue
        deps.ranker.experience.record(
            step.subtask, tool.name, verdict, step.observation, user, summed=not tool.built_in
        )
        if not good:
            deps.lessons.drop(step.subtask, user)
        elif run.planned_by == "local" or len(run.steps) == 1:  # A model's steps all have the whole goal.
            _learn_if_said(deps, step.subtask, tool.name, step.input, user, "feedback")
    if not good and apprentice and run.planned_by in ("model", "apprentice"):
        deps.lessons.drop(run.goal, user)
        apprentice.complain(_only_call(deps, run.plan.rpartition("\n\n")[2], user)[0], user)
    deps.learner.begin()


def _only_call(deps: PlanningDeps, code: str, user: str | None) -> tuple[str, Arguments]:
    """Return the label and arguments of a plan that is one call with literal values, or else MODELS_OWN."""
    with suppress(SyntaxError):
        parsed = program(code)
        if parsed.called == {"decline"}:
            return DECLINE, {}
        if call := parsed.literal_call:
            name, arguments = call
            if name in deps.unranked:  # Its time is computed, not copied from the request.
                return MODELS_OWN, {}
            if name in deps.tools or deps.procedures.get(name, user):
                return deps.tools[name].name if name in deps.tools else name, arguments
    return MODELS_OWN, {}


def _as_procedure(deps: PlanningDeps, code: str, progress: Progress) -> tuple[str, Arguments]:
    """Store the plan as a procedure, except for anonymous callers, who may be many different people."""
    if progress.user == ANONYMOUS or not (found := generalised(deps, code, progress.request, progress.now)):
        return MODELS_OWN, {}
    deps.procedures.put(found.procedure, progress.user)
    return found.procedure.name, found.arguments
