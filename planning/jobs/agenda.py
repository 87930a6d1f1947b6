"""Add, list and cancel a resident's scheduled jobs."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from secrets import token_hex

from pydantic import BaseModel

from kaiverse.base.errors import InputError, NotFoundError
from kaiverse.base.later import Job
from kaiverse.base.transcript import Call, Turn
from kaiverse.language.dates import Timetable
from kaiverse.language.dates.timetable import zone_named
from kaiverse.language.text import terms
from kaiverse.planning.plan import Progress
from kaiverse.storage.feeds import MessageStore
from kaiverse.storage.jobs import JobKind, JobRow, JobStore
from kaiverse.storage.runs import RunStore
from kaiverse.storage.transcripts import TranscriptStore
from kaiverse.storage.users import UserStore

MAX_JOBS = 200
"""The most jobs that one user may have with one resident."""
SNOOZES_FOR = timedelta(hours=12)
CANCELLED, REPLACED = "it was cancelled", "its next time has come"


class Order(BaseModel):
    """A job's body in the record."""

    text: str
    timetable: Timetable
    plan: str = ""
    """A task's plan is written when it is asked for, so that doing it needs no planner and no model."""
    commands: list[str] = []
    """The shell commands that the user's own words ordered."""
    thread: str | None = None
    """The thread in which the job was requested, and in which its result appears."""
    world: str = ""
    """Where a promise is to go."""
    trusted: bool = False
    """Whether its text and its plan are certainly free of any stranger's text."""


@dataclass(frozen=True)
class Agenda:
    """One resident's jobs, with the clock and the time zones by which they are read."""

    job_store: JobStore
    message_store: MessageStore
    runs: RunStore
    now: Callable[[], datetime]
    users: UserStore
    own_zone: str
    reaches_out: bool

    def zone(self, user: str | None) -> str:
        """Return the zone in which a user's times are read: their own, or else the resident's."""
        return self.users.zone(user, self.own_zone)

    def local_now(self, user: str | None) -> datetime:
        return self.now().astimezone(zone_named(self.zone(user)))

    def add(self, user: str | None, kind: JobKind, order: Order) -> Job:
        """Add a job. If the user already has an identical one, return that instead."""
        with self.job_store.db.transaction():
            rows = self.job_store.of(
                user, [kind] if kind in ("check_in", "promise") else ["reminder", "task"]
            )
            if same := [row for row in rows if row.kind == kind and _is_same(row, order)]:
                return as_job(same[0])
            if len(rows) >= MAX_JOBS:
                raise InputError(f"I can keep {MAX_JOBS} reminders and tasks for you. Cancel one first.")
            due = order.timetable.first.timestamp()
            return as_job(self.job_store.add(user, token_hex(4), kind, due, order.model_dump_json()))

    def jobs(self, user: str | None) -> list[Job]:
        return [as_job(row) for row in self.job_store.of(user)]

    def cancel(self, user: str | None, job_id: str) -> Job:
        with self.job_store.db.transaction():
            if not (row := self.job_store.remove(user, job_id)):
                raise NotFoundError(
                    f"{self.job_store.resident} has no reminder or task with the id {job_id!r}."
                )
            self.lapse_approvals(row, CANCELLED)
        return as_job(row)

    def move(self, user: str | None, which: str, timetable: Timetable) -> Job:
        """Give a reminder or a task a new time, or set a reminder again that was lately sent.

        `which` is its id or some of its words. With none that fit, it means the reminder that was sent last.
        """
        with self.job_store.db.transaction():
            rows = [it for it in self.job_store.of(user, ["reminder", "task"]) if not it.run_id]
            sent = [
                it for it in self.message_store.of(user) if it.reminder and self.now() - it.at < SNOOZES_FOR
            ]
            said = set(terms(which)) - set(terms("reminder task"))
            shared = [len(said.intersection(terms(f"{it.id} {as_job(it).text}"))) for it in rows]
            meant = [
                it
                for it, count in zip(rows, shared, strict=True)
                if count == max(shared) and (count or not said)
            ]
            last = next(
                (it for it in reversed(sent) if not said or said.intersection(terms(it.reminder))), None
            )
            # One that repeats is still among the jobs after it was sent, and a snooze leaves its times alone.
            if (
                last
                and not (said and meant and as_job(meant[0]).text != last.reminder)
                and which not in [it.id for it in rows]
            ):
                turn = TranscriptStore(self.job_store.db, self.job_store.resident, user).find(last.id)
                trusted, thread = (turn[1].trusted, turn[0] or None) if turn else (False, None)
                return self.add(
                    user,
                    "reminder",
                    Order(text=last.reminder, timetable=timetable, thread=thread, trusted=trusted),
                )
            if len(meant) != 1:
                raise NotFoundError(
                    "Say which reminder you mean." if meant else "You have no such reminder or task."
                )
            row, order = meant[0], Order.model_validate_json(meant[0].body)
            if timetable.repeats or not order.timetable.repeats:  # Otherwise only its next time moves.
                order.timetable = timetable
            self.job_store.remove(user, row.id)
            return as_job(
                self.job_store.add(
                    user, row.id, row.kind, timetable.first.timestamp(), order.model_dump_json()
                )
            )

    def lapse_approvals(self, row: JobRow, reason: str) -> None:
        """End the job's runs that wait for approval, and note that in the transcript. Needs a transaction."""
        order = Order.model_validate_json(row.body)
        outcome = f"“{order.text}” no longer waits for approval, as {reason}. The call was not made."
        for stored in self.runs.waiting_tasks(row.user):
            run, progress = stored.run, Progress.model_validate_json(stored.progress or "")
            # A run stored without a job id is matched by its goal and plan.
            its = progress.job == row.id if progress.job else (run.goal, run.plan) == (order.text, order.plan)
            if not (its and progress.waiting and self.runs.take(run.id, "needs_approval")):
                continue
            self.runs.save(run.model_copy(update={"status": "refused", "outcome": outcome}), row.user)
            transcript = TranscriptStore(self.job_store.db, row.resident, row.user, order.thread)
            transcript.settle(progress.turn, "lapsed")
            call = Call(id=token_hex(4), tool=progress.waiting.tool, arguments={}, status="lapsed")
            call.trusted = call.trusted_arguments = order.trusted
            turn = Turn(id=transcript.next_id(), at=self.now(), kind="delivery", calls=[call], reply=outcome)
            transcript.put(turn.model_copy(update={"trusted": order.trusted}))


def as_job(row: JobRow) -> Job:
    order = Order.model_validate_json(row.body)
    return Job(
        id=row.id,
        kind="reminder" if row.kind == "check_in" else row.kind,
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
