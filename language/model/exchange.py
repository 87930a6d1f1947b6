"""What goes to a model, and what comes back."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel
from pydantic_core import from_json, to_jsonable_python

from kaiverse.base.errors import UnavailableError
from kaiverse.base.transcript import Usage, new_call_id

Messages = list[dict[str, Any]]
"""A prompt in OpenAI's form. An assistant's message may also hold the `provider_data` of its answer."""

CACHE_MARK = {"cache_control": {"type": "ephemeral"}}


class ModelError(UnavailableError):
    """The model gave no usable answer. The warning has been logged."""


class NoToolCallingError(ModelError):
    """The model takes no tools. Nothing has been logged, since the caller can ask again without them."""


class ToolCall(BaseModel):
    """A call that the model asks for. Its id is unique within the answer."""

    id: str
    name: str
    arguments: dict[str, Any]
    fault: str = ""
    """An error message if the arguments were not a JSON object. The call must not run in that case."""


class ModelAnswer(BaseModel):
    """The model's words without its thoughts, and its calls."""

    text: str
    calls: list[ToolCall]
    provider_data: dict[str, Any] = {}
    """Plain JSON that the provider needs back with these calls, such as signed thoughts."""


@dataclass
class Exchange:
    """One request, and the parts of its answer, which are filled in as they come."""

    prompt: Messages
    tools: Sequence[dict[str, Any]] = ()
    stream: bool = False
    schema: dict[str, Any] | None = None
    favoured: Sequence[str] = ()
    usage: Usage = field(default_factory=lambda: Usage(calls=1))
    text: str = ""
    calls: list[ToolCall] = field(default_factory=list)
    provider_data: dict[str, Any] = field(default_factory=dict)

    def add_call(self, call_id: str | None, name: str | None, arguments: object) -> None:
        """Record a tool call. The arguments may be JSON text, or already parsed."""
        if not call_id or any(call.id == call_id for call in self.calls):
            call_id = new_call_id()
        if isinstance(arguments, str):
            try:
                arguments = from_json(arguments.strip() or "{}", allow_inf_nan=False)
            except (ValueError, TypeError):  # Half a surrogate pair is a TypeError.
                arguments = None
        if isinstance(arguments, dict):
            self.calls.append(ToolCall(id=call_id, name=name or "", arguments=arguments))
        else:
            fault = "The arguments were not a JSON object."
            self.calls.append(ToolCall(id=call_id, name=name or "", arguments={}, fault=fault))

    def keep(self, model: str, of_message: dict[str, Any], of_calls: Sequence[dict[str, Any]] = ()) -> None:
        """Keep the fields of the message, and of each call, that this model needs back."""
        message = {key: value for key, value in of_message.items() if value}
        calls = {call.id: fields for call, fields in zip(self.calls, of_calls, strict=False) if fields}
        if message or calls:
            data = {"model": model, "message": message, "calls": calls}
            self.provider_data = to_jsonable_python(data, bytes_mode="base64", fallback=str)

    def messages_for(self, model: str) -> Messages:
        """Return the prompt with only this model's `provider_data` merged in. It would refuse another's."""
        messages = []
        for given in self.prompt:
            message = dict(given)
            data = message.pop("provider_data", None) or {}
            if data.get("model") == model and (calls := message.get("tool_calls")):
                message |= data["message"]
                message["tool_calls"] = [call | data["calls"].get(call["id"], {}) for call in calls]
            messages.append(message)
        return messages


def marked_for_cache(messages: Messages, may_go_on: bool) -> Messages:
    """Put Anthropic's mark at the end of each part that a later request will begin with.

    These are the system message, the history before this turn's notes, and the whole prompt if the turn may
    go on with a tool's result. With one on the tools, that makes the four marks that Anthropic allows.
    """
    roles = [message["role"] for message in messages]
    turn = max((at for at, role in enumerate(roles) if role == "user"), default=0)
    ends = [at for at, role in enumerate(roles[:turn]) if role in ("assistant", "tool")][-1:]
    ends += [0] * (roles[:1] == ["system"]) + [len(roles) - 1] * may_go_on
    return [_marked(message) if at in ends else message for at, message in enumerate(messages)]


def _marked(message: dict[str, Any]) -> dict[str, Any]:
    if not (content := message.get("content")):
        return message
    if message["role"] == "tool":
        return message | CACHE_MARK
    *blocks, last = [{"type": "text", "text": content}] if isinstance(content, str) else content
    return message | {"content": [*blocks, last | CACHE_MARK]}
