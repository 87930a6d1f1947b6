"""Plan a goal with no model: split it, and give each clause its tool and arguments."""

from collections.abc import Sequence
from dataclasses import replace

from kaiverse.language.plain import spaced
from kaiverse.language.reading import read
from kaiverse.language.text import words
from kaiverse.planning.deps import PlanningDeps
from kaiverse.planning.intents import written
from kaiverse.planning.local import follow_ups, references
from kaiverse.planning.local.file_names import file_names
from kaiverse.planning.local.model_filling import fill_with_model, is_unsure
from kaiverse.planning.local.references import LAST_TURN, Subtask
from kaiverse.planning.local.subtasks import sense_of, subtasks_of, unaddressed
from kaiverse.planning.local.tasks import Tasks, tasks_of
from kaiverse.planning.plan import NOTHING, Intent, Progress
from kaiverse.tools import phrases
from kaiverse.tools.arguments import faults, free_text_argument
from kaiverse.tools.effects import changes, looks_up
from kaiverse.tools.option import Candidate, Option
from kaiverse.tools.tool import Tool, ToolResult

MAX_QUOTED_WORDS = 4


def local_plan(deps: PlanningDeps, progress: Progress) -> Progress:
    """The plan is by "grammar" if the exact grammars took the whole text."""
    deps.ranker.toolbox.refresh()
    sense, goal = sense_of(deps.ranker, progress.user), unaddressed(progress.goal, deps.character.name)
    names = file_names(goal.replace(references.MARK, ""), deps.folders.readable(progress.user))
    tasks = tasks_of(names.text, deps.ranker.toolbox.encoder, sense)
    progress = progress.but(commands=names.restored(tasks.commands))
    if not (subtasks := subtasks_of(tasks.texts, sense)):
        return progress.but(plan=NOTHING)
    intents: list[Intent] = []
    if follow_up := _follow_up(deps, progress, subtasks[0]):
        progress, intents = follow_up[0], [follow_up[1]]
    intents = [
        _held(deps, it, tasks) for it in with_intents(deps, progress, intents, subtasks[len(intents) :])
    ]
    intents = [
        names.in_intent(it, has_effects=bool(it.tool and changes(deps.tool(it.tool)))) for it in intents
    ]
    exact = tasks.whole and all(it.exact and not (it.missing or it.doubt or it.refusal) for it in intents)
    return progress.but(plan=written(deps, intents, "grammar" if exact else "local"))


def _held(deps: PlanningDeps, intent: Intent, tasks: Tasks) -> Intent:
    """What else the goal says can hold back a call with effects, though its own clause is beyond doubt."""
    if not intent.tool or (tool := deps.tool(intent.tool)).options.read_only:
        return intent
    if looks_up(tool):  # What was set aside may hold the value of an argument that was left out.
        unfilled = not intent.claimed and tool.schema.get("properties", {}).keys() - intent.arguments.keys()
        return _in_doubt(intent, tasks.aside if unfilled else "")
    if tasks.postponed and not (free_text_argument(tool.schema) and not changes(tool)):
        return intent.model_copy(update={"refusal": tasks.postponed, "rivals": []})
    if tasks.forbids(intent.arguments):
        return intent.model_copy(update={"refusal": "As you ask, I have left that alone.", "rivals": []})
    return _in_doubt(intent, tasks.caveat if intent.claimed else tasks.aside if changes(tool) else "")


def _in_doubt(intent: Intent, aside: str) -> Intent:
    doubt = f"You also said “{aside}”, which I cannot weigh."
    return intent.model_copy(update={"doubt": doubt, "learnable": False, "rivals": []}) if aside else intent


def ordered_commands(deps: PlanningDeps, goal: str, user: str | None) -> list[str]:
    """The shell commands that the user's own words order. The shell's gate lets no other through."""
    names = file_names(
        unaddressed(goal, deps.character.name).replace(references.MARK, ""), deps.folders.readable(user)
    )
    tasks = tasks_of(names.text, deps.ranker.toolbox.encoder, sense_of(deps.ranker, user))
    return list(names.restored(tasks.commands))


