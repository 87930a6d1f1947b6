"""The record is a home's SQL database. This module has its interface and the SQLite implementation."""

import shutil
import sqlite3
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from hashlib import blake2b
from pathlib import Path
from typing import Any, ClassVar

from kaiverse.base.errors import UnavailableError

Row = tuple[Any, ...]
CACHE_KIB = 32_000


def marks(values: Sequence[object]) -> str:
    """The placeholders of an `IN (...)` list. An empty list matches nothing."""
    return ",".join("?" * len(values)) or "NULL"


def digest(*parts: object) -> int:
    """A hash that fits a BIGINT."""
    return int.from_bytes(blake2b("\0".join(map(str, parts)).encode(), digest_size=8).digest()) >> 1


def number_after(last: int | None) -> int:
    """Return a higher row number. It follows the wall clock, so two homes' rows do not collide on import."""
    return max((last or 0) + 1, time.time_ns() // 1000)


class Database(ABC):
    """Runs SQL that both SQLite and PostgreSQL accept, with `?` placeholders. It is thread-safe."""

    shared: ClassVar[bool]
    """Whether other processes write here too, so that nothing may be cached unchecked."""
    types: ClassVar[Mapping[str, str]]
    """How this back end spells the `$names` in a migration."""

    @abstractmethod
    def run(self, sql: str, parameters: Sequence[object] = ()) -> list[Row]:
        """Run one statement and give its rows."""

    @abstractmethod
    def run_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        """Run one statement for each row, all or nothing."""

    @abstractmethod
    def transaction(self) -> AbstractContextManager[None]:
        """Commit all or nothing. One runs at a time, so keep it short. An inner one joins the outer."""

    @abstractmethod
    def tables(self) -> list[str]:
        """The names of the record's tables."""

    @abstractmethod
    def columns(self, table: str) -> list[str]: ...

    @abstractmethod
    def primary_key(self, table: str) -> list[str]: ...

    @abstractmethod
    def scrub(self) -> None:
        """Remove leftover copies of deleted rows, if the back end can. Call it outside a transaction."""

    @abstractmethod
    def rewrite(self) -> None:
        """A thorough `scrub`, whose cost grows with the whole record."""

    @abstractmethod
    def close(self) -> None: ...

    def value(self, sql: str, parameters: Sequence[object] = ()) -> Any:
        """The first column of the first row, or None."""
        rows = self.run(sql, parameters)
        return rows[0][0] if rows else None

    def keep_first(self, rows: str, parameters: Sequence[object], key: str, order: str, count: int) -> None:
        """Delete all but the first `count` of some rows.

        `rows` is SQL of the form "FROM table WHERE ...", in which the column `key` is unique.
        """
        kept = f"SELECT {key} {rows} ORDER BY {order} LIMIT ?"
        self.run(f"DELETE {rows} AND {key} NOT IN ({kept})", [*parameters, *parameters, count])


class Sqlite(Database):
    shared = False
    types: ClassVar[Mapping[str, str]] = {
        "serial": "INTEGER PRIMARY KEY AUTOINCREMENT",
        "blob": "BLOB",
        "clustered": "WITHOUT ROWID",
    }

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.RLock()
        try:
            self._connection = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
        except sqlite3.Error as error:
            raise self._unavailable(error) from error
        # secure_delete overwrites deleted rows.
        # With WAL and NORMAL, a killed process loses nothing, and a power cut only the last commits.
        for pragma in ("journal_mode = WAL", "synchronous = NORMAL", "secure_delete = ON"):
            self.run(f"PRAGMA {pragma}")
        self.run(f"PRAGMA cache_size = -{CACHE_KIB}")

    def _unavailable(self, error: sqlite3.Error) -> UnavailableError:
        full = getattr(error, "sqlite_errorname", "").startswith(("SQLITE_FULL", "SQLITE_IOERR"))
        advice = " The disk may be full: free some space and try again. What was stored before is safe."
        return UnavailableError(f"Cannot use the record {self._path}: {error}.{advice if full else ''}")

    def run(self, sql: str, parameters: Sequence[object] = ()) -> list[Row]:
        with self._lock:
            try:
                return self._connection.execute(sql, parameters).fetchall()
            except sqlite3.DatabaseError as error:
                raise self._unavailable(error) from error

    def run_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        with self.transaction():
            try:
                self._connection.executemany(sql, rows)
            except sqlite3.DatabaseError as error:
                raise self._unavailable(error) from error

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._lock:
            if self._connection.in_transaction:
                yield
                return
            self.run("BEGIN IMMEDIATE")
            try:
                yield
                self.run("COMMIT")
            except BaseException:
                self._connection.rollback()
                raise

    def tables(self) -> list[str]:
        rows = self.run("SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'")
        return sorted(name for (name,) in rows)

    def columns(self, table: str) -> list[str]:
        return [name for (name,) in self.run("SELECT name FROM pragma_table_info(?) ORDER BY cid", [table])]

    def primary_key(self, table: str) -> list[str]:
        rows = self.run("SELECT name FROM pragma_table_info(?) WHERE pk > 0 ORDER BY pk", [table])
        return [name for (name,) in rows]

    def scrub(self) -> None:
        with self._lock:
            if not self._connection.in_transaction:
                self.run("PRAGMA wal_checkpoint(TRUNCATE)")

    def rewrite(self) -> None:
        # secure_delete misses the copies that a row left in unused space when it moved between pages.
        with self._lock:
            self.run("VACUUM")
            self.scrub()

    def copy_to(self, path: Path) -> None:
        """Copy the file. That is several times as fast as SQLite's backup, and nothing else writes to it."""
        with self._lock:
            self.scrub()
            shutil.copyfile(self._path, path)
            if (log := Path(f"{self._path}-wal")).is_file() and log.stat().st_size:
                shutil.copyfile(log, f"{path}-wal")

    def close(self) -> None:
        with self._lock:
            self._connection.close()
