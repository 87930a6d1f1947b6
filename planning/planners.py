"""Who plans, and what becomes of a plan that stops short of a call."""

import json
from contextlib import suppress

from kaiverse.base.errors import InputError
from kaiverse.base.runs import DID_NOTHING
from kaiverse.language.model import ModelError
from kaiverse.learning.apprentice import Apprentice
from kaiverse.learning.examples import DECLINE
from kaiverse.learning.procedures import with_definitions
from kaiverse.planning.deps import LAST, PlanningDeps, prompts
from kaiverse.planning.history import earlier_runs, with_last
from kaiverse.planning.intents import call_code
from kaiverse.planning.model.calls import with_apprentices_plan
from kaiverse.planning.plan import NOTHING, Guess, MadeCall, Plan, Progress, Stop
from kaiverse.planning.running.program import program
from kaiverse.planning.running.runner import INTERPRET, run_plan
from kaiverse.tools.tool import ToolResult

MAX_INTERPRETED_CHARS = 50_000
DECLINED = 'decline(reason="I have no tool that fits this, or none is wanted.")'


def planned(
    deps: PlanningDeps, apprentice: Apprentice | None, progress: Progress, *, instructed: bool
) -> Progress:
    """Try the owner's planner first. Then a model leads the run, or with none a plan is made here."""
    if own := _by_owners_planner(deps, progress):
        return own
    if deps.model_plans and not progress.self_filed:
        return _for_the_model(deps, apprentice, progress.but(by_model=True, made=[]), instructed)
    return progress if progress.answers else _with_no_model(deps, apprentice, progress)


def _for_the_model(
    deps: PlanningDeps, apprentice: Apprentice | None, progress: Progress, instructed: bool
) -> Progress:
    """Only an apprentice that has earned trust, and has the owner's leave, comes before the model."""
    if apprentice is None or progress.answers:
        return progress
    guess = apprentice.guess(progress.request, progress.user, progress.thread, instructed=instructed)
    saves_a_call = guess.label != DECLINE or not progress.needs_words
    if guess.may_act and not guess.due_a_check and saves_a_call:
        return by_apprentice(deps, apprentice, guess, progress)
    return progress.but(guess=guess)


def _with_no_model(deps: PlanningDeps, apprentice: Apprentice | None, progress: Progress) -> Progress:
    """An exact grammar comes first, then an apprentice that has earned trust, then the local planner."""
    if apprentice is None or progress.self_filed:
        return deps.local_planner.plan(deps, progress)
    guess = apprentice.guess(progress.request, progress.user, progress.thread)
    # Making the local plan costs more than all the rest of a run, so it is skipped where that is safe.
    if (
        guess.may_act
        and guess.label != DECLINE
        and not deps.local_planner.has_grammar_for(deps, progress.goal)
    ):
        return by_apprentice(deps, apprentice, guess, progress)
    local = deps.local_planner.plan(deps, progress)
    return by_apprentice(deps, apprentice, guess, progress) if guess.may_act and not local.is_exact else local


def by_apprentice(deps: PlanningDeps, apprentice: Apprentice, guess: Guess, progress: Progress) -> Progress:
    apprentice.acted(guess, progress.user)
    code = (
        DECLINED
        if guess.label == DECLINE
        else call_code(deps.names.get(guess.label, guess.label), guess.arguments)
    )
    plan, progress = with_definitions(deps, code, progress.user, "apprentice"), progress.but(guess=None)
    return (
        with_apprentices_plan(deps, progress, plan, guess) if progress.by_model else progress.but(plan=plan)
    )


def _by_owners_planner(deps: PlanningDeps, progress: Progress) -> Progress | None:
    request = "\n".join([progress.request, *progress.answers])
    if (
        not deps.planner
        or progress.self_filed
        or (code := deps.planner(deps.character.name, progress.user, request)) is None
    ):
        return None
    if not isinstance(code, str):
        raise InputError(f"A planner gives a plan's code as text, or None, not {type(code).__name__}.")
    runs = earlier_runs(deps, progress.user, progress.thread, 1) if LAST in code else []
    progress = progress.but(plan=Plan(code=code.strip(), by="custom"), last=None, by_model=False)
    return with_last(progress, [run for run in runs if run.done])


