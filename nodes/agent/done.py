"""DONE: end the run if it has its reply, waits or was stopped, or else send it back to THINK."""

import json

from langgraph.runtime import Runtime

from kaiverse.base.data import as_data
from kaiverse.base.runs import WAITING, AgentStep, Run
from kaiverse.learning.notes import note_what_happened
from kaiverse.learning.stats import count_work
from kaiverse.learning.teaching import learn_from_run
from kaiverse.nodes.agent.context import AgentContext, output_check
from kaiverse.nodes.agent.state import AgentState, with_step
from kaiverse.planning import recording
from kaiverse.planning.deps import PlanningDeps, prompts
from kaiverse.planning.output import value_in
from kaiverse.planning.plan import Progress, Stop
from kaiverse.planning.planners import has_acted
from kaiverse.planning.preferences import language_for, translated
from kaiverse.planning.running.outcome import finished, unfinished


def done(state: AgentState, runtime: Runtime[AgentContext]) -> AgentState:
    context, deps, progress, stop = runtime.context, runtime.context.deps, state["progress"], state["stop"]
    if not _is_over(progress, stop):
        return {"again": True}
    made, usage = [*progress.effects, *progress.made], state["usage"].model_copy()
    erasures = [call.result.text for call in made if call.result.erased_user]
    with deps.tally(None if erasures else progress.user) as spent:
        # An offer or a request for approval is translated alone, so that no result can sway its words.
        if progress.by_model and (stop.in_own_words or progress.waiting or erasures):
            language = language_for(deps, progress.user, progress.request)
            stop = (
                stop if erasures else stop.model_copy(update={"text": translated(deps, stop.text, language)})
            )
            erasures = [translated(deps, it, language) for it in erasures[:1]]
    usage.add(spent)
    run = state["run"].model_copy(update={"model_calls": state["run"].model_calls + spent.calls})
    exact = _fitting(_with_outcome(deps, run, progress, stop), progress)
    run = exact.model_copy(update={"value": as_data(exact.value)})  # Only the stored run keeps its Decimals.
    update: AgentState = {"prompt": None, "streamed": progress.streamed, "usage": usage}
    if progress.user and erasures:
        deps.lattice.erase_user(progress.user)  # The rest of the plan may have stored more.
        return update | {"run": _after_erasure(run, erasures[0]), "turn": None}
    if run.done:
        deps.lattice.link([cell for call in made for cell in call.result.cells])
    if context.apprentice:
        learn_from_run(deps, context.apprentice, run, progress, usage)
    if progress.by_model:
        note_what_happened(deps, run, progress)
    count_work(deps, run.steps[progress.first_step :], usage.calls)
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


def _fitting(run: Run, progress: Progress) -> Run:
    """A run is done only if its value fits the schema that was asked for, whoever planned it."""
    if progress.output is None or not run.done:
        return run
    try:
        value_in(json.dumps(as_data(run.value)), progress.output, output_check())
    except ValueError as error:
        outcome = f"{run.outcome}\n{prompts()['output']['failed'].format(error)}"
        return run.model_copy(update={"done": False, "status": "failed", "value": None, "outcome": outcome})
    return run


def _after_erasure(run: Run, said: str) -> Run:
    """A run that erased its user is not stored, so it cannot wait for anything."""
    if not run.done:
        run = run.model_copy(update={"status": "failed"})
        said = f"{said} I did not finish the rest of your request."
    return run.model_copy(update={"outcome": said, "erased_user": True})
