"""One resident's jobs: adding, listing and cancelling them."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from secrets import token_hex

from pydantic import BaseModel

from kaiverse.base.errors import InputError, NotFoundError
from kaiverse.base.later import Job
from kaiverse.planning.later.timetable import Timetable
from kaiverse.storage.later.jobs import JobKind, JobRow, JobShelf
from kaiverse.storage.later.messages import Mailbox

MAX_JOBS = 200
"""For each user of a resident."""


class Order(BaseModel):
    """A job's body in the record."""

    text: str
    timetable: Timetable
    plan: str = ""
    """A task's plan is written when it is asked for, so that doing it needs no planner and no model."""
    commands: list[str] = []
    """The shell commands that the user's own words ordered."""
    thread: str | None = None
    """Where it was asked for, and where what comes of it shows."""
    trusted: bool = False
    """Whether no stranger's text can have reached its text and its plan."""


@dataclass(frozen=True)
class Agenda:
    shelf: JobShelf
    mailbox: Mailbox
    now: Callable[[], datetime]
    zone: str
    reaches_out: bool

    def add(self, user: str | None, kind: JobKind, order: Order) -> Job:
        """A standing order that is given again is not doubled."""
        with self.shelf.db.transaction():
            rows = self.shelf.of(user, [kind] if kind == "check_in" else ["reminder", "task"])
            if same := [row for row in rows if row.kind == kind and _is_same(row, order)]:
                return as_job(same[0])
            if len(rows) >= MAX_JOBS:
                raise InputError(f"I can keep {MAX_JOBS} reminders and tasks for you. Cancel one first.")
            due = order.timetable.first.timestamp()
            return as_job(self.shelf.add(user, token_hex(4), kind, due, order.model_dump_json()))

    def jobs(self, user: str | None) -> list[Job]:
        return [as_job(row) for row in self.shelf.of(user)]

    def cancel(self, user: str | None, job_id: str) -> Job:
        if not (row := self.shelf.remove(user, job_id)):
            raise NotFoundError(f"{self.shelf.resident} has no reminder or task with the id {job_id!r}.")
        return as_job(row)


def as_job(row: JobRow) -> Job:
    order = Order.model_validate_json(row.body)
    return Job(
        id=row.id,
        kind="task" if row.kind == "task" else "reminder",
        text=order.text,
        next_at=datetime.fromtimestamp(row.due, UTC),
        repeats=order.timetable.repeats,
        zone=order.timetable.zone,
    )


def _is_same(row: JobRow, order: Order) -> bool:
    if row.due != order.timetable.first.timestamp():
        return False
    old = Order.model_validate_json(row.body)
    return (old.text, old.plan, old.timetable.repeats) == (order.text, order.plan, order.timetable.repeats)
