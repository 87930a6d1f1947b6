"""Make the plan for a goal that is to be done now: one call, offer, question or refusal for each step."""

from collections.abc import Sequence
from dataclasses import replace

from kaiverse.language.reading import read
from kaiverse.offline.planner.accounting import account
from kaiverse.offline.planner.chains import Step, on_last_result, steps_of
from kaiverse.offline.planner.choosing import Choice, Option
from kaiverse.offline.planner.filling import fill_with_model
from kaiverse.offline.planner.parameters import parameters_of
from kaiverse.offline.planner.tasks import (
    Sorter,
    Tasks,
    unclear_file_name,
    with_file_names_quoted,
    without_name,
)
from kaiverse.planning.deps import PlanningDeps
from kaiverse.planning.history import last_result
from kaiverse.planning.intents import LAST_TURN, STAND_IN, number_stand_in, written
from kaiverse.planning.plan import NOTHING, Intent, Progress
from kaiverse.tools.builtin.knowledge import what_to_forget
from kaiverse.tools.effects import changes, looks_up
from kaiverse.tools.schema import free_text_argument

MAX_QUOTED_WORDS = 4


def tasks_of(deps: PlanningDeps, goal: str, user: str | None) -> Tasks:
    request = with_file_names_quoted(deps, without_name(goal, deps.character.name), user)
    return Sorter(deps, request, user).tasks()


def plan_for_now(deps: PlanningDeps, progress: Progress) -> Progress:
    """Plan the goal. The plan is by "grammar" if the exact grammars took every word of it."""
    deps.ranker.toolbox.refresh()
    tasks = tasks_of(deps, progress.goal, progress.user)
    progress = progress.but(commands=tasks.commands)
    if not (steps := steps_of(tasks.texts)):
        return progress.but(plan=NOTHING)
    intents: list[Intent] = []
    if follow_up := _follow_up(deps, progress, steps[0]):
        progress, intents = follow_up[0], [follow_up[1]]
    for step in steps[len(intents) :]:
        intent = _intent(deps, progress, step, intents)
        if (
            intents
            and not intent.claimed
            and (intent.tool, intent.arguments) == (intents[-1].tool, intents[-1].arguments)
        ):
            intent = intent.model_copy(
                update={"doubt": "I have just made the very same call.", "learnable": False}
            )
        intents.append(intent)
        if intent.tool is None:
            break
    # A clause that no tool plainly takes may be a warning about the others.
    unread = [
        it.text for it in intents if not it.tool or (it.claimed and not it.exact and "query" in it.arguments)
    ]
    tasks = replace(tasks, asides=tasks.asides + unread)
    intents = [_held_back(deps, intent, tasks) for intent in intents]
    is_exact = tasks.is_whole and all(
        it.exact and not (it.missing or it.doubt or it.refusal) for it in intents
    )
    return progress.but(plan=written(deps, intents, "grammar" if is_exact else "local"))


def _follow_up(deps: PlanningDeps, progress: Progress, step: Step) -> tuple[Progress, Intent] | None:
    """For "save it in a.txt" or "now double it", make a first line that takes the last turn's result."""
    if not (pointing := on_last_result(step)) or not (run := last_result(deps, progress)):
        return None
    intent = _intent(deps, progress, pointing, [])
    kinds = {it.name: it.kind for it in parameters_of(deps.tool(intent.tool))} if intent.tool else {}
    whole = [kinds.get(name) for name, it in intent.arguments.items() if STAND_IN.fullmatch(str(it))]
    is_summed = intent.exact and any(
        str(number_stand_in(LAST_TURN)) in str(it) for it in intent.arguments.values()
    )
    # A whole result can be a text to keep or send, or a number to work on. It is no id, name or query.
    is_text = bool(whole) and all(kind in ("text", "title") for kind in whole)
    return (progress.but(last=run.value), intent) if is_text or is_summed else None


