"""OBSERVE: store what came of the call, and hand its value back to the plan."""

from langgraph.runtime import Runtime

from kaiverse.nodes.agent.context import AgentContext
from kaiverse.nodes.agent.state import AgentState
from kaiverse.learning.teaching import learn_from_call
from kaiverse.planning.plan import MadeCall, Stop
from kaiverse.planning.running.runner import run_plan
from kaiverse.tools.resonance import with_resonance


def observe(state: AgentState, runtime: Runtime[AgentContext]) -> AgentState:
    deps, run, progress, call = runtime.context.deps, state["run"], state["progress"], state["stop"].call
    assert call is not None
    *before, step = run.steps
    asked = step.subtask if progress.intent(call.line) else " ".join(map(str, call.arguments.values()))
    result = with_resonance(deps.ranker.toolbox.encoder, deps.tool(call.tool), asked, state["result"])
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
