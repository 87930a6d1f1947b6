"""A graph that carries its own context, so that it needs no config and can be nested in any other graph."""

from typing import Any, Self

from langchain_core.runnables import RunnableConfig
from langgraph.graph import StateGraph
from langgraph.graph.state import CompiledStateGraph

from kaiverse.nodes.agent.context import PARENTS_WRITER
from kaiverse.planning.plan import MAX_STEPS

RECURSION_LIMIT = 50 * (MAX_STEPS + 2)
"""Replaces LangChain's default of 25, which `batch()` and pipes pass and a few tool calls would exceed."""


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

    def _with_context(self, config: RunnableConfig | None, options: dict[str, Any]) -> dict[str, Any]:
        merged: dict[str, Any] = {**(config or {}), "recursion_limit": RECURSION_LIMIT}
        configurable = merged.get("configurable", {})
        if parent := configurable.get("__pregel_runtime"):
            merged["configurable"] = configurable | {PARENTS_WRITER: parent.stream_writer}
        return options | {"config": merged, "context": self.builder.context}

    def stream(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> Any:
        return super().stream(input, **self._with_context(config, options))

    def astream(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> Any:
        return super().astream(input, **self._with_context(config, options))

    def get_context_jsonschema(self) -> None:
        """Return no schema, because callers do not pass a context."""

    def copy(self, update: dict[str, Any] | None = None) -> Self:
        """Copy the graph, keeping the types that a strict checkpointer may load. LangGraph drops them."""
        copied = super().copy(update)
        copied._serde_allowlist = self._serde_allowlist
        return copied
