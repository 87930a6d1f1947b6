"""The activity log in the record, and the saved state that each life resumes from."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from kaiverse.storage.database import Database

_COLUMNS = "started, kind, location, status, activity, reason"


class Entry(NamedTuple):
    """One thing that a resident did. It lasts until its next entry starts."""

    started: float
    kind: Any  # The kinds and statuses belong to `world`, which memory does not import.
    location: str
    status: Any
    activity: str
    reason: str


class ActivityStore:
    def __init__(self, db: Database) -> None:
        self._db = db

    def write(self, entries: Iterable[tuple[str, Entry]]) -> None:
        """Add (resident, entry) pairs. An entry replaces one that started at the same instant."""
        self._db.run_many(
            f"INSERT INTO activities (resident, {_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?) "
            "ON CONFLICT (resident, started) DO UPDATE SET kind = excluded.kind, "
            "location = excluded.location, status = excluded.status, "
            "activity = excluded.activity, reason = excluded.reason",
            [(resident, *entry) for resident, entry in entries],
        )

    def read(self, resident: str, since: float, before: float) -> list[Entry]:
        """The entries from the one that spans `since` to the last that started before `before`."""
        rows = self._db.run(
            f"SELECT {_COLUMNS} FROM activities WHERE resident = ? AND started < ? AND started >= "
            "coalesce((SELECT max(started) FROM activities WHERE resident = ? AND started <= ?), ?) "
            "ORDER BY started",
            [resident, before, resident, since, since],
        )
        return [Entry(*row) for row in rows]

    def last_start(self, resident: str, kind: str, before: float) -> float | None:
        started: float | None = self._db.value(
            "SELECT started FROM activities WHERE resident = ? AND kind = ? AND started < ? "
            "ORDER BY started DESC LIMIT 1",
            [resident, kind, before],
        )
        return started

    def replace(self, resident: str, entries: Sequence[Entry], summaries: Sequence[Entry]) -> None:
        """Swap a run of neighbouring entries for their summaries."""
        with self._db.transaction():
            self._db.run(
                "DELETE FROM activities WHERE resident = ? AND started BETWEEN ? AND ?",
                [resident, entries[0].started, entries[-1].started],
            )
            self.write((resident, summary) for summary in summaries)

    def set_aside(self, resident: str, since: float, label: str) -> None:
        """Take later entries out of a resident's log. They stay in the record, under another name."""
        later = "FROM activities WHERE resident = ? AND started >= ?"
        with self._db.transaction():
            rows = self._db.run(f"SELECT {_COLUMNS} {later}", [resident, since])
            self.write((f"{resident}\t{label}", Entry(*row)) for row in rows)
            self._db.run(f"DELETE {later}", [resident, since])

    def save(self, lives: Iterable[tuple[str, str, str]]) -> None:
        """Store (resident, world, body) rows."""
        self._db.run_many(
            "INSERT INTO lives VALUES (?, ?, ?) "
            "ON CONFLICT (resident) DO UPDATE SET world = excluded.world, body = excluded.body",
            lives,
        )

    def living_in(self, world: str) -> set[str]:
        return {name for (name,) in self._db.run("SELECT resident FROM lives WHERE world = ?", [world])}

    def saved(self, resident: str) -> str | None:
        body: str | None = self._db.value("SELECT body FROM lives WHERE resident = ?", [resident])
        return body

    def all_saved(self) -> dict[str, str]:
        return dict(self._db.run("SELECT resident, body FROM lives"))

    def memory_sizes(self) -> dict[str, int]:
        """The number of cells of each resident that has any."""
        rows = self._db.run("SELECT resident, sum(size) FROM shelves GROUP BY resident")
        return {resident: int(size) for resident, size in rows}
