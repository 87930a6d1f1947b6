"""Gather a universe's tools, and say which resident has which."""

import logging
from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kaiverse.base.errors import InputError, require_extra
from kaiverse.memory.store import Store
from kaiverse.settings import FILE, SAVED_FILE, Settings
from kaiverse.storage.opening import FOLDER
from kaiverse.tools.builtin import browsing, figures, files, knowledge, shell
from kaiverse.tools.tool import Tool
from kaiverse.tools.toolbox import Toolbox
from kaiverse.world.characters.character import Character

if TYPE_CHECKING:
    from kaiverse.tools.mcp.tools import McpTools

SAVES = "saves"
"""The home's folder for the saves that are made over HTTP."""

log = logging.getLogger("kaiverse")


class ToolAccess:
    """Which tools each resident has. Its sets change in place when an MCP server's tools do."""

    def __init__(self, toolbox: Toolbox, cast: Sequence[Character], personal: Collection[str]) -> None:
        self.toolbox, self._personal = toolbox, personal
        self.own: dict[str, set[str]] = {}
        self.lent: dict[str, dict[str, str]] = {}
        """For each resident, the tools that it can borrow, and who lends each."""
        self.set_cast(cast)

    def set_cast(self, cast: Sequence[Character]) -> None:
        self._cast = cast
        for character in cast:
            self.own.setdefault(character.name, set())
            self.lent.setdefault(character.name, {})
        self.hand_out(self.toolbox.tools)

    def hand_out(self, tools: Sequence[Tool]) -> None:
        """Replace the full set of tools, and work out again who owns and who borrows each."""
        lendable = {tool.name: tool.lendable for tool in tools}
        common = {name for name in lendable if name not in self._personal}
        lenders: dict[str, str] = {}
        # Residents with their own list of tools are preferred as lenders.
        for character in sorted(self._cast, key=lambda it: it.tools is None):
            names = common if character.tools is None else lendable.keys() & set(character.tools)
            self.own[character.name] &= names
            self.own[character.name] |= names
            lenders = {name: character.name for name in names if lendable[name]} | lenders
        for resident, lent in self.lent.items():
            lent |= {name: lender for name, lender in lenders.items() if name not in self.own[resident]}
            for name in lent.keys() - lenders.keys():
                del lent[name]
        self.toolbox.restock(tools)


def with_tool_names(sheet: Any, personal: dict[int, Tool]) -> Any:
    """Replace the functions in a character sheet's `tools` with their names, and add them to `personal`."""
    if not isinstance(sheet, Mapping) or not isinstance(sheet.get("tools"), list | tuple):
        return sheet
    for given in sheet["tools"]:
        if not isinstance(given, str) and id(given) not in personal:
            personal[id(given)] = _adapt(given)
    return {**sheet, "tools": [it if isinstance(it, str) else personal[id(it)].name for it in sheet["tools"]]}


def _adapt(given: Any) -> Tool:
    from kaiverse.tools.adapters import adapt  # It loads LangChain's tools, which most commands never use.

    return adapt(given)


def _builtin(home: Path, settings: Settings, store: Store) -> list[Tool]:
    guard = files.WorkspaceGuard(
        store.folders, home, (FILE, SAVED_FILE, SAVES, FOLDER), outside=settings.agent_shell
    )
    return [
        *knowledge.memory_tools(settings.builtin_worlds),
        knowledge.research_docs(store.library(settings.docs)),
        files.read_file(guard),
        files.write_file(guard),
        browsing.list_files(guard),
        browsing.search_files(guard),
        figures.math(),
        figures.status(store, settings.builtin_worlds),
        shell.shell(store.folders, allowed=settings.agent_shell),
    ]


def _with_options(tool: Tool, settings: Settings, passed: bool) -> Tool:
    """Apply the settings to a tool's options. `passed` is False for built-in and MCP tools."""
    changes = {}
    if passed and settings.trust_tools and "trusted" not in tool.options.model_fields_set:
        changes["trusted"] = True
    if tool.name in settings.tool_options:
        changes |= settings.tool_options[tool.name].model_dump(exclude_unset=True)
    return replace(tool, options=tool.options.model_copy(update=changes)) if changes else tool


def _open_mcp_servers(home: Path, settings: Settings, opened: ExitStack) -> "McpTools | None":
    if not settings.mcp_servers:
        return None
    require_extra("mcp", "langchain_mcp_adapters", "The mcp_servers setting")
    from kaiverse.tools.mcp.tools import McpTools

    mcp = McpTools(settings.mcp_servers, home)
    opened.callback(mcp.close)
    return mcp


def _check_names(toolbox: Toolbox, settings: Settings, cast: Sequence[Character]) -> None:
    # A misspelt name would silently leave a tool without its approval.
    if unknown := settings.tool_options.keys() - toolbox.rows.keys():
        raise InputError(f"tool_options: there is no tool named {min(unknown)!r}.")
    for character in cast:
        check_tool_names(toolbox, character)


def check_tool_names(toolbox: Toolbox, character: Character) -> None:
    if unknown := set(character.tools or ()) - toolbox.rows.keys():
        raise InputError(f"Resident {character.name}: tools: there is no tool named {min(unknown)!r}.")


def gather_tools(
    home: Path,
    settings: Settings,
    store: Store,
    cast: Sequence[Character],
    given: Sequence[Any],
    personal: Mapping[int, Tool],
    opened: ExitStack,
) -> ToolAccess:
    """Join the built-in tools, the `given` ones, the MCP servers' and those on the character sheets."""
    tools = [personal.get(id(it)) or _adapt(it) for it in given]
    on_sheets = [tool for tool in personal.values() if tool not in tools]
    owners = {tool.name for tool in [*tools, *on_sheets]}
    mcp = _open_mcp_servers(home, settings, opened)
    served = mcp.open(owners) if mcp else []
    builtin = _builtin(home, settings, store) if settings.builtin_tools else []
    # The owner's or an MCP server's tool replaces a built-in of the same name. The latter may surprise.
    replaced = {tool.name for tool in builtin} & {tool.name for tool in served}
    for name in sorted(replaced):
        log.warning(
            "An MCP server's %s replaces the built-in tool. To have both, give that server a `prefix`; "
            "to have the built-in one, list the name in the server's `exclude`.",
            name,
        )
    tools = [tool for tool in builtin if tool.name not in owners | replaced] + tools

    def together(served: list[Tool]) -> list[Tool]:
        return [_with_options(tool, settings, tool.name in owners) for tool in [*tools, *served, *on_sheets]]

    toolbox = Toolbox(together(served), store.encoder, mcp.refresh if mcp else lambda: None)
    if not (home / SAVED_FILE).is_file():  # A save holds no code, and must open without its program's tools.
        _check_names(toolbox, settings, cast)
    access = ToolAccess(toolbox, cast, {tool.name for tool in on_sheets})
    if mcp:
        mcp.watch({tool.name for tool in together([])}, lambda now: access.hand_out(together(now)))
    return access
