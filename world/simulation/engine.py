"""The shared context of the life graph's nodes: the population and the parts that act on it."""

import logging
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from kaiverse.base.clock import Clock
from kaiverse.world.characters.character import Character
from kaiverse.world.places.worlds import World
from kaiverse.world.simulation.dreams import Dreams
from kaiverse.world.simulation.goals import Goals
from kaiverse.world.simulation.meetings import Meetings
from kaiverse.world.simulation.population import Population
from kaiverse.world.simulation.reading import Readings
from kaiverse.world.simulation.resident_state import HOUR, ResidentState
from kaiverse.world.simulation.routine import Pastimes
from kaiverse.world.simulation.saving import TickSaver
from kaiverse.world.simulation.starting import GRACE, Starter
from kaiverse.world.simulation.work import Work

Feeling = Literal["message", "run_done", "run_failed"]

SUSPENDED = 3 * HOUR
"""A longer gap between ticks means that the process was suspended, as on a sleeping laptop."""

log = logging.getLogger("kaiverse")


@dataclass
class Engine:
    cast: Sequence[Character]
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

    def now(self) -> float:
        return self.clock.now().timestamp()

    def load(self, *, lead: bool = True) -> None:
        """Load all residents from the database. Only the leader (the process that ticks) writes back."""
        with self.turn:
            now = self.now()
            self.saver.reload()
            starter = Starter(self.saver.journal, self.pastimes, self.saver.last_tick, now, lead)
            self.population = starter.populate(self.cast, self.worlds, self.seed, self.builtin)
            if lead and self.saver.last_tick > now + GRACE:
                log.warning("The clock is behind this home's last tick; later log entries are set aside.")
                self.saver.last_tick = now
            if lead:
                self.saver.save(self.population)
            self.leading = lead

    def follow_the_clock(self) -> None:
        """If the clock has been set back, save and reload the residents to continue from that time."""
        if self.now() < max(self.saver.last_tick, self.population.now) - GRACE and self.save():
            self.load()

    def save(self) -> bool:
        """Save the changes. If another process has ticked first, discard them, reload and return False."""
        if self.saver.save(self.population):
            return True
        self.load()
        return False

    def is_due(self, resident: ResidentState, now: float) -> bool:
        return resident.until <= now and not self.work.busy(resident.name)

    def take_in(self, resident: ResidentState, what: Feeling, at: float) -> None:
        """Apply a message or a finished run to a resident's drives and predictions."""
        population = self.population
        with population.lock:
            population.stir(resident, what)
            if what != "run_failed":
                population.predictions.note(resident.index, "message" if what == "message" else "run", at)
        if what != "message":
            self.goals.look_at(resident)
