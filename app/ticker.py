"""The background threads that tick the simulation, run due jobs and update user profiles."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from functools import partial

from kaiverse.base.clock import TICK, SimulatedClock
from kaiverse.base.errors import KaiverseError, UnavailableError
from kaiverse.core import Core
from kaiverse.language.model import ModelClient
from kaiverse.memory.episodes.distilling import Distiller
from kaiverse.memory.episodes.episodes import Episodes
from kaiverse.storage.jobs import JobRow, due_by, note_attendance
from kaiverse.storage.schema import get_meta
from kaiverse.world import new_projects

POLL_SECONDS = 1.0
"""How often a process checks for a due tick, free leadership, or a run whose process has died."""
DISTIL_SECONDS = 10.0
TASK_THREADS = 8
"""How many users can have a scheduled task running at once."""

log = logging.getLogger("kaiverse")


class JobRunner:
    """Hands each job that has fallen due to its resident. Users take turns, a task at a time."""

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


class Ticker:
    def __init__(self, core: Core, pursue: Callable[[str, str], None], jobs: JobRunner) -> None:
        self._core, self._pursue, self._jobs = core, pursue, jobs
        self._stopping = threading.Event()
        self._threads: list[threading.Thread] = []
        self._distiller = Distiller(core.store, self._episodes_and_model)

    def leads(self) -> bool:
        """Whether this process is the one that ticks. It takes the lead if no other has it."""
        core = self._core
        if core.leadership:
            core.life.lead(core.leadership.leads())
        return core.life.leading

    def run_own_goals(self) -> None:
        while self._core.filed:
            self._pursue(*self._core.filed.popleft())

    def run_due(self) -> None:
        self._jobs.send_messages(self._stopping.is_set)
        self._jobs.queue_tasks()
        self._jobs.do_tasks(self._stopping.is_set)

    def distil(self) -> None:
        """Have the model update profiles and write new projects, after the conversations that have ended."""
        if self._core.life.leading:
            self._distiller.distil_due(self._stopping.is_set)
            new_projects.write_due(self._core.life.engine, self._core.model_client, self._stopping.is_set)

    def _episodes_and_model(self, resident: str, user: str) -> tuple[Episodes, ModelClient] | None:
        sheet = self._core.cast.get(resident.lower())
        if sheet and (model_client := self._core.model_client(sheet)):
            return Episodes(self._core.store, resident, user, self._core.zone_of(user, sheet)), model_client
        return None

    @property
    def is_running(self) -> bool:
        return bool(self._threads)

    def start(self) -> None:
        if self._threads:
            return
        self._stopping.clear()
        period = self._core.settings.tick_seconds
        tick = self._paced(period) if isinstance(self._core.clock, SimulatedClock) else self._tick_if_due
        # Each job has a thread of its own, so that a self-filed goal's slow tool never delays a tick.
        for job, pause in (
            (tick, min(period / 4, POLL_SECONDS)),
            (self.run_own_goals, POLL_SECONDS),
            (partial(self._jobs.send_messages, self._stopping.is_set), POLL_SECONDS),
            (self._jobs.queue_tasks, POLL_SECONDS),
            *[(partial(self._jobs.do_tasks, self._stopping.is_set), POLL_SECONDS / 4)] * TASK_THREADS,
            (self.distil, DISTIL_SECONDS),
            (self._core.sweeper.sweep, POLL_SECONDS),
            (self._core.life.engine.follow_the_setting, POLL_SECONDS),
        ):
            thread = threading.Thread(
                target=self._repeat, args=(job, pause), name="kaiverse-life", daemon=True
            )
            thread.start()
            self._threads.append(thread)

    def stop(self) -> None:
        self._stopping.set()
        while self._threads:
            self._threads.pop().join()

    def _repeat(self, job: Callable[[], None], pause: float) -> None:
        reported = ""
        while not self._stopping.is_set():
            try:
                job()
                reported = ""
            except Exception as error:  # The loop must survive a full disk or a database restart.
                if str(error) != reported:
                    log.warning("The life loop: %s", error, exc_info=not isinstance(error, KaiverseError))
                reported = str(error)
            self._stopping.wait(pause)

    def _tick_if_due(self) -> None:
        """Tick once per period. The last tick's time is stored, so a new leader does not repeat it."""
        core, period = self._core, self._core.settings.tick_seconds
        if not self.leads():
            return
        # A tick still counts if saving it failed, since the next save includes its changes.
        last = max(float(get_meta(core.store.db, "last_tick") or 0), core.life.engine.saver.last_tick)
        if core.clock.now().timestamp() // period != last // period:
            core.life_graph.invoke({})

    def _paced(self, period: float) -> Callable[[], None]:
        """Return a function that moves the simulated clock a minute and ticks, every `period` seconds."""
        clock, due = self._core.clock, time.monotonic() + period
        assert isinstance(clock, SimulatedClock)

        def tick() -> None:
            nonlocal due
            if time.monotonic() >= due and self.leads():
                due = max(due + period, time.monotonic() - period)
                clock.advance(TICK)
                self._core.life_graph.invoke({})

        return tick
