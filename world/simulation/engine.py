"""The shared context of the life graph's nodes, and the saving of each tick."""

import logging
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from kaiverse.base.clock import Clock
from kaiverse.storage.database import Database
from kaiverse.storage.diary import DiaryStore
from kaiverse.storage.feeds import EventStore
from kaiverse.storage.life import ActivityStore, NoteStore
from kaiverse.storage.schema import get_meta, set_meta
from kaiverse.storage.setting_changes import SettingChangeStore
from kaiverse.world.characters.character import Character
from kaiverse.world.places import World
from kaiverse.world.simulation.dreams import Dreams
from kaiverse.world.simulation.goals import Goals
from kaiverse.world.simulation.meetings import Meetings
from kaiverse.world.simulation.population import Population, Unsaved
from kaiverse.world.simulation.resident_state import HOUR, ResidentState
from kaiverse.world.simulation.routine import Pastimes, Readings
from kaiverse.world.simulation.starting import MAX_UNLOGGED_GAP, PopulationLoader
from kaiverse.world.simulation.work import Work

Feeling = Literal["message", "run_done", "run_failed"]

SUSPENDED = 3 * HOUR
"""A longer gap between ticks means that the process was suspended, as on a sleeping laptop."""

log = logging.getLogger("kaiverse")


class TickSaver:
    """Saves a tick whole or not at all, and never the same tick twice."""

    def __init__(self, db: Database, events: EventStore) -> None:
        self.db, self.events = db, events
        self.activity_store, self.inbox = ActivityStore(db), NoteStore(db)
        self.diary_store = DiaryStore(db)
        self.ticks = self._saved_ticks = 0
        self.last_tick = 0.0

    def recorded_ticks(self) -> int:
        return int(get_meta(self.db, "ticks") or 0)

    def reload(self) -> None:
        self.ticks = self._saved_ticks = self.recorded_ticks()
        self.last_tick = float(get_meta(self.db, "last_tick") or 0)

    def overtaken(self) -> bool:
        """Whether another process has ticked since this one last read or wrote."""
        return self.db.shared and self.recorded_ticks() != self._saved_ticks

    def save(self, population: Population) -> bool:
        """Save the changes. Return False and write nothing if another process has ticked."""
        waiting = population.unsaved
        with population.lock:
            batch = Unsaved(
                waiting.residents, [*waiting.entries], [*waiting.events], [*waiting.diary], {*waiting.notes}
            )
            lives = [_saved_row(population, population.residents[index]) for index in batch.residents]
            waiting.residents = set()
        try:
            with self.db.transaction():
                if self.overtaken():
                    return False
                self._write(batch, lives)
        except BaseException:  # Mark the residents as unsaved again, so that the next save writes them.
            waiting.residents |= batch.residents
            raise
        self._saved_ticks = self.ticks
        with population.lock:
            waiting.notes -= batch.notes
            del waiting.entries[: len(batch.entries)], waiting.events[: len(batch.events)]
            del waiting.diary[: len(batch.diary)]
        return True

    def _write(self, batch: Unsaved, lives: list[tuple[str, str, str]]) -> None:
        if lives:
            self.activity_store.save(lives)
            self.activity_store.write(batch.entries)
        if batch.diary:
            self.diary_store.write(batch.diary)
        if batch.notes:
            self.inbox.remove(batch.notes)
        self.events.publish_many(batch.events)
        set_meta(self.db, "ticks", str(self.ticks))
        set_meta(self.db, "last_tick", repr(self.last_tick))


def _saved_row(population: Population, resident: ResidentState) -> tuple[str, str, str]:
    resident.levels = population.levels[resident.index].tolist()
    resident.predictions = population.predictions.rows[resident.index].tolist()
    resident.saved = population.now
    return resident.name, resident.world, resident.dump()


@dataclass
class Engine:
    read_cast: Callable[[], Sequence[Character]]
    """Returns the residents of the settings, with those that the owner has added or removed since."""
    has_a_model: Callable[[Character], bool]
    changes: SettingChangeStore
    worlds: Sequence[World]
    builtin: bool
    seed: int | None
    keep_days: int
    clock: Clock
    saver: TickSaver
    work: Work
    pastimes: Pastimes
    reading: Readings
    meetings: Meetings
    dreams: Dreams
    goals: Goals
    leading: bool = False
    turn: threading.RLock = field(default_factory=threading.RLock)
    """A node holds this lock while it runs. Code that only reads state never waits for it."""
    population: Population = field(init=False)
    cast: dict[str, Character] = field(init=False)
    """Every resident, by lower-case name. It is replaced and never changed, so readers need no lock."""
    _revision: str | None = field(init=False)

    def now(self) -> float:
        return self.clock.now().timestamp()

    def load(self, *, lead: bool = True) -> None:
        """Load all residents from the database. Only the leader (the process that ticks) writes back."""
        with self.turn:
            now = self.now()
            self.saver.reload()
            loader = PopulationLoader(
                self.saver.activity_store, self.pastimes, self.saver.last_tick, now, lead
            )
            self._revision, cast = self.changes.revision(), self.read_cast()
            closed = frozenset(self.changes.of("closed")) & {world.name for world in self.worlds}
            if len(closed) == len(self.worlds):  # The settings no longer have the world that was left open.
                closed = frozenset()
            self.population = loader.populate(cast, self.worlds, self.seed, self.builtin, closed)
            self.cast = {who.name.lower(): who for who in cast}
            self.meetings.read_ties(cast)
            self.dreams.clear_queue()
            self.goals.clear_queue()
            if lead and self.saver.last_tick > now + MAX_UNLOGGED_GAP:
                log.warning("The clock is behind this home's last tick; later log entries are set aside.")
                self.saver.last_tick = now
            if lead:
                self.saver.save(self.population)
            self.leading = lead

    def follow_the_setting(self, *, changed_here: bool = False) -> None:
        """Load the residents again if any process has changed the worlds, the cast or their regard."""
        if (changed_here or self.saver.db.shared) and self.changes.revision() != self._revision:
            with self.turn:
                if self.leading:
                    self.save_everyone()
                self.load(lead=self.leading)

    def save_everyone(self) -> None:
        """Save each resident as it is now, so that it can be loaded again with no gap."""
        population, now = self.population, self.now()
        for resident in population.residents:
            resident.closed = now if now - population.now <= SUSPENDED else population.now
            population.unsaved.residents.add(resident.index)
        self.saver.save(population)
        for resident in population.residents:
            resident.closed = None

    def follow_the_clock(self) -> None:
        """If the clock has been set back, save and reload the residents to continue from that time."""
        if self.now() < max(self.saver.last_tick, self.population.now) - MAX_UNLOGGED_GAP and self.save():
            self.load()

    def save(self) -> bool:
        """Save the changes. If another process has ticked first, discard them, reload and return False."""
        if self.saver.save(self.population):
            return True
        self.load()
        return False

    def is_due(self, resident: ResidentState, now: float) -> bool:
        return resident.until <= now and not self.work.busy(resident.name)

    def apply_feeling(self, resident: ResidentState, what: Feeling, at: float) -> None:
        """Apply a message or a finished run to a resident's drives and predictions."""
        population = self.population
        with population.lock:
            population.apply_event(resident, what)
            if what == "message":
                resident.last_message = at
            if what != "run_failed":
                population.predictions.note(resident.index, "message" if what == "message" else "run", at)
        if what != "message":
            self.goals.check_broadcast_later(resident)
