"""Call a tool with a time limit, and turn its output or error into a ToolResult."""

import asyncio
import inspect
import json
import threading
from collections.abc import Awaitable
from concurrent.futures import Future, wait
from contextlib import suppress
from contextvars import ContextVar, copy_context
from decimal import Decimal
from functools import cache
from typing import Any

from langchain_core.messages import ToolMessage
from langchain_core.runnables.config import ensure_config, get_callback_manager_for_config
from langgraph.errors import GraphBubbleUp

from kaiverse.base.data import as_data, as_exact_data, storable
from kaiverse.language.plain import in_line, in_words
from kaiverse.tools.effects import changes, looks_up
from kaiverse.tools.schema import name_words
from kaiverse.tools.tool import Arguments, CallContext, Tool, ToolResult

MAX_SHOWN_CHARS = 8_000
MAX_VALUE_CHARS = 1_000_000
ERROR_FIELD_WORDS = {"error", "message", "msg", "detail", "details", "reason", "hint", "code", "type"}
"""A field whose name ends in one of these words describes an error, and is not data."""

BLOCK_FIELDS = {"type", "text", "id", "index", "annotations", "extras", "meta", "_meta", "cache_control"}

callers_loop: ContextVar[asyncio.AbstractEventLoop | None] = ContextVar("callers_loop", default=None)
"""Set by `aask` and `arun`: an async tool's clients often belong to the caller's event loop."""


@cache
def background_loop() -> asyncio.AbstractEventLoop:
    """Return the loop on which MCP sessions run, and async tools too if the caller has no event loop."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=_keep_running, args=[loop], name="kaiverse-async-tools", daemon=True).start()
    return loop


def _keep_running(loop: asyncio.AbstractEventLoop) -> None:
    while True:
        try:
            loop.run_forever()
        except (SystemExit, KeyboardInterrupt):  # Raised by a tool's task. Other tools need the loop.
            continue


async def _contained(pending: Awaitable[Any]) -> Any:
    """Turn SystemExit and KeyboardInterrupt into errors, as asyncio would stop the whole loop for them."""
    try:
        return await pending
    except (SystemExit, KeyboardInterrupt) as error:
        raise RuntimeError(f"it tried to end the process ({type(error).__name__})") from None


def _awaited(pending: Awaitable[Any], timeout: float) -> Any:
    loop = callers_loop.get() or background_loop()
    return asyncio.run_coroutine_threadsafe(asyncio.wait_for(_contained(pending), timeout), loop).result()


def media_note(mime_type: object) -> str:
    return f"[A file ({mime_type or 'of an unknown type'}) came back, which I cannot show.]"


def _media(block: Any) -> str | None:
    """Return a note to show instead of a base64 image, sound or file, or None for any other block."""
    if not isinstance(block, dict) or block.get("type") not in ("image", "audio", "video", "file"):
        return None
    mime_type = block.get("mimeType") or block.get("mime_type")
    return media_note(mime_type) if mime_type and block.keys() & {"data", "base64"} else None


def _is_text_block(item: Any) -> bool:
    """A record that has `type` and `text` among fields of its own, as a chat message does, is no block."""
    return (
        isinstance(item, dict)
        and item.get("type") == "text"
        and "text" in item
        and item.keys() <= BLOCK_FIELDS
    )


def _without_blocks(value: Any) -> Any:
    """Unwrap the content blocks in which MCP and LangChain put text and media."""
    texts = [
        str(it["text"]) if _is_text_block(it) else _media(it)
        for it in (value if isinstance(value, list) else [])
    ]
    return "\n".join(map(str, texts)) if texts and None not in texts else _media(value) or value


def _from_json(value: Any) -> Any:
    """Parse a text that is a JSON object or array. Return anything else unchanged."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return as_data(json.loads(value))
    return value


def _reports_error(tool: Tool, arguments: Arguments, record: dict[str, Any]) -> bool:
    """Whether a record is the call's own error, and not a log row or a job's status that holds one."""
    error, acts = record.get("error"), not looks_up(tool)
    if not error or type(error) in (int, float, Decimal):  # A number is a count or a measure.
        return False
    if acts and (record.get("ok") is False or record.get("success") is False):
        return True

    def is_data(name: str, value: Any) -> bool:
        words = name_words(name)
        if name == "status":  # In a look-up, "failed" is the state of the thing that was looked up.
            return not acts and isinstance(value, str) and value.lower() != "error"
        if acts and name in arguments:  # A refusal often repeats what it was asked to act on.
            return "error" in arguments
        about_call = words in (["ok"], ["success"], ["retryable"], ["request", "id"], ["trace", "id"])
        about_error = words[:1] == ["error"] or not ERROR_FIELD_WORDS.isdisjoint(words[-1:])
        return not about_call and not about_error and value not in (None, "", [], {})

    return not any(is_data(name, value) for name, value in record.items())


