"""`read_file` and `write_file`, held inside the workspace and the user's own folder."""

import os
import re
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

from kaiverse.language.quoting import PATH
from kaiverse.language.text import as_saved, decode
from kaiverse.storage.folders import USERS, FolderStore
from kaiverse.tools import phrases
from kaiverse.tools.tool import (
    TEXT,
    Arguments,
    CallContext,
    Tool,
    ToolOptions,
    ToolResult,
    text_schema,
)

MAX_FILE_BYTES = 1_000_000

NOT_TEXT = {f".{it}" for it in "pdf docx xlsx pptx zip png jpg jpeg gif wav mp3 mp4".split()}  # noqa: SIM905


@dataclass(frozen=True)
class WorkspaceGuard:
    folders: FolderStore
    home: Path
    reserved: tuple[str, ...]
    """The names of the home's settings and store."""
    outside: bool
    """Whether a goal may spell out a path outside the workspace."""

    def places(self, given: str, goal: str, own: Path | None) -> list[Path]:
        """Return the paths a name may mean: first in the user's `own` folder, if any, then the owner's."""
        workspace = self.folders.workspace
        spelled = workspace / Path(given.replace("\\", "/")).expanduser()
        plain, path = Path(os.path.normpath(spelled)), spelled.resolve()
        if own and plain.is_relative_to(own) and path.is_relative_to(own):
            return [path]
        if any(
            part.parent == self.home and part.name.lower() in self.reserved for part in (path, *path.parents)
        ):
            raise PermissionError(f"{given} belongs to the home's settings or store.")
        if path.is_relative_to(self.folders.root) or USERS in map(str.casefold, spelled.parts + path.parts):
            raise PermissionError(f"{given} is among the users' private folders.")
        # A symlink hides its target, so a goal that names the link has not named a path outside.
        openly_outside = not plain.is_relative_to(workspace)
        if not path.is_relative_to(workspace):
            if not (self.outside and openly_outside and given in goal):
                raise PermissionError(f"{given} is outside the workspace.")
            return [path]
        if own is None:
            return [path]
        theirs = (own / (path if openly_outside else plain).relative_to(workspace)).resolve()
        if not theirs.is_relative_to(own):
            raise PermissionError(f"{given} is outside your folder.")
        return [theirs, path]

    def to_read(self, given: str, goal: str, own: Path | None) -> Path:
        places = self.places(given, goal, own)
        return next((it for it in places if it.exists()), places[0])


def bytes_of(path: Path, name: str) -> bytes:
    if not path.exists():
        raise FileNotFoundError(f"{name} is missing: no such file was found.")
    if not path.is_file():
        raise ValueError(f"{name} is not a file.")
    if (size := path.stat().st_size) > MAX_FILE_BYTES:
        raise PermissionError(f"{name} is too large: {size:,} bytes, and the limit is {MAX_FILE_BYTES:,}.")
    return path.read_bytes()


def _appended(before: bytes, content: str, name: str) -> bytes:
    """Append the content on a new line, in the file's own encoding and line endings."""
    text, encoding = as_saved(before, name)
    newline = found[0] if (found := re.search(r"\r\n?|\n", text)) else "\n"
    gap = "\n" if text and text[-1] not in "\r\n" else ""
    added = re.sub(r"\r\n?|\n", newline, gap + content)
    if encoding.startswith("utf"):
        return before + added.encode(encoding)
    # A file does not say which code page it uses, so add only text that the common ones encode alike.
    with suppress(UnicodeError):
        if (spelt := added.encode("cp1252")).decode("cp1250") == added == spelt.decode(encoding):
            return before + spelt
    raise ValueError(f"{name} is in an old encoding, which may garble that text. Save it as UTF-8 first.")


def _replace(path: Path, data: bytes) -> None:
    """Write a file atomically, so that a reader never sees half of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid4().hex}.tmp")
    try:
        draft.write_bytes(data)
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _asks_to_keep(goal: str, name: str, content: str) -> bool:
    """Whether any part of the goal asks to keep what the file holds: "..., but don't overwrite it"."""
    if phrases.find_all("sparing", content):
        goal = goal.replace(content, "")
    named = (re.match(PATH, goal[found.end() :]) for found in phrases.find_all("sparing", goal))
    return any(other is None or other[0] == name for other in named)


def read_file(guard: WorkspaceGuard) -> Tool:
    def read(arguments: Arguments, call: CallContext) -> ToolResult:
        name = arguments["path"]
        text = decode(bytes_of(guard.to_read(name, call.goal, guard.folders.find(call.user)), name), name)
        return ToolResult(kind="ok", text=text.strip("\n") or f"{name} is empty.", value=text)

    schema = text_schema(path="The file's name.")
    options = ToolOptions(read_only=True)
    return Tool("read_file", "Read a text file.", schema, read, options, TEXT, built_in=True, lendable=False)


def write_file(guard: WorkspaceGuard) -> Tool:
    def write(arguments: Arguments, call: CallContext) -> ToolResult:
        name, content = arguments["path"], arguments["content"]
        # Checked here, so that no way of splitting the goal or filling the call can lose the old text.
        append = arguments.get("append") or _asks_to_keep(call.goal, name, content)
        with guard.folders.lock:
            own = guard.folders.assign(call.user) if call.user else None
            path, old = guard.places(name, call.goal, own)[0], guard.to_read(name, call.goal, own)
            if old.is_dir() or path in (own, guard.folders.workspace):
                raise ValueError(f"{name} is a folder.")
            if path.suffix.lower() in NOT_TEXT:
                raise ValueError(f"{name} would not be a text file, and I can write only text.")
            adds = append and old.exists()
            _replace(path, _appended(bytes_of(old, name), content, name) if adds else content.encode())
        text = f"I {'added that to' if append else 'wrote'} {name}."
        # The result repeats the arguments, so it deserves no more trust than they do.
        return ToolResult(kind="ok", text=text, value=content, untrusted=not call.trusted)

    schema = text_schema(path="The file's name.", content="The text to write.")
    schema["properties"]["append"] = {"type": "boolean", "description": "Add to the end of the file."}
    description, options = "Write or append text to a file.", ToolOptions(trusted=True)
    return Tool("write_file", description, schema, write, options, built_in=True, lendable=False)
