"""The in-memory state of all residents: their levels as arrays, and the changes not yet saved."""

import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import compress
from random import Random
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kaiverse.base.errors import BusyError
from kaiverse.base.life import Drive, EventKind, Kind, Status
from kaiverse.storage.diary import DiaryRow
from kaiverse.storage.feeds import NewEvent
from kaiverse.storage.life import LogEntry
from kaiverse.world.places import World
from kaiverse.world.simulation import drives, projects
from kaiverse.world.simulation.predictions import Predictions
from kaiverse.world.simulation.resident_state import INSTANT, MINUTE, ResidentState

RETRY_SECONDS = 10 * MINUTE
NOWHERE = -1

log = logging.getLogger("kaiverse")


class NextActivity(NamedTuple):
    """What a resident is about to do."""

    kind: Kind
    status: Status
    activity: str
    reason: str
    until: float
    relief: Drive | None = None
    partner: str | None = None


@dataclass
class Unsaved:
    residents: set[int] = field(default_factory=set)
    entries: list[tuple[str, LogEntry]] = field(default_factory=list)
    events: list[NewEvent] = field(default_factory=list)
    diary: list[tuple[str, DiaryRow]] = field(default_factory=list)
    notes: set[str] = field(default_factory=set)
    """The ids of inbox notes that have been applied. The next save deletes them."""


