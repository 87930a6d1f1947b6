"""Find the jobs that have fallen due, and hand each to its resident. Users take turns, a task at a time."""

import logging
import threading
from collections import deque
from collections.abc import Callable

from kaiverse.base.errors import UnavailableError
from kaiverse.core import Core
from kaiverse.storage.later.jobs import JobRow, due_by
from kaiverse.storage.later.outage import note_attendance

log = logging.getLogger("kaiverse")


class Timekeeper:
    def __init__(self, core: Core, carry_out: Callable[[JobRow], None]) -> None:
        self._core, self._carry_out = core, carry_out
        self._broken: set[str] = set()
        """Jobs that raised an error. They are skipped until a restart, instead of failing every second."""
        self._turns: deque[deque[JobRow]] = deque()
        """Each waiting user's tasks. The user whose turn is next comes first."""
        self._queued: set[str] = set()
        """The users who have a task queued or running."""
        self._lock = threading.Lock()

    def send_messages(self, stopping: Callable[[], bool]) -> None:
        for row in self._due():
            if row.kind != "task" and not stopping():
                self._attempt(row)

    def queue_tasks(self) -> None:
        core = self._core
        if not (rows := [it for it in self._due() if it.kind == "task" and core.settings.agent_core]):
            return
        note_attendance(core.store.db, core.clock.now().timestamp(), None if self._queued else rows[0].due)
        tasks: dict[str, deque[JobRow]] = {}
        with self._lock:
            for row in rows:
                if row.owner not in self._queued:
                    tasks.setdefault(row.owner, deque()).append(row)
            self._queued.update(tasks)
            self._turns.extend(tasks.values())

    def do_tasks(self, stopping: Callable[[], bool]) -> None:
        """Several threads may do this at once, and each then serves a different user."""
        while not stopping():
            with self._lock:
                if not self._turns:
                    return
                tasks = self._turns.popleft()
            row = tasks.popleft()
            try:
                self._attempt(row)
                note_attendance(self._core.store.db, self._core.clock.now().timestamp())
            except BaseException:
                tasks.clear()  # They are still in the database, and are queued again once it is back.
                raise
            finally:
                with self._lock:
                    if tasks:
                        self._turns.append(tasks)
                    else:
                        self._queued.remove(row.owner)

    def _due(self) -> list[JobRow]:
        rows = due_by(self._core.store.db, self._core.clock.now().timestamp())
        return [row for row in rows if row.resident.lower() in self._core.cast and row.id not in self._broken]

    def _attempt(self, row: JobRow) -> None:
        try:
            self._carry_out(row)
        except UnavailableError:
            raise
        except Exception:
            self._broken.add(row.id)
            log.exception("%s could not carry out the job %s.", row.resident, row.id)