def is_claimed(deps: PlanningDeps, goal: str) -> bool:
    """Whether a built-in tool's grammar plainly reads the goal."""
    claims = (tool.claim(goal) for tool in deps.tools.values() if tool.claim)
    return any(claim and claim.strength == "plain" for claim in claims)


def candidates(deps: PlanningDeps, goal: str, user: str | None) -> list[Candidate]:
    """Every tool for the goal taken whole, best first."""
    text = unaddressed(goal, deps.character.name)
    options = deps.ranker.rank(text, [text], deps.ranker.recall(text, user), user, every=True)
    for option in (
        options
        if all(it.kind == "prohibition" for it in read(text, deps.ranker.toolbox.encoder).clauses)
        else []
    ):
        option.fits = False
    return [option.candidate() for option in options]


def with_intents(
    deps: PlanningDeps, progress: Progress, earlier: list[Intent], subtasks: Sequence[Subtask]
) -> list[Intent]:
    intents = list(earlier)
    for subtask in subtasks:
        intents.append(_intent(deps, progress, subtask, intents))
        if intents[-1].tool is None:
            break
    return intents


def with_rival(deps: PlanningDeps, progress: Progress, line: int, failure: ToolResult) -> Progress | None:
    """The plan with the next call that does the same in the place of one that failed, if that is safe."""
    intent = progress.intent(line)
    if not (progress.plan and intent and intent.tool and intent.rivals) or failure.kind == "refused":
        return None
    tool = deps.tool(intent.tool)
    # Either may have had its effect all the same, which a second tool would double.
    if (failure.kind == "timeout" and not tool.options.read_only) or (failure.returned and changes(tool)):
        return None
    # After a real failure, a question would hide it.
    rivals = [it for it in intent.rivals if failure.kind == "nothing" or not it.missing]
    if not rivals:
        return None
    intents = list(progress.plan.intents)
    intents[line - 1] = rivals[0].model_copy(update={"rivals": rivals[1:]})
    return progress.but(plan=written(deps, intents, progress.plan.by))


def _follow_up(deps: PlanningDeps, progress: Progress, subtask: Subtask) -> tuple[Progress, Intent] | None:
    """For "save it in a.txt" or "now double it", a first line that takes the last turn's result."""
    last = references.marker(LAST_TURN)
    template = references.pointing(subtask.template, last, last)
    if template == subtask.template or references.referred(subtask):
        return None
    if not (run := follow_ups.last_result(deps, progress)):
        return None
    intent = _intent(deps, progress, replace(subtask, template=template), [])
    whole = [name for name, it in intent.arguments.items() if references.STAND_IN.fullmatch(str(it))]
    summed = any(str(references.figure(LAST_TURN)) in str(it) for it in intent.arguments.values())
    # A whole result can be a text to keep or send, or a number to work on. It is no id, name or query.
    as_text = bool(whole) and all(phrases.is_only("text_argument", name) for name in whole)
    suits = as_text or (summed and intent.exact)
    return (progress.but(last=run.value), intent) if suits else None


def _intent(deps: PlanningDeps, progress: Progress, subtask: Subtask, earlier: list[Intent]) -> Intent:
    paths = {at: path for at, it in enumerate(earlier) if isinstance(path := it.arguments.get("path"), str)}
    readings = references.readings(subtask, paths)
    recalled = deps.ranker.recall(
        subtask.text, progress.user, noted=not phrases.match("forget", subtask.text)
    )
    ranked = deps.ranker.rank(subtask.text, readings, recalled, progress.user)
    options = [option for option in ranked if _allowed(option.tool, progress)]
    if not options:
        return Intent(text=subtask.text, thought="No tool fits.")
    best = _completed(deps, progress, _drafted(deps, subtask, options[0]), options[0], readings[0], earlier)
    next_best = f"; next was {options[1].tool.name} ({options[1].score:.2f})" if options[1:] else ""
    rivals = [_drafted(deps, subtask, it) for it in options[1:] if _does_the_same(options[0], it)]
    if looks_up(options[0].tool):  # Look-ups of the very same values stand in for each other.
        twins = [it for it in (best, *rivals) if it.arguments == best.arguments]
        sure = {"doubt": ""} if any(not it.doubt for it in twins) else {}
        best, *rivals = (it.model_copy(update=sure) if it in twins else it for it in (best, *rivals))
    return best.model_copy(update={"rivals": rivals, "thought": f"{best.thought}{next_best}."})


