"""What a run tells its user: the result, or what was done and what was not."""

from decimal import Decimal

from kaiverse.language.plain import in_words
from kaiverse.planning.deps import PlanningDeps
from kaiverse.planning.plan import MadeCall, Progress, Stop
from kaiverse.planning.running.program import program
from kaiverse.planning.running.runner import INTERPRET
from kaiverse.tools.calling import shown
from kaiverse.tools.describing import call_in_words
from kaiverse.tools.effects import changes


def finished(deps: PlanningDeps, progress: Progress, end: Stop) -> str:
    assert progress.plan is not None
    if progress.plan.intents:
        return "\n".join(filter(None, _clause_results(deps, progress)))
    # A result that is passed straight back is best told in its tool's own words.
    same = [it.result.text for it in end.used if end.value is not None and it.result.value == end.value]
    final = same[-1] if same else "" if end.value in (None, "", [], {}) else shown(in_words(end.value))
    unread = program(progress.plan.code).unread_lines
    worth_telling = [
        call.result.text if is_unread or not final or same else _in_brief(deps, call)
        for call in _with_tools(progress.made)
        if (is_unread := any(it.line in unread and it.result == call.result for it in end.used))
        or changes(deps.tool(call.tool))
    ]
    told = [text for text in worth_telling if text not in final]
    if told or final:
        return "\n".join(filter(None, [*told, final]))
    return "There were none." if end.value in ([], {}) else end.used[-1].result.text


def _in_brief(deps: PlanningDeps, call: MadeCall) -> str:
    """Describe a call briefly if it returned a record, since the plan's own result says what matters."""
    if isinstance(call.result.value, dict | list):
        return f"Done: {call_in_words(deps.tool(call.tool), call.arguments)}."
    return call.result.text


def unfinished(deps: PlanningDeps, progress: Progress, stop: Stop, waits: bool) -> str:
    """The reason for stopping, between what was done and what is left."""
    made = _with_tools(progress.made)
    if progress.plan and progress.plan.intents:
        left = [intent.text for intent in progress.plan.intents[len(made) :] if intent.text not in stop.text]
        rest = f"Not done: {'; '.join(dict.fromkeys(left))}" if made and left and not waits else ""
        return "\n".join(filter(None, [*_clause_results(deps, progress), stop.text, rest]))
    usable = [(deps.tool(call.tool), call) for call in made if call.tool in deps.names]
    deeds = [call_in_words(tool, call.arguments) for tool, call in usable if not tool.options.read_only]
    if not deeds:
        return stop.text
    rest = "" if waits else "The rest was not done."
    return "\n".join(filter(None, [f"Done so far: {'; '.join(deeds)}.", stop.text, rest]))


def _with_tools(made: list[MadeCall]) -> list[MadeCall]:
    return [call for call in made if call.tool != INTERPRET and call.result.kind == "ok"]


def _clause_results(deps: PlanningDeps, progress: Progress) -> list[str]:
    """Return the results of the finished clauses, except look-ups that only fed a later clause."""
    assert progress.plan is not None
    passed_on = {at for intent in progress.plan.intents for at in intent.uses}
    # The last figure that was worked out is shown all the same, as nothing else would tell it.
    figures = [
        at for at, call in enumerate(progress.made) if type(call.result.value) in (int, float, Decimal)
    ]
    return [
        call.result.text
        for at, call in enumerate(progress.made)
        if at not in passed_on
        or at in figures[-1:]
        or not (call.tool in deps.names and deps.tool(call.tool).options.read_only)
    ]