class Population:
    """The state of all residents.

    `lock` guards every change, and is never held while waiting for the database or a callback.
    """

    def __init__(
        self,
        residents: Sequence[ResidentState],
        worlds: Sequence[World],
        now: float,
        builtin: bool,
        closed: frozenset[str],
    ) -> None:
        self.builtin = builtin
        """Whether the setting is the bundled one."""
        self.lock = threading.RLock()
        self.residents = residents
        self.by_name = {resident.name: resident for resident in residents}
        self.worlds = {world.name: world for world in worlds}
        self.closed = closed
        self.open_worlds = [world for world in worlds if world.name not in closed]
        for resident in residents:
            resident.closed_worlds = closed
        self._world_numbers = {name: number for number, name in enumerate(self.worlds)}
        self.now = now
        """The moment that `levels` describe."""
        self.levels = np.tile(np.array(drives.START), (len(residents), 1))
        self.courses = np.zeros((2, *self.levels.shape))
        self.predictions = Predictions(len(residents))
        self.until = np.zeros(len(residents))
        self.every = np.array(
            [resident.character.flags.lifeloop_every_n for resident in residents], dtype=int
        )
        self.where = np.full(len(residents), NOWHERE)
        self.awake = np.zeros(len(residents), dtype=bool)
        self.approachable = np.zeros(len(residents), dtype=bool)
        self.unsaved = Unsaved()

    def home_of(self, resident: ResidentState) -> str:
        """Return where it sleeps: at home, or in a restful world while its home is closed."""
        if resident.character.home not in self.closed:
            return resident.character.home
        return next((it for it in self.open_worlds if "fatigue" in it.draws), self.open_worlds[0]).name

    def course(self, resident: ResidentState) -> drives.Levels:
        world = self.worlds.get(resident.world)
        # A shift counts as Idle here, because nobody works at full effort for all of it.
        status = "Idle" if resident.on_duty else resident.entry.status
        return drives.course(status, resident.relief, world.gravity if world else 1.0)

    def sync_arrays(self, resident: ResidentState) -> None:
        """Update the arrays from the resident's current activity, and mark the resident as unsaved."""
        index, flags = resident.index, resident.character.flags
        self.courses[:, index] = self.course(resident)
        if resident.shift and not resident.on_duty:
            resident.until = min(resident.until, resident.leaves_for_shift)
        self.until[index] = resident.until
        self.where[index] = self._world_numbers[resident.world] if flags.world_presence else NOWHERE
        self.awake[index] = not resident.asleep
        self.approachable[index] = flags.lifeloop and resident.entry.kind in ("pastime", "reading", "post")
        self.unsaved.residents.add(index)

    def begin(self, resident: ResidentState, plan: NextActivity, at: float) -> None:
        """End a resident's current activity, log the next one, and queue a presence event."""
        with self.lock:
            projects.count_hours(self, resident, at)
            before = resident.entry
            place = resident.place(plan.status)
            entry = LogEntry(
                max(at, before.started), plan.kind, place, plan.status, plan.activity, plan.reason
            )
            resident.entry, resident.until, resident.interrupted = entry, plan.until, None
            resident.relief, resident.partner = plan.relief, plan.partner
            self.sync_arrays(resident)
            self.unsaved.entries.append((resident.name, entry))
            if resident.character.flags.presence_feed:
                self._announce(resident, resident.shown(before), resident.shown(entry))

    def _announce(self, resident: ResidentState, before: LogEntry, entry: LogEntry) -> None:
        seen = {"location": entry.location, "status": entry.status, "activity": entry.activity}
        if tuple(seen.values()) != (before.location, before.status, before.activity):
            text = f"{resident.name}, in {entry.location}: {entry.activity}."
            self.unsaved.events.append(NewEvent(entry.started, "presence", resident.name, text, seen))

    def interrupt(self, resident: ResidentState, at: float, activity: str, reason: str) -> None:
        """Log an instant in which the resident learned of something, after which its activity goes on."""
        with self.lock:
            projects.count_hours(self, resident, at)
            before, started = resident.entry, max(at, resident.entry.started)
            moment = LogEntry(started, "announcement", before.location, before.status, activity, reason)
            resident.interrupted, resident.entry = resident.began, before._replace(started=started + INSTANT)
            self.unsaved.entries += [(resident.name, moment), (resident.name, resident.entry)]

    def prolong(self, resident: ResidentState, until: float) -> None:
        with self.lock:
            resident.until = until
            self.sync_arrays(resident)

    def apply_event(self, resident: ResidentState, what: drives.DriveEvent) -> None:
        with self.lock:
            self.levels[resident.index] = drives.after_event(self.levels[resident.index], what)
            self.unsaved.residents.add(resident.index)

    def needs(self, resident: ResidentState) -> dict[Drive, float]:
        return drives.needs(self.levels[resident.index].tolist(), resident.character.temperament)

    def urge(self, resident: ResidentState) -> Drive:
        """Return the resident's most urgent drive."""
        needs = self.needs(resident)
        return max(needs, key=needs.__getitem__)

    def add_event(self, kind: EventKind, resident: ResidentState, text: str, **data: Any) -> None:
        with self.lock:
            self.unsaved.events.append(NewEvent(self.now, kind, resident.name, text, data))

    def present(self, world: str) -> list[ResidentState]:
        return list(compress(self.residents, (self.where == self._world_numbers[world]).tolist()))

    def approachable_in(self, world: str) -> NDArray[np.intp]:
        """The residents in a world who could stop for a talk."""
        return np.flatnonzero((self.where == self._world_numbers[world]) & self.approachable)

    def someone_elsewhere(
        self, resident: ResidentState, random: Random, friends: Sequence[str]
    ) -> ResidentState | None:
        """Pick a friend who is free and staying in another world. Without friends, any resident will do."""
        known = [self.by_name[name] for name in friends] or self.residents
        for other in random.sample(known, min(len(known), 3)):
            staying = min(other.next_move, other.evening) > self.now + 20 * MINUTE
            placed = self.where[other.index] not in (NOWHERE, self.where[resident.index])
            if placed and staying and self.approachable[other.index]:
                return other
        return None

    @contextmanager
    def reporting_errors(self, resident: ResidentState) -> Iterator[None]:
        """Catch and report an error in one resident's turn, so that the other residents still get theirs."""
        try:
            yield
        except BusyError:  # Users' queries come first.
            self.prolong(resident, max(resident.until, self.now + MINUTE))
        except Exception as error:
            # Only the type is reported, as the message could contain private text.
            cause = type(error).__name__
            log.warning("The tick of %s failed with %s; it will try again.", resident.name, cause)
            log.debug("The failed tick:", exc_info=True)
            self.add_event(
                "error", resident, f"The tick of {resident.name} failed with {cause}.", error=cause
            )
            self.prolong(resident, max(resident.until, self.now + RETRY_SECONDS))
