"""A plan, and how far a run has come with it. All is plain data, so that a waiting run can be stored."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from kaiverse.base.data import ExactData
from kaiverse.base.runs import PlannedBy, Status
from kaiverse.base.transcript import Call
from kaiverse.tools.tool import Arguments, ToolResult

DEFAULT_STEPS, MODEL_STEPS, MAX_STEPS = 8, 25, 50
PATIENCE_SECONDS = 86_400
"""How long a question waits for its answer, and an earlier turn is taken into account."""


class Frozen(BaseModel):
    """LangGraph hands a node's update to its listeners, so nothing in one may change afterwards."""

    model_config = ConfigDict(frozen=True)


class Intent(Frozen):
    """One line of a plan made with no model: a clause, and the call that it asks for."""

    text: str
    tool: str | None = Field(None, description="None where no tool fits.")
    arguments: Arguments = Field({}, description="With a stand-in wherever an earlier result goes.")
    uses: list[int] = Field([], description="The results that its stand-ins may stand for.")
    column: str = Field("", description="Of those results' tables, the one whose numbers are meant.")
    carried: dict[str, str] = Field({}, description="Arguments that are a field of a result, as code.")
    missing: list[str] = []
    thought: str = ""
    claimed: bool = Field(False, description="A built-in tool read the clause itself: nothing to learn.")
    exact: bool = Field(False, description="Its grammar took the whole clause, beyond doubt.")
    leans: bool = Field(False, description="Some value came from an earlier result or turn.")
    doubt: str = Field("", description="Why the call is only offered, if it is.")
    question: str = Field("", description="The offer or the question, if its planner has worded it.")
    confirmed: bool = Field(False, description="The user said yes to the offer.")
    learnable: bool = Field(True, description="Whether a yes says that this wording always means this call.")
    refusal: str = Field("", description="What to say in place of a call that is not made.")
    rivals: list["Intent"] = Field([], description="Calls that do the same, to try if this one fails.")


class Plan(Frozen):
    code: str
    by: PlannedBy
    source: str = Field("", description="The code as it was written, without procedures' definitions.")
    intents: list[Intent] = Field([], description="One for each line, unless the model wrote the code.")


NOTHING = Plan(code="", by="local")
"""The plan for a goal that only says what not to do."""


class Guess(Frozen):
    """What the apprentice would do, noted before the model plans."""

    label: str
    arguments: Arguments = {}
    confidence: float = 0.0
    trusted: bool = Field(False, description="Its measured error at this confidence is within the budget.")
    permitted: bool = Field(False, description="The owner lets the apprentice serve it alone.")
    due_a_check: bool = False

    @property
    def may_act(self) -> bool:
        return self.trusted and self.permitted


class PlannedCall(Frozen):
    tool: str
    arguments: Arguments
    line: int = 1


class MadeCall(PlannedCall):
    """A call that was made. When the plan is run again, its result or its failure stands in for it."""

    result: ToolResult


class Stop(Frozen):
    """Where a plan stopped.

    - `call`: it wants a tool's result. `interpret`: it wants the model to read some data.
    - `ask`: it has a question for the user.
    - `end`: it ran to its end, with a `value`.
    - `broken`: its code has a mistake. `failed`: one of its calls failed.
    - `halt`: it may not go on, and `status` says why.
    - `reply`: the whole run is over, and `text` is for the user.
    """

    kind: Literal["call", "interpret", "ask", "end", "broken", "failed", "halt", "reply"]
    call: PlannedCall | None = None
    result: ToolResult | None = None
    status: Status = "failed"
    text: str = ""
    value: ExactData = None
    line: int = 1
    in_own_words: bool = Field(False, description="The product worded the reply, so it may be translated.")
    used: list[MadeCall] = Field([], description="The calls that the plan made up to here, in order.")


