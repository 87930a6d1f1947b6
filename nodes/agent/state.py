"""The agent graph's state."""

from collections.abc import Sequence
from typing import Annotated, NotRequired

from langgraph.channels import EphemeralValue
from typing_extensions import TypedDict

from kaiverse.base.runs import AgentStep, Run
from kaiverse.base.transcript import Turn
from kaiverse.conversation.prompt import Prompt
from kaiverse.language.model import Usage
from kaiverse.planning.plan import Progress, Stop
from kaiverse.tools.tool import ToolResult


class Decision(TypedDict):
    """The answer to a request for approval."""

    run: str
    approved: bool
    step: int | None
    """How many steps the run had when it asked, if the answer is to that request alone."""


class AgentInput(TypedDict):
    goal: NotRequired[str]
    user: NotRequired[str | None]
    thread: NotRequired[str | None]
    max_steps: NotRequired[int | None]
    instructions: NotRequired[str | None]
    history: NotRequired[Sequence[tuple[str, str]] | None]
    stream: NotRequired[bool]
    whole_message: NotRequired[Annotated[str, EphemeralValue]]
    run_decision: NotRequired[Annotated[Decision, EphemeralValue]]
    self_filed: NotRequired[Annotated[bool, EphemeralValue]]
    fallen_due: NotRequired[Annotated[tuple[Run, Progress], EphemeralValue]]
    """A scheduled task, which has its plan."""


class AgentOutput(TypedDict):
    run: Run
    usage: Usage
    turn: Turn | None
    """As the transcript has it."""
    streamed: str
    """What has been sent of the reply."""


class AgentState(TypedDict, total=False):
    """What is ephemeral lasts for one step, so that a checkpointed thread's next goal finds none of it."""

    goal: str
    user: str | None
    thread: str | None
    max_steps: int | None
    instructions: str | None
    history: Sequence[tuple[str, str]] | None
    stream: bool
    whole_message: Annotated[str, EphemeralValue]
    run_decision: Annotated[Decision, EphemeralValue]
    self_filed: Annotated[bool, EphemeralValue]
    fallen_due: Annotated[tuple[Run, Progress], EphemeralValue]
    again: Annotated[bool, EphemeralValue]
    approved: Annotated[bool | None, EphemeralValue]
    result: Annotated[ToolResult, EphemeralValue]
    run: Run
    progress: Progress
    stop: Stop
    prompt: Prompt | None
    turn: Turn | None
    streamed: str
    usage: Usage


def with_step(run: Run, step: AgentStep) -> Run:
    return run.model_copy(update={"steps": [*run.steps, step]})
