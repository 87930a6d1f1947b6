"""Notes by which processes that share a record tell the ticking process of messages, runs and cues."""

from collections.abc import Collection, Sequence
from time import time_ns
from typing import NamedTuple
from uuid import uuid4

from kaiverse.storage.database import Database

LEASE_SECONDS = 900
"""After this long, unfinished work no longer pauses a resident's simulated life."""
CUE = "cue "
"""The prefix of a note that carries a cue: a direction or an announcement."""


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
