"""Values that a clause takes from an earlier result or the last turn, as "list his orders" does."""

from contextlib import suppress
from typing import Any

from kaiverse.base.runs import Run
from kaiverse.language.text import words
from kaiverse.planning.deps import PlanningDeps
from kaiverse.planning.history import earlier_runs
from kaiverse.planning.intents import variable, written
from kaiverse.planning.local.references import LAST_TURN
from kaiverse.planning.plan import Progress
from kaiverse.planning.running.program import program
from kaiverse.tools.arguments.schema import name_words
from kaiverse.tools.tool import Arguments

POINTERS = frozenset(["it", "its", "that", "this", "those", "same", "him", "his", "her", "them", "their"])


def last_result(deps: PlanningDeps, progress: Progress) -> Run | None:
    """The user's very last run, if it gave something."""
    runs = [] if progress.self_filed else earlier_runs(deps, progress.user, progress.thread, 1)
    return runs[0] if runs and runs[0].done and runs[0].value is not None else None


def with_carried(deps: PlanningDeps, progress: Progress, line: int) -> Progress | None:
    """The plan with missing arguments taken from fields of the same name, if there are any."""
    intent = progress.intent(line)
    if not (progress.plan and intent and intent.missing):
        return None
    sources = [(at, call.tool, call.result.value) for at, call in enumerate(progress.made)]
    last = None if POINTERS.isdisjoint(words(intent.text)) or sources else last_result(deps, progress)
    if last:
        sources = [(LAST_TURN, last.steps[-1].tool or "", last.value)] if last.steps else []
    carried = {
        name: f"{variable(at)}[{key!r}]"
        for at, tool, value in sources
        for name in intent.missing
        if (key := _field(name, tool, value))
    }
    said = {name: it for name, it in _said(last).items() if name in intent.missing and name not in carried}
    if not carried and not said:
        return None
    intents = list(progress.plan.intents)
    intents[line - 1] = intent.model_copy(
        update={
            "arguments": intent.arguments | said,
            "carried": intent.carried | carried,
            "missing": [name for name in intent.missing if name not in carried | said],
            "leans": True,
            "rivals": [],
        }
    )
    return progress.but(plan=written(deps, intents, "local"), last=last.value if last else progress.last)


def _field(name: str, tool: str, value: Any) -> str | None:
    """`customer_id` is that field, or the `id` that a tool for customers gave."""
    if not isinstance(value, dict):
        return None
    *thing, ending = name_words(name) or [""]
    own = bool(thing) and set(thing) <= set(name_words(tool))
    return next((key for key in [name, *[ending] * own] if value.get(key) is not None), None)


def _said(run: Run | None) -> Arguments:
    """The arguments of the last turn, if they were written out: then they are the user's, not a tool's."""
    with suppress(SyntaxError):
        if run and (call := program(run.plan).literal_call):
            return call[1]
    return {}
