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

WAITING: tuple[Status, ...] = ("needs_input", "needs_approval")

Rating = Literal["good", "bad"]
PlannedBy = Literal["grammar", "apprentice", "model", "local", "custom", "schedule"]
DID_NOTHING = "As you ask, I have done nothing."
"""The outcome of a goal that only says what not to do."""


class AgentStep(BaseModel):
    """One step of a run: the choice of a tool, the call and its result.

    Args:
        subtask: The part of the goal that this step worked on.
        thought: Why this tool was chosen, or why none was.
        tool: The tool that was called, if any.
        input: The arguments of the call.
        observation: The tool's output or error.
        resonance: For a search, how well the result answers, from 0 to 1. Otherwise 1 for a success.
        ok: Whether the step completed its subtask.
        delegate: The resident that the tool was borrowed from, if any.
        lessons: The ids of the lessons on this tool that the model was shown.
    """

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
    lessons: list[str] = Field(default_factory=list, description="The lessons that the model was shown.")


class Run(BaseModel):
    """A goal and what was done about it.

    Args:
        id: The id to pass to `feedback` or `approve`.
        goal: The goal as given.
        done: Whether it made calls and they achieved their purpose.
        status: How the run ended, or what it is waiting for.
        outcome: The result, a question for the user, or the reason that it stopped.
        steps: The steps, in order.
        model_calls: How many times the model was called.
        plan: The Python code that the run followed.
        planned_by: Which planner wrote the plan.
        value: The plan's result, as JSON data.
        self_filed: Whether the resident set itself this goal.
        erased_user: Whether the run erased its user's data. Such a run is not stored.
        rating: The latest `feedback` on it: "good", "bad" or None.
    """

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
    rating: Rating | None = Field(None, description="The latest feedback on it, if any.")
