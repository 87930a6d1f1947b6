"""The tools of all MCP servers, each as a Tool with a name of its own."""

import asyncio
import json
import logging
import re
from collections import Counter
from collections.abc import Callable, Collection, Coroutine, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from langchain_core.tools import StructuredTool
from mcp import types

from kaiverse.base.errors import InputError
from kaiverse.tools.adapters import adapt
from kaiverse.tools.calling import background_loop, media_note
from kaiverse.tools.hints import too_deep
from kaiverse.tools.mcp import McpServer
from kaiverse.tools.mcp.connection import McpConnection
from kaiverse.tools.tool import Arguments, CallContext, Tool, ToolResult

log = logging.getLogger("kaiverse")


def _together(work: Iterable[Coroutine[Any, Any, object]]) -> None:
    async def gathered() -> None:
        await asyncio.gather(*work)

    asyncio.run_coroutine_threadsafe(gathered(), background_loop()).result()


class McpTools:
    def __init__(self, servers: Mapping[str, McpServer], home: Path) -> None:
        self._servers = servers
        self._connections = [
            McpConnection(name, server.session_settings(home)) for name, server in servers.items()
        ]
        self._prefixes: dict[tuple[str, str], str] = {}
        """The prefix for each (server, tool). It never changes, as lessons and options refer to the name."""

    def open(self, taken: Collection[str]) -> list[Tool]:
        """Start the servers, and give their tools. None gets a name that is `taken`."""
        _together(connection.session() for connection in self._connections)
        for connection in self._connections:
            server = self._servers[connection.name]
            for pattern in [*(server.tools or []), *server.exclude]:
                if not any(fnmatchcase(name, pattern) for name in connection.listed):
                    log.warning("The MCP server %s has no tool named %r to filter.", connection.name, pattern)
        return self._tools(taken, strict=True)

    def watch(self, taken: Collection[str], on_change: Callable[[list[Tool]], None]) -> None:
        """From now on, `on_change` gets all the tools whenever a server's list is found changed."""
        for connection in self._connections:
            connection.on_change = lambda: on_change(self._tools(taken, strict=False))

    def refresh(self) -> None:
        _together(connection.refresh() for connection in self._connections)

    def close(self) -> None:
        _together(connection.close() for connection in self._connections)

    def _tools(self, taken: Collection[str], *, strict: bool) -> list[Tool]:
        offered = [
            (connection, listed)
            for connection in self._connections
            for listed in connection.listed.values()
            if self._servers[connection.name].admits(listed.name)
        ]
        wanted = Counter(
            self._servers[connection.name].prefix + listed.name for connection, listed in offered
        )
        shared = {name for name, count in wanted.items() if count > 1}
        tools = []
        for connection, listed in offered:
            try:
                tools.append(
                    _as_tool(connection, listed, self._prefix(connection.name, listed.name, taken, shared))
                )
            except Exception as error:  # A schema can be wrong in any way.
                if strict:
                    way_out = f"To go without {listed.name}, list it in `exclude`."
                    raise InputError(f"The MCP server {connection.name}: {error} {way_out}") from error
                log.warning(
                    "Left out the tool %s of the MCP server %s: %s", listed.name, connection.name, error
                )
        return tools

    def _prefix(self, server: str, tool: str, taken: Collection[str], shared: set[str]) -> str:
        if (server, tool) not in self._prefixes:
            used = {*taken, *(prefix + name for (_, name), prefix in self._prefixes.items())}
            prefix = self._servers[server].prefix
            if prefix + tool in used | shared:
                prefix = re.sub(r"\W", "_", server) + f"_{prefix}"
            if prefix + tool in used:
                raise InputError(f"Two tools are named {prefix}{tool}. Give the server another `prefix`.")
            self._prefixes[server, tool] = prefix
        return self._prefixes[server, tool]


def _as_tool(connection: McpConnection, listed: types.Tool, prefix: str) -> Tool:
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
        pending = asyncio.wait_for(connection.call(listed, arguments), context.timeout)
        try:
            result = asyncio.run_coroutine_threadsafe(pending, background_loop()).result()
        except ConnectionError as error:
            # Report a tool with effects as timed out, so that no other tool is tried in its place.
            text = f"{tool.label} got no answer from the MCP server {connection.name}: {error}."
            if tool.options.read_only:
                return ToolResult(kind="error", text=text)
            return ToolResult(kind="timeout", text=f"{text} It may still have had its effect.")
        except (RuntimeError, ValueError) as error:  # The SDK rejected the answer, so the call did run.
            cause = str(error).partition("\n")[0]
            return ToolResult(kind="error", text=f"{tool.label} failed: {cause}", returned=True)
        return _value(result, declared=bool(listed.outputSchema), wrapped=wrapped)

    return replace(tool, call=call, returns=schema or None, reports_itself=False)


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
