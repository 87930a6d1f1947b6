"""SELECT: have the last word on the call that the plan wants to make. It may refuse it, or ask."""

from langgraph.runtime import Runtime
from langgraph.types import interrupt

from kaiverse.base.errors import InputError
from kaiverse.conversation.acting import expected_calls
from kaiverse.nodes.agent.context import AgentContext, can_interrupt
from kaiverse.nodes.agent.state import AgentState
from kaiverse.planning import offers, recording
from kaiverse.planning.deps import PlanningDeps
from kaiverse.planning.model.calls import shape_of, with_result
from kaiverse.planning.opening import after_decision
from kaiverse.planning.permission import for_approval, objection
from kaiverse.planning.plan import PlannedCall, Progress, Stop
from kaiverse.planning.running.outcome import unfinished
from kaiverse.planning.waiting import check_approval_is_in_time
from kaiverse.tools.describing import call_in_words


def select(state: AgentState, runtime: Runtime[AgentContext]) -> AgentState:
    context, run, progress, call = runtime.context, state["run"], state["progress"], state["stop"].call
    assert call is not None
    decided = state.get("approved")
    if decided is None and len(run.steps) - progress.first_step >= progress.max_steps:
        text = f"I ran out of steps after {progress.max_steps}."
        return {"stop": Stop(kind="halt", status="out_of_steps", text=text, line=call.line)}
    stop = objection(context.deps, context.before_call, progress, state["stop"])
    if decided is not None:
        return _decided(context.deps, state, stop, decided, in_new_turn=True)
    if stop is None:
        state = state | _doubted(context.deps, state, call)
        stop = state["stop"] if state["stop"].kind == "halt" else None
    if stop and stop.status == "needs_approval" and can_interrupt():
        return _decided(context.deps, state, stop, _interrupted(context.deps, state, stop), in_new_turn=False)
    waits = stop is not None and stop.status in ("needs_input", "needs_approval")
    progress = state["progress"].but(waiting=call if waits else None)
    return {
        "run": state["run"],
        "usage": state["usage"],
        "stop": stop or state["stop"],
        "progress": progress.but(consent="asked") if stop and stop.status == "needs_input" else progress,
    }


def _doubted(deps: PlanningDeps, state: AgentState, call: PlannedCall) -> AgentState:
    """Turn a model's effect into an offer if the user may not have asked for it."""
    progress = state["progress"]
    assert progress.plan is not None
    if progress.plan.by not in ("model", "schedule") or progress.consent == "given":
        return {}
    if not offers.is_effect(deps, progress, call):
        return {}
    if offers.is_chosen_by_a_result(deps, progress, call):
        # Nobody is there to say yes to a task, but an approval waits.
        is_task = progress.plan.by == "schedule"
        return {
            "stop": for_approval(deps, progress, call)
            if is_task
            else offers.offer(deps, progress, call, "untrusted")
        }
    if progress.call is None:
        return {}
    if kind := offers.why_no_order(deps, progress, call):
        return {"stop": offers.offer(deps, progress, call, kind)}
    return _checked(deps, state, call) if progress.exposed and not progress.vouched else {}


def _checked(deps: PlanningDeps, state: AgentState, call: PlannedCall) -> AgentState:
    """With a stranger's text in view, an effect runs unasked only if trusted text alone leads to it."""
    run, progress, prompt = state["run"], state["progress"], state["prompt"]
    assert progress.call is not None
    usage, expected = state["usage"].model_copy(), progress.expected
    if expected is None and prompt and deps.model_client:
        with deps.model_client.tally() as spent:
            expected = expected_calls(deps, prompt, progress)
        usage.add(spent)
        run = run.model_copy(update={"model_calls": run.model_calls + spent.calls})
    left, update = list(expected or []), AgentState(run=run, usage=usage)
    whole, alone = (shape_of(deps, it.tool, it.arguments) for it in (progress.call, call))
    if whole in left:
        left.remove(whole)
        progress = progress.but(
            vouched=True, call=progress.call.model_copy(update={"trusted_arguments": True})
        )
    elif alone in left:
        left.remove(alone)
    else:
        update["stop"] = offers.offer(deps, progress, call, "untrusted")
    return update | {"progress": progress.but(expected=left)}


def _interrupted(deps: PlanningDeps, state: AgentState, stop: Stop) -> bool:
    """Pause the graph. The run is in the record too, so that `approve` can also take it up."""
    assert stop.call is not None
    run, progress = state["run"], state["progress"].but(waiting=stop.call)
    if not deps.runs.has_passed(run.id, len(run.steps)):  # On resuming, LangGraph runs this node again.
        outcome = unfinished(deps, progress, stop, waits=True)
        recording.save(
            deps, run.model_copy(update={"status": "needs_approval", "outcome": outcome}), progress
        )
    return interrupt({"run": run.id, "tool": stop.call.tool, "arguments": stop.call.arguments}) is True


def _decided(
    deps: PlanningDeps, state: AgentState, stop: Stop | None, approved: bool, *, in_new_turn: bool
) -> AgentState:
    run, progress, wanted = state["run"], state["progress"], state["stop"]
    assert wanted.call is not None
    if approved:
        check_approval_is_in_time(deps, run, progress)
    if not deps.runs.take(run.id, "needs_approval", len(run.steps)):
        raise InputError(f"The run {run.id} was already approved or denied.")
    if in_new_turn:
        transcript = deps.lattice.transcript(progress.user, progress.thread)
        transcript.settle(progress.turn, "accepted" if approved else "declined")
        progress = after_decision(deps, run, progress)
    if not approved:
        progress, stop = _denied(deps, progress, wanted.call)
    return {
        "run": run.model_copy(update={"status": "running", "outcome": ""}),
        "progress": progress.but(waiting=None),
        "stop": stop if stop and stop.status not in ("needs_approval", "needs_input") else wanted,
    }


def _denied(deps: PlanningDeps, progress: Progress, call: PlannedCall) -> tuple[Progress, Stop]:
    """A denial ends the run, so that the model cannot look for a way round it."""
    text = f"It was not approved, so I did not {call_in_words(deps.tool(call.tool), call.arguments)}."
    stop = Stop(kind="halt", status="refused", text=text, line=call.line)
    if not progress.by_model:
        return progress, stop
    progress = with_result(deps, progress, stop, len(text) + 10_000)
    return progress, Stop(kind="reply", status="refused", text=progress.outcomes[-1])
