"""A tool, whatever it was made from: its options, the context of a call, and the result."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from kaiverse.base.data import ExactData
from kaiverse.language.plain import spaced
from kaiverse.memory.lattice import Lattice

Arguments = dict[str, Any]
TEXT = {"type": "string"}
Function = TypeVar("Function", bound=Callable[..., Any])


class ToolOptions(BaseModel):
    """How a tool may be used."""

    model_config = ConfigDict(extra="forbid")

    read_only: bool = Field(False, description="It has no effects, so it is safe to give up on or repeat.")
    approval: bool = Field(False, description="Each call waits for the owner's approval.")
    retrieval: bool = Field(False, description="Its result counts only if it resonates with the question.")
    trusted: bool = Field(False, description="Its results hold no stranger's text, so may steer the model.")
    alone: bool = Field(False, description="The apprentice may call it with no model, whoever asks.")
    timeout: float | None = Field(None, gt=0, description="Seconds; the default is `tool_timeout`.")


def tool(
    *,
    read_only: bool = False,
    approval: bool = False,
    retrieval: bool = False,
    trusted: bool | None = None,
    alone: bool = False,
    timeout: float | None = None,
) -> Callable[[Function], Function]:
    """Declare how a function may be used as a tool.

    A LangChain tool takes the same keys in its `metadata`.

    Args:
        read_only: The tool has no effects, so a call is safe to abandon or repeat. It is also your word
            that the tool sends nothing to strangers.
        approval: Each call waits for the owner's approval.
        retrieval: A result counts only if it resonates with (is similar in meaning to) the question.
        trusted: Its results hold no stranger's text, so they may steer the model. If None, the
            `trust_tools` setting decides.
        alone: The apprentice may call it without the model, whoever asks.
        timeout: Seconds to wait for a call. If None, the `tool_timeout` setting applies.

    Example:
        @tool(read_only=True, timeout=5)
        def get_weather(city: str) -> str:
            '''Get the weather in a city.'''
            return f"It is sunny in {city}."
    """

    options = {"read_only": read_only, "approval": approval, "retrieval": retrieval, "timeout": timeout}
    options |= {"alone": alone} | ({} if trusted is None else {"trusted": trusted})

    def declare(function: Function) -> Function:
        function.metadata = {**(getattr(function, "metadata", None) or {}), **options}  # type: ignore[attr-defined]
        return function

    return declare


class ToolResult(BaseModel):
    """What came of one call."""

    kind: Literal["ok", "nothing", "error", "refused", "timeout"]
    text: str
    value: ExactData = Field(None, description="What the plan receives: JSON data, and Decimals.")
    too_long: bool = Field(False, description="The value was left out for its size.")
    returned: bool = Field(False, description="A failure that the tool returned, and did not raise.")
    resonance: float | None = Field(None, description="Set by a retrieval that judged its own answer.")
    cells: list[str] = Field(default_factory=list, description="The cells that it used.")
    untrusted: bool = Field(False, description="A trusted tool gave back text that may be a stranger's.")
    ends_turn: bool = Field(False, description="Its text is the reply, and the model is not asked again.")
    erased_user: bool = Field(False, description="It erased the user, so nothing of this run may be kept.")


@dataclass(frozen=True)
class CallContext:
    """Who is asking, and what they literally wrote."""

    goal: str
    user: str | None
    lattice: Lattice
    timeout: float
    thread: str | None = None
    trusted: bool = True
    """False if the arguments may hold a stranger's text. Whatever stores them must store that too."""
    turn: int = 0
    """The id of the transcript's turn, or 0 if the run has none."""
    message: str = ""
    """The whole message, of which the goal may be a part."""


class Candidate(BaseModel):
    """A tool that SELECT considered."""

    tool: str = Field(description="The tool's name.")
    score: float = Field(description="Higher is better.")
    fits: bool = Field(description="Whether SELECT would call it, or ask for its missing arguments.")
    arguments: Arguments | None = Field(
        description="What the goal supplies; None if a required one is not there."
    )


@dataclass(frozen=True, eq=False)
class Tool:
    name: str
    description: str
    schema: dict[str, Any]
    call: Callable[[Arguments, CallContext], Any]
    """Gives a ToolResult, any other value, or an awaitable of either."""
    options: ToolOptions = field(default_factory=ToolOptions)
    returns: dict[str, Any] | None = None
    """The JSON schema of its result, if it declares one."""
    gate: Callable[[Arguments, Sequence[str]], None] | None = None
    """Gets a call's arguments and the commands that the goal orders, and may raise PermissionError."""
    built_in: bool = False
    switched_on: bool = True
    lendable: bool = True
    """Whether a colleague may ask for it. Files, memory and the shell are permissions, and are not lent."""
    erases: bool = False
    """Whether its arguments name something to be forgotten, and so must not be stored."""
    warning: Callable[[Arguments, str | None], str] | None = None
    """Gets a call's arguments and user. If it gives a question, the call waits for that user's yes."""
    reports_itself: bool = False
    """Whether its calls reach LangChain's callbacks with no help, as a LangChain tool's do."""
    prefix: str = ""
    """The part of its name that only says which MCP server it is from."""

    @property
    def title(self) -> str:
        """Its name in words. The verb stays first, which is where its effects are read from."""
        source = f" ({spaced(self.prefix)})" if self.prefix else ""
        return spaced(self.name.removeprefix(self.prefix)) + source

    @property
    def label(self) -> str:
        """The title, capitalised to begin a sentence."""
        return self.title.capitalize()

    @property
    def wording(self) -> str:
        """The tool's title and description and those of its arguments, as one text."""
        about = [
            f"{name} {field.get('description', '')} {field.get('enum', '')}"
            for name, field in self.schema.get("properties", {}).items()
            if isinstance(field, dict)
        ]
        return " ".join([self.title, self.description, *about]).replace("_", " ")


def text_schema(**described: str) -> dict[str, Any]:
    """The schema of required text arguments."""
    properties = {name: {"type": "string", "description": text} for name, text in described.items()}
    return {"type": "object", "properties": properties, "required": list(described)}
