"""A model's calls: read from its answer, carried out one by one as plans, and answered with their results."""

import json
import re
from contextlib import suppress
from typing import Any

from kaiverse.base.data import as_data
from kaiverse.base.runs import Status
from kaiverse.base.transcript import Call, CallStatus, new_call_id
from kaiverse.language.model import ModelAnswer, ToolCall
from kaiverse.learning.examples import without_defaults
from kaiverse.learning.procedures import procedures_for, with_definitions
from kaiverse.planning.deps import LAST, RESERVED, RUN_PLAN, PlanningDeps, prompts
from kaiverse.planning.history import earlier_runs, with_last
from kaiverse.planning.intents import call_code
from kaiverse.planning.model.blocks import UnclearPlan, plan_in
from kaiverse.planning.model.functions import tool_named
from kaiverse.planning.plan import Guess, MadeCall, Plan, Progress, Stop
from kaiverse.planning.running.outcome import finished, unfinished
from kaiverse.planning.running.program import program
from kaiverse.planning.trust import is_trusted
from kaiverse.tools.arguments import coerced
from kaiverse.tools.calling import MAX_SHOWN_CHARS
from kaiverse.tools.tool import Arguments

SAME_CALLS = 3
"""How often a turn may make one look-up, or try one call that fails."""
MAX_STEP_CHARS = 1_000
"""How much of each result inside a plan is shown. The plan's own result is shown whole."""

_BETWEEN_CALLS = re.compile(r"^(?:</?\w+>|[\s,\[\]])*")


def plan_functions(deps: PlanningDeps, user: str | None) -> list[str]:
    """Return the names of all that a plan can call."""
    return [*deps.tools, *RESERVED, *(it.name for it in procedures_for(deps, user, deps.names))]


def calls_in(deps: PlanningDeps, user: str | None, answer: ModelAnswer) -> list[Call]:
    """Return an answer's calls. One that cannot be made is already marked as failed, with the reason."""
    if asked := answer.calls or _calls_in_text(deps, answer.text):
        return [_call_of(deps, it) for it in asked]
    try:
        code = plan_in(answer.text, plan_functions(deps, user))
    except UnclearPlan as error:
        return [
            Call(id=new_call_id(), tool=RUN_PLAN, arguments={"code": ""}, status="failed", result=str(error))
        ]
    return [_block_as_call(deps, code)] if code else []


def _block_as_call(deps: PlanningDeps, code: str) -> Call:
    """Turn a block of code into a call: a plain one if it is one call with literal values."""
    with suppress(SyntaxError, ValueError):
        if (literal := program(code).literal_call) and literal[0] in deps.tools:
            return _call_of(deps, ToolCall(id=new_call_id(), name=literal[0], arguments=as_data(literal[1])))
    return Call(id=new_call_id(), tool=RUN_PLAN, arguments={"code": code})


def may_begin_call(text: str) -> bool:
    return bool(re.match(r"\s*(?:\[?\s*\{|<\w+>)", text))


def _calls_in_text(deps: PlanningDeps, text: str) -> list[ToolCall]:
    """Read calls that are bare JSON. Small models often leave out the tags that their server wants."""
    calls, rest = list[ToolCall](), text
    with suppress(ValueError, RecursionError):
        while rest := _BETWEEN_CALLS.sub("", rest, count=1):
            found, end = json.JSONDecoder().raw_decode(rest)
            match found:
                case {"name": str(name), "arguments": dict(arguments)}:
                    if name != RUN_PLAN and not tool_named(deps, name):
                        return []
                    calls.append(ToolCall(id=new_call_id(), name=name, arguments=arguments))
                case _:
                    return []
            rest = rest[end:]
        return calls
    return []


def _call_of(deps: PlanningDeps, asked: ToolCall) -> Call:
    call, results = Call(id=asked.id, tool=asked.name, arguments=asked.arguments), prompts()["results"]
    if asked.fault:
        call.result = asked.fault
    elif asked.name == RUN_PLAN:
        call.result = "" if isinstance(asked.arguments.get("code"), str) else results["no_code"]
    elif tool := tool_named(deps, asked.name):
        call.tool, call.arguments = tool.name, coerced(tool, asked.arguments)
    else:
        call.result = results["no_tool"].format(asked.name)
    call.status = "failed" if call.result else "running"
    return call


