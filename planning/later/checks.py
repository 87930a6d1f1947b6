"""What is wrong with a call to schedule, found now and not when it falls due."""

from contextlib import suppress

from kaiverse.base.errors import InputError
from kaiverse.planning.kit import LAST, RESERVED, Kit
from kaiverse.planning.later.times import read_time
from kaiverse.planning.later.tools import DO, RESTATE
from kaiverse.planning.plan import PlannedCall, Progress
from kaiverse.planning.running.program import program


def fault_in(kit: Kit, progress: Progress, call: PlannedCall) -> str:
    if call.tool not in kit.timekeeping or "when" not in call.arguments:
        return ""
    with suppress(InputError):  # A time that has passed is for the user to hear of.
        if not read_time(call.arguments["when"], progress.now, kit.agenda.zone):
            return f"when could not be read whole. {RESTATE}"
    if call.tool != DO:
        return ""
    try:
        later = program(call.arguments["plan"])
    except SyntaxError as error:
        return f"plan has a SyntaxError: {error.msg}"
    known = {*kit.tools, *RESERVED} - {DO}
    if unknown := later.unknown(known):
        return f"plan cannot call {unknown[0]}"
    if {LAST, DO} & later.read or later.redefines(known) or not later.called & kit.tools.keys():
        return f"plan must call a function, define none, and not use {LAST}"
    return ""
