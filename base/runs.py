"""What a run of the agent graph looks like."""

from typing import Any, Literal

from pydantic import BaseModel, Field

Status = Literal[
    "running",
    "done",
    "failed",
    "refused",
    "no_tool",
    "needs_input",
    "needs_approval",
    "out_of_steps",
    "interrupted",
]

PlannedBy = Literal["grammar", "apprentice", "model", "local", "custom", "schedule"]
DID_NOTHING = "As you ask, I have done nothing."
"""The outcome of a goal that only forbids."""


class AgentStep(BaseModel):
    """One turn of the loop: a choice, a call and what came of it."""

    subtask: str = Field("", description="The part of the goal that this step worked on.")
    thought: str = Field(description="Why this tool won, or why none was called.")
    tool: str | None = Field(None, description="The tool that was called, if any.")
    input: dict[str, Any] = Field(default_factory=dict, description="The arguments of the call.")
    observation: str = Field("", description="The tool's output, or its error.")
    resonance: float = Field(
        0.0, description="How well a retrieval answers, from 0 to 1; else 1 for a success."
    )
    ok: bool = Field(False, description="Whether this step did its subtask.")
    delegate: str | None = Field(None, description="The colleague whose tool this was, if not its own.")


class Run(BaseModel):
    """A goal and what was done about it."""

    id: str = Field(description="Pass it to `feedback` or `approve`.")
    goal: str = Field(description="The goal as given.")
    done: bool = Field(False, description="Whether it made calls, and they did what they were for.")
    status: Status = Field("running", description="How the run ended, or what it waits for.")
    outcome: str = Field("", description="The result or the model's words, a question, or why it stopped.")
    steps: list[AgentStep] = Field(default_factory=list, description="The trace, in order.")
    model_calls: int = Field(0, description="Calls to the model.")
    plan: str = Field("", description="The Python that the run followed: a line for each plain call.")
    planned_by: PlannedBy | None = Field(None, description="Who wrote the plan.")
    value: Any = Field(None, description="The plan's result, as JSON data.")
    self_filed: bool = Field(False, description="Whether the resident set itself this goal.")
    erased_user: bool = Field(False, description="Whether it erased its user. Such a run is not stored.")
