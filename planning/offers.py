"""Decide when a model's call is offered to the user before it is made, and what counts as their yes."""

import re
from collections.abc import Iterator
from contextlib import suppress

from kaiverse.language.dates import time_at
from kaiverse.language.model import ModelError
from kaiverse.language.reading import Kind, read
from kaiverse.language.text import words
from kaiverse.planning.deps import PlanningDeps, prompts
from kaiverse.planning.history import TURNS_BACK, calls_in_view, results_in_view
from kaiverse.planning.jobs.tools import DO
from kaiverse.planning.plan import PlannedCall, Progress, Stop
from kaiverse.planning.running.program import program
from kaiverse.planning.trust import texts_in
from kaiverse.tools import phrases
from kaiverse.tools.describing import call_in_words
from kaiverse.tools.effects import changes
from kaiverse.tools.schema import name_words

MIN_PLAIN_CHANCE = 0.8
"""The chance from which a clause is plainly a question or a prohibition."""
MIN_PUT_OFF_CHANCE = 0.5
"""The same for a condition and a later time together. The reader often divides its chance between the two."""
MAX_CLAUSES = 3
"""A longer message says too much for its kind to be plain."""
_ADDRESS = re.compile(
    r"(?:[a-z][\w+.-]{0,20}://|(?<![\w.@+-])[\w.@+-]+\.[a-z]{2,})[^\s\"'<>\\]*", re.IGNORECASE
)
_AT_A_NUMBER = re.compile(r"\bat (\d+(?:\.\d+)?)(?![\w:])")
_DATE_OR_CLOCK = re.compile(r"\d{4}-\d\d-\d\d|\d:\d\d")


def offer(deps: PlanningDeps, progress: Progress, call: PlannedCall, reason: str) -> Stop:
    """Word an offer from the call itself, so that the user agrees to exactly what will be done."""
    action = call_in_words(deps.tool(call.tool), call.arguments, results_in_view(deps, progress))
    text = prompts()["offers"]["offer"].format(deed=action, reason=prompts()["offers"][reason])
    return Stop(kind="halt", status="needs_input", text=text, call=call)


def is_yes(deps: PlanningDeps, message: str) -> bool:
    """Whether the message agrees. A model that judges it sees nothing else, so no stranger can answer."""
    said = " ".join(words(message))
    if phrases.is_only("assent", said):
        return True
    if phrases.is_only("dissent", said) or not deps.model_client:
        return False
    with suppress(ModelError):
        verdict = deps.model_client.answer(
            [{"role": "user", "content": prompts()["is_yes"].format(message=message)}]
        )
        return words(verdict.text)[:1] == ["yes"]
    return False


def is_effect(deps: PlanningDeps, progress: Progress, call: PlannedCall) -> bool:
    """Whether a call has effects. A read-only call counts if it could send data to an unknown address."""
    tool = deps.tool(call.tool)
    if not tool.options.read_only:
        return True
    addresses = set() if tool.built_in else _addresses(*texts_in(call.arguments))
    return bool(addresses) and not addresses.issubset(_known_addresses(deps, progress))


def _addresses(*texts: str) -> set[str]:
    return {found.rstrip(".,;:!?)]}") for text in texts for found in _ADDRESS.findall(text)}


def _known_addresses(deps: PlanningDeps, progress: Progress) -> Iterator[str]:
    """Yield the addresses in messages and results, except those that a result only echoes."""
    turns = deps.lattice.transcript(progress.user, progress.thread).recent(TURNS_BACK)
    yield from _addresses(progress.request, progress.message, *(turn.message for turn in turns))
    for call in calls_in_view(deps, progress):
        if call.status == "ok" and call.tool in deps.names:
            yield from _addresses(call.result) - _addresses(*texts_in(call.arguments))
    for made in progress.made:
        yield from _addresses(*texts_in(made.result.value)) - _addresses(*texts_in(made.arguments))


def is_chosen_by_a_result(deps: PlanningDeps, progress: Progress, call: PlannedCall) -> bool:
    """Whether the plan runs a result's text as code, or lets `interpret` pick its calls."""
    assert progress.plan is not None
    code = program(progress.plan.code)
    schedules_a_result = call.tool == DO and DO in deps.unranked and call.arguments["plan"] not in code.texts
    return code.runs_text or code.choosing or schedules_a_result


def why_no_order(deps: PlanningDeps, progress: Progress, call: PlannedCall) -> Kind | None:
    """If the message is plainly no order to change something now, return the kind of message it is."""
    tool = deps.tool(call.tool)
    if call.tool in deps.unranked or not progress.message or not changes(tool):
        return None
    # The reader takes "at 21" for an hour, but in "set the heating at 21" the call has a use for it.
    used = {it for it in call.arguments.values() if type(it) in (int, float)}
    message = _AT_A_NUMBER.sub(lambda it: f"to {it[1]}" if float(it[1]) in used else it[0], progress.message)
    clauses = read(message, deps.ranker.toolbox.encoder).clauses
    if len(clauses) > MAX_CLAUSES:
        return None
    # A remark that comes first may be a yes: "That's right. What is the address?"
    first, orders = clauses[0], any(clause.kind == "order" for clause in clauses)
    if first.kind in ("question", "prohibition") and first.confidence >= MIN_PLAIN_CHANCE and not orders:
        return first.kind
    chances = max((it.chances for it in clauses), key=lambda it: it["condition"] + it["later"])
    if chances["condition"] + chances["later"] < MIN_PUT_OFF_CHANCE:
        return None
    if chances["condition"] > chances["later"]:
        return None if _is_tested(deps, progress) else "condition"
    return None if _carries_a_time(call) else "later"


def _is_tested(deps: PlanningDeps, progress: Progress) -> bool:
    """Whether a look-up came before this call, in its plan, in this turn or in the one before."""
    turns = deps.lattice.transcript(progress.user, progress.thread).recent(2)
    before = [call for turn in turns if turn.id != progress.turn for call in turn.calls]
    before += [call for call in progress.calls if not progress.call or call.answer < progress.call.answer]
    tools = [call.tool for call in before if call.status == "ok"] + [call.tool for call in progress.new_calls]
    return any(name not in deps.names or not changes(deps.tool(name)) for name in tools)


def _carries_a_time(call: PlannedCall) -> bool:
    named = {word for name in call.arguments for word in name_words(name)}
    return not named.isdisjoint(prompts()["time_arguments"].split()) or any(
        _DATE_OR_CLOCK.search(text) or time_at(text[:100]) for text in texts_in(list(call.arguments.values()))
    )