def code_of(deps: PlanningDeps, call: Call) -> str:
    """Return a call's plan. A plain call becomes a plan of one line."""
    if call.tool != RUN_PLAN:
        return call_code(deps.names.get(call.tool, call.tool), call.arguments)
    code = str(call.arguments.get("code", ""))
    with suppress(UnclearPlan):  # Models often fence the code of this argument too.
        code = plan_in(code, deps.tools) or code if code.lstrip().startswith("```") else code
    return code.strip()


def shape_of(deps: PlanningDeps, tool: str, arguments: Arguments) -> str:
    """Return a key that is equal for two calls that do the same."""
    if tool != RUN_PLAN:
        given = without_defaults(arguments, deps.tool(tool).schema) if tool in deps.names else arguments
        return json.dumps([tool, _with_plain_numbers(given)], sort_keys=True)
    code = code_of(deps, Call(id="", tool=tool, arguments=arguments))
    try:
        parsed = program(code)
    except SyntaxError:
        return code
    if (literal := parsed.literal_call) and literal[0] in deps.tools:
        with suppress(TypeError):  # A literal need not be JSON data.
            return shape_of(deps, deps.tools[literal[0]].name, literal[1])
    return parsed.shape


def _with_plain_numbers(value: Any) -> Any:
    return json.loads(json.dumps(value), parse_float=lambda it: int(n) if (n := float(it)) % 1 == 0 else n)


def is_repeat(deps: PlanningDeps, progress: Progress, call: Call) -> bool:
    """Whether earlier answers of this turn have carried a call out, or tried it often enough."""
    shape = shape_of(deps, call.tool, call.arguments)
    times = sum(shape_of(deps, it.tool, it.arguments) == shape for it in progress.calls)
    made = any(shape_of(deps, it.tool, it.arguments) == shape for it in progress.effects)
    return made or times >= (1 if call.tool == RUN_PLAN and call.status == "running" else SAME_CALLS)


def with_answer(progress: Progress, answer: ModelAnswer, calls: list[Call]) -> Progress:
    """Queue the calls of a new answer."""
    number = progress.model_answers + 1
    said = answer.text if answer.calls or calls[0].status == "failed" else ""
    shared = {"answer": number, "said": said, "trusted_arguments": not progress.exposed}
    return progress.but(
        queued=[call.model_copy(update=shared) for call in calls],
        model_answers=number,
        idle_answers=progress.idle_answers + 1,
        provider_data=progress.provider_data | {number: answer.provider_data},
        fenced=not answer.calls and not answer.text.startswith("{"),
        expected=None,
        earlier_effects=len(progress.effects),
    )


def with_apprentices_plan(deps: PlanningDeps, progress: Progress, plan: Plan, guess: Guess) -> Progress:
    """Run the apprentice's plan as if the model had called it, so that the model takes over if it fails."""
    is_tool = guess.label in deps.names
    tool, arguments = (guess.label, guess.arguments) if is_tool else (RUN_PLAN, {"code": plan.code})
    call = Call(id=new_call_id(), tool=tool, arguments=arguments, trusted_arguments=True)
    return progress.but(plan=plan, call=call)


def with_next_call(deps: PlanningDeps, progress: Progress) -> Progress:
    """Make a plan of the next queued call. Earlier answers' effects count as made, so none is repeated."""
    call, *rest = progress.queued
    progress = progress.but(queued=rest, failures=[], vouched=False, last=None)
    if call.status == "failed":
        failed = call.model_copy(update={"trusted": call.trusted_arguments})
        return progress.but(calls=[*progress.calls, failed])
    code = code_of(deps, call)
    plan = Plan(code=code, by="model", source=code)
    with suppress(SyntaxError):  # The runner finds it again, and the model is told.
        if call.tool == RUN_PLAN:
            plan = with_definitions(deps, code, progress.user, "model")
            progress = _with_last(deps, progress) if LAST in program(code).read else progress
    return progress.but(call=call, plan=plan, made=progress.effects[: progress.earlier_effects])


def _with_last(deps: PlanningDeps, progress: Progress) -> Progress:
    if progress.value is not None or progress.last_too_long:
        return progress.but(last=progress.value)
    return with_last(progress, earlier_runs(deps, progress.user, progress.thread, 6))


