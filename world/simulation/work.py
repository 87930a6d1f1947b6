"""Track which residents are busy with a run.

A run hides the current activity, and is logged if it is long.
"""

import threading
from collections.abc import Collection

from kaiverse.storage.life import LogEntry, NoteStore
from kaiverse.world.simulation.population import NextActivity, Population
from kaiverse.world.simulation.resident_state import MINUTE, ResidentState
from kaiverse.world.simulation.routine import stock_activity
from kaiverse.world.wording import phrases

WORTH_LOGGING = MINUTE


class Work:
    """Counts this process's runs. With an inbox, other processes see them too."""

    def __init__(self, inbox: NoteStore | None) -> None:
        self._inbox = inbox
        self._lock = threading.Lock()
        self._since: dict[str, float] = {}
        self._runs: dict[str, list[str]] = {}
        self.elsewhere: Collection[str] = ()
        """The residents that any process was working with when the inbox was last read."""

    def begin(self, name: str, now: float) -> None:
        note = self._inbox.send(name, "work", now, None) if self._inbox else ""
        with self._lock:
            self._since.setdefault(name, now)
            self._runs.setdefault(name, []).append(note)

    def end(self, name: str, now: float) -> float | None:
        """End one run. Return when the work began if this was the last run and this process must log it."""
        with self._lock:
            if name not in self._runs:
                return None
            note, since = self._runs[name].pop(0), None
            if not self._runs[name]:
                del self._runs[name]
                since = self._since.pop(name)
        if self._inbox:
            self._inbox.end(note, now)
            return None
        return since

    def busy(self, name: str) -> bool:
        return name in self._since or name in self.elsewhere

    def since(self, name: str, now: float) -> float | None:
        since = self._since.get(name)
        return self._inbox.working_since(name, now) if since is None and self._inbox else since


def working(resident: ResidentState, since: float) -> LogEntry:
    activity, reason = phrases("activities")["work"][0], phrases("reasons")["work"][0]
    return LogEntry(
        max(since, resident.entry.started), "work", resident.place("Working"), "Working", activity, reason
    )


def log_work(population: Population, resident: ResidentState, started: float, ended: float) -> None:
    """Log work that took at least `WORTH_LOGGING`, then resume the interrupted activity or take a pause."""
    with population.lock:
        before, work = resident.entry, working(resident, started)
        if ended - work.started < WORTH_LOGGING or not resident.character.flags.lifeloop:
            return
        after = NextActivity(
            before.kind, before.status, before.activity, before.reason, resident.until, resident.relief
        )
        if not resident.asleep and (resident.until <= ended or before.kind in ("meeting", "move")):
            after = stock_activity("pause", "pastime", "Idle", ended + 3 * MINUTE, resident.random(ended))
        resident.next_daydream += ended - work.started
        population.begin(
            resident, NextActivity("work", "Working", work.activity, work.reason, ended), work.started
        )
        population.begin(resident, after, ended)
