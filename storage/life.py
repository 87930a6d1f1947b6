"""The activity log, the saved state of each life, and the notes that other processes leave for the ticker."""

from collections.abc import Collection, Iterable, Sequence
from time import time_ns
from typing import Any, NamedTuple
from uuid import uuid4

from kaiverse.storage.database import Database

_COLUMNS = "started, kind, location, status, activity, reason"

LEASE_SECONDS = 900
"""After this long, unfinished work no longer pauses a resident's simulated life."""
CUE = "cue "
"""The prefix of a note that carries a cue: a direction or an announcement."""


class LogEntry(NamedTuple):
    """One thing that a resident did. It lasts until its next entry starts."""

    started: float
    kind: Any  # The kinds and statuses belong to `world`, which memory does not import.
    location: str
    status: Any
    activity: str
    reason: str


class ActivityStore:
    """The residents' activity logs, and the state from which each life resumes."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def write(self, entries: Iterable[tuple[str, LogEntry]]) -> None:
        """Add (resident, entry) pairs. An entry replaces one that started at the same instant."""
        self._db.run_many(
            f"INSERT INTO activities (resident, {_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?) "
            "ON CONFLICT (resident, started) DO UPDATE SET kind = excluded.kind, "
            "location = excluded.location, status = excluded.status, "
            "activity = excluded.activity, reason = excluded.reason",
            [(resident, *entry) for resident, entry in entries],
        )

    def read(self, resident: str, since: float, before: float) -> list[LogEntry]:
        """The entries from the one that spans `since` to the last that started before `before`."""
        rows = self._db.run(
            f"SELECT {_COLUMNS} FROM activities WHERE resident = ? AND started < ? AND started >= "
            "coalesce((SELECT max(started) FROM activities WHERE resident = ? AND started <= ?), ?) "
            "ORDER BY started",
            [resident, before, resident, since, since],
        )
        return [LogEntry(*row) for row in rows]

    def last_start(self, resident: str, kind: str, before: float) -> float | None:
        started: float | None = self._db.value(
            "SELECT started FROM activities WHERE resident = ? AND kind = ? AND started < ? "
            "ORDER BY started DESC LIMIT 1",
            [resident, kind, before],
        )
        return started

    def replace(self, resident: str, entries: Sequence[LogEntry], summaries: Sequence[LogEntry]) -> None:
        """Swap a run of neighbouring entries for their summaries."""
        with self._db.transaction():
            self._db.run(
                "DELETE FROM activities WHERE resident = ? AND started BETWEEN ? AND ?",
                [resident, entries[0].started, entries[-1].started],
            )
            self.write((resident, summary) for summary in summaries)

    def set_aside(self, resident: str, since: float, label: str) -> None:
        """Take later entries out of a resident's log and diary. They are kept under another name."""
        later = "FROM activities WHERE resident = ? AND started >= ?"
        with self._db.transaction():
            rows = self._db.run(f"SELECT {_COLUMNS} {later}", [resident, since])
            self.write((f"{resident}\t{label}", LogEntry(*row)) for row in rows)
            self._db.run(f"DELETE {later}", [resident, since])
            diary = "FROM diary WHERE resident = ? AND happened >= ?"
            self._db.run(
                f"INSERT INTO diary SELECT ?, happened, kind, text, project {diary} ON CONFLICT DO NOTHING",
                [f"{resident}\t{label}", resident, since],
            )
            self._db.run(f"DELETE {diary}", [resident, since])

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


class Note(NamedTuple):
    id: str
    resident: str
    what: str
    started: float
    ended: float | None


class NoteStore:
    """Stores the notes. Each note's id begins with the name of the process that sent it."""

    def __init__(self, db: Database, process: str = "") -> None:
        self._db, self._process = db, process
        self._unrecorded_ends: dict[str, float] = {}

    def send(self, resident: str, what: str, started: float, ended: float | None) -> str:
        """Leave a note. One with no end is work in progress."""
        note = Note(f"{self._process}-{uuid4().hex}", resident, what, started, ended)
        self._db.run("INSERT INTO life_inbox VALUES (?, ?, ?, ?, ?)", note)
        return note.id

    def send_to_all(self, residents: Sequence[str], what: str, at: float) -> None:
        """Send a note to each resident. The ids keep the order of sending if a simulated clock is still."""
        notes = [Note(f"{self._process}-{time_ns():x}{uuid4().hex}", it, what, at, at) for it in residents]
        self._db.run_many("INSERT INTO life_inbox VALUES (?, ?, ?, ?, ?)", notes)

    def cues(self, resident: str) -> list[Note]:
        waiting = "SELECT * FROM life_inbox WHERE resident = ? AND what LIKE ? ORDER BY started, id"
        return [Note(*row) for row in self._db.run(waiting, [resident, f"{CUE}%"])]

    def cued(self) -> set[str]:
        """The residents for whom a cue waits."""
        rows = self._db.run("SELECT DISTINCT resident FROM life_inbox WHERE what LIKE ?", [f"{CUE}%"])
        return {resident for (resident,) in rows}

    def end(self, note_id: str, at: float) -> None:
        self._unrecorded_ends[note_id] = at
        self._db.run("UPDATE life_inbox SET ended = ? WHERE id = ?", [at, note_id])
        self._unrecorded_ends.pop(note_id, None)

    def end_again(self) -> None:
        """Retry the calls of `end` that failed because the database was unreachable."""
        for note_id, at in self._unrecorded_ends.copy().items():
            self.end(note_id, at)

    def in_flight(self) -> dict[str, str]:
        """The process of each piece of work in progress, by its note's id."""
        notes = self._db.run("SELECT id FROM life_inbox WHERE ended IS NULL")
        return {note_id: note_id.partition("-")[0] for (note_id,) in notes}

    def working_since(self, resident: str, now: float) -> float | None:
        since: float | None = self._db.value(
            "SELECT min(started) FROM life_inbox WHERE resident = ? AND ended IS NULL AND started > ?",
            [resident, now - LEASE_SECONDS],
        )
        return since

    def notes(self) -> list[Note]:
        return [Note(*row) for row in self._db.run("SELECT * FROM life_inbox ORDER BY started, id")]

    def remove(self, note_ids: Collection[str]) -> None:
        if note_ids:
            self._db.run_many("DELETE FROM life_inbox WHERE id = ?", [[note_id] for note_id in note_ids])
