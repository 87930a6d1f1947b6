"""Turn what happened into the apprentice's lessons: the model's plans, taught calls, and ratings."""

from contextlib import suppress

from kaiverse.base.runs import Run
from kaiverse.base.transcript import ANONYMOUS
from kaiverse.language.model import Usage
from kaiverse.planning.apprentice.apprentice import Apprentice
from kaiverse.planning.apprentice.example import DECLINE, MODELS_OWN
from kaiverse.planning.apprentice.generalising import generalised
from kaiverse.planning.deps import PlanningDeps
from kaiverse.planning.intents import call_code
from kaiverse.planning.model.calls import code_of
from kaiverse.planning.plan import Guess, Plan, Progress
from kaiverse.planning.procedures import with_definitions
from kaiverse.planning.running.program import program
from kaiverse.tools.tool import Arguments


def plan_of(deps: PlanningDeps, guess: Guess, user: str | None) -> Plan:
    if guess.label == DECLINE:
        return Plan(
            code='decline(reason="I have no tool that fits this, or none is wanted.")', by="apprentice"
        )
    return with_definitions(
        deps, call_code(deps.names.get(guess.label, guess.label), guess.arguments), user, "apprentice"
    )


def learn_from_run(
    deps: PlanningDeps, apprentice: Apprentice, run: Run, progress: Progress, usage: Usage
) -> None:
    if progress.guess:
        _learn_from_model(deps, apprentice, run, progress, usage)
    elif run.done and progress.plan and len(progress.plan.intents) == 1:
        intent = progress.plan.intents[0]
        if intent.confirmed and intent.learnable and not (intent.leans or intent.uses):
            learn_from_person(apprentice, intent.text, intent.tool, intent.arguments, progress.user)


def _learn_from_model(
    deps: PlanningDeps, apprentice: Apprentice, run: Run, progress: Progress, usage: Usage
) -> None:
    """Score the guess, then learn the example. A request to forget something is skipped."""
    assert progress.guess is not None
    calls = [*progress.calls, *filter(None, [progress.call]), *progress.queued]
    # A refusal says nothing of what the model meant, and a call that is only offered may be a stranger's.
    if run.status in ("refused", "needs_input") or any(
        deps.tool(it.tool).erases for it in run.steps if it.tool
    ):
        return
    code = "\n".join(code_of(deps, call) for call in calls)
    held_up = run.status in ("done", "no_tool", "needs_approval") or bool(progress.failures)
    if not calls:
        label, arguments = DECLINE, Arguments()
    elif held_up and progress.model_answers == 1 and all(call.trusted_arguments for call in calls):
        label, arguments = _called(deps, code, progress.user)
        if label == MODELS_OWN and run.status in ("done", "needs_approval"):
            label, arguments = _as_procedure(deps, code, progress)
    else:
        label, arguments = MODELS_OWN, {}
    apprentice.examine(progress.guess, label, arguments, progress.user, usage)
    apprentice.learn(progress.request, label, arguments, progress.user, progress.thread)


def learn_from_person(
    apprentice: Apprentice, text: str, tool: str | None, arguments: Arguments, user: str | None
) -> None:
    """Learn a taught call. Only the owner's counts as an exam, or a user could inflate the trust."""
    if user is None:
        apprentice.examine(apprentice.guess(text, user), tool or DECLINE, arguments, user, None)
    apprentice.learn(text, tool or DECLINE, arguments, user, by_user=user is not None)


def learn_from_complaint(deps: PlanningDeps, apprentice: Apprentice, run: Run, user: str | None) -> None:
    if run.planned_by in ("model", "apprentice"):
        apprentice.complain(run.goal, _called(deps, run.plan.rpartition("\n\n")[2], user)[0], user)


def _called(deps: PlanningDeps, code: str, user: str | None) -> tuple[str, Arguments]:
    """Return the label and arguments of a plan that is one call with literal values, or else MODELS_OWN."""
    with suppress(SyntaxError):
        parsed = program(code)
        if parsed.called == {"decline"}:
            return DECLINE, {}
        if call := parsed.literal_call:
            name, arguments = call
            if name in deps.timekeeping:  # Its time is computed, not copied from the request.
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
