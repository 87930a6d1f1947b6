"""Open a home's record, or copy it."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from kaiverse.base.errors import UnavailableError
from kaiverse.storage.database import Database, Sqlite
from kaiverse.storage.record.lock import lock_home
from kaiverse.storage.schema import migrate

FOLDER = "store"
FILE = Path(FOLDER, "record.sqlite3")


@contextmanager
def open_record(home: Path, url: str | None) -> Iterator[Database]:
    """Open a home's record and migrate it. With SQLite, the home is locked while it is open."""
    with ExitStack() as opened:
        db: Database
        if url:
            from kaiverse.storage.record.postgres import Postgres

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
