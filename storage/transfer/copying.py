"""Copy a whole record, for a save and for loading one. The vector index is built again from it."""

from contextlib import closing
from datetime import datetime
from pathlib import Path

from kaiverse.storage.database import Database, Sqlite, marks
from kaiverse.storage.opening import FILE
from kaiverse.storage.schema import migrate
from kaiverse.storage.setting_changes import SettingChangeStore

NOT_TURNED_BACK = ("folders", "spending", "message_times")
"""Loading a save must neither orphan a user's files nor refund what was spent."""
OWN_META = ("index", "workspace", "erased", "home")


def write_record(db: Database, home: Path) -> None:
    """Write a record as the SQLite file of a new home."""
    if isinstance(db, Sqlite):
        db.copy_to(home / FILE)
    with closing(Sqlite(home / FILE)) as copy:
        if not isinstance(db, Sqlite):
            migrate(copy)
            _copy_tables(db, copy, copy.tables())
        copy.run("UPDATE shelves SET indexed_seq = 0 WHERE indexed_seq > 0")
        copy.run("DELETE FROM meta WHERE key = 'home'")


def restore_record(saved: Database, db: Database, at: datetime) -> None:
    """Replace a record's rows with those of a save, all or nothing."""
    with db.transaction():
        own = db.run(f"SELECT key, value FROM meta WHERE key IN ({marks(OWN_META)})", OWN_META)
        last_event = db.value("SELECT max(id) FROM events") or 0
        _copy_tables(saved, db, [it for it in db.tables() if it not in NOT_TURNED_BACK])
        db.run(f"DELETE FROM meta WHERE key IN ({marks(OWN_META)})", OWN_META)
        db.run_many("INSERT INTO meta VALUES (?, ?)", own)
        db.run("UPDATE shelves SET indexed_seq = 0")
        # Listeners wait for a higher id than the last that they saw.
        number = max(last_event, db.value("SELECT max(id) FROM events") or 0) + 1
        loaded = [number, at.timestamp(), "setting", "", "A save was loaded.", '{"loaded": true}']
        db.run("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?)", loaded)
        SettingChangeStore(db).mark_changed()


def _copy_tables(source: Database, target: Database, tables: list[str]) -> None:
    with source.transaction(), target.transaction():
        for table in tables:
            names = target.columns(table)
            target.run(f"DELETE FROM {table}")
            rows = source.run(f"SELECT {', '.join(names)} FROM {table}")
            target.run_many(f"INSERT INTO {table} ({', '.join(names)}) VALUES ({marks(names)})", rows)
