"""SELECT: let the plan's call through, refuse it, or put it to the user. It never changes the call."""

from langgraph.runtime import Runtime
from langgraph.types import interrupt

from kaiverse.base.errors import InputError
from kaiverse.base.runs import WAITING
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
    """Leave the state's `stop` as it is to let the call through, or replace it with the reason not to."""
    context, deps = runtime.context, runtime.context.deps
    progress, call, approved = state["progress"], state["stop"].call, state.get("approved")
    assert call is not None

    # 1. Each message has a limited number of steps.
    if approved is None and len(state["run"].steps) - progress.first_step >= progress.max_steps:
        text = f"I ran out of steps after {progress.max_steps}."
        return {"stop": Stop(kind="halt", status="out_of_steps", text=text, line=call.line)}

    # 2. The owner's rules: the schema, the shell's gate, `before_call` and approval.
    stop = objection(deps, context.before_call, progress, call)
    if approved is not None:
        return _apply_decision(deps, state, stop, approved, in_new_turn=True)

    # 3. An effect that the user may not have asked for becomes an offer.
    if stop is None and _is_models_unconfirmed_effect(deps, progress, call):
        stop = _offer_if_not_ordered(deps, progress, call)
        if stop is None and progress.call and progress.exposed and not progress.vouched:
            state, stop = _offer_unless_trusted_text_agrees(deps, state, call)

    # 4. Inside a graph with a checkpointer, a request for approval pauses that graph.
    if stop and stop.status == "needs_approval" and can_interrupt():
        return _apply_decision(deps, state, stop, _pause_for_approval(deps, state, stop), in_new_turn=False)

    progress = state["progress"].but(waiting=call if stop and stop.status in WAITING else None)
    if stop and stop.status == "needs_input":
        progress = progress.but(consent="asked")
    return {"run": state["run"], "usage": state["usage"], "progress": progress, "stop": stop or state["stop"]}


def _is_models_unconfirmed_effect(deps: PlanningDeps, progress: Progress, call: PlannedCall) -> bool:
    assert progress.plan is not None
    may_be_models = progress.plan.by in ("model", "schedule")
    return may_be_models and progress.consent != "given" and offers.is_effect(deps, progress, call)


def _offer_if_not_ordered(deps: PlanningDeps, progress: Progress, call: PlannedCall) -> Stop | None:
    """Ask first if a tool's result chose the call, or if the message was plainly no order for now."""
    assert progress.plan is not None
    if offers.is_chosen_by_a_result(deps, progress, call):
        if progress.plan.by == "schedule":  # Nobody is there to say yes to a task, but an approval waits.
            return for_approval(deps, progress, call)
        return offers.offer(deps, progress, call, "untrusted")
    if progress.call and (reason := offers.why_no_order(deps, progress, call)):
        return offers.offer(deps, progress, call, reason)
    return None


def _offer_unless_trusted_text_agrees(
    deps: PlanningDeps, state: AgentState, call: PlannedCall
) -> tuple[AgentState, Stop | None]:
    """The model had a stranger's text in view. Ask it again without that text, and compare the calls."""
    run, progress, usage = state["run"], state["progress"], state["usage"].model_copy()
    assert progress.call is not None
    expected = list(progress.expected or [])
    if progress.expected is None and state["prompt"] and deps.model_client:  # Once for each answer.
        with deps.tally(progress.user) as spent:
            expected = expected_calls(deps, state["prompt"], progress)
        usage.add(spent)
        run = run.model_copy(update={"model_calls": run.model_calls + spent.calls})

    # A match is used up, so that one expected call cannot let two through.
    whole_plan, this_call = (shape_of(deps, it.tool, it.arguments) for it in (progress.call, call))
    stop = None
    if whole_plan in expected:
        expected.remove(whole_plan)
        trusted_call = progress.call.model_copy(update={"trusted_arguments": True})
        progress = progress.but(vouched=True, call=trusted_call)
    elif this_call in expected:
        expected.remove(this_call)
    else:
        stop = offers.offer(deps, progress, call, "untrusted")
    return state | {"run": run, "usage": usage, "progress": progress.but(expected=expected)}, stop


def _pause_for_approval(deps: PlanningDeps, state: AgentState, stop: Stop) -> bool:
    """Pause the graph, and return the decision. The run is stored first, so that `approve` works too."""
    assert stop.call is not None
    run, progress = state["run"], state["progress"].but(waiting=stop.call)
    if not deps.runs.has_passed(run.id, len(run.steps)):  # On resuming, LangGraph runs this node again.
        outcome = unfinished(deps, progress, stop, waits=True)
        waiting = run.model_copy(update={"status": "needs_approval", "outcome": outcome})
        recording.save(deps, waiting, progress)
    return interrupt({"run": run.id, "tool": stop.call.tool, "arguments": stop.call.arguments}) is True


def _apply_decision(
    deps: PlanningDeps, state: AgentState, stop: Stop | None, approved: bool, *, in_new_turn: bool
) -> AgentState:
    """Take up a run that waited for approval. If `stop` is a refusal, it stands despite the approval."""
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
        progress, stop = _after_denial(deps, progress, wanted.call)
    return {
        "run": run.model_copy(update={"status": "running", "outcome": ""}),
        "progress": progress.but(waiting=None),
        "stop": stop if stop and stop.status not in WAITING else wanted,
    }


def _after_denial(deps: PlanningDeps, progress: Progress, call: PlannedCall) -> tuple[Progress, Stop]:
    """End the run, so that the model cannot look for a way round the denial."""
    text = f"It was not approved, so I did not {call_in_words(deps.tool(call.tool), call.arguments)}."
    stop = Stop(kind="halt", status="refused", text=text, line=call.line)
    if not progress.by_model:
        return progress, stop
    progress = with_result(deps, progress, stop, len(text) + 10_000)
    return progress, Stop(kind="reply", status="refused", text=progress.outcomes[-1], in_own_words=True)