def _failure(tool: Tool, arguments: Arguments, value: Any) -> str | None:
    """Return the cause if the value reports a failure: False, "Error: ..." or an error record. Else None."""
    if value is False:
        answers = tool.options.read_only or (
            (tool.returns or {}).get("type") == "boolean" and not changes(tool)
        )
        return None if answers else "it reported no success."
    if isinstance(value, str) and value.startswith("Error: "):
        return value.removeprefix("Error: ")
    if not isinstance(value, dict) or not _reports_error(tool, arguments, value):
        return None
    return in_line(value["error"] if len(value) == 1 else value)


def _judged(tool: Tool, arguments: Arguments, output: Any) -> ToolResult:
    if isinstance(output, ToolResult):
        return output
    message = output if isinstance(output, ToolMessage) else None
    said = _without_blocks(as_exact_data(message.content if message else output))
    value = _from_json(said)
    cause = in_line(said) if message and message.status == "error" else _failure(tool, arguments, value)
    if cause is not None:
        return ToolResult(kind="error", text=f"{tool.label} failed: {cause}", returned=True)
    if said in (None, "", [], {}) or (value is True and changes(tool)):
        acted = changes(tool) or (value is None and not looks_up(tool))
        text = f"Done: {tool.title.lower()}." if acted else f"{tool.label} gave nothing back."
        return ToolResult(kind="ok", text=text, value=value)
    return ToolResult(kind="ok", text=in_words(said), value=value)


def _attempt(tool: Tool, arguments: Arguments, call: CallContext) -> ToolResult | GraphBubbleUp:
    try:
        output = tool.call(arguments, call)
        output = _awaited(output, call.timeout) if inspect.isawaitable(output) else output
        return _judged(tool, arguments, output)
    except GraphBubbleUp as pause:
        return pause
    except PermissionError as error:
        return ToolResult(kind="refused", text=f"{tool.label} refused: {error}")
    except TimeoutError as error:
        return _timed_out(tool, str(error) or f"no answer in {call.timeout:g} seconds")
    except BaseException as error:  # Even sys.exit() in a tool is only that tool's failure.
        return ToolResult(kind="error", text=f"{tool.label} failed: {str(error) or type(error).__name__}")


def _timed_out(tool: Tool, cause: str) -> ToolResult:
    doubt = "" if tool.options.read_only else " It may still have had its effect."
    return ToolResult(kind="timeout", text=f"{tool.label} timed out: {cause}.{doubt}")


def shown(text: str) -> str:
    """Cut a text to the length that a reply may show."""
    if len(text) <= MAX_SHOWN_CHARS:
        return text
    return f"{text[:MAX_SHOWN_CHARS]}… [cut: {len(text):,} characters in all]"


def _capped(result: ToolResult) -> ToolResult:
    # Half a result must not be passed on as if it were whole.
    if result.kind == "ok" and len(result.text) > MAX_VALUE_CHARS:
        result.value, result.too_long = None, True
    result.text = shown(storable(result.text))
    return result


def call_tool(tool: Tool, arguments: Arguments, call: CallContext) -> ToolResult:
    """Call the tool, and see that LangChain's callbacks hear of it.

    Only LangGraph's control exceptions, such as an `interrupt` in the tool, are raised.
    """
    if tool.reports_itself:
        return _call_in_time(tool, arguments, call)
    shown_arguments = {} if tool.erases else as_data(arguments)
    trace = get_callback_manager_for_config(ensure_config()).on_tool_start(
        {"name": tool.name, "description": tool.description},
        str(shown_arguments),
        name=tool.name,
        inputs=shown_arguments,
    )
    result = _call_in_time(tool, arguments, call)
    if result.kind in ("ok", "nothing"):
        trace.on_tool_end(result.text, name=tool.name)
    else:
        trace.on_tool_error(RuntimeError(result.text))
    return result


def _call_in_time(tool: Tool, arguments: Arguments, call: CallContext) -> ToolResult:
    """Call the tool on a daemon thread, which is abandoned if it hangs."""
    outcome: Future[ToolResult | GraphBubbleUp] = Future()
    own = as_data(arguments)  # A copy, which the tool may change.
    threading.Thread(
        target=copy_context().run,
        args=(lambda: outcome.set_result(_attempt(tool, own, call)),),
        name=f"kaiverse-tool-{tool.name}",
        daemon=True,
    ).start()
    if not wait([outcome], call.timeout).done:
        return _timed_out(tool, f"no answer in {call.timeout:g} seconds")
    if isinstance(result := outcome.result(), GraphBubbleUp):
        raise result
    return _capped(result)
