"""ACT: make the call."""

from contextlib import ExitStack

from langgraph.errors import GraphBubbleUp
from langgraph.runtime import Runtime

from kaiverse.base.runs import AgentStep
from kaiverse.base.transcript import scene_of
from kaiverse.nodes.agent.context import AgentContext, can_interrupt
from kaiverse.nodes.agent.state import AgentState, with_step
from kaiverse.planning import recording
from kaiverse.planning.trust import has_trusted_arguments
from kaiverse.tools.calling import call_tool
from kaiverse.tools.tool import CallContext, ToolResult


def act(state: AgentState, runtime: Runtime[AgentContext]) -> AgentState:
    context, progress, call = runtime.context, state["progress"], state["stop"].call
    assert call is not None
    deps, intent = context.deps, progress.intent(call.line)
    tool, delegate = deps.tool(call.tool), deps.ranker.lent.get(call.tool)
    thought = intent.thought if intent else f"Line {call.line} of the plan calls {tool.name}."
    if progress.call and progress.call.tool == tool.name and progress.call.answer:
        thought = progress.call.said or f"The model called {tool.name}."
    if lessons := progress.lessons.get(tool.name, []):
        thought += f" It was shown the lessons {', '.join(lessons)}."
    step = AgentStep(
        subtask=intent.text if intent else progress.goal,
        thought=thought + (f" It is {delegate}'s tool, so I asked {delegate}." if delegate else ""),
        tool=tool.name,
        input=call.arguments,
        delegate=delegate,
        lessons=lessons,
    )
    run = with_step(state["run"], step)
    # If the process dies now, the record shows what may have happened. In a graph that can pause, the
    # record must also show that an earlier pause is over, or the next would be taken for it.
    if not tool.options.read_only or can_interrupt():
        recording.save(deps, run, progress)
    caller = CallContext(
        goal=progress.goal,
        # In a scene, a built-in look-up sees only what is open to all.
        user=None
        if scene_of(progress.thread) and tool.built_in and tool.options.read_only
        else progress.user,
        lattice=deps.lattice,
        timeout=tool.options.timeout or context.tool_timeout,
        thread=progress.thread,
        trusted=has_trusted_arguments(deps, progress),
        turn=progress.turn,
        message=progress.request,
    )
    try:
        with ExitStack() as busy:
            for name in filter(None, (deps.character.name, delegate)):
                busy.enter_context(context.working(name))
            return {"run": run, "result": call_tool(tool, call.arguments, caller)}
    except GraphBubbleUp:
        if can_interrupt():
            paused = {"status": "needs_input", "outcome": f"{tool.label} waits for its graph to be resumed."}
            deps.runs.save(run.model_copy(update=paused), progress.user)
            raise
    text = f"{tool.label} failed: it calls interrupt(), which needs a graph of yours with a checkpointer."
    return {"run": run, "result": ToolResult(kind="error", text=text, returned=True)}
