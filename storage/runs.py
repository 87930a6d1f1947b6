"""The runs in the record: those that ended, those that wait, and those in flight."""

from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from kaiverse.base.data import as_data, with_decimals_marked, with_decimals_restored
from kaiverse.base.errors import KaiverseError, NotFoundError, UnavailableError
from kaiverse.base.runs import Rating, Run, Status
from kaiverse.base.transcript import origin_of
from kaiverse.storage.database import Database, marks

KEPT = 1000
"""How many runs are kept for each resident and user. What was learned from older runs is kept."""

INTERRUPTED = (
    "The process ended, or lost its store, during this run. "
    "Its last call may have had its effect, and was not repeated."
)

_touched: ContextVar[set[str]] = ContextVar("touched")


@dataclass(frozen=True)
class StoredRun:
    run: Run
    user: str | None
    started: float
    progress: str | None
    exact_value: Any
    """The run's value with its Decimals, for the next plan."""


class RunStore:
    """The runs of one resident. `process` names this process, so that a dead one's runs can be found."""

    def __init__(self, db: Database, resident: str, now: Callable[[], datetime], process: str) -> None:
        self._db, self._resident, self._now, self._process = db, resident, now, process

    def save(
        self, run: Run, user: str | None, progress: str | None = None, thread: str | None = None
    ) -> None:
        """Store a run. `thread` is '' for the default thread, and None if no user's message began the run."""
        _touched.get(set()).add(run.id)
        mine, key = "resident = ? AND owner = ?", [self._resident, user or ""]
        body = run.model_copy(update={"value": with_decimals_marked(run.value)}).model_dump_json()
        row = [run.status, self._now().timestamp(), *key, self._process, body, progress, thread]
        with self._db.transaction():
            turn = self._db.value(
                "INSERT INTO runs VALUES (?, ?, ?, ?, ?, "
                f"(SELECT coalesce(max(turn), 0) + 1 FROM runs WHERE {mine}), ?, ?, ?, ?) "
                "ON CONFLICT (id) DO UPDATE SET status = excluded.status, process = excluded.process, "
                "body = excluded.body, progress = excluded.progress RETURNING turn",
                [run.id, *key, *row],
            )
            if turn > KEPT:
                old = f"{mine} AND turn <= ? AND status <> 'needs_approval'"
                self._db.run(f"DELETE FROM runs WHERE {old}", [*key, turn - KEPT])

    def rate(self, run_id: str, rating: Rating) -> None:
        with self._db.transaction():
            if body := self._db.value("SELECT body FROM runs WHERE id = ?", [run_id]):
                rated = Run.model_validate_json(body).model_copy(update={"rating": rating})
                self._db.run("UPDATE runs SET body = ? WHERE id = ?", [rated.model_dump_json(), run_id])

    def transaction(self) -> AbstractContextManager[None]:
        return self._db.transaction()

    def get(self, run_id: str) -> StoredRun:
        if found := self.find(run_id):
            return found
        raise NotFoundError(f"{self._resident} has no run with the id {run_id!r}.")

    def recent(self, user: str | None, limit: int) -> list[StoredRun]:
        """This user's own runs, latest first."""
        return self._read("owner = ? ORDER BY turn DESC LIMIT ?", [user or "", limit])

    def waiting(self, user: str | None, thread: str | None) -> list[StoredRun]:
        """The runs of a thread that wait for an answer or for approval."""
        waits = "owner = ? AND thread = ? AND status IN ('needs_input', 'needs_approval')"
        return self._read(waits, [user or "", thread or ""])

    def waiting_tasks(self, user: str | None) -> list[StoredRun]:
        """The runs of scheduled tasks that wait for approval."""
        found = self._read("owner = ? AND thread IS NULL AND status = 'needs_approval'", [user or ""])
        return [it for it in found if it.run.planned_by == "schedule"]

    def colleague_with(self, run_id: str) -> str | None:
        """Return the colleague who made this run in a thread that this resident passed to it, if one did."""
        rows = self._db.run("SELECT resident, thread FROM runs WHERE id = ?", [run_id])
        return next((it for it, thread in rows if it != self._resident == origin_of(it, thread)[0]), None)

    def find(self, run_id: str | None) -> StoredRun | None:
        return next(iter(self._read("id = ?", [run_id])), None) if run_id else None

    def take(self, run_id: str, status: Status, steps: int | None = None) -> bool:
        """Mark a waiting run as running, if its status and step count match. Only one caller succeeds."""
        _touched.get(set()).add(run_id)
        taking = "UPDATE runs SET status = 'running', process = ? WHERE id = ? AND status = ? RETURNING id"
        with self._db.transaction():
            if steps is not None and [len(it.run.steps) for it in self._read("id = ?", [run_id])] != [steps]:
                return False
            return bool(self._db.run(taking, [self._process, run_id, status]))

    def has_passed(self, run_id: str, steps: int) -> bool:
        """Whether the stored run is no longer running, or has more than this many steps."""
        found = self._read("id = ?", [run_id])
        return any(it.run.status != "running" or len(it.run.steps) > steps for it in found)

    def _read(self, condition: str, parameters: list[object]) -> list[StoredRun]:
        rows = self._db.run(
            f"SELECT body, owner, started, progress FROM runs WHERE resident = ? AND {condition}",
            [self._resident, *parameters],
        )
        return [_stored(*row) for row in rows]


def _stored(body: str, owner: str, started: float, progress: str | None) -> StoredRun:
    run = Run.model_validate_json(body)
    exact = with_decimals_restored(run.value)
    run.value = as_data(exact)
    return StoredRun(run, owner or None, started, progress, exact)


@contextmanager
def noting_abandoned(abandoned: set[str]) -> Iterator[None]:
    """On a storage failure or an unexpected error, add the runs touched in the block to `abandoned`."""
    token = _touched.set(set())
    try:
        yield
    except Exception as error:
        if isinstance(error, UnavailableError) or not isinstance(error, KaiverseError):
            abandoned |= _touched.get()
        raise
    finally:
        _touched.reset(token)


def runs_with_ids(db: Database, user: str | None, run_ids: Collection[str]) -> list[Run]:
    """A user's runs with any resident, since a transcript also names those of colleagues."""
    ids = list(run_ids)
    wanted = f"SELECT body FROM runs WHERE owner = ? AND id IN ({marks(ids)})"
    return [Run.model_validate_json(body) for (body,) in db.run(wanted, [user or "", *ids])] if ids else []


def in_flight(db: Database) -> dict[str, str]:
    """The process of each run that the record shows as running, by the run's id."""
    return dict(db.run("SELECT id, process FROM runs WHERE status = 'running'"))


def mark_interrupted(db: Database, run_id: str, process: str) -> None:
    """Mark a run as interrupted, if it is still recorded as running in that process."""
    still = "WHERE id = ? AND process = ? AND status = 'running'"
    if body := db.value(f"SELECT body FROM runs {still}", [run_id, process]):
        run = Run.model_validate_json(body)
        run.status, run.outcome = "interrupted", INTERRUPTED
        db.run(
            f"UPDATE runs SET status = ?, body = ?, progress = NULL {still}",
            [run.status, run.model_dump_json(), run_id, process],
        )