def _intent(deps: PlanningDeps, progress: Progress, step: Step, earlier: Sequence[Intent]) -> Intent:
    paths = {at: path for at, it in enumerate(earlier) if isinstance(path := it.arguments.get("path"), str)}
    choice = Choice(deps, step.text, progress.user, step.readings(paths), noted=not what_to_forget(step.text))
    options = choice.options()
    if progress.self_filed:
        options = [it for it in options if it.tool.options.read_only and not it.tool.options.approval]
    if not options:
        return Intent(text=step.text, thought="No tool fits.")
    first, *others = options
    if deps.model_client and not progress.self_filed and not first.match and not first.is_complete:
        fill_with_model(deps, first.filling)
        first.account = account(first.filling)
        first.why += ", and the model was asked for arguments"
    drafts = [_drafted(deps, step, it) for it in options if it is first or _does_the_same(first, it)]
    twins = [it for it in drafts if it.arguments == drafts[0].arguments and looks_up(first.tool)]
    if any(not it.doubt for it in twins):  # Look-ups of the very same values stand in for each other.
        drafts = [it.model_copy(update={"doubt": ""}) if it in twins else it for it in drafts]
    best, *rivals = drafts
    next_best = f"; next was {others[0].tool.name} ({others[0].score:.2f})" if others else ""
    return best.model_copy(update={"rivals": rivals, "thought": f"{best.thought}{next_best}."})


def _does_the_same(first: Option, other: Option) -> bool:
    """After a failure, another tool is tried only if the same words would have called it by themselves."""
    if changes(first.tool) or changes(other.tool):
        return changes(first.tool) == changes(other.tool) and other.is_beyond_doubt and other.is_complete
    return other.is_beyond_doubt or looks_up(other.tool)


def _drafted(deps: PlanningDeps, step: Step, option: Option) -> Intent:
    # Dictated text of several clauses may hold a second task.
    runs_on = option.is_open_ended and read(step.text, deps.ranker.toolbox.encoder).clauses[1:]
    return Intent(
        text=step.text,
        tool=option.tool.name,
        arguments=option.filling.arguments,
        missing=option.filling.missing,
        uses=step.uses,
        column=step.column,
        thought=f"{option.tool.name} scored {option.score:.2f}: {option.why}",
        exact=option.is_exact and not runs_on,
        claimed=option.match is not None,
        doubt=_doubt(option),
    )


def _doubt(option: Option) -> str:
    if option.is_beyond_doubt:
        return ""
    if left_over := list(dict.fromkeys(option.account.left_over if option.account else [])):
        return f"I am not sure what to make of “{'”, “'.join(left_over[:MAX_QUOTED_WORDS])}”."
    return "I am not sure that this is what you ask."


def _held_back(deps: PlanningDeps, intent: Intent, tasks: Tasks) -> Intent:
    """What else the goal says can hold back a call, though its own clause is beyond doubt."""
    if not intent.tool:
        return intent
    tool, refusal = deps.tool(intent.tool), ""
    if intent.claimed and "path" in intent.arguments and (name := unclear_file_name(intent.text)):
        refusal = f"I am not sure which file “{name}” is. Please ask again with its name in quotes."
    elif tool.options.read_only:
        return intent
    elif tasks.postponed and not looks_up(tool) and (changes(tool) or not free_text_argument(tool.schema)):
        refusal = tasks.postponed
    elif not looks_up(tool) and tasks.forbids(intent.arguments):
        refusal = "As you ask, I have left that alone."
    if refusal:
        return intent.model_copy(update={"refusal": refusal, "rivals": []})
    # For a look-up, what was set aside matters only if it may hold an argument that was left out.
    has_gaps = bool(tool.schema.get("properties", {}).keys() - intent.arguments.keys())
    asides = tasks.prohibitions if intent.claimed else tasks.asides if changes(tool) or has_gaps else []
    if not asides:
        return intent
    doubt = f"You also said “{asides[0]}”, which I cannot weigh."
    return intent.model_copy(update={"doubt": doubt, "learnable": False, "rivals": []})
