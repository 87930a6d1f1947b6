"""Scheduled jobs, when each user was last written to first, and the last time that nothing ran the jobs.

A job is changed by compare-and-set, so only one of several competing processes succeeds.
"""

import json
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from kaiverse.storage.database import Database, marks
from kaiverse.storage.schema import get_meta, set_meta

JobKind = Literal["reminder", "task", "promise", "check_in"]
_KEY = "resident = ? AND owner = ? AND id = ?"
_UNCHANGED = f"{_KEY} AND due = ? AND run_id = ?"

ON_TIME = timedelta(minutes=5)
_NOTED_EVERY = 30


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


class Outreach(NamedTuple):
    """When a resident last wrote to a user first, and whether they have asked it not to."""

    reached: float = 0.0
    stopped: bool = False


class JobStore:
    """The scheduled jobs of one resident."""

    def __init__(self, db: Database, resident: str) -> None:
        self.db, self.resident = db, resident

    def add(self, user: str | None, job_id: str, kind: JobKind, due: float, body: str) -> JobRow:
        row = JobRow(self.resident, user or "", job_id, kind, due, "", body)
        self.db.run(f"INSERT INTO jobs VALUES ({marks(row)})", row)
        return row

    def of(
        self, user: str | None, kinds: Sequence[JobKind] = ("reminder", "task", "promise")
    ) -> list[JobRow]:
        """Return a user's jobs of these kinds, soonest first."""
        mine = f"resident = ? AND owner = ? AND kind IN ({marks(kinds)})"
        rows = self.db.run(
            f"SELECT * FROM jobs WHERE {mine} ORDER BY due, id", [self.resident, user or "", *kinds]
        )
        return list(map(JobRow._make, rows))

    def promises(self) -> list[JobRow]:
        """Return the promises to all users."""
        rows = self.db.run("SELECT * FROM jobs WHERE resident = ? AND kind = 'promise'", [self.resident])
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

    def outreach_to(self, user: str) -> Outreach:
        theirs = "SELECT reached, stopped FROM outreach WHERE resident = ? AND owner = ?"
        rows = self.db.run(theirs, [self.resident, user])
        return Outreach(rows[0][0], bool(rows[0][1])) if rows else Outreach()

    def note_outreach(self, user: str, outreach: Outreach) -> None:
        self.db.run(
            "INSERT INTO outreach VALUES (?, ?, ?, ?) ON CONFLICT (resident, owner) "
            "DO UPDATE SET reached = excluded.reached, stopped = excluded.stopped",
            [self.resident, user, outreach.reached, int(outreach.stopped)],
        )


def due_by(db: Database, moment: float) -> list[JobRow]:
    """Return the due jobs of all residents, the longest overdue first."""
    return list(map(JobRow._make, db.run("SELECT * FROM jobs WHERE due <= ? ORDER BY due", [moment])))


class Outage(NamedTuple):
    """A period in which no process ran tasks. Only that makes a task late: waiting behind others does not."""

    began: float = 0.0
    ended: float = 0.0
    attended: float = 0.0
    """When a process was last seen at work on tasks. Nothing is noted while none is due."""

    def delay_of(self, due: datetime) -> timedelta:
        return timedelta(seconds=max(self.ended - max(self.began, due.timestamp()), 0))


def last_outage(db: Database) -> Outage:
    return Outage(*json.loads(get_meta(db, "outage") or "[]"))


def note_attendance(db: Database, now: float, oldest_due: float | None = None) -> None:
    """Note that a process is running tasks, and record an outage if none has done so lately.

    A process that has been busy since its last note omits `oldest_due`, because there was no outage.
    """
    if 0 <= now - last_outage(db).attended < _NOTED_EVERY:
        return
    with db.transaction():
        last = last_outage(db)
        if oldest_due is not None and abs(now - last.attended) > ON_TIME.total_seconds():
            # A task that still waits from the outage before has been delayed by both.
            earlier = max(last.ended - max(last.began, oldest_due), 0)
            last = Outage(last.attended - earlier if last.attended < now else 0, now)
        set_meta(db, "outage", json.dumps(last._replace(attended=now)))
