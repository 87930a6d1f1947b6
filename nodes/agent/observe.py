"""OBSERVE: store what came of the call, and hand its value back to the plan."""

from langgraph.runtime import Runtime

from kaiverse.language.encoder import Encoder
from kaiverse.learning.teaching import learn_from_call
from kaiverse.nodes.agent.context import AgentContext
from kaiverse.nodes.agent.state import AgentState
from kaiverse.planning.plan import MadeCall, Stop
from kaiverse.planning.running.runner import run_plan
from kaiverse.tools.tool import Tool, ToolResult

MIN_RESONANCE = 0.35
"""A retrieved text with at least this likeness to the question is taken to answer it."""


def observe(state: AgentState, runtime: Runtime[AgentContext]) -> AgentState:
    deps, run, progress, call = runtime.context.deps, state["run"], state["progress"], state["stop"].call
    assert call is not None
    *before, step = run.steps
    asked = step.subtask if progress.intent(call.line) else " ".join(map(str, call.arguments.values()))
    result = _with_resonance(deps.ranker.toolbox.encoder, deps.tool(call.tool), asked, state["result"])

    ok = result.kind == "ok"
    resonance = float(ok) if result.resonance is None else result.resonance
    step = step.model_copy(update={"observation": result.text, "ok": ok, "resonance": resonance})
    run = run.model_copy(update={"steps": [*before, step]})
    learn_from_call(deps, progress, call, result)

    progress = progress.but(consent=None, idle_answers=0)
    # A model's plan can catch the failure. For the local planner's, THINK looks for another tool.
    if not ok and progress.intent(call.line):
        return {"run": run, "progress": progress, "stop": Stop(kind="failed", result=result, line=call.line)}
    progress = progress.but(made=[*progress.made, MadeCall(**dict(call), result=result)], failures=[])
    return {"run": run, "progress": progress, "stop": run_plan(deps, progress)}


def _with_resonance(encoder: Encoder, tool: Tool, question: str, result: ToolResult) -> ToolResult:
    """Score a successful retrieval against its question, and turn a poor match into a "nothing" result."""
    if result.kind != "ok" or not tool.options.retrieval or result.resonance is not None or not question:
        return result
    likeness = encoder.likeness(float(encoder.encode(question) @ encoder.encode(result.text)))
    resonance = min(max(likeness, 0.0), 1.0)
    if resonance >= MIN_RESONANCE:
        return result.model_copy(update={"resonance": resonance})
    text = f"What I found does not answer this: {result.text[:200]}"
    return ToolResult(kind="nothing", text=text, resonance=resonance)
