"""The two model backends, litellm and LangChain. Each yields text and records the rest in the Exchange."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any

from tenacity import Retrying, retry_if_exception, stop_after_attempt, wait_exponential

from kaiverse.base.transcript import Usage, new_call_id
from kaiverse.language.model.exchange import (
    CACHE_MARK,
    Exchange,
    NoToolCallingError,
    marked_for_cache,
)
from kaiverse.language.model.settings import ModelSettings, Target, targets
from kaiverse.language.model.steering import logit_bias
from kaiverse.language.model.text import CutOffError
from kaiverse.language.provider import (
    declare,
    import_litellm,
    lacks_tool_calling,
    lacks_vision,
    missing_keys,
    needs_cache_marks,
)

if TYPE_CHECKING:
    from langchain_core.language_models import LanguageModelInput
    from langchain_core.messages import AIMessage
    from langchain_core.runnables import Runnable, RunnableConfig

    ChatModel = Runnable[LanguageModelInput, AIMessage]

UNSTREAMED: "RunnableConfig" = {"tags": ["nostream"]}
"""Keeps plans and unchecked words out of LangGraph's stream of messages."""
FIRST_PAUSE, LONGEST_PAUSE = 0.25, 4.0
"""Seconds between attempts."""
THINK_APART = ("openai/", "anthropic/", "gemini/")
"""These providers never put reasoning in an answer's text, unless a custom address is set."""
CUT_OFF = ("length", "max_tokens", "content_filter", "refusal", "safety", "recitation")
"""Finish reasons that mean an answer was cut off. litellm uses two; LangChain passes on the provider's."""
THOUGHTS = {
    "thinking_blocks": True,
    "reasoning_content": True,
    "reasoning_items": True,
    "provider_specific_fields": {"thought_signatures", "reasoning_details"},
}
"""The fields of litellm's message that a provider needs back with its calls."""
SMALLEST_CONTEXT, ANSWER_TOKENS, IMAGE_TOKENS = 4096, 1024, 1024

_IMAGE = re.compile(r";base64,[\w+/=]+")
_TOOLS_REFUSED = re.compile(
    r"not support (?:tools|parameters: \[[^]]*'tools')"  # Ollama, and litellm itself.
    r"|--enable-auto-tool-choice"  # vLLM.
    r"|tools param requires --jinja|unsupported param: tools"  # llama.cpp.
    r"|no endpoints found that support tool use"  # OpenRouter.
    r"|(?:tools|tool use|(?:tool|function) calling)\W* (?:is|are) not (?:supported|enabled)",
    re.IGNORECASE,
)


class MissingKeyError(Exception):
    """No API key is set. The message names the environment variables that could hold it."""


def _is_transient(error: BaseException) -> bool:
    status = getattr(error, "status_code", 0)
    return status in (408, 409, 429) or status >= 500


def _raise_if_tools_refused(error: Exception, exchange: Exchange) -> None:
    found = _TOOLS_REFUSED.search(str(error)) if exchange.tools else None
    # A provider's error may quote the prompt, whose words must not turn tool calling off.
    if found and found[0] not in str([exchange.prompt, exchange.tools]):
        raise NoToolCallingError from error


def _context_size(request: dict[str, Any]) -> int:
    """Return a power of two that holds the prompt and the answer. With no tokenizer, it overestimates."""
    text, images = _IMAGE.subn(
        "", json.dumps([request["messages"], request.get("tools")], ensure_ascii=False)
    )
    # Many models spend a token on each digit.
    tokens = len(text.encode(errors="replace")) // 3 + sum(map(text.count, "0123456789"))
    tokens += images * IMAGE_TOKENS + request.get("max_tokens", ANSWER_TOKENS)
    return 1 << int.bit_length(tokens - 1)


