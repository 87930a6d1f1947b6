"""Each user's own folder of files, inside the workspace."""

import json
import os
import re
import shutil
import threading
from collections.abc import Iterator
from pathlib import Path
from secrets import token_hex

from kaiverse.base.errors import InputError, UnavailableError
from kaiverse.storage.database import Database
from kaiverse.storage.schema import get_meta, set_meta

USERS = ".kaiverse-users"
"""The workspace's subfolder for users' folders. The leading dot keeps it out of the documents' index."""


def checked_folder_name(name: object) -> str:
    """Validate a folder's name, so that an imported name cannot make an erasure delete other paths."""
    if not isinstance(name, str) or not re.fullmatch("[0-9a-f]{32}", name):
        raise InputError(f"{name!r} is not the name of a user's folder")
    return name


class FolderStore:
    def __init__(self, db: Database, home: Path, workspace: Path) -> None:
        self._db, self._home, self.workspace = db, str(home), workspace
        self.lock = threading.Lock()
        """Held while writing or erasing files, because two appends at once would lose one."""

    @property
    def root(self) -> Path:
        return (self.workspace / USERS).resolve()

    def find(self, user: str | None) -> Path | None:
        """Return the user's folder, or None if they have not been assigned one."""
        name = user and self._db.value("SELECT name FROM folders WHERE owner = ?", [user])
        return self.root / checked_folder_name(name) if name else None

    def assign(self, user: str) -> Path:
        """The user's folder, which need not be on disk yet."""
        while not (folder := self.find(user)):
            self._db.run("INSERT INTO folders VALUES (?, ?) ON CONFLICT DO NOTHING", [user, token_hex(16)])
            set_meta(self._db, "workspace", json.dumps({self._home: str(self.root)}))
        return folder

    def make(self, user: str | None) -> Path:
        """Create and return the folder that this user writes to. With no user, it is the workspace."""
        folder = self.assign(user) if user else self.workspace
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def readable(self, user: str | None) -> list[Path]:
        """Return the folders that this user reads from, in search order."""
        return [it for it in (self.find(user), self.workspace) if it]

    def users(self) -> list[str]:
        return [user for (user,) in self._db.run("SELECT owner FROM folders ORDER BY owner")]

    def files(self, user: str) -> Iterator[tuple[str, Path]]:
        """Yield each of the user's files as (relative name, path). Symbolic links are skipped."""
        folder = self._on_disk(user)
        if folder is None or folder.is_symlink():
            return
        for parent, below, names in os.walk(folder, onerror=_fail):
            below.sort()
            for path in (Path(parent, name) for name in sorted(names)):
                if path.is_file() and not path.is_symlink():
                    yield path.relative_to(folder).as_posix(), path

    def remove(self, user: str) -> int:
        """Delete the user's folder, and count its files."""
        count = sum(1 for _ in self.files(user))
        try:
            while folder := self._on_disk(user):
                folder.unlink() if folder.is_symlink() else shutil.rmtree(folder)
        except OSError as error:
            _fail(error)
        return count

    def _on_disk(self, user: str) -> Path | None:
        """Find the user's folder on disk, in the current workspace or the one noted in the record.

        The note is there because a CLI command cannot know which workspace a program passed. It applies only
        to the home that wrote it, so that a copied home never touches the original's files.
        """
        if not (folder := self.find(user)):
            return None
        noted = json.loads(get_meta(self._db, "workspace") or "{}").get(self._home, self.root)
        return next((it for it in (folder, Path(noted, folder.name)) if os.path.lexists(it)), None)


def _fail(error: OSError) -> None:
    raise UnavailableError(f"Cannot reach a user's files at {error.filename}: {error.strerror}.") from error
