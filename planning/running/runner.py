"""Run a plan from its start, up to the first call that has not been made yet.

Calls that were made are answered from their stored results. So a plan needs no live process between two
calls, any server can continue it, and a rewritten plan repeats no call.
"""

from typing import Any

from kaiverse.base.data import as_data, as_exact_data, holds_decimals
from kaiverse.base.errors import InputError
from kaiverse.language.plain import in_words
from kaiverse.planning.deps import LAST, RESERVED, RUN_PLAN, PlanningDeps
from kaiverse.planning.plan import MadeCall, PlannedCall, Progress, Stop
from kaiverse.planning.running.numbers import CONVERSIONS, WhichColumn
from kaiverse.planning.running.program import program
from kaiverse.planning.running.sandbox import Raised, Returned
from kaiverse.tools.arguments import coerced, without_decimals
from kaiverse.tools.calling import MAX_VALUE_CHARS, shown
from kaiverse.tools.tool import Arguments

INTERPRET = "<interpret>"
"""Used instead of a tool's name to record a call to `interpret`."""
TOO_LONG = f"That result is too long to pass on: the limit is {MAX_VALUE_CHARS:,} characters. Ask for less."


def run_plan(deps: PlanningDeps, progress: Progress) -> Stop:
    assert progress.plan is not None
    code, replay = progress.plan.code, _Replay(deps, progress)
    try:
        parsed = program(code)
    except SyntaxError as error:
        return Stop(kind="broken", text=f"SyntaxError: {error.msg}", line=error.lineno or 1)
    known = {*deps.tools, *RESERVED}
    if unknown := parsed.unknown(known):  # Found now, and not after half the plan has had its effect.
        return Stop(kind="broken", text=f"there is no function {unknown[0]}")
    if progress.last_too_long and LAST in parsed.read - parsed.bound:
        return Stop(kind="halt", text="The last result was too long to keep. Ask for it again, or for less.")
    if (literal := parsed.literal_call) and literal[0] in known:
        answer = replay(literal[0], (), literal[1], 1)
        if isinstance(answer, Raised):
            stop = Stop(kind="failed", text=answer.message)
        else:
            stop = answer if isinstance(answer, Stop) else Stop(kind="end", value=answer.value)
    else:
        values = {LAST: progress.last}
        exact = "decimal" in code or holds_decimals(
            [progress.last, *(it.result.value for it in progress.made)]
        )
        functions = parsed.read & known
        stop = deps.sandbox.run(code, functions, values, progress.now, progress.seed, replay, exact=exact)
    stop = stop.model_copy(update={"used": replay.used})
    if stop.kind == "failed":
        failures = (it.result for it in reversed(replay.used) if it.result.kind != "ok")
        return stop.model_copy(update={"result": next(failures)})
    return stop


def _is_only_shown(progress: Progress, line: int) -> bool:
    """Whether that line's result goes straight to the model or the user, so a shortened one will do."""
    plan = progress.plan
    if plan is None or plan.by == "custom" or (progress.call and progress.call.tool == RUN_PLAN):
        return False
    return line == len(plan.intents) or program(plan.code).literal_call is not None


class _Replay:
    """Answers the calls of one pass through a plan."""

    def __init__(self, deps: PlanningDeps, progress: Progress) -> None:
        self._deps, self._progress, self._unused = deps, progress, list(progress.made)
        self.used: list[MadeCall] = []

    def __call__(
        self, name: str, args: tuple[Any, ...], kwargs: Arguments, line: int
    ) -> Returned | Raised | Stop:
        try:
            placed, named = as_exact_data(args), as_exact_data(kwargs)
        except ValueError as error:
            return Stop(kind="broken", text=f"an argument is too large: {error}", line=line)
        if tool := self._deps.tools.get(name):
            fields = list(tool.schema.get("properties", {}))
            if len(placed) > len(fields):
                return Stop(kind="broken", text=f"{name} takes its arguments by keyword", line=line)
            try:
                arguments = coerced(
                    tool, without_decimals(tool, dict(zip(fields, placed, strict=False)) | named)
                )
            except InputError as error:
                return Stop(kind="broken", text=str(error), line=line)
            return self._answer(PlannedCall(tool=tool.name, arguments=arguments, line=line))
        return self._reserved(name, placed, named, line)

    def _reserved(
        self, name: str, placed: list[Any], named: Arguments, line: int
    ) -> Returned | Raised | Stop:
        column = str(named.pop("column", "")) if name in CONVERSIONS else ""
        given = [*placed, *named.values()]
        if name in ("ask", "decline"):
            unsaid = "Can you tell me more?" if name == "ask" else "I can't do that."
            text = shown(in_words(given[0])) if given and given[0] else unsaid
            return Stop(kind="ask" if name == "ask" else "halt", status="no_tool", text=text, line=line)
        if name == "interpret":
            arguments = as_data(dict(zip(("question", "data"), placed, strict=False)) | named)
            return self._answer(PlannedCall(tool=INTERPRET, arguments=arguments, line=line))
        if name not in CONVERSIONS or not given:
            return Stop(kind="broken", text="it calls a function that does not exist", line=line)
        try:
            return Returned(CONVERSIONS[name](given[0], column))
        except WhichColumn as question:
            return Stop(kind="ask", text=str(question), line=line)
        except InputError as error:
            return Stop(kind="halt", text=f"I cannot calculate with {given[-1]}: {error}", line=line)

    def _answer(self, call: PlannedCall) -> Returned | Raised | Stop:
        for at, made in enumerate(self._unused):
            if (made.tool, made.arguments) == (call.tool, call.arguments):
                self.used.append(self._unused.pop(at).model_copy(update={"line": call.line}))
                if made.result.too_long and not _is_only_shown(self._progress, call.line):
                    # A plan that caught an error here would go on as if there were no rows, so halt.
                    return Stop(kind="halt", text=TOO_LONG, line=call.line)
                return Returned(made.result.value) if made.result.kind == "ok" else Raised(made.result.text)
        return Stop(kind="interpret" if call.tool == INTERPRET else "call", call=call, line=call.line)
