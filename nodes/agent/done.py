"""DONE: end the run if it has its reply, waits or was stopped, or else send it back to THINK."""

from langgraph.runtime import Runtime

from kaiverse.base.data import as_data
from kaiverse.base.runs import WAITING, AgentStep, Run
from kaiverse.learning.notes import note_what_happened
from kaiverse.learning.stats import count_work
from kaiverse.learning.teaching import learn_from_run
from kaiverse.nodes.agent.context import AgentContext
from kaiverse.nodes.agent.state import AgentState, with_step
from kaiverse.planning import recording
from kaiverse.planning.deps import PlanningDeps
from kaiverse.planning.plan import Progress, Stop
from kaiverse.planning.planners import has_acted
from kaiverse.planning.running.outcome import finished, unfinished


def done(state: AgentState, runtime: Runtime[AgentContext]) -> AgentState:
    context, deps, progress, stop = runtime.context, runtime.context.deps, state["progress"], state["stop"]
    if not _is_over(progress, stop):
        return {"again": True}
    exact = _with_outcome(deps, state["run"], progress, stop)
    run = exact.model_copy(update={"value": as_data(exact.value)})  # Only the stored run keeps its Decimals.
    made = [*progress.effects, *progress.made]
    update: AgentState = {"prompt": None, "streamed": progress.streamed}
    if progress.user and (said := [call.result.text for call in made if call.result.erased_user]):
        deps.lattice.erase_user(progress.user)  # The rest of the plan may have stored more.
        return update | {"run": _after_erasure(run, said[0]), "turn": None}
    if run.done:
        deps.lattice.link([cell for call in made for cell in call.result.cells])
    if context.apprentice:
        learn_from_run(deps, context.apprentice, run, progress, state["usage"])
    if progress.by_model:
        note_what_happened(deps, run, progress)
    count_work(deps, run.steps[progress.first_step :], state["usage"].calls)
    turn = recording.save(deps, exact, progress.but(guess=None))
    if prompt := state.get("prompt"):
        context.summarise(progress.user, progress.thread, prompt)
    if run.status not in WAITING and (run.steps or not progress.by_model):
        context.finished(run, any(it.kind != "nothing" for it in progress.failures))
    return update | {"run": run, "turn": turn}


def _is_over(progress: Progress, stop: Stop) -> bool:
    """A model's run ends only with a reply or a question to the user. The model reads of any other stop."""
    if progress.by_model:
        return stop.kind == "reply" or (stop.status in WAITING and progress.waiting is not None)
    return stop.kind == "halt" or (stop.kind == "end" and has_acted(progress, stop))


def _with_outcome(deps: PlanningDeps, run: Run, progress: Progress, stop: Stop) -> Run:
    """Give the run its final status and its words for the user."""
    if stop.kind in ("reply", "end"):
        status = stop.status if stop.kind == "reply" else "done"
        outcome = stop.text if stop.kind == "reply" else finished(deps, progress, stop)
        return run.model_copy(
            update={"done": status == "done", "status": status, "value": stop.value, "outcome": outcome}
        )
    if progress.by_model:  # Tell the user what was done before asking the question.
        progress = progress.but(made=[*progress.effects, *progress.new_calls])
    outcome = unfinished(deps, progress, stop, waits=stop.status in WAITING)
    run = run.model_copy(update={"status": stop.status, "outcome": outcome})
    if stop.status in ("needs_approval", "out_of_steps") or progress.failures or progress.by_model:
        return run
    intent = progress.intent(len(progress.made) + 1)
    subtask, thought = (intent.text, intent.thought) if intent else (progress.goal, "The plan stops here.")
    return with_step(run, AgentStep(subtask=subtask, thought=thought, observation=stop.text))


def _after_erasure(run: Run, said: str) -> Run:
    """A run that erased its user is not stored, so it cannot wait for anything."""
    if not run.done:
        run = run.model_copy(update={"status": "failed"})
        said = f"{said} I did not finish the rest of your request."
    return run.model_copy(update={"outcome": said, "erased_user": True})
