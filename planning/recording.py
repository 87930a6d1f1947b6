"""Store a run and its turn. A request to forget may quote the secret, so its words are left out."""

import ast
from typing import Any

from kaiverse.base.runs import WAITING, Run
from kaiverse.base.transcript import Call, Turn, new_call_id
from kaiverse.planning.deps import LAST, RUN_PLAN, PlanningDeps, prompts
from kaiverse.planning.intents import written
from kaiverse.planning.plan import Plan, Progress
from kaiverse.planning.running.program import program
from kaiverse.planning.trust import calls_of, has_trusted_arguments
from kaiverse.planning.waiting import supersede
from kaiverse.tools.describing import approval_request, call_in_words
from kaiverse.tools.tool import ToolResult

WITHHELD = "[a request to forget]"
FORGETTING = {"message": "(a request to forget something)", "reply": "(an answer to it)"}
"""What the transcript stores instead of the words of a request to forget."""
MAX_KEPT_VALUE_CHARS = 100_000


def save(deps: PlanningDeps, run: Run, progress: Progress) -> Turn | None:
    """Store the run and its turn so far. A waiting run also stores the progress that it resumes from."""
    waits = run.status in WAITING
    turn = _turn(deps, run, progress) if progress.turn else None
    if erases(deps, run):
        run = _run_withheld(deps, run, progress)
        turn = turn and _turn_withheld(turn, run)
        progress = _progress_withheld(deps, progress) if waits else progress
    if len(str(run.value)) > MAX_KEPT_VALUE_CHARS:
        run = run.model_copy(update={"value": None})
    in_thread = turn is not None and turn.kind != "delivery"
    with deps.runs.transaction():
        if in_thread and waits and progress.waiting:
            supersede(deps, run, progress)
        stored = progress.model_dump_json() if waits else None
        deps.runs.save(run, progress.user, stored, (progress.thread or "") if in_thread else None)
        if turn:
            deps.lattice.transcript(progress.user, progress.thread).put(turn)
    return turn


def erases(deps: PlanningDeps, run: Run) -> bool:
    return any(step.tool in deps.names and deps.tool(step.tool).erases for step in run.steps if step.tool)


def _turn(deps: PlanningDeps, run: Run, progress: Progress) -> Turn:
    if progress.by_model:
        calls = progress.calls
    else:
        trusted = not (progress.exposed or progress.first_step) and progress.last is None
        calls = calls_of(deps, run.steps[progress.first_step :], trusted=trusted)
    calls = [*calls, *_unanswered(deps, run, progress)]
    trusted = not progress.exposed and has_trusted_arguments(deps, progress)
    return Turn(
        id=progress.turn,
        at=deps.ranker.now(),
        kind="delivery" if run.planned_by == "schedule" else progress.kind,
        message=progress.message,
        calls=calls,
        reply=run.outcome,
        run_id=run.id,
        trusted=trusted and all(call.trusted for call in calls),
    )


def _unanswered(deps: PlanningDeps, run: Run, progress: Progress) -> list[Call]:
    """Return the call that waits or is under way, with a new id, since a later turn may make it."""
    call, waiting, texts = progress.call, progress.waiting, prompts()["results"]
    if call is None and waiting:
        call = Call(id="", tool=waiting.tool, arguments=waiting.arguments, answer=len(run.steps))
        call.trusted_arguments = has_trusted_arguments(deps, progress)
    if call is None:
        return []
    status = {"needs_input": "offered", "needs_approval": "needs_approval"}.get(run.status, "running")
    made = [
        call_in_words(deps.tool(it.tool), it.arguments) for it in progress.new_calls if it.tool in deps.names
    ]
    result = f"Done so far: {'; '.join(made)}. The next call: " * bool(made and progress.call) + texts[status]
    trusted = call.trusted_arguments and has_trusted_arguments(deps, progress)
    return [
        call.model_copy(update={"id": new_call_id(), "status": status, "result": result, "trusted": trusted})
    ]


def _turn_withheld(turn: Turn, run: Run) -> Turn:
    calls = [it.model_copy(update={"arguments": {}, "said": "", "result": it.status}) for it in turn.calls]
    waits = {"reply": run.outcome} if run.status == "needs_approval" else {}
    return turn.model_copy(update=FORGETTING | waits | {"calls": calls})


def _run_withheld(deps: PlanningDeps, run: Run, progress: Progress) -> Run:
    blank = {"subtask": WITHHELD, "input": {}, "observation": ""}
    outcome = run.outcome if len(run.steps) == 1 and run.planned_by != "model" else ""
    if progress.waiting:
        outcome = approval_request(deps.tool(progress.waiting.tool), progress.waiting.arguments)
    steps = [step.model_copy(update=blank) for step in run.steps]
    return run.model_copy(
        update={"goal": WITHHELD, "plan": "", "value": None, "outcome": outcome, "steps": steps}
    )


def _progress_withheld(deps: PlanningDeps, progress: Progress) -> Progress:
    """Blank the goal and all that was done up to the forgetting. What is still to do stays."""
    assert progress.plan is not None
    erasing = [
        at for at, it in enumerate(progress.made) if it.tool in deps.names and deps.tool(it.tool).erases
    ]
    count = max(erasing, default=-1) + 1
    # A model's plan is replayed as written, so an argument that it worked out must still match.
    quoting = progress.made[:count] if progress.plan.intents else [progress.made[at] for at in erasing]
    secrets = [it for call in quoting for it in call.arguments.values() if isinstance(it, str)]

    def blanked(arguments: dict[str, Any]) -> dict[str, Any]:
        return {name: WITHHELD if value in secrets else value for name, value in arguments.items()}

    # A result that the rest of the plan may read stays, or the replay would go another way.
    needed = {at for intent in progress.plan.intents[count:] for at in intent.uses}
    if not progress.plan.intents or any(intent.carried for intent in progress.plan.intents[count:]):
        needed = set(range(count))
    dropped = set(range(count)) - needed | set(erasing)
    nothing = ToolResult(kind="ok", text="", value="")
    made = [
        call.model_copy(
            update={"arguments": blanked(call.arguments)} | ({"result": nothing} if at in dropped else {})
        )
        for at, call in enumerate(progress.made)
    ]
    if intents := list(progress.plan.intents):
        for at, call in enumerate(made[:count]):
            blank = {"text": WITHHELD, "arguments": call.arguments, "uses": [], "carried": {}, "rivals": []}
            intents[at] = intents[at].model_copy(update=blank)
        plan = written(deps, intents, progress.plan.by)
    else:
        plan = Plan(code=_without(progress.plan.code, secrets), by=progress.plan.by)
    last = progress.last if LAST in program(plan.code).read else None
    effects = [it for it in progress.effects if not deps.tool(it.tool).erases]
    asked = progress.call and progress.call.model_copy(update={"said": ""})
    if asked and asked.tool == RUN_PLAN:
        asked.arguments = {"code": plan.code}
    queued = [it.model_copy(update={"said": ""}) for it in progress.queued]
    progress = progress.but(goal=WITHHELD, request=WITHHELD, message=WITHHELD, answers=[], streamed="")
    progress = progress.but(calls=[], plans=[], outcomes=[], provider_data={}, expected=[], value=None)
    progress = progress.but(guess=None, last=last, plan=plan, made=made, effects=effects)
    return progress.but(call=asked, queued=queued)


def _without(code: str, secrets: list[str]) -> str:
    tree = ast.parse(code)
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and node.value in secrets:
            node.value = WITHHELD
    return ast.unparse(tree)
