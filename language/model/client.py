"""The model client. It calls a language model, and never passes off a failure as the model's words."""

import json
import logging
import threading
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from contextvars import ContextVar, copy_context
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any, Protocol

from kaiverse.base.data import storable
from kaiverse.base.errors import InputError, LimitError
from kaiverse.base.transcript import Usage
from kaiverse.language.model.backends import LONGEST_PAUSE, LangChain, Litellm, MissingKeyError
from kaiverse.language.model.exchange import Exchange, Messages, ModelAnswer, ModelError, NoToolCallingError
from kaiverse.language.model.settings import ModelSettings
from kaiverse.language.model.text import Thinking, sentences_before_calls
from kaiverse.language.model.tracing import traced
from kaiverse.language.text import bundled

if TYPE_CHECKING:
    from kaiverse.language.model.backends import ChatModel

GRACE_SECONDS = 1.0  # Added to each attempt, so that litellm's own time-out comes first.
LULL_SECONDS = 2.0

log = logging.getLogger("kaiverse")
_tallies: ContextVar[tuple[tuple[Usage, str | None], ...]] = ContextVar("tallies", default=())
"""Each open tally, with the user for whom its calls are made."""
CHARS_A_TOKEN, MAX_ESTIMATED_CHARS = 4, 400_000


class Meter(Protocol):
    """Counts tokens towards the owner's limits."""

    def add(self, user: str | None, tokens: int, cost: float) -> None: ...

    def check_tokens(self, user: str | None) -> None:
        """Raise LimitError if no more may be spent."""


class ModelClient:
    """One model, by its litellm name or as a LangChain chat model. Safe to share between threads."""

    def __init__(self, model: "str | ChatModel", settings: ModelSettings, meter: Meter | None = None) -> None:
        if not (model.strip() if isinstance(model, str) else hasattr(model, "invoke")):
            raise InputError(
                "The model must be a litellm name, such as 'ollama_chat/llama3.2', or a chat model."
            )
        self._backend = Litellm(model, settings) if isinstance(model, str) else LangChain(model, settings)
        self._thinking = Thinking(unmarked=False if self._backend.thinks_apart else None)
        self._refused_tools, self._meter = False, meter
        each = (1 + settings.retries) * (settings.timeout + GRACE_SECONDS) + settings.retries * LONGEST_PAUSE
        self._max_seconds = each * (1 + len(settings.fallbacks))

    @property
    def calls_tools(self) -> bool:
        """False if the model or a fallback is known to have no tool calling, or has refused tools."""
        return not self._refused_tools and self._backend.calls_tools

    @property
    def takes_pictures(self) -> bool:
        """False only if the model is known not to."""
        return self._backend.takes_pictures

    def answer(
        self,
        prompt: Messages,
        tools: Sequence[dict[str, Any]] = (),
        *,
        on_text: Callable[[str], object] | None = None,
        favoured: Sequence[str] = (),
    ) -> ModelAnswer:
        """Return the model's words and its calls of `tools`, which are in OpenAI's form.

        `on_text` gets each sentence or line as it comes, except the last one before calls. Any fault is a
        warning and a ModelError. A model that takes no tools raises NoToolCallingError, with no warning.
        With `steer_words` set, a provider that takes a logit bias leans toward the `favoured` words.
        """
        exchange = Exchange(prompt, tools, stream=on_text is not None, favoured=favoured)
        with closing(self._sentences(exchange)) as sentences:
            for sentence in sentences:
                if on_text is not None:
                    on_text(sentence)
        if not (exchange.text or exchange.calls):
            raise self._fault("its answer was empty")
        return ModelAnswer(text=exchange.text, calls=exchange.calls, provider_data=exchange.provider_data)

    def structured(self, prompt: str, schema: dict[str, Any]) -> dict[str, Any] | None:
        """Ask once for a JSON object that fits the schema. A failure logs a warning and returns None."""
        import jsonschema

        template = bundled("kaiverse.language", "prompts.toml")["structured"]
        request = template.format(prompt=prompt, schema=json.dumps(schema))
        try:
            text = "".join(self._sentences(Exchange([{"role": "user", "content": request}], schema=schema)))
            # Models like to put a code fence or a remark around the object.
            value: dict[str, Any] = json.JSONDecoder().raw_decode(text, text.index("{"))[0]
            jsonschema.validate(value, schema)
        except ModelError:
            return None
        except (ValueError, jsonschema.ValidationError):
            self._fault("its answer was not the JSON asked for")
            return None
        return value

    @contextmanager
    def tally(self, user: str | None = None) -> Iterator[Usage]:
        """Sum the tokens and cost of the calls made inside, in this context, and charge them to the user."""
        usage = Usage()
        token = _tallies.set((*_tallies.get(), (usage, user)))
        try:
            yield usage
        finally:
            _tallies.reset(token)

    def _sentences(self, exchange: Exchange) -> Generator[str, None, None]:
        """Call the model and yield its words. Any failure becomes a warning and a ModelError."""
        tallies = _tallies.get()
        if (
            self._meter and not tallies
        ):  # A turn is checked when it begins, but background work is checked here.
            try:
                self._meter.check_tokens(None)
            except LimitError as error:
                raise ModelError(str(error)) from error
        try:
            self._backend.prepare()  # Outside the time-out: the first import takes seconds.
            if exchange.tools and not self.calls_tools:
                raise NoToolCallingError
            with (
                traced(self._backend.name, exchange) if isinstance(self._backend, Litellm) else nullcontext()
            ):
                pieces = _read_on_a_thread(self._backend.call(exchange), self._max_seconds)
                spoken = self._thinking.dropped(pieces, time.monotonic() + self._max_seconds)
                yield from sentences_before_calls(map(_checked, spoken), exchange)
        except NoToolCallingError as error:
            self._refused_tools, exchange.usage.calls = True, 0
            raise NoToolCallingError(f"The model {self._backend.name} has no tool calling.") from error
        except Exception as error:
            raise self._fault(_cause(error)) from error
        finally:
            for tally, _ in tallies:
                tally.add(exchange.usage)
            if self._meter and (tokens := _tokens_of(exchange)):
                self._meter.add(tallies[-1][1] if tallies else None, tokens, exchange.usage.cost)

    def _fault(self, cause: str) -> ModelError:
        message = f"The model {self._backend.name} failed: {cause}."
        log.warning(message)
        return ModelError(message)


