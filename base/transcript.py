"""The public types of a conversation: a reply, and the transcript of one resident, user and thread."""

from datetime import datetime
from secrets import token_hex
from typing import Any, Literal

from pydantic import BaseModel, Field

from kaiverse.base.runs import Run

ANONYMOUS = "anonymous"
"""The user name that the server gives to a caller who names no user."""


Label = Literal["SELF", "WORLD"]


class Usage(BaseModel):
    """What calls to the model consumed."""

    calls: int = Field(0, description="Calls made, failed ones too.")
    input_tokens: int = Field(0, description="Tokens in the prompts.")
    output_tokens: int = Field(0, description="Tokens in the answers.")
    cost: float = Field(0.0, description="US dollars by litellm's price list; 0 for a model not on it.")

    def add(self, other: "Usage") -> None:
        self.calls += other.calls
        self.input_tokens += other.input_tokens
        self.output_tokens += other.output_tokens
        self.cost += other.cost


class Reply(BaseModel):
    """A resident's answer to one message.

    Args:
        text: What the resident says.
        route: "SELF" if the whole message was about the resident, otherwise "WORLD".
        tools_used: The tools called, in order of first use.
        run: The run of the agent graph, if there was one.
        usage: The number of model calls, and their tokens and cost.
    """

    text: str = Field(description="What the resident says.")
    route: Label = Field(description="SELF or WORLD. A message with a part of each is WORLD.")
    tools_used: list[str] = Field(
        default_factory=list, description="The tools called, in order of first use."
    )
    run: Run | None = Field(None, description="The agent graph's run, if there was one.")
    usage: Usage = Field(default_factory=Usage, description="The model's calls, tokens and cost.")


CallStatus = Literal[
    "running", "ok", "failed", "refused", "out_of_steps",
    "offered", "needs_approval", "accepted", "declined", "lapsed",
]  # fmt: skip

FORGOTTEN = "(removed, as it may have held something that was to be forgotten)"


def new_call_id() -> str:
    """Return a random id of nine letters and digits, the only form that every provider accepts."""
    return token_hex(5)[:9]


class Call(BaseModel):
    """A tool call in a transcript, with its result.

    Args:
        id: Pairs the call with its result in a prompt.
        tool: The tool's name, or "run_plan" for a plan.
        arguments: The arguments of the call.
        status: How the call ended, or what it is waiting for.
        result: Its result or error, as the model reads it.
        answer: Which of the model's responses in this turn requested it.
        said: The text that came with that response.
        trusted_arguments: True if no untrusted text can have influenced the arguments.
        trusted: True if the same holds for the result.
    """

    id: str = Field(description="Pairs the call with its result in a prompt.")
    tool: str = Field(description="The tool's name, or run_plan for a plan.")
    arguments: dict[str, Any] = Field(description="What it was given.")
    status: CallStatus = Field(
        "running",
        description="An offer or a request for approval ends as accepted, declined or lapsed. "
        "An accepted call is made in a later turn.",
    )
    result: str = Field("", description="Its result or its error, as the model reads it.")
    answer: int = Field(0, description="Which of the model's answers in this turn asked for it.")
    said: str = Field("", description="The words that came with that answer.")
    trusted_arguments: bool = Field(False, description="No stranger's text can have reached its arguments.")
    trusted: bool = Field(False, description="The same holds for its result.")


class Turn(BaseModel):
    """A message, the calls that it led to, and the reply.

    Args:
        id: Later turns have higher ids.
        at: When it took place, by the universe's clock.
        kind: Whether it came from `ask`, `run`, `approve` or the inbox.
        message: What the user said. It is empty if the resident spoke first.
        calls: The tool calls, in order.
        reply: What the resident said. It is empty until the turn ends.
        route: "SELF" or "WORLD", as in `Reply`.
        run_id: The run that it started, continued or reported on.
        trusted: True if no untrusted text was in view when the reply was made.
        data: Internal notes for later turns. Their format may change.
    """

    id: int = Field(description="A later turn has a higher one.")
    at: datetime = Field(description="When it took place, by the universe's clock.")
    kind: Literal["talk", "goal", "approval", "delivery"] = Field(
        "talk", description="It came through ask, run or approve, or the inbox delivered it."
    )
    message: str = Field("", description="What the user said. It is empty if the resident spoke unasked.")
    calls: list[Call] = Field([], description="In order.")
    reply: str = Field("", description="What the resident said. It is empty while the turn is under way.")
    route: Label = Field("WORLD", description="SELF or WORLD, as in a reply.")
    run_id: str | None = Field(None, description="The run that it began, went on with, or reports.")
    trusted: bool = Field(False, description="No stranger's text was in view when the reply was made.")
    data: dict[str, Any] = Field({}, description="What later turns need to know of this one. It may change.")


class Summary(BaseModel):
    """A summary that replaces the oldest turns of a long transcript in a prompt."""

    through: int = Field(description="The id of the last turn that it covers.")
    text: str
    trusted: bool
