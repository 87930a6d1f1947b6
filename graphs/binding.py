"""A graph that brings its own context, so that it needs no config and nests in any other graph."""

from typing import Any, Self

from langchain_core.runnables import RunnableConfig
from langgraph.graph import StateGraph
from langgraph.graph.state import CompiledStateGraph

from kaiverse.nodes.agent.context import PARENTS_WRITER
from kaiverse.planning.plan import MAX_STEPS

RECURSION_LIMIT = 50 * (MAX_STEPS + 2)
"""`batch()` and pipes pass LangChain's default of 25, which a few calls would use up."""


class BoundGraph(StateGraph[Any, Any, Any, Any]):
    def __init__(self, context: object, state: type, given: type, result: type) -> None:
        super().__init__(state, type(context), input_schema=given, output_schema=result)
        self.context = context

    def compile(self, *args: Any, **options: Any) -> CompiledStateGraph[Any, Any, Any, Any]:
        compiled = super().compile(*args, **options)
        compiled.__class__ = _Compiled
        return compiled


class _Compiled(CompiledStateGraph[Any, Any, Any, Any]):
    builder: BoundGraph

    def _own(self, config: RunnableConfig | None, options: dict[str, Any]) -> dict[str, Any]:
        roomy: dict[str, Any] = {**(config or {}), "recursion_limit": RECURSION_LIMIT}
        configurable = roomy.get("configurable", {})
        if parent := configurable.get("__pregel_runtime"):
            roomy["configurable"] = configurable | {PARENTS_WRITER: parent.stream_writer}
        return options | {"config": roomy, "context": self.builder.context}

    def stream(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> Any:
        return super().stream(input, **self._own(config, options))

    def astream(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> Any:
        return super().astream(input, **self._own(config, options))

    def get_context_jsonschema(self) -> None:
        """Callers give none."""

    def copy(self, update: dict[str, Any] | None = None) -> Self:
        """LangGraph's copy forgets which types a strict checkpointer may load."""
        copied = super().copy(update)
        copied._serde_allowlist = self._serde_allowlist
        return copied
