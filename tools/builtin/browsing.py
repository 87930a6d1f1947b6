"""`list_files` and `search_files`, in the user's folder and the workspace. Only a model calls them."""

import os
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from kaiverse.base.data import storable
from kaiverse.base.errors import InputError
from kaiverse.language.text import decode
from kaiverse.tools.builtin.files import MAX_FILE_BYTES, NOT_TEXT, WorkspaceGuard, bytes_of
from kaiverse.tools.tool import TEXT, Arguments, CallContext, Tool, ToolOptions, ToolResult

MAX_LINES, MAX_CHARS, MAX_LINE_CHARS = 100, 6_000, 200
MAX_SECONDS = 5.0


def _deadline(call: CallContext) -> float:
    return time.monotonic() + min(MAX_SECONDS, call.timeout / 2)


def _check(deadline: float) -> None:
    if time.monotonic() > deadline:
        raise TimeoutError


def _entries(
    guard: WorkspaceGuard, own: Path | None, folder: Path, deadline: float
) -> Iterator[tuple[Path, Path]]:
    """Yield what `read_file` may reach in a folder, as pairs of the user's name for it and its path."""
    root = own if own and folder.is_relative_to(own) else guard.folders.workspace
    names = []
    with os.scandir(folder) as entries:
        for entry in entries:
            _check(deadline)
            names.append(entry.name)
    for path in (folder / name for name in sorted(names)):
        _check(deadline)
        with suppress(OSError, RuntimeError):  # Access was refused, or a symlink loops.
            name = path.relative_to(root)
            # The user's own file hides the owner's of that name.
            if guard.to_read(str(guard.folders.workspace / name), "", own) == path.resolve() or path.is_dir():
                yield name, path


def _bounded(lines: Iterator[str], if_none: str) -> ToolResult:
    """Collect lines up to the limits. The value notes a cut too, so a plan cannot mistake it for complete."""
    kept: list[str] = []
    try:
        for line in lines:
            if len(kept) == MAX_LINES or sum(map(len, kept)) + len(line) > MAX_CHARS:
                kept.append("[Cut: there are more.]")
                break
            kept.append(line)
    except TimeoutError:
        kept.append("[Cut: time ran out, so there may be more.]")
    return ToolResult(kind="ok", text="\n".join(kept) or if_none, value=[storable(it) for it in kept])


def _matches(guard: WorkspaceGuard, user: str | None, text: str, deadline: float) -> Iterator[str]:
    own, too_large = guard.folders.find(user), 0
    for folders in (deque([root]) for root in guard.folders.readable(user)):
        while folders:
            with suppress(PermissionError, FileNotFoundError):
                for name, path in _entries(guard, own, folders.popleft(), deadline):
                    if path.is_dir() and not path.is_symlink():
                        folders.append(path)
                    elif path.is_file() and path.suffix.lower() not in NOT_TEXT:
                        too_large += path.stat().st_size > MAX_FILE_BYTES
                        yield from _matching_lines(path, name.as_posix(), text)
    if too_large:
        yield f"[Files too large to search: {too_large}.]"


def _listing(guard: WorkspaceGuard, own: Path | None, folders: list[Path], deadline: float) -> Iterator[str]:
    seen = set()
    for folder in folders:
        for name, path in _entries(guard, own, folder, deadline):
            if name not in seen:
                seen.add(name)
                yield name.as_posix() + "/" * path.is_dir()


def _matching_lines(path: Path, name: str, text: str) -> Iterator[str]:
    with suppress(OSError, ValueError, InputError):
        content = decode(bytes_of(path, name), name)
        for number, line in enumerate(content.split("\n"), 1):
            if (at := line.casefold().find(text.casefold())) >= 0:
                start = max(min(at - MAX_LINE_CHARS // 4, len(line) - MAX_LINE_CHARS), 0)
                end = start + MAX_LINE_CHARS
                part = "…" * (start > 0) + line[start:end].strip() + "…" * (end < len(line))
                yield f"{name}:{number}: {part}"


def _tool(
    name: str, description: str, schema: Arguments, call: Callable[[Arguments, CallContext], Any]
) -> Tool:
    options, returns = ToolOptions(read_only=True), {"type": "array", "items": TEXT}
    schema = {"type": "object", **schema}
    return Tool(name, description, schema, call, options, returns, built_in=True, lendable=False)


def list_files(guard: WorkspaceGuard) -> Tool:
    guard = replace(guard, outside=False)

    def run(arguments: Arguments, call: CallContext) -> ToolResult:
        name, own = arguments.get("folder", ""), guard.folders.find(call.user)
        places = guard.places(name, "", own)
        folders = [it for it in places if it.is_dir()]
        if not folders and guard.folders.workspace not in places:
            raise ValueError(f"{name} is not a folder.")
        return _bounded(_listing(guard, own, folders, _deadline(call)), "There are no files.")

    return _tool("list_files", "List files.", {"properties": {"folder": TEXT}, "required": []}, run)


def search_files(guard: WorkspaceGuard) -> Tool:
    guard = replace(guard, outside=False)

    def run(arguments: Arguments, call: CallContext) -> ToolResult:
        if not arguments["text"].strip():
            raise ValueError("the text to find is empty.")
        return _bounded(
            _matches(guard, call.user, arguments["text"], _deadline(call)), "No file holds that text."
        )

    return _tool(
        "search_files", "Find text in files.", {"properties": {"text": TEXT}, "required": ["text"]}, run
    )
