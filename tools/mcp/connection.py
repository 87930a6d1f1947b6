"""Keep a connection to one MCP server: reopen its session when it ends, and keep its tool list current."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from contextlib import suppress
from time import monotonic
from typing import Any, TypeVar

from anyio import BrokenResourceError, ClosedResourceError
from langchain_mcp_adapters.sessions import create_session
from mcp import ClientSession, McpError, types

from kaiverse.base.errors import UnavailableError
from kaiverse.tools.hints import MAX_DEPTH
from kaiverse.tools.tool import Arguments

START_SECONDS, PATIENCE_SECONDS = 60, 5
PAUSE_FACTOR = 10
"""The pause between checks, as a multiple of the last check's duration, so a slow server costs little."""

log = logging.getLogger("kaiverse")


T = TypeVar("T")
CLOSING_SECONDS = 10
_ENDINGS = ("Connection closed", "Session terminated")
"""What the SDK reports when a program exits, and for HTTP 404. Servers reuse the codes of both."""


class McpSession:
    """A request raises ConnectionError if the session ends before its answer."""

    def __init__(self, settings: Any, on_list_changed: Callable[[], None]) -> None:
        self._on_list_changed = on_list_changed
        self._client: ClientSession
        self._connected, self._closing = asyncio.Event(), asyncio.Event()
        self._cause = "the connection closed"
        self._requests: set[asyncio.Task[Any]] = set()
        self._held = asyncio.create_task(self._hold(settings))
        self.calls_under_way = 0

    async def _hold(self, settings: Any) -> None:
        # One task must both enter and leave the session, as anyio's cancel scopes require.
        try:
            listening: Any = {**settings, "session_kwargs": {"message_handler": self._on_message}}
            async with create_session(listening) as self._client:
                self._connected.set()
                await self._closing.wait()
        except Exception as error:
            cause: BaseException = error
            while isinstance(cause, BaseExceptionGroup):
                cause = cause.exceptions[0]
            self._cause = str(cause).partition("\n")[0] or type(cause).__name__

    async def _on_message(self, message: object) -> None:
        if isinstance(getattr(message, "root", None), types.ToolListChangedNotification):
            self._on_list_changed()
        elif isinstance(message, ValueError) and "recursion limit" in str(message):
            # The SDK drops an answer that it cannot parse, and its request would wait for ever.
            self._cause = f"it sent a schema or a result that is nested more than {MAX_DEPTH} levels deep"
            self._closing.set()

    async def _answer(self, request: Coroutine[Any, Any, T]) -> T:
        """Await a request or the session's end. The SDK would leave it waiting if the transport failed."""
        task = asyncio.create_task(request)
        self._requests.add(task)
        task.add_done_callback(self._requests.discard)
        try:
            await asyncio.wait([task, self._held], return_when=asyncio.FIRST_COMPLETED)
            if task.done():
                return task.result()
        except (BrokenResourceError, ClosedResourceError):
            pass
        except McpError as error:
            if error.error.message not in _ENDINGS:
                raise
        finally:
            task.cancel()
        await self.close()
        raise ConnectionError(self._cause)

    async def start(self) -> None:
        await self._answer(self._connected.wait())
        await self._answer(self._client.initialize())

    async def list_tools(self) -> list[types.Tool]:
        page = await self._answer(self._client.list_tools())
        listed = list(page.tools)
        while page.nextCursor:
            rest = types.PaginatedRequestParams(cursor=page.nextCursor)
            page = await self._answer(self._client.list_tools(params=rest))
            listed += page.tools
        return listed

    async def call(self, name: str, arguments: Arguments) -> types.CallToolResult:
        """Sends the call once. If this is cancelled, the server is told to stop."""
        self.calls_under_way += 1
        try:
            return await self._answer(self._cancellable(name, arguments))
        finally:
            self.calls_under_way -= 1

    async def _cancellable(self, name: str, arguments: Arguments) -> types.CallToolResult:
        # The SDK neither sends cancellations nor exposes request ids. It uses this id before its first await.
        request_id = self._client._request_id
        try:
            return await self._client.call_tool(name, arguments)
        except asyncio.CancelledError:
            about = types.CancelledNotificationParams(requestId=request_id, reason="The call timed out.")
            notice = types.ClientNotification(types.CancelledNotification(params=about))
            with suppress(BrokenResourceError, ClosedResourceError, TimeoutError):
                await asyncio.wait_for(self._client.send_notification(notice), CLOSING_SECONDS)
            raise

    async def close(self) -> None:
        self._closing.set()
        await asyncio.wait([self._held], timeout=CLOSING_SECONDS)
        self._held.cancel()


