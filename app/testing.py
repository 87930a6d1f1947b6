"""A scripted language model, for testing your own agent with no provider.

Example:
    model = ScriptedModel(call("get_weather", city="Oslo"), "It is sunny.")
    with Universe("home", tools=[get_weather], model=model) as universe:
        assert universe["Leo"].ask("how is Oslo today?").text == "It is sunny."
"""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage
from langchain_core.messages.ai import UsageMetadata
from langchain_core.messages.tool import default_tool_parser, tool_call_chunk
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.runnables import Runnable
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import Field

from kaiverse.base.errors import InputError

__all__ = ["ScriptedModel", "call"]

Piece = str | dict[str, Any]
"""A word, or a call in OpenAI's form."""


class ScriptedCall(NamedTuple):
    name: str
    arguments: str
    """As JSON text, which a test may also break on purpose."""


def call(name: str, /, **arguments: Any) -> ScriptedCall:
    """Make an answer for `ScriptedModel` that calls a tool.

    Args:
        name: The tool's name.
        **arguments: What to pass to it.
    """
    return ScriptedCall(name, json.dumps(arguments, ensure_ascii=False))


class ScriptedModel(BaseChatModel):
    """A chat model that gives its answers in turn, and then repeats the last. A word counts as a token.

    Args:
        *script: Each answer is a text, a `call`, an exception to raise, or a list of those. It may also be a
            function that gets the request's LangChain messages and returns such an answer.
    """

    script: list[Any]
    requests: list[list[BaseMessage]] = Field(default_factory=list, description="Each request's messages.")
    prompts: list[str] = Field(default_factory=list, description="Each request as one text.")
    tools: list[list[str]] = Field(default_factory=list, description="The tools that each request offered.")

    def __init__(self, *script: Any) -> None:
        if not script:
            raise InputError("ScriptedModel needs at least one answer.")
        super().__init__(script=list(script))

    @property
    def _llm_type(self) -> str:
        return "scripted"

    def bind_tools(self, tools: Sequence[Any], **options: Any) -> Runnable[Any, AIMessage]:
        return self.bind(tools=[convert_to_openai_tool(tool) for tool in tools], **options)

    def _answer(self, messages: list[BaseMessage], options: dict[str, Any]) -> Any:
        answer = self.script[min(len(self.requests), len(self.script) - 1)]
        self.requests.append(messages)
        self.prompts.append("\n\n".join(map(_as_text, messages)))
        self.tools.append([tool["function"]["name"] for tool in options.get("tools", ())])
        return answer

    def _pieces(self, messages: list[BaseMessage], options: dict[str, Any]) -> Iterator[Piece]:
        number, answer = len(self.requests), self._answer(messages, options)
        answer = answer(messages) if callable(answer) else answer
        for at, piece in enumerate(answer if isinstance(answer, list) else [answer]):
            if isinstance(piece, Exception):
                raise piece
            if isinstance(piece, ScriptedCall):
                yield {"id": f"call_{number}_{at}", "function": piece._asdict()}
            else:
                yield from re.findall(r"\S+\s*|\s+", piece if isinstance(piece, str) else json.dumps(piece))

    def _usage(self, written: int) -> UsageMetadata:
        read = len(self.prompts[-1].split())
        return {"input_tokens": read, "output_tokens": written, "total_tokens": read + written}

    def _generate(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **options: Any
    ) -> ChatResult:
        pieces = list(self._pieces(messages, options))
        calls, invalid = default_tool_parser([it for it in pieces if isinstance(it, dict)])
        text, usage = "".join(it for it in pieces if isinstance(it, str)), self._usage(len(pieces))
        message = AIMessage(text, tool_calls=calls, invalid_tool_calls=invalid, usage_metadata=usage)
        return ChatResult(generations=[ChatGeneration(message=message)])

    def _stream(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **options: Any
    ) -> Iterator[ChatGenerationChunk]:
        count = 0
        for count, piece in enumerate(self._pieces(messages, options), 1):
            if isinstance(piece, str):
                yield ChatGenerationChunk(message=AIMessageChunk(content=piece))
                continue
            # A provider sends a call's arguments in parts, too.
            name, arguments = piece["function"].values()
            first = tool_call_chunk(id=piece["id"], name=name, args=arguments[:3], index=count)
            for part in (first, tool_call_chunk(args=arguments[3:], index=count)):
                yield ChatGenerationChunk(message=AIMessageChunk(content="", tool_call_chunks=[part]))
        yield ChatGenerationChunk(message=AIMessageChunk(content="", usage_metadata=self._usage(count)))


def _as_text(message: BaseMessage) -> str:
    calls = getattr(message, "tool_calls", [])
    lines = [message.text, *(f"{it['name']}({json.dumps(it['args'], ensure_ascii=False)})" for it in calls)]
    return "\n".join(filter(None, lines))