def next_stop(deps: PlanningDeps, progress: Progress, stop: Stop | None) -> tuple[Progress, Stop]:
    """Go on from a stop, or from the start, until the plan wants a tool or is over."""
    while True:
        if progress.plan is None:
            return progress, Stop(kind="halt", text="Nothing gave me a plan, so I stopped.")
        if progress.plan == NOTHING:
            return progress, Stop(kind="halt", status="refused", text=DID_NOTHING)
        stop = stop or run_plan(deps, progress)
        going_on = _handle_stop(deps, progress, stop)
        if isinstance(going_on, Stop):
            failures = [*progress.failures, stop.result] if stop.result else progress.failures
            return progress.but(failures=failures), going_on
        progress, stop = going_on, None


def _handle_stop(deps: PlanningDeps, progress: Progress, stop: Stop) -> Progress | Stop:
    match stop.kind:
        case "interpret":
            return _with_interpretation(deps, progress, stop)
        case "ask":
            return deps.local_planner.with_known_values(deps, progress, stop.line) or Stop(
                kind="halt", status="needs_input", text=stop.text
            )
        case "broken" if not progress.by_model:
            text = f"I had to stop, as my plan had a mistake (line {stop.line}: {stop.text})."
            return Stop(kind="halt", text=text)
        case "failed":
            return _after_failure(deps, progress, stop)
        case "halt" if (intent := progress.intent(stop.line)) and intent.refusal == stop.text:
            return stop.model_copy(update={"status": "refused"})
        case "end" if not has_acted(progress, stop):
            return Stop(kind="halt", status="no_tool", text="I have done nothing.", value=stop.value)
    return stop


def has_acted(progress: Progress, end: Stop) -> bool:
    """A plan that calls nothing has done nothing, whatever its value claims."""
    assert progress.plan is not None
    reads_last = progress.last is not None and LAST in program(progress.plan.code).read
    return any(reads_last or (call.tool != INTERPRET and call.result.kind == "ok") for call in end.used)


def _with_interpretation(deps: PlanningDeps, progress: Progress, stop: Stop) -> Progress | Stop:
    """The model that answers `interpret` sees the data, and has no tools."""
    assert stop.call is not None
    if sum(call.tool == INTERPRET for call in progress.made) >= progress.max_steps:
        text = f"I ran out of steps after {progress.max_steps}."
        return Stop(kind="halt", status="out_of_steps", text=text)
    data = stop.call.arguments.get("data")
    text = data if isinstance(data, str) else json.dumps(data, ensure_ascii=False)
    if len(text) > MAX_INTERPRETED_CHARS:
        limit = f"I can read {MAX_INTERPRETED_CHARS:,} characters at most, and that is more."
        return Stop(kind="halt", text=limit)
    question = prompts()["interpret"].format(question=stop.call.arguments.get("question"), data=text)
    with suppress(ModelError):
        if deps.model_client and (
            answer := deps.model_client.answer([{"role": "user", "content": question}]).text
        ):
            made = MadeCall(**dict(stop.call), result=ToolResult(kind="ok", text=answer, value=answer))
            return progress.but(made=[*progress.made, made])
    return Stop(kind="halt", text="I needed the language model to read a result, and it gave no answer.")


def _after_failure(deps: PlanningDeps, progress: Progress, stop: Stop) -> Progress | Stop:
    assert stop.result is not None
    failures = [*progress.failures, stop.result]
    if rival := deps.local_planner.after_failure(deps, progress, stop.line, stop.result):
        return rival.but(failures=failures)
    # A real error says more than a search that found nothing.
    text = "\n".join(it.text for it in failures if it.kind != "nothing") or failures[0].text
    return Stop(kind="halt", status="refused" if stop.result.kind == "refused" else "failed", text=text)
