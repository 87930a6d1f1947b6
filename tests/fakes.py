"""Scripted chat models: the one part that the tests fake."""

import json
import re
from typing import Any, NamedTuple

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.messages.tool import default_tool_parser
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import Field


class ScriptedModel(BaseChatModel):
    """`ScriptedModel("Hi.", {"a": 1}, RuntimeError())` gives each answer in turn, then repeats the last.

    An answer is text, a dict (sent as JSON), an exception (raised), or a function from the prompt's text to
    one of those. A list is a stream of such pieces. A word counts as one token.
    """

    script: list[Any]
    prompts: list[str] = Field(default_factory=list)
    """The text of each call's messages, joined by blank lines."""
    options: list[dict] = Field(default_factory=list)
    """Each call's keyword arguments, where tools and sampling parameters would show."""

    def __init__(self, *script):
        super().__init__(script=list(script))

    @property
    def _llm_type(self):
        return "scripted"

    def _pieces(self, messages, options):
        answer = self.script[min(len(self.prompts), len(self.script) - 1)]
        prompt = "\n\n".join(message.text for message in messages)
        self.prompts.append(prompt)
        self.options.append(options)
        answer = answer(prompt) if callable(answer) else answer
        for piece in answer if isinstance(answer, list) else [answer]:
            if isinstance(piece, Exception):
                raise piece
            yield from re.findall(r"\S+\s*|\s+", piece if isinstance(piece, str) else json.dumps(piece))

    def _usage(self, pieces):
        read = len(self.prompts[-1].split())
        return {"input_tokens": read, "output_tokens": len(pieces), "total_tokens": read + len(pieces)}

    def _generate(self, messages, stop=None, run_manager=None, **options):
        pieces = list(self._pieces(messages, options))
        message = AIMessage("".join(pieces), usage_metadata=self._usage(pieces))
        return ChatResult(generations=[ChatGeneration(message=message)])

    def _stream(self, messages, stop=None, run_manager=None, **options):
        pieces = []
        for piece in self._pieces(messages, options):
            pieces.append(piece)
            yield ChatGenerationChunk(message=AIMessageChunk(piece))
        yield ChatGenerationChunk(message=AIMessageChunk("", usage_metadata=self._usage(pieces)))


def planner(*plans, says="All right."):
    """Gives each plan in turn to planning requests (the last for ever), and `says` to others."""
    waiting = list(plans)

    def answer(prompt):
        if "```python" not in prompt:
            return says
        plan = waiting.pop(0) if waiting[1:] else waiting[0]
        return f"```python\n{plan(prompt) if callable(plan) else plan}\n```"

    return ScriptedModel(answer)


def planning_prompts(model):
    return [prompt for prompt in model.prompts if "```python" in prompt]


class Call(NamedTuple):
    """A scripted call. Its arguments are JSON text, so a test can also give broken ones."""

    name: str
    arguments: str


def call(name, /, **arguments):
    return Call(name, json.dumps(arguments, ensure_ascii=False))


class CallingModel(BaseChatModel):
    """`CallingModel(call("add", a=1), "Done.")` gives each answer in turn, then repeats the last.

    An answer is text, a call, an exception (raised), a list of those, or a function from the list of
    messages to one of these. A word or a call counts as one token.
    """

    script: list[Any]
    requests: list[list] = Field(default_factory=list)
    """Each request's LangChain messages."""
    prompts: list[str] = Field(default_factory=list)
    """The text of each request's messages and their calls, joined by blank lines."""
    tools: list[list[str]] = Field(default_factory=list)
    """The names of the tools that were bound for each request."""

    def __init__(self, *script):
        super().__init__(script=list(script))

    @property
    def _llm_type(self):
        return "calling"

    def bind_tools(self, tools, **options):
        return self.bind(tools=[convert_to_openai_tool(tool) for tool in tools], **options)

    def _pieces(self, messages, tools):
        """Words, and calls in OpenAI's form."""
        number = len(self.requests)
        self.requests.append(messages)
        self.prompts.append("\n\n".join(map(_all_text, messages)))
        self.tools.append([tool["function"]["name"] for tool in tools])
        answer = self.script[min(number, len(self.script) - 1)]
        answer = answer(messages) if callable(answer) else answer
        for at, piece in enumerate(answer if isinstance(answer, list) else [answer]):
            if isinstance(piece, Exception):
                raise piece
            if isinstance(piece, Call):
                yield {"id": f"call_{number}_{at}", "function": piece._asdict()}
            else:
                yield from re.findall(r"\S+\s*|\s+", piece)

    _usage = ScriptedModel._usage

    def _generate(self, messages, stop=None, run_manager=None, tools=(), **options):
        pieces = list(self._pieces(messages, tools))
        calls, invalid = default_tool_parser([it for it in pieces if isinstance(it, dict)])
        text = "".join(it for it in pieces if isinstance(it, str))
        message = AIMessage(
            text, tool_calls=calls, invalid_tool_calls=invalid, usage_metadata=self._usage(pieces)
        )
        return ChatResult(generations=[ChatGeneration(message=message)])

    def _stream(self, messages, stop=None, run_manager=None, tools=(), **options):
        pieces = []
        for piece in self._pieces(messages, tools):
            pieces.append(piece)
            if isinstance(piece, str):
                yield ChatGenerationChunk(message=AIMessageChunk(piece))
                continue
            name, arguments = piece["function"].values()
            for part in ({"id": piece["id"], "name": name, "args": arguments[:3]}, {"args": arguments[3:]}):
                chunks = [part | {"index": len(pieces)}]
                yield ChatGenerationChunk(message=AIMessageChunk("", tool_call_chunks=chunks))
        yield ChatGenerationChunk(message=AIMessageChunk("", usage_metadata=self._usage(pieces)))


def _all_text(message):
    calls = getattr(message, "tool_calls", [])
    lines = [message.text, *(f"{it['name']}({json.dumps(it['args'], ensure_ascii=False)})" for it in calls)]
    return "\n".join(filter(None, lines))


def say(model_client, prompt, stream=False, **options):
    """The words of a model's answer. A streamed one is put together from the pieces that were sent."""
    pieces = []
    answer = model_client.answer(prompt, on_text=pieces.append if stream else None, **options)
    return "".join(pieces) if stream else answer.text
