"""Scheduled jobs. Changes are compare-and-set, so only one of several competing processes succeeds."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from kaiverse.storage.database import Database, marks

JobKind = Literal["reminder", "task", "check_in"]
_KEY = "resident = ? AND owner = ? AND id = ?"
_UNCHANGED = f"{_KEY} AND due = ? AND run_id = ?"


class JobRow(NamedTuple):
    resident: str
    owner: str
    id: str
    kind: JobKind
    due: float
    run_id: str
    body: str

    @property
    def user(self) -> str | None:
        return self.owner or None

    @property
    def state(self) -> list[object]:
        return [self.resident, self.owner, self.id, self.due, self.run_id]


class JobStore:
    """The scheduled jobs of one resident."""

    def __init__(self, db: Database, resident: str) -> None:
        self.db, self.resident = db, resident

    def add(self, user: str | None, job_id: str, kind: JobKind, due: float, body: str) -> JobRow:
        row = JobRow(self.resident, user or "", job_id, kind, due, "", body)
        self.db.run(f"INSERT INTO jobs VALUES ({marks(row)})", row)
        return row

    def of(self, user: str | None, kinds: Sequence[JobKind] = ("reminder", "task")) -> list[JobRow]:
        """Return a user's jobs of these kinds, soonest first."""
        mine = f"resident = ? AND owner = ? AND kind IN ({marks(kinds)})"
        rows = self.db.run(
            f"SELECT * FROM jobs WHERE {mine} ORDER BY due, id", [self.resident, user or "", *kinds]
        )
        return list(map(JobRow._make, rows))

    def any_of(self, user: str | None) -> bool:
        first = "SELECT 1 FROM jobs WHERE resident = ? AND owner = ? AND kind <> 'check_in' LIMIT 1"
        return bool(self.db.run(first, [self.resident, user or ""]))

    def remove(self, user: str | None, job_id: str) -> JobRow | None:
        rows = self.db.run(f"DELETE FROM jobs WHERE {_KEY} RETURNING *", [self.resident, user or "", job_id])
        return JobRow._make(rows[0]) if rows else None

    def move(self, row: JobRow, due: float | None, run_id: str = "") -> bool:
        """Reschedule a job, or delete it if `due` is None. Return False if it changed since it was read."""
        if due is None:
            return bool(self.db.run(f"DELETE FROM jobs WHERE {_UNCHANGED} RETURNING 1", row.state))
        moving = f"UPDATE jobs SET due = ?, run_id = ? WHERE {_UNCHANGED} RETURNING 1"
        return bool(self.db.run(moving, [due, run_id, *row.state]))


def due_by(db: Database, moment: float) -> list[JobRow]:
    """Return the due jobs of all residents, the longest overdue first."""
    return list(map(JobRow._make, db.run("SELECT * FROM jobs WHERE due <= ? ORDER BY due", [moment])))