def _does_the_same(first: Option, other: Option) -> bool:
    """After a failure, another tool is tried only if the same words would have called it by themselves."""
    if changes(first.tool) or changes(other.tool):
        return changes(first.tool) == changes(other.tool) and other.beyond_doubt and other.complete
    return other.beyond_doubt or looks_up(other.tool)


def _doubt(option: Option) -> str:
    if option.beyond_doubt:
        return ""
    left_over = list(dict.fromkeys(option.account.left_over if option.account else []))[:MAX_QUOTED_WORDS]
    if left_over:
        return f"I am not sure what to make of “{'”, “'.join(left_over)}”."
    return "I am not sure that this is what you ask."


def _allowed(tool: Tool, progress: Progress) -> bool:
    return not progress.self_filed or (tool.options.read_only and not tool.options.approval)


def _drafted(deps: PlanningDeps, subtask: Subtask, option: Option) -> Intent:
    assert option.filling is not None
    claim = option.claim
    # Dictated text of several clauses may hold a second task.
    several = bool(claim and claim.open_ended and read(subtask.text, deps.ranker.toolbox.encoder).clauses[1:])
    exact = claim is not None and claim.strength == "plain" and not several
    return Intent(
        text=subtask.text,
        tool=option.tool.name,
        arguments=option.filling.arguments,
        missing=option.filling.missing,
        uses=references.referred(subtask),
        column=subtask.column,
        thought=f"{option.tool.name} scored {option.score:.2f}: {option.why}",
        exact=exact,
        claimed=claim is not None,
        doubt=_doubt(option),
    )


def _completed(
    deps: PlanningDeps,
    progress: Progress,
    intent: Intent,
    option: Option,
    reading: str,
    earlier: list[Intent],
) -> Intent:
    """With what the clause leaves unsaid, and without any value that the schema does not take."""
    tool, arguments, uses, thought = option.tool, dict(intent.arguments), intent.uses, intent.thought
    doubt = intent.doubt
    if option.claim:
        return intent
    if _works_on_the_file_just_read(earlier, tool, intent.missing):
        uses = [*uses, len(earlier) - 1]
        arguments[intent.missing[0]] = references.stand_in(uses[-1])
    elif deps.planning == "local" and not progress.self_filed and is_unsure(option, reading):
        found = fill_with_model(deps, tool, reading)
        if found and option.account:  # The words that the model placed are no longer left over.
            placed = set(words(" ".join(map(str, found.values()))))
            tally = replace(
                option.account, left_over=[it for it in option.account.left_over if it not in placed]
            )
            doubt = _doubt(replace(option, account=tally))
        arguments, thought = arguments | found, thought + ", and the model filled in arguments" * bool(found)
    if unsure := option.likely.keys() - arguments.keys():
        arguments = option.likely | arguments
        doubt = f"I am not sure of the {' and the '.join(spaced(name) for name in sorted(unsure))}."
    if not uses and faults(tool.schema, arguments):
        loose = {**tool.schema, "required": []}
        arguments = {name: it for name, it in arguments.items() if not faults(loose, {name: it})}
    missing = [name for name in tool.schema.get("required") or [] if name not in arguments]
    return intent.model_copy(
        update={"arguments": arguments, "missing": missing, "uses": uses, "doubt": doubt, "thought": thought}
    )


def _works_on_the_file_just_read(earlier: list[Intent], tool: Tool, missing: list[str]) -> bool:
    """ "Read a.txt and count the words" leaves the text unsaid. A tool that sends or changes must ask."""
    if not earlier or earlier[-1].tool != "read_file" or changes(tool):
        return False
    return len(missing) == 1 and phrases.is_only("text_argument", missing[0])