def with_result(deps: PlanningDeps, progress: Progress, stop: Stop, max_chars: int) -> Progress:
    """Close the plan, and put its result into its call for the model to read."""
    assert progress.call is not None
    assert progress.plan is not None
    new, ended_well = progress.new_calls, stop.kind == "end"
    own = progress.but(made=stop.used if ended_well else new)
    outcome = finished(deps, own, stop) if ended_well else unfinished(deps, own, _in_words(stop), waits=False)
    result = (
        _plan_result(deps, new, stop) if progress.call.tool == RUN_PLAN else _call_result(deps, new, stop)
    )
    too_long = any(it.result.too_long for it in stop.used)
    if len(result) > max_chars:
        result = result[:max_chars] + prompts()["results"]["cut"].format(len(result)) * (not too_long)
    if too_long and ended_well:
        result += prompts()["results"]["too_long"]
    trusted = progress.last is None and all(is_trusted(deps, it) for it in [*new, *stop.used])
    call = progress.call.model_copy(
        update={
            "status": _status(stop),
            "result": result,
            "trusted": trusted and progress.call.trusted_arguments,
        }
    )
    return progress.but(
        calls=[*progress.calls, call],
        call=None,
        plan=None,
        made=[],
        effects=[*progress.effects, *(it for it in new if _may_have_acted(deps, it))],
        plans=[*progress.plans, progress.plan.code],
        outcomes=[*progress.outcomes, outcome],
        value=stop.value if ended_well else progress.value,
        last_too_long=too_long if ended_well else progress.last_too_long,
    )


def _in_words(stop: Stop) -> Stop:
    text = f"I had to stop, as my plan had a mistake (line {stop.line}: {stop.text})."
    return stop.model_copy(update={"text": text}) if stop.kind == "broken" else stop


def _status(stop: Stop) -> CallStatus:
    if stop.kind == "end" or stop.status == "no_tool":
        return "ok"
    return stop.status if stop.status in ("refused", "out_of_steps") else "failed"


def _may_have_acted(deps: PlanningDeps, call: MadeCall) -> bool:
    has_effects = call.tool in deps.names and not deps.tool(call.tool).options.read_only
    return has_effects and call.result.kind in ("ok", "timeout")


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(as_data(value), ensure_ascii=False)


def _result_of(deps: PlanningDeps, call: MadeCall) -> str:
    """Return a result for the model: records as JSON, and a built-in tool's effect in its own words."""
    result, tool = call.result, deps.tool(call.tool) if call.tool in deps.names else None
    if result.kind != "ok" or (tool and tool.built_in and not tool.options.read_only):
        return result.text
    was_cut = len(result.text) > MAX_SHOWN_CHARS and not result.too_long
    return _as_text(result.value) if isinstance(result.value, dict | list) or was_cut else result.text


def _call_result(deps: PlanningDeps, made: list[MadeCall], stop: Stop) -> str:
    if stop.kind == "end":
        return _result_of(deps, stop.used[-1])
    texts = prompts()["results"]
    if stop.status == "out_of_steps":
        return str(texts["out_of_steps"])
    may_try_again = stop.status == "failed" and all(it.result.kind == "error" for it in made)
    return texts["failed"].format(stop.text) if may_try_again else stop.text


def _plan_result(deps: PlanningDeps, made: list[MadeCall], stop: Stop) -> str:
    texts = prompts()["results"]
    lines = [
        " -> ".join(
            text[:MAX_STEP_CHARS]
            for text in (call_code(deps.names[it.tool], it.arguments), _result_of(deps, it))
        )
        for it in made
        if it.tool in deps.names
    ]
    if stop.kind == "end" or stop.value is not None:
        ending = texts["ended"].format(_as_text(stop.value))
    elif stop.status == "no_tool":
        ending = texts["declined"].format(stop.text)
    elif stop.status == "out_of_steps":
        ending = texts["out_of_steps"]
    else:
        ending = texts["stopped"].format(
            f"line {stop.line}: {stop.text}" if stop.kind == "broken" else stop.text
        )
    return "\n".join([*lines, ending])


def status_after(deps: PlanningDeps, progress: Progress, has_steps: bool) -> Status:
    """Return the run's status. A look-up that worked does not make up for an effect that failed."""
    calls = progress.calls
    if any(call.status == "out_of_steps" for call in calls):
        return "out_of_steps"
    acting = [it for it in calls if it.tool not in deps.names or not deps.tool(it.tool).options.read_only]
    last = {it.status for it in acting or calls if it.answer == (acting or calls)[-1].answer}
    if last - {"ok"}:
        return "refused" if "refused" in last else "failed"
    return "done" if has_steps or progress.value is not None else "no_tool"