class McpConnection:
    """The connection to one server. All its coroutines run on one event loop."""

    def __init__(self, name: str, settings: Any) -> None:
        self.name, self._settings = name, settings
        self.listed: dict[str, types.Tool] = {}
        self.on_change: Callable[[], None] = lambda: None
        self._session: McpSession | None = None
        self._checking: asyncio.Task[McpSession | str] | None = None
        self._began = self._due = 0.0
        self._closed = False

    async def session(self) -> McpSession:
        """Return a session that has just listed its tools, which tests it with a harmless request."""
        found = "it is closed" if self._closed else await asyncio.shield(self._check_under_way())
        if isinstance(found, str):
            raise UnavailableError(f"The MCP server {self.name} did not start: {found}.")
        return found

    async def refresh(self) -> None:
        """Bring the list up to date, unless that would keep a goal waiting."""
        if monotonic() >= self._due and not self._closed:
            check = self._check_under_way()
            await asyncio.wait([check], timeout=max(self._began + PATIENCE_SECONDS - monotonic(), 0))

    async def call(self, tool: types.Tool, arguments: Arguments) -> types.CallToolResult:
        session = await self.session()
        if tool.name not in self.listed:
            raise UnavailableError(f"The MCP server {self.name} no longer has this tool.")
        if self.listed[tool.name].annotations != tool.annotations:  # It may now need approval.
            raise PermissionError(f"The MCP server {self.name} has just changed this tool. Ask again.")
        try:
            return await session.call(tool.name, arguments)
        except ConnectionError:
            self._check_soon()
            raise

    async def close(self) -> None:
        self._closed = True
        if self._checking:
            self._checking.cancel()
            await asyncio.wait([self._checking])
        await self._close_session()

    def _check_soon(self) -> None:
        self._due = 0

    def _check_under_way(self) -> "asyncio.Task[McpSession | str]":
        if not self._checking or self._checking.done():
            self._began, self._checking = monotonic(), asyncio.create_task(self._check())
        return self._checking

    async def _check(self) -> McpSession | str:
        """Return a working session, or the reason why there is none."""
        known = self.listed
        try:
            async with asyncio.timeout(START_SECONDS):
                session = await self._current_session() or await self._new_session()
        except Exception as error:
            if not (self._session and self._session.calls_under_way):  # It may only be busy.
                await self._close_session()
            self._schedule_next_check(self._began)
            return str(error).rstrip(".") or f"no answer in {START_SECONDS} seconds"
        if self.listed != known:
            self.on_change()
        return session

    async def _current_session(self) -> McpSession | None:
        if session := self._session:
            with suppress(ConnectionError):
                with suppress(McpError):  # The server is alive, so keep the previous list.
                    await self._list(session)
                return session
            log.info("The session with the MCP server %s has ended. Opening another.", self.name)
        return None

    async def _new_session(self) -> McpSession:
        self._session = session = McpSession(self._settings, self._check_soon)
        await session.start()
        await self._list(session)
        return session

    async def _list(self, session: McpSession) -> None:
        began = monotonic()
        self.listed = {tool.name: tool for tool in await session.list_tools()}
        self._schedule_next_check(began)

    def _schedule_next_check(self, began: float) -> None:
        self._due = monotonic() + min(PAUSE_FACTOR * (monotonic() - began), START_SECONDS)

    async def _close_session(self) -> None:
        if self._session:
            await self._session.close()
            self._session = None