class Litellm:
    def __init__(self, name: str, settings: ModelSettings) -> None:
        self.name, self._settings = name, settings
        self.thinks_apart = name.startswith(THINK_APART) and not (settings.api_base or settings.fallbacks)
        self._targets: list[Target] = []
        self._streams = True
        self._context_size = SMALLEST_CONTEXT

    @cached_property
    def calls_tools(self) -> bool:
        self.prepare()
        return not any(lacks_tool_calling(target["model"]) for target in self._targets)

    @cached_property
    def takes_pictures(self) -> bool:
        self.prepare()
        return not lacks_vision(self.name)

    def prepare(self) -> None:
        import_litellm()
        self._targets = self._targets or targets(self.name, self._settings)
        for target in self._targets:
            declare(target["model"])

    def call(self, exchange: Exchange) -> Iterator[str]:
        retrying = Retrying(
            stop=stop_after_attempt(1 + self._settings.retries),
            wait=wait_exponential(FIRST_PAUSE, LONGEST_PAUSE),
            retry=retry_if_exception(_is_transient),
            reraise=True,
        )
        for target in self._targets:
            try:
                pieces = retrying(self._attempt, target, exchange)
                break
            except Exception as error:
                if target is self._targets[-1] or isinstance(error, NoToolCallingError):
                    raise
        yield from pieces

    def _request(self, target: Target, exchange: Exchange) -> dict[str, Any]:
        model = target["model"]
        messages, tools = exchange.messages_for(model), list(exchange.tools)
        if needs_cache_marks(model):
            messages = marked_for_cache(messages, may_go_on=bool(tools))
            tools[-1:] = [tool | CACHE_MARK for tool in tools[-1:]]
        # litellm's own retries come on top of those of OpenAI's client, so both are off.
        request = {"messages": messages, "timeout": self._settings.timeout, "num_retries": 0}
        request |= self._settings.options() | target
        if tools:
            request["tools"] = tools
        if exchange.schema is not None:
            request["response_format"] = {
                "type": "json_schema",
                "json_schema": {"name": "answer", "schema": exchange.schema},
            }
        if model.startswith("ollama"):
            # Ollama silently drops the start of a longer prompt, and reloads the model for each new size.
            self._context_size = max(_context_size(request), self._context_size)
            request.setdefault("num_ctx", self._context_size)
        if bias := logit_bias(request, self._settings.steer_words, exchange.favoured):
            request["logit_bias"] = bias
        return request

    def _attempt(self, target: Target, exchange: Exchange) -> Iterator[str]:
        """Make one attempt and wait for its first piece. After that it is too late to retry."""
        request = self._request(target, exchange)
        pieces = (self._streamed if exchange.stream and self._streams else self._whole)(request, exchange)
        try:
            return chain([next(pieces, "")], pieces)
        except Exception as error:
            _raise_if_tools_refused(error, exchange)
            # litellm reports OpenAI's missing key as a fault of the server.
            of_key = getattr(error, "status_code", 0) == 401 or "api_key" in str(error).lower()
            if of_key and "api_key" not in request and (names := missing_keys(request["model"])):
                raise MissingKeyError(" or ".join(names)) from error
            raise

    def _whole(self, request: dict[str, Any], exchange: Exchange) -> Iterator[str]:
        response = import_litellm().completion(**request)
        self._record(response, request["model"], exchange)
        yield response.choices[0].message.content or ""
        if response.choices[0].finish_reason in CUT_OFF:
            raise CutOffError

    def _streamed(self, request: dict[str, Any], exchange: Exchange) -> Iterator[str]:
        litellm = import_litellm()
        chunks: list[Any] = []
        # litellm requests token usage by default only at OpenAI's own address.
        for chunk in litellm.completion(**request, stream=True, stream_options={"include_usage": True}):
            delta = chunk.choices[0].delta if chunk.choices else None
            if not chunks and request["model"].startswith("ollama") and hasattr(delta, "reasoning_content"):
                # litellm strips the <think> tags from Ollama's stream, so thoughts look like the answer.
                self._streams = False
                yield from self._whole(request, exchange)
                return
            for call in getattr(delta, "tool_calls", None) or ():
                if call.function.name and not call.id:  # litellm would leave this call out of the answer.
                    call.id = new_call_id()
            chunks.append(chunk)
            yield getattr(delta, "content", None) or ""
        if response := litellm.stream_chunk_builder(chunks, messages=request["messages"]):
            self._record(response, request["model"], exchange)
        if any(choice.finish_reason in CUT_OFF for chunk in chunks for choice in chunk.choices):
            raise CutOffError

    def _record(self, response: Any, model: str, exchange: Exchange) -> None:
        self._count(response, exchange.usage)
        message = response.choices[0].message
        if calls := message.tool_calls:
            for call in calls:
                exchange.add_call(call.id, call.function.name, call.function.arguments)
            signatures = [
                call.model_dump(include={"provider_specific_fields", "extra_content"}, exclude_none=True)
                for call in calls
            ]
            exchange.keep(model, message.model_dump(include=THOUGHTS), signatures)

    def _count(self, response: Any, usage: Usage) -> None:
        if counted := getattr(response, "usage", None):
            usage.input_tokens, usage.output_tokens = counted.prompt_tokens, counted.completion_tokens
            with suppress(Exception):  # litellm raises a bare Exception for a model with no price.
                usage.cost = import_litellm().completion_cost(response)


