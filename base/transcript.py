"""The public types of a conversation: a reply, and the transcript of one resident, user and thread."""

from datetime import datetime
from secrets import token_hex
from typing import Any, Literal

from pydantic import BaseModel, Field

from kaiverse.base.runs import Run

ANONYMOUS = "anonymous"
"""The user name that the server gives to a caller who names no user."""


PERSON = "a person"
"""Stands for whoever runs the residents, as the holder of a thread or the speaker of a reply."""
SCENE_MARK, HANDED_MARK = "\x1e", "\x1f"
"""These open the names of the threads that the product makes itself. Nobody types them."""


def scene_of(thread: str | None) -> str | None:
    """Return the scene for which a thread holds one user's turns, or None if the thread is private."""
    return thread[1:] if thread and thread.startswith(SCENE_MARK) else None


def handed_thread(resident: str, thread: str | None) -> str:
    """Return the name by which a colleague reaches a thread that a resident has passed to it."""
    return f"{HANDED_MARK}{resident}{HANDED_MARK}{thread or ''}"


def origin_of(resident: str, thread: str | None) -> tuple[str, str]:
    """Return the resident with whom a thread began, and the thread's name there."""
    if thread and thread.startswith(HANDED_MARK):
        resident, _, thread = thread[1:].partition(HANDED_MARK)
    return resident, thread or ""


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
        speaker: Who answered. After a hand-off it is a colleague, or "a person", and then the text may be "".
    """

    text: str = Field(description="What the resident says.")
    route: Label = Field(description="SELF or WORLD. A message with a part of each is WORLD.")
    tools_used: list[str] = Field(
        default_factory=list, description="The tools called, in order of first use."
    )
    run: Run | None = Field(None, description="The agent graph's run, if there was one.")
    usage: Usage = Field(default_factory=Usage, description="The model's calls, tokens and cost.")
    speaker: str = Field("", description='Who answered: after a hand-off, a colleague or "a person".')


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
        speaker: Who replied after a hand-off: a colleague, or "a person". Otherwise "".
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
    speaker: str = Field("", description='After a hand-off, the colleague who replied, or "a person".')
    route: Label = Field("WORLD", description="SELF or WORLD, as in a reply.")
    run_id: str | None = Field(None, description="The run that it began, went on with, or reports.")
    trusted: bool = Field(False, description="No stranger's text was in view when the reply was made.")
    data: dict[str, Any] = Field({}, description="What later turns need to know of this one. It may change.")


class Line(BaseModel):
    """Something that was said in a scene.

    Args:
        speaker: A resident's name, or the name that a user speaks under.
        text: What was said.
        at: When, by the universe's clock.
        by_user: Whether a user said it.
        run: The speaker's run, if the line had one. Only the caller of `say` gets it.
    """

    speaker: str = Field(description="A resident's name, or the name that a user speaks under.")
    text: str = Field(description="What was said.")
    at: datetime = Field(description="When, by the universe's clock.")
    by_user: bool = Field(False, description="Whether a user said it.")
    run: Run | None = Field(None, description="The speaker's run. Only the user who spoke gets it.")


class HandOff(BaseModel):
    """A thread that waits for a person.

    Args:
        resident: The resident whom the user addresses.
        user: Whose thread it is.
        thread: Its name, if it has one.
        since: When it was passed to a person.
    """

    resident: str = Field(description="The resident whom the user addresses.")
    user: str | None = Field(description="Whose thread it is.")
    thread: str | None = Field(description="Its name, if it has one.")
    since: datetime = Field(description="When it was passed to a person.")


class Summary(BaseModel):
    """A summary that replaces the oldest turns of a long transcript in a prompt."""

    through: int = Field(description="The id of the last turn that it covers.")
    text: str
    trusted: bool
