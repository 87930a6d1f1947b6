"""The owner's rules for a call, whoever planned it: the schema, the gate, `before_call` and approval."""

import logging
from collections.abc import Callable
from copy import deepcopy
from typing import Literal

from kaiverse.base.data import storable
from kaiverse.base.transcript import scene_of
from kaiverse.planning.deps import PlanningDeps
from kaiverse.planning.history import results_in_view
from kaiverse.planning.jobs.tools import CANCEL, LIST, MOVE, fault_in
from kaiverse.planning.plan import PlannedCall, Progress, Stop
from kaiverse.tools.arguments import argument_faults
from kaiverse.tools.describing import approval_request, call_in_words
from kaiverse.tools.tool import Arguments, Tool

Policy = Callable[[str, str | None, str, Arguments], Literal["allow", "refuse", "approval"] | bool | None]
"""The owner's `before_call`. It gets the resident's name, the user, the tool's name and the arguments."""

log = logging.getLogger("kaiverse")


def is_private(tool: Tool) -> bool:
    """Whether a built-in tool may tell of a user's own things, and so has no place in a scene."""
    return tool.built_in and tool.name in (LIST, CANCEL, MOVE, "forget", "shell", "hand_off")


def objection(
    deps: PlanningDeps, policy: Policy | None, progress: Progress, call: PlannedCall
) -> Stop | None:
    """Return the reason why the call may not be made now, or None if it may."""
    if call.tool not in deps.names:
        return _refusal(f"I may not use {call.tool}.")
    tool = deps.tool(call.tool)
    if scene_of(progress.thread) and is_private(tool):
        return _refusal("That is between the two of us, so ask me when we are alone.")
    if wrong := argument_faults(tool, call.arguments) or fault_in(deps, progress, call):
        return Stop(kind="broken", text=f"in the call to {deps.names[tool.name]}, {wrong}", line=call.line)
    try:
        if tool.gate:
            read = progress.plan is not None and (progress.plan.intents or progress.plan.by == "schedule")
            commands = (
                progress.commands
                if read
                else deps.local_planner.ordered_commands(deps, progress.goal, progress.user)
            )
            tool.gate(call.arguments, commands)
        verdict = policy and policy(deps.character.name, progress.user, tool.name, deepcopy(call.arguments))
    except PermissionError as error:
        return _refusal(storable(str(error)) or f"I am not allowed to {tool.title.lower()}.")
    except Exception:
        log.exception("before_call raised, so the call to %s was refused.", tool.name)
        verdict = "refuse"
    stop = _by_verdict(deps, call, verdict, progress)
    warning = tool.warning(call.arguments, progress.user) if tool.warning else ""
    if warning and progress.consent != "given" and not (stop and stop.status == "refused"):
        if progress.consent == "refused":
            return _refusal("All right, I won't.")
        return Stop(kind="halt", status="needs_input", text=warning, call=call)
    return stop


def _by_verdict(deps: PlanningDeps, call: PlannedCall, verdict: object, progress: Progress) -> Stop | None:
    tool = deps.tool(call.tool)
    if verdict not in (None, True, "allow", "approval"):  # What cannot be read as a yes is a no.
        return _refusal(f"I am not allowed to {call_in_words(tool, call.arguments)}.")
    wants_approval = tool.options.approval or verdict == "approval"
    if progress.self_filed and (wants_approval or not tool.options.read_only):
        return _refusal(f"I may not {call_in_words(tool, call.arguments)} on my own.")
    return for_approval(deps, progress, call) if wants_approval else None


def for_approval(deps: PlanningDeps, progress: Progress, call: PlannedCall) -> Stop:
    text = approval_request(deps.tool(call.tool), call.arguments, results_in_view(deps, progress))
    return Stop(kind="halt", status="needs_approval", text=text, call=call)


def _refusal(text: str) -> Stop:
    return Stop(kind="halt", status="refused", text=text)
