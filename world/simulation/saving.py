"""Saves a tick whole or not at all, and never the same tick twice."""

from kaiverse.storage.database import Database
from kaiverse.storage.life.events import EventStore
from kaiverse.storage.life.inbox import NoteStore
from kaiverse.storage.life.journal import ActivityStore
from kaiverse.storage.schema import get_meta, set_meta
from kaiverse.world.simulation.population import Population, Unsaved
from kaiverse.world.simulation.resident_state import ResidentState


class TickSaver:
    def __init__(self, db: Database, events: EventStore) -> None:
        self.db, self.events = db, events
        self.journal, self.inbox = ActivityStore(db), NoteStore(db)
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
            batch = Unsaved(waiting.residents, [*waiting.entries], [*waiting.events], {*waiting.notes})
            lives = [_snapshot(population, population.residents[index]) for index in batch.residents]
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
        return True

    def _write(self, batch: Unsaved, lives: list[tuple[str, str, str]]) -> None:
        if lives:
            self.journal.save(lives)
            self.journal.write(batch.entries)
        if batch.notes:
            self.inbox.remove(batch.notes)
        self.events.publish_many(batch.events)
        set_meta(self.db, "ticks", str(self.ticks))
        set_meta(self.db, "last_tick", repr(self.last_tick))


def _snapshot(population: Population, resident: ResidentState) -> tuple[str, str, str]:
    resident.levels = population.levels[resident.index].tolist()
    resident.predictions = population.predictions.rows[resident.index].tolist()
    resident.saved = population.now
    return resident.name, resident.world, resident.dump()
