"""What the owner has changed of the setting while the universe ran. Every process reads it from here."""

from secrets import token_hex
from typing import Literal

from kaiverse.storage.database import Database, number_after
from kaiverse.storage.schema import get_meta, set_meta

Change = Literal["closed", "added", "removed"]


class SettingChangeStore:
    def __init__(self, db: Database) -> None:
        self._db = db

    def revision(self) -> str | None:
        """A text that differs after each change, so that a process can tell when to load the setting."""
        return get_meta(self._db, "setting")

    def mark_changed(self) -> None:
        set_meta(self._db, "setting", token_hex(8))

    def of(self, kind: Change) -> dict[str, str]:
        """Return the names, oldest first, each with its sheet as JSON if it has one."""
        return dict(
            self._db.run("SELECT name, sheet FROM setting_changes WHERE kind = ? ORDER BY made", [kind])
        )

    def add(self, kind: Change, name: str, sheet: str = "") -> None:
        with self._db.transaction():
            self.drop(kind, name)
            made = number_after(self._db.value("SELECT max(made) FROM setting_changes"))
            self._db.run("INSERT INTO setting_changes VALUES (?, ?, ?, ?)", [kind, name, made, sheet])

    def drop(self, kind: Change, name: str) -> None:
        with self._db.transaction():
            self._db.run("DELETE FROM setting_changes WHERE kind = ? AND name = ?", [kind, name])
            self.mark_changed()
