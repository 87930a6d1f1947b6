"""One session with an MCP server, from its start until either side ends it. It lives on one event loop."""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any, TypeVar

from anyio import BrokenResourceError, ClosedResourceError
from langchain_mcp_adapters.sessions import create_session
from mcp import ClientSession, McpError, types

from kaiverse.tools.hints import MAX_DEPTH
from kaiverse.tools.tool import Arguments

T = TypeVar("T")
PARTING_SECONDS = 10
_ENDINGS = ("Connection closed", "Session terminated")
"""What the SDK reports when a program exits, and for HTTP 404. Servers reuse the codes of both."""


class McpSession:
    """A request raises ConnectionError if the session ends before its answer."""

    def __init__(self, connection: Any, on_list_changed: Callable[[], None]) -> None:
        self._on_list_changed = on_list_changed
        self._client: ClientSession
        self._connected, self._closing = asyncio.Event(), asyncio.Event()
        self._cause = "the connection closed"
        self._requests: set[asyncio.Task[Any]] = set()
        self._held = asyncio.create_task(self._hold(connection))
        self.calls_under_way = 0

    async def _hold(self, connection: Any) -> None:
        # One task must both enter and leave the session, as anyio's cancel scopes require.
        try:
            listening: Any = {**connection, "session_kwargs": {"message_handler": self._heard}}
            async with create_session(listening) as self._client:
                self._connected.set()
                await self._closing.wait()
        except Exception as error:
            cause: BaseException = error
            while isinstance(cause, BaseExceptionGroup):
                cause = cause.exceptions[0]
            self._cause = str(cause).partition("\n")[0] or type(cause).__name__

    async def _heard(self, message: object) -> None:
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
                await asyncio.wait_for(self._client.send_notification(notice), PARTING_SECONDS)
            raise

    async def close(self) -> None:
        self._closing.set()
        await asyncio.wait([self._held], timeout=PARTING_SECONDS)
        self._held.cancel()