class LangChain:
    thinks_apart = False

    def __init__(self, model: "ChatModel", settings: ModelSettings) -> None:
        self.name, self._model, self._settings = type(model).__name__, model, settings

    @cached_property
    def calls_tools(self) -> bool:
        return _binds_tools(self._model)

    @property
    def takes_pictures(self) -> bool:
        return (getattr(self._model, "profile", None) or {}).get("image_inputs") is not False

    def prepare(self) -> None:
        """Do nothing, since whoever built the model has already imported all that it needs."""

    def call(self, exchange: Exchange) -> Iterator[str]:
        parts = []
        try:
            for part in self._parts(exchange):
                parts.append(part)
                if counted := part.usage_metadata:
                    exchange.usage.input_tokens += counted["input_tokens"]
                    exchange.usage.output_tokens += counted["output_tokens"]
                yield part.text
        except Exception as error:
            _raise_if_tools_refused(error, exchange)
            raise
        if any(part.tool_calls or part.invalid_tool_calls for part in parts):
            self._record(parts[0] + parts[1:] if parts[1:] else parts[0], exchange)
        # Each integration has its own name for the field.
        fields = (field for part in parts for field in part.response_metadata.items())
        if any(key.lower().endswith("reason") and str(value).lower() in CUT_OFF for key, value in fields):
            raise CutOffError

    def _parts(self, exchange: Exchange) -> "Iterator[AIMessage]":
        # Not every chat model has structured output, so the schema goes in the prompt alone.
        messages = exchange.messages_for(self.name)
        model, options = _with_options(self._model, self._settings.options())
        if self.name == "ChatAnthropic":
            messages = marked_for_cache(messages, may_go_on=bool(exchange.tools))
        try:
            model = _with_tools(model, exchange.tools) if exchange.tools else model
        except NotImplementedError as error:
            raise NoToolCallingError from error
        if exchange.stream:
            return model.stream(messages, UNSTREAMED, **options)
        return iter([model.invoke(messages, UNSTREAMED, **options)])

    def _record(self, message: Any, exchange: Exchange) -> None:
        # A stream's own `tool_calls` complete half-written JSON by guessing, so its raw text is read.
        if chunks := getattr(message, "tool_call_chunks", None):
            for call in chunks:
                exchange.add_call(call["id"], call["name"], call["args"] or "")
        else:
            for call in message.tool_calls:
                exchange.add_call(call["id"], call["name"], call["args"])
            for call in message.invalid_tool_calls:
                exchange.add_call(call["id"], call["name"], None)
        extras, metadata = message.additional_kwargs, message.response_metadata
        needed = {
            "content": message.content if isinstance(message.content, list) else None,
            "additional_kwargs": {key: it for key, it in extras.items() if it and key != "tool_calls"},
            # These two say how the blocks of the content are to be read.
            "response_metadata": {
                key: metadata[key] for key in ("model_provider", "output_version") if key in metadata
            },
        }
        exchange.keep(self.name, needed)


def _with_options(model: Any, options: dict[str, Any]) -> tuple["ChatModel", dict[str, Any]]:
    """Return a model with the options that are fields of its own, and the rest, which go with each call.

    ChatOllama refuses them in a call, and has its own name for the longest answer.
    """
    fields = getattr(type(model), "model_fields", {})
    renamed = {"max_tokens": "num_predict"} if "num_predict" in fields else {}
    options = {renamed.get(key, key): value for key, value in options.items()}
    own = {key: value for key, value in options.items() if key in fields}
    return model.model_copy(update=own) if own else model, {key: options[key] for key in options.keys() - own}


def _binds_tools(model: Any) -> bool:
    from langchain_core.language_models import BaseChatModel
    from langchain_core.runnables.base import RunnableBindingBase
    from langchain_core.runnables.fallbacks import RunnableWithFallbacks

    if isinstance(model, RunnableWithFallbacks):
        return all(map(_binds_tools, model.runnables))
    if isinstance(model, RunnableBindingBase):
        return _binds_tools(model.bound)
    method = getattr(model, "bind_tools", None)
    return method is not None and getattr(method, "__func__", None) is not BaseChatModel.bind_tools


def _with_tools(model: Any, tools: Sequence[dict[str, Any]]) -> "ChatModel":
    """Bind inside any wrappers, since a wrapper's own `bind_tools` drops its arguments, or is missing."""
    from langchain_core.runnables.base import RunnableBindingBase
    from langchain_core.runnables.fallbacks import RunnableWithFallbacks

    if isinstance(model, RunnableWithFallbacks):
        first, *others = (_with_tools(it, tools) for it in model.runnables)
        return model.model_copy(update={"runnable": first, "fallbacks": others})
    if isinstance(model, RunnableBindingBase):
        return model.model_copy(update={"bound": _with_tools(model.bound, tools)})
    bound: ChatModel = model.bind_tools(list(tools))
    return bound
