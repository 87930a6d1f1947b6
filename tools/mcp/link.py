"""Keep a connection to one MCP server: reopen its session when it ends, and keep its tool list current."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from time import monotonic
from typing import Any

from mcp import McpError, types

from kaiverse.base.errors import UnavailableError
from kaiverse.tools.mcp.session import McpSession
from kaiverse.tools.tool import Arguments

START_SECONDS, PATIENCE_SECONDS = 60, 5
REST = 10
"""The pause between checks, as a multiple of the last check's duration, so a slow server costs little."""

log = logging.getLogger("kaiverse")


class McpLink:
    """The connection to one server. All its coroutines run on one event loop."""

    def __init__(self, name: str, connection: Any) -> None:
        self.name, self._connection = name, connection
        self.listed: dict[str, types.Tool] = {}
        self.on_change: Callable[[], None] = lambda: None
        self._session: McpSession | None = None
        self._checking: asyncio.Task[McpSession | str] | None = None
        self._began = self._due = 0.0
        self._closed = False

    async def session(self) -> McpSession:
        """Return a session that has just listed its tools.

        That tests it with a request that is safe to retry.
        """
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
        await self._hang_up()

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
                session = await self._kept() or await self._opened()
        except Exception as error:
            if not (self._session and self._session.calls_under_way):  # It may only be busy.
                await self._hang_up()
            self._rest_since(self._began)
            return str(error).rstrip(".") or f"no answer in {START_SECONDS} seconds"
        if self.listed != known:
            self.on_change()
        return session

    async def _kept(self) -> McpSession | None:
        if session := self._session:
            with suppress(ConnectionError):
                with suppress(McpError):  # The server is alive, so keep the previous list.
                    await self._list(session)
                return session
            log.info("The session with the MCP server %s has ended. Opening another.", self.name)
        return None

    async def _opened(self) -> McpSession:
        self._session = session = McpSession(self._connection, self._check_soon)
        await session.start()
        await self._list(session)
        return session

    async def _list(self, session: McpSession) -> None:
        began = monotonic()
        self.listed = {tool.name: tool for tool in await session.list_tools()}
        self._rest_since(began)

    def _rest_since(self, began: float) -> None:
        self._due = monotonic() + min(REST * (monotonic() - began), START_SECONDS)

    async def _hang_up(self) -> None:
        if self._session:
            await self._session.close()
            self._session = None
