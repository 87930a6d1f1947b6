"""Make a Tool of one that an MCP server lists."""

import asyncio
import json
from contextlib import suppress
from dataclasses import replace
from typing import Any

from langchain_core.tools import StructuredTool
from mcp import types

from kaiverse.tools.adapters import adapt
from kaiverse.tools.calling import background_loop, media_note
from kaiverse.tools.hints import too_deep
from kaiverse.tools.mcp.link import McpLink
from kaiverse.tools.tool import Arguments, CallContext, Tool, ToolResult


def adapted(link: McpLink, listed: types.Tool, prefix: str) -> Tool:
    source = StructuredTool(
        name=prefix + listed.name,
        description=listed.description or "",
        args_schema=listed.inputSchema,
        metadata=listed.annotations.model_dump() if listed.annotations else None,
        func=dict,  # Never called. LangChain only reads the schema.
    )
    tool = replace(adapt(source), prefix=prefix)
    schema = None if too_deep(listed.outputSchema or {}) else listed.outputSchema
    # The protocol takes only objects, so servers wrap any other value as {"result": value}.
    fields = (schema or {}).get("properties", {})
    wrapped = list(fields) == (schema or {}).get("required") == ["result"]
    if schema and wrapped:
        shared = {key: schema[key] for key in ("$defs", "definitions") if key in schema}
        schema = fields["result"] | shared if isinstance(fields["result"], dict) else None

    def call(arguments: Arguments, context: CallContext) -> Any:
        # A session answers only on the loop that opened it, whichever loop the caller has.
        pending = asyncio.wait_for(link.call(listed, arguments), context.timeout)
        try:
            result = asyncio.run_coroutine_threadsafe(pending, background_loop()).result()
        except ConnectionError as error:
            # Report a tool with effects as timed out, so that no other tool is tried in its place.
            text = f"{tool.label} got no answer from the MCP server {link.name}: {error}."
            if tool.options.read_only:
                return ToolResult(kind="error", text=text)
            return ToolResult(kind="timeout", text=f"{text} It may still have had its effect.")
        except (RuntimeError, ValueError) as error:  # The SDK rejected the answer, so the call did run.
            cause = str(error).partition("\n")[0]
            return ToolResult(kind="error", text=f"{tool.label} failed: {cause}", returned=True)
        return _value(result, declared=bool(listed.outputSchema), wrapped=wrapped)

    return replace(tool, call=call, returns=schema or None)


def _value(result: types.CallToolResult, *, declared: bool, wrapped: bool) -> Any:
    text, data = "\n".join(map(_in_words, result.content)), result.structuredContent
    if result.isError:
        raise RuntimeError(text or (json.dumps(data) if data else "the server gave no reason."))
    if data is None or not (declared or not text.strip() or _is_json_of(text, data)):
        return text
    return data["result"] if wrapped else data


def _is_json_of(text: str, data: Any) -> bool:
    """Whether the text is just the data as JSON, which servers send for older clients."""
    with suppress(ValueError, RecursionError):
        return bool(json.loads(text) == data)
    return False


def _in_words(block: types.ContentBlock) -> str:
    if isinstance(block, types.TextContent):
        return block.text
    if isinstance(block, types.ResourceLink):
        return f"{block.title or block.name}: {block.uri}"
    inner = block.resource if isinstance(block, types.EmbeddedResource) else block
    return inner.text if isinstance(inner, types.TextResourceContents) else media_note(inner.mimeType)
