"""What the agent graph's nodes get as their LangGraph context."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.config import get_config, get_stream_writer

from kaiverse.base.runs import Run
from kaiverse.conversation.care import Care
from kaiverse.conversation.context import ResidentContext
from kaiverse.conversation.prompt import Prompt
from kaiverse.learning.apprentice import Apprentice
from kaiverse.planning.deps import PlanningDeps
from kaiverse.planning.permission import Policy

RETURNING: RunnableConfig = {"configurable": {"kaiverse_returns": True}}
"""The config of `ask` and `run`, which return a waiting run even from inside another graph's node."""
VALIDATE = "kaiverse_validate"
"""The config's key for the check of the caller's pydantic model, which no checkpointer could store."""
PARENTS_WRITER = "kaiverse_parents_writer"
"""The config's key for the outer graph's stream. A subgraph's own reaches only callers who ask for it."""


@dataclass(frozen=True)
class AgentContext:
    deps: PlanningDeps
    apprentice: Apprentice | None
    before_call: Policy | None
    max_steps: int
    tool_timeout: float
    working: Callable[[str], AbstractContextManager[None]]
    """Shows the named resident as Working."""
    finished: Callable[[Run, bool], None]
    """Called with a run that has ended, and whether a call in it went wrong."""
    care: Care
    resident: ResidentContext
    summarise: Callable[[str | None, str | None, Prompt], None]
    """Called with the user, the thread and a prompt. It summarises the turns that no longer fit in it."""
    apprentice_is_plain: bool
    """Whether the outcome of a run that the apprentice served is the reply, with no model call."""


def can_interrupt() -> bool:
    """Whether LangGraph could resume this graph after an `interrupt`."""
    options = get_config().get("configurable", {})
    return bool(options.get("__pregel_checkpointer")) and not options.get("kaiverse_returns")


def output_check() -> Callable[[str], object] | None:
    check: Callable[[str], object] | None = get_config().get("configurable", {}).get(VALIDATE)
    return check


def reply_writer() -> Callable[[Any], object]:
    """Return the function that streams the pieces of a reply."""
    return get_config().get("configurable", {}).get(PARENTS_WRITER) or get_stream_writer()
