"""Open or copy a home's record, and keep a second process from using it at the same time."""

import os
import socket
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from kaiverse.base.errors import KaiverseError, UnavailableError
from kaiverse.storage.database import Database, Sqlite
from kaiverse.storage.schema import migrate

FOLDER = "store"
FILE = Path(FOLDER, "record.sqlite3")


@contextmanager
def open_record(home: Path, url: str | None) -> Iterator[Database]:
    """Open a home's record and migrate it. With SQLite, the home is locked while it is open."""
    with ExitStack() as opened:
        db: Database
        if url:
            from kaiverse.storage.postgres import Postgres

            db = Postgres(url)
        else:
            try:
                (home / FOLDER).mkdir(parents=True, exist_ok=True)
                opened.enter_context(lock_home(home / FOLDER))
            except OSError as error:
                raise UnavailableError(f"Cannot use {home} as a home: {error.strerror}.") from error
            db = Sqlite(home / FILE)
        opened.callback(db.close)
        migrate(db)
        yield db


def copy_record(home: Path, scratch: Path) -> None:
    """Copy the SQLite record, which is safe while a server runs. The copy rebuilds its vector index."""
    (scratch / FOLDER).mkdir()
    if (home / FILE).is_file():
        with (
            closing(sqlite3.connect(home / FILE)) as real,
            closing(sqlite3.connect(scratch / FILE)) as copy,
        ):
            real.backup(copy)
            copy.executescript("UPDATE shelves SET indexed_seq = 0")


class LockedError(KaiverseError):
    """Another process, or another Universe in this one, has the home open."""


@contextmanager
def lock_home(folder: Path) -> Iterator[None]:
    """Take the lock in a store's folder, or say who has it. The system frees it when the process dies."""
    lock = FileLock(folder / "lock", thread_local=False)
    holder = folder / "holder"
    try:
        lock.acquire(blocking=False)
    except Timeout:
        who = holder.read_text("utf-8") if holder.is_file() else "another process"
        raise LockedError(
            f"The home {folder.parent} is in use by {who}. Stop that process or close its Universe, or use "
            "another home. To share one, run `kaiverse serve` on it."
        ) from None
    program = Path(sys.argv[0]).name if sys.argv else "python"
    with suppress(OSError):  # A home on a full disk can still be read.
        holder.write_text(f"process {os.getpid()} ({program}) on {socket.gethostname()}", "utf-8", "replace")
    try:
        yield
    finally:
        holder.unlink(missing_ok=True)
        lock.release()


class Opener:
    """Remembers which process made it."""

    def __init__(self) -> None:
        self._process = os.getpid()

    @property
    def forked(self) -> bool:
        return os.getpid() != self._process

    def check(self) -> None:
        if self.forked:
            raise KaiverseError(
                "This Universe was opened by another process, and cannot be used in a fork of it. Start "
                'workers with "spawn", or open it only after the fork. To share a home, run `kaiverse serve`.'
            )
