"""The agent graph's input, output and state.

An `EphemeralValue` lasts for one step. LangGraph keeps every other key between the turns of a checkpointed
thread, where the next goal would find it.
"""

from collections.abc import Sequence
from typing import Annotated, Any

from langgraph.channels import EphemeralValue
from typing_extensions import TypedDict

from kaiverse.base.runs import AgentStep, Run
from kaiverse.base.transcript import Turn, Usage
from kaiverse.conversation.prompt import Extras, Prompt
from kaiverse.planning.plan import Progress, Stop
from kaiverse.tools.tool import ToolResult


class Decision(TypedDict):
    """The answer to a request for approval."""

    run: str
    approved: bool
    step: int | None
    """How many steps the run had when it asked, if the answer is to that request alone."""


class AgentInput(TypedDict, total=False):
    goal: str
    user: str | None
    thread: str | None
    max_steps: int | None
    instructions: str | None
    """A chat client's system text."""
    history: Sequence[tuple[str, str]] | None
    """The (role, text) lines that the model sees instead of the stored transcript."""
    stream: bool
    context: Annotated[str | None, EphemeralValue]
    """The situation, for this turn's prompt alone."""
    images: Annotated[Sequence[Any] | None, EphemeralValue]
    output: Annotated[dict[str, Any] | None, EphemeralValue]
    """The JSON schema that the run's value must fit."""
    extras: Extras
    """Those three, once checked. The conversation graph sets it."""
    whole_message: Annotated[str, EphemeralValue]
    """Set by the conversation graph. The goal may be only a part of it."""
    run_decision: Annotated[Decision, EphemeralValue]
    self_filed: Annotated[bool, EphemeralValue]
    """Whether the resident set itself this goal."""
    fallen_due: Annotated[tuple[Run, Progress], EphemeralValue]
    """A scheduled task, which already has its plan."""


class AgentOutput(TypedDict):
    run: Run
    usage: Usage
    turn: Turn | None
    """The turn as the transcript stores it."""
    streamed: str
    """The part of the reply that has been sent."""


class AgentState(AgentInput, total=False):
    run: Run
    progress: Progress
    stop: Stop
    prompt: Prompt | None
    """Built once, and used for all of the model's answers in this turn."""
    turn: Turn | None
    streamed: str
    usage: Usage
    again: Annotated[bool, EphemeralValue]
    """From DONE to THINK: the run goes on."""
    approved: Annotated[bool | None, EphemeralValue]
    """From THINK to SELECT: the decision on the call that waited."""
    result: Annotated[ToolResult, EphemeralValue]
    """From ACT to OBSERVE."""


def with_step(run: Run, step: AgentStep) -> Run:
    return run.model_copy(update={"steps": [*run.steps, step]})
