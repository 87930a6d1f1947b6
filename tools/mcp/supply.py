"""The tools of all MCP servers, each under a name of its own."""

import asyncio
import logging
import re
from collections import Counter
from collections.abc import Callable, Collection, Coroutine, Iterable, Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from kaiverse.base.errors import InputError
from kaiverse.tools.calling import background_loop
from kaiverse.tools.mcp.adapting import adapted
from kaiverse.tools.mcp.link import McpLink
from kaiverse.tools.mcp.server import McpServer
from kaiverse.tools.tool import Tool

log = logging.getLogger("kaiverse")


def _together(work: Iterable[Coroutine[Any, Any, object]]) -> None:
    async def gathered() -> None:
        await asyncio.gather(*work)

    asyncio.run_coroutine_threadsafe(gathered(), background_loop()).result()


class McpSupply:
    def __init__(self, servers: Mapping[str, McpServer], home: Path) -> None:
        self._servers = servers
        self._links = [McpLink(name, server.connection(home)) for name, server in servers.items()]
        self._prefixes: dict[tuple[str, str], str] = {}
        """The prefix for each (server, tool). It never changes, as lessons and options refer to the name."""

    def open(self, taken: Collection[str]) -> list[Tool]:
        """Start the servers, and give their tools. None gets a name that is `taken`."""
        _together(link.session() for link in self._links)
        for link in self._links:
            server = self._servers[link.name]
            for pattern in [*(server.tools or []), *server.exclude]:
                if not any(fnmatchcase(name, pattern) for name in link.listed):
                    log.warning("The MCP server %s has no tool named %r to filter.", link.name, pattern)
        return self._tools(taken, strict=True)

    def watch(self, taken: Collection[str], on_change: Callable[[list[Tool]], None]) -> None:
        """From now on, `on_change` gets all the tools whenever a server's list is found changed."""
        for link in self._links:
            link.on_change = lambda: on_change(self._tools(taken, strict=False))

    def refresh(self) -> None:
        _together(link.refresh() for link in self._links)

    def close(self) -> None:
        _together(link.close() for link in self._links)

    def _tools(self, taken: Collection[str], *, strict: bool) -> list[Tool]:
        offered = [
            (link, listed)
            for link in self._links
            for listed in link.listed.values()
            if self._servers[link.name].admits(listed.name)
        ]
        wanted = Counter(self._servers[link.name].prefix + listed.name for link, listed in offered)
        shared = {name for name, count in wanted.items() if count > 1}
        tools = []
        for link, listed in offered:
            try:
                tools.append(adapted(link, listed, self._prefix(link.name, listed.name, taken, shared)))
            except Exception as error:  # A schema can be wrong in any way.
                if strict:
                    way_out = f"To go without {listed.name}, list it in `exclude`."
                    raise InputError(f"The MCP server {link.name}: {error} {way_out}") from error
                log.warning("Left out the tool %s of the MCP server %s: %s", listed.name, link.name, error)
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
