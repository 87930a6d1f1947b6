"""Check a scheduling call when it is made, so that its faults do not wait until it falls due."""

from contextlib import suppress

from kaiverse.base.errors import InputError
from kaiverse.language.dates import due_time
from kaiverse.planning.deps import LAST, RESERVED, PlanningDeps
from kaiverse.planning.jobs.tools import DO, RESTATE
from kaiverse.planning.plan import PlannedCall, Progress
from kaiverse.planning.running.program import program


def fault_in(deps: PlanningDeps, progress: Progress, call: PlannedCall) -> str:
    """Return what is wrong with a call that schedules, in words for the model, or "" if nothing is."""
    if call.tool not in deps.timekeeping or "when" not in call.arguments:
        return ""
    with suppress(InputError):  # The call itself tells the user if the time has passed.
        if not due_time(call.arguments["when"], progress.now, deps.agenda.zone):
            return f"when could not be read whole. {RESTATE}"
    if call.tool != DO:
        return ""
    try:
        later = program(call.arguments["plan"])
    except SyntaxError as error:
        return f"plan has a SyntaxError: {error.msg}"
    known = {*deps.tools, *RESERVED} - {DO}
    if unknown := later.unknown(known):
        return f"plan cannot call {unknown[0]}"
    if {LAST, DO} & later.read or later.redefines(known) or not later.called & deps.tools.keys():
        return f"plan must call a function, define none, and not use {LAST}"
    return ""