class Progress(Frozen):
    """All that a run needs in order to go on. The fields from `by_model` on are for a model's run."""

    version: Literal[2] = 2
    goal: str
    request: str = Field(description="The whole message, of which the goal may be a part.")
    user: str | None = None
    thread: str | None = None
    turn: int = Field(0, description="The id of the transcript's turn that it writes; 0 if it writes none.")
    kind: Literal["talk", "goal", "approval"] = Field("goal", description="How that turn began.")
    message: str = Field("", description="That turn's message. After a question, it is the answer.")
    max_steps: int = DEFAULT_STEPS
    first_step: int = Field(0, description="How many steps the run had when that turn began.")
    self_filed: bool = Field(False, description="The resident's own goal: read-only tools, and no model.")
    now: datetime = Field(description="The plan's clock, which stands still, so that a replay is the same.")
    seed: int = 0
    job: str = Field("", description="The id of the scheduled task that it carries out.")
    commands: list[str] = Field([], description="The shell commands that the goal orders.")
    plan: Plan | None = None
    guess: Guess | None = Field(None, description="Until it has been marked against the model's plan.")
    last: ExactData = Field(None, description="The last turn's result, if the plan uses it.")
    last_too_long: bool = Field(False, description="The latest result was too large to keep.")
    made: list[MadeCall] = []
    failures: list[ToolResult] = Field([], description="The failed tries at the present clause.")
    answers: list[str] = Field([], description="What the user said to the plan's questions.")
    consent: Literal["asked", "given", "refused"] | None = Field(
        None, description="The user's, to the next call."
    )
    waiting: PlannedCall | None = Field(None, description="The call that waits for a yes or for approval.")

    by_model: bool = Field(False, description="The model chooses the calls, and has the last words.")
    needs_words: bool = Field(False, description="It is part of a talk, so a bare result is no reply.")
    calls: list[Call] = Field([], description="The model's calls of this turn that have their results.")
    call: Call | None = Field(None, description="The model's call that `plan` carries out.")
    queued: list[Call] = Field([], description="The rest of the model's last answer.")
    model_answers: int = 0
    idle_answers: int = Field(0, description="How many of the last answers led to no step.")
    provider_data: dict[int, dict[str, Any]] = Field({}, description="For each answer, to be sent back.")
    fenced: bool = Field(False, description="The last answer was a plan in a block of code.")
    exposed: bool = Field(False, description="Untrusted text was in view when the last answer was written.")
    expected: list[str] | None = Field(None, description="The calls that trusted text alone led to.")
    vouched: bool = Field(False, description="The trusted text alone leads to this very plan.")
    effects: list[MadeCall] = Field([], description="The calls with effects that this run has made.")
    earlier_effects: int = Field(0, description="How many of them came from earlier answers.")
    plans: list[str] = Field([], description="The code of the model's plans that have ended.")
    outcomes: list[str] = Field([], description="Each plan's outcome, in case the model gives no words.")
    value: ExactData = Field(None, description="The result of the last plan that ended well.")
    lessons: dict[str, list[str]] = Field({}, description="For each tool, the lessons that were shown.")
    output: dict[str, Any] | None = Field(None, description="The JSON schema that its value must fit.")
    streamed: str = Field("", description="What the user has been sent of this turn's reply.")

    def but(self, **changes: Any) -> "Progress":
        """Return a copy with these changes."""
        return self.model_copy(update=changes)

    @property
    def new_calls(self) -> list[MadeCall]:
        """The calls that the present plan has made itself."""
        return self.made[self.earlier_effects :]

    @property
    def is_exact(self) -> bool:
        return self.plan is not None and self.plan.by == "grammar"

    @property
    def offered(self) -> Intent | None:
        """The call that a plan made with no model has offered to make, if it waits for a yes."""
        intent = self.intent(len(self.made) + 1)
        return intent if intent and intent.doubt and not intent.missing and not intent.confirmed else None

    def intent(self, line: int) -> Intent | None:
        intents = self.plan.intents if self.plan else []
        return intents[line - 1] if 0 < line <= len(intents) else None
