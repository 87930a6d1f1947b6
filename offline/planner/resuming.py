"""Go on with a plan that has stopped: after the user's answer, a missing value, or a failure."""

import re
from contextlib import suppress
from typing import Any

from kaiverse.base.runs import Run
from kaiverse.language.quoting import is_quoted
from kaiverse.language.reading import read
from kaiverse.language.text import words
from kaiverse.offline.planner.choosing import RELEVANT, Choice
from kaiverse.offline.planner.filling import fill_from_answer
from kaiverse.offline.planner.grammars import GRAMMAR, exact_match, fact_in_passing
from kaiverse.offline.planner.tasks import with_file_names_quoted
from kaiverse.planning.deps import PlanningDeps
from kaiverse.planning.history import POINTERS, last_result
from kaiverse.planning.intents import LAST_TURN, variable, written
from kaiverse.planning.plan import Intent, Progress
from kaiverse.planning.running.numbers import named_column, table_in
from kaiverse.planning.running.program import program
from kaiverse.tools.effects import changes
from kaiverse.tools.schema import name_words
from kaiverse.tools.tool import Arguments, ToolResult

MIN_CONFIDENCE = 0.6
"""A clause's kind counts only if the reader is at least this confident of it."""


def verdict(message: str) -> str | None:
    """Return "given" for a plain yes, "refused" for a plain no, and None for anything else."""
    said = " ".join(words(message))
    return (
        "given"
        if GRAMMAR.is_only("assent", said)
        else "refused"
        if GRAMMAR.is_only("dissent", said)
        else None
    )


def is_new_goal(deps: PlanningDeps, message: str, user: str | None, waiting_tool: str) -> bool:
    """Check whether a message is a request of its own, and so no answer to a question about that tool."""
    clauses = read(message, deps.ranker.toolbox.encoder).clauses
    kinds = {it.kind for it in clauses if it.confidence > MIN_CONFIDENCE}
    if kinds == {"prohibition"} or GRAMMAR.opening("wh", GRAMMAR.bare(message)):
        return True
    if any(exact_match(clause.text) for clause in clauses):
        return True
    if not (option := Choice(deps, message, user).best()):
        return False
    if option.match:
        return message.endswith("?")
    is_order = changes(option.tool) and option.account is not None and option.account.names_the_action
    is_request = is_order or bool(kinds & {"order", "question"})
    return (
        is_request
        and option.relevance >= RELEVANT
        and (option.is_complete or option.tool.name != waiting_tool)
    )


def with_verdict(deps: PlanningDeps, progress: Progress, message: str) -> Progress | None:
    """After an offer, return the plan with the call for a plain yes, and without it for a plain no."""
    if not (answer := verdict(message)):
        return None
    change = {"confirmed": True} if answer == "given" else {"refusal": "All right, I won't."}
    return _changed(deps, progress, len(progress.made) + 1, change)


def with_answer(deps: PlanningDeps, progress: Progress, message: str) -> Progress | None:
    """Return the plan with the message's values put in, if the message answers its question."""
    line = len(progress.made) + 1
    if not ((intent := progress.intent(line)) and intent.tool and intent.tool in deps.names):
        return None
    if not intent.missing:
        column = _column_named(progress, intent, message)
        return _changed(deps, progress, line, {"column": column}) if column else None
    message = with_file_names_quoted(deps, message, progress.user)
    given = fill_from_answer(deps, deps.tool(intent.tool), intent.missing, message)
    is_switch = any(isinstance(value, bool) for value in given.values())
    if not given or not (
        is_quoted(message) or is_switch or _is_an_answer(deps, progress, intent.tool, message, given)
    ):
        return None
    missing = [name for name in intent.missing if name not in given]
    return _changed(
        deps, progress, line, {"arguments": intent.arguments | given, "missing": missing, "leans": True}
    )