def _tokens_of(exchange: Exchange) -> int:
    """Return the provider's count. If it answered and gave none, estimate one, so that limits still hold."""
    if (counted := exchange.usage.input_tokens + exchange.usage.output_tokens) or not (
        exchange.text or exchange.calls
    ):
        return counted
    return (
        min(len(str([exchange.prompt, exchange.tools, exchange.text])), MAX_ESTIMATED_CHARS) // CHARS_A_TOKEN
    )


def _checked(piece: str) -> str:
    if storable(piece) != piece:
        raise UnicodeError
    return piece


def _cause(error: BaseException) -> str:
    """The kind of fault, without the provider's text, which may quote the user."""
    status = getattr(error, "status_code", None)
    advice = bundled("kaiverse.language", "prompts.toml")["advice"].get(type(error).__name__)
    if isinstance(error, MissingKeyError):
        return str(advice).format(error)
    return type(error).__name__ + (f" (HTTP {status})" if status else "") + (f"; {advice}" if advice else "")


def _read_on_a_thread(pieces: Iterator[str], max_seconds: float) -> Iterator[str]:
    """Read on a thread, since a chat model has no common time-out and a provider can stall mid-answer."""
    queue: SimpleQueue[str | Exception | None] = SimpleQueue()
    abandoned = threading.Event()

    def read() -> None:
        try:
            for piece in pieces:
                if abandoned.is_set():
                    return
                if piece:
                    queue.put(piece)
            queue.put(None)
        except Exception as error:
            queue.put(error)

    threading.Thread(target=copy_context().run, args=[read], name="kaiverse-model", daemon=True).start()
    try:
        yield from _from_queue(queue, max_seconds)
    finally:
        abandoned.set()


def _from_queue(queue: SimpleQueue[str | Exception | None], max_seconds: float) -> Iterator[str]:
    """Yield pieces from the queue, and an empty one for each pause. Time out after `max_seconds` seconds."""
    last_piece_at = time.monotonic()
    while (left := last_piece_at + max_seconds - time.monotonic()) > 0:
        try:
            item = queue.get(timeout=min(left, LULL_SECONDS))
        except Empty:
            if left > LULL_SECONDS:
                yield ""
            continue
        if item is None:
            return
        if isinstance(item, Exception):
            raise item
        yield item
        last_piece_at = time.monotonic()
    raise TimeoutError