def _is_an_answer(deps: PlanningDeps, progress: Progress, tool: str, message: str, given: Arguments) -> bool:
    if any(GRAMMAR.is_only(rule, message) for rule in ("small_talk", "dissent", "assent", "not_knowing")):
        return False
    # Any sentence may be the very text that was asked for, but a fact about the user needs quotes.
    if message in given.values() and (GRAMMAR.match("errand", message) or fact_in_passing(message)):
        return False
    return not is_new_goal(deps, message, progress.user, tool)


def _column_named(progress: Progress, intent: Intent, message: str) -> str:
    """After "Which column do you mean?", return the one that the message names, or ""."""
    name = re.sub(r"^(?:the |column )+| (?:column|one)$", "", GRAMMAR.bare(message), flags=re.IGNORECASE)
    values = [progress.last if at == LAST_TURN else progress.made[at].result.value for at in intent.uses]
    grids = [table_in(it, name) for it in values if isinstance(it, str)]
    return name if any(grid and named_column(grid, name) is not None for grid in grids) else ""


def with_known_values(deps: PlanningDeps, progress: Progress, line: int) -> Progress | None:
    """Take missing arguments from the fields of the same name in earlier results, as in "list his orders"."""
    if not ((intent := progress.intent(line)) and intent.missing):
        return None
    results = [(at, call.tool, call.result.value) for at, call in enumerate(progress.made)]
    last = None if results or POINTERS.isdisjoint(words(intent.text)) else last_result(deps, progress)
    if last and last.steps:
        results = [(LAST_TURN, last.steps[-1].tool or "", last.value)]
    carried = {
        name: f"{variable(at)}[{key!r}]"
        for at, tool, value in results
        for name in intent.missing
        if (key := _field_for(name, tool, value))
    }
    said = {
        name: it
        for name, it in _literal_arguments(last).items()
        if name in intent.missing and name not in carried
    }
    if not carried and not said:
        return None
    change = {
        "arguments": intent.arguments | said,
        "carried": intent.carried | carried,
        "missing": [name for name in intent.missing if name not in carried | said],
        "leans": True,
        "rivals": [],
    }
    return _changed(deps, progress.but(last=last.value) if last else progress, line, change)


def _field_for(name: str, tool: str, value: Any) -> str | None:
    """`customer_id` is the field of that name, or the `id` that a tool for customers gave."""
    *thing, ending = name_words(name) or [""]
    keys = [name, ending] if thing and set(thing) <= set(name_words(tool)) else [name]
    return next((key for key in keys if isinstance(value, dict) and value.get(key) is not None), None)


def _literal_arguments(run: Run | None) -> Arguments:
    """Return the last turn's arguments if they were written out, as they are then the user's own."""
    with suppress(SyntaxError):
        if run and (call := program(run.plan).literal_call):
            return call[1]
    return {}


def with_rival(deps: PlanningDeps, progress: Progress, line: int, failure: ToolResult) -> Progress | None:
    """Return the plan with the next call that does the same in place of one that failed, if that is safe."""
    intent = progress.intent(line)
    if not (progress.plan and intent and intent.tool) or failure.kind == "refused":
        return None
    tool = deps.tool(intent.tool)
    # Either may have had its effect all the same, which a second tool would double.
    if (failure.kind == "timeout" and not tool.options.read_only) or (failure.returned and changes(tool)):
        return None
    # After a real failure, a question would hide it.
    if not (rivals := [it for it in intent.rivals if failure.kind == "nothing" or not it.missing]):
        return None
    intents = list(progress.plan.intents)
    intents[line - 1] = rivals[0].model_copy(update={"rivals": rivals[1:]})
    return progress.but(plan=written(deps, intents, progress.plan.by))


def _changed(deps: PlanningDeps, progress: Progress, line: int, change: dict[str, Any]) -> Progress:
    assert progress.plan is not None
    intents = list(progress.plan.intents)
    intents[line - 1] = intents[line - 1].model_copy(update=change)
    return progress.but(plan=written(deps, intents, "local"))
