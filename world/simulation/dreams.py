"""Dreams and daydreams: a resident pairs two related memory cells, and tests the link with a search."""

from collections import OrderedDict
from collections.abc import Iterable
from random import Random
from time import perf_counter
from typing import NamedTuple

from kaiverse.language.encoder import unit
from kaiverse.memory.lattice import Lattice
from kaiverse.memory.store import Store
from kaiverse.storage.cells.cell import Cell
from kaiverse.world.simulation.population import NextActivity, Population
from kaiverse.world.simulation.resident_state import MINUTE, ResidentState
from kaiverse.world.simulation.routine import MIN_ACTIVITY, end_time
from kaiverse.world.simulation.work import Work
from kaiverse.world.wording import excerpt, random_phrase

DREAMS_PER_TICK = 2
LONGEST_QUEUE = 64
IDLE_TICKS = 300
RELATED = 0.3
"""The minimum similarity of two cells for their link to be accepted."""
NEIGHBOURS = 4
MAX_INSIGHTS = 200


class DreamLink(NamedTuple):
    cells: tuple[Cell, Cell]
    confirmed: bool
    insight: str | None = None
    """The id of the dream cell, if this dream made a new one."""


class Dreams:
    def __init__(self, store: Store, work: Work) -> None:
        self._store, self._work = store, work
        self._queue: OrderedDict[int, None] = OrderedDict()
        self.count = 0
        self.seconds = 0.0
        """The time spent on dreams, which cost far more than the rest of a tick."""

    def clear_queue(self) -> None:
        self._queue.clear()

    def queue(self, residents: Iterable[ResidentState], now: float) -> None:
        for resident in residents:
            if len(self._queue) < LONGEST_QUEUE and self._ready(resident, now):
                self._queue[resident.index] = None

    def run(self, population: Population) -> list[tuple[ResidentState, tuple[Cell, Cell]]]:
        """Let the first few residents in the queue dream, and return the new insights."""
        insights, left = [], DREAMS_PER_TICK
        while self._queue and left:
            resident = population.residents[self._queue.popitem(last=False)[0]]
            if self._ready(resident, population.now):
                left, started = left - 1, perf_counter()
                with population.reporting_errors(resident):
                    link = self._dream(population, resident)
                    if link and link.insight:
                        insights.append((resident, link.cells))
                self.count, self.seconds = self.count + 1, self.seconds + perf_counter() - started
        return insights

    def _ready(self, resident: ResidentState, now: float) -> bool:
        if self._work.busy(resident.name) or now - resident.began < MIN_ACTIVITY:
            return False
        if resident.direction or now >= resident.leaves_for_shift - 2 * MIN_ACTIVITY:
            return False
        if resident.entry.kind == "sleep":
            return now < resident.night[1] - 3 * MIN_ACTIVITY
        if resident.entry.kind == "meeting" and now < resident.until:
            return False
        return not resident.asleep and resident.next_daydream <= now < resident.evening - MIN_ACTIVITY

    def _dream(self, population: Population, resident: ResidentState) -> DreamLink | None:
        now = population.now
        random = resident.random(now, stream=3)
        if not resident.asleep:
            resident.next_daydream = now + IDLE_TICKS * MINUTE
        link = self._link(self._store.lattice(resident.name), random)
        interest = random.choice(resident.interests)
        population.begin(resident, _plan(resident, link, interest, now, random), now)
        if link and link.insight:
            population.apply_event(resident, "insight")
        _report(population, resident, link, interest)
        return link

    def _link(self, lattice: Lattice, random: Random) -> DreamLink | None:
        """Pair a random fact that is private to no user with one of its nearest neighbours."""
        for first in lattice.sample(random, "facts"):
            near = [
                pair
                for pair in lattice.nearest(first.vector, NEIGHBOURS, region="facts")
                if pair[0].id != first.id
            ]
            if near:
                second, cosine = random.choice(near[:2])
                confirmed = self._store.encoder.likeness(cosine) >= RELATED and _is_confirmed_by_search(
                    lattice, first, second
                )
                return DreamLink(
                    (first, second), confirmed, _store_insight(lattice, first, second) if confirmed else None
                )
        return None


def _is_confirmed_by_search(lattice: Lattice, *pair: Cell) -> bool:
    """Return whether the two cells are the top two results of a search for their midpoint."""
    found = lattice.nearest(unit(pair[0].vector + pair[1].vector), 2, region="facts")
    return {cell.id for cell, _ in found} == {cell.id for cell in pair}


def _store_insight(lattice: Lattice, *pair: Cell) -> str | None:
    """Strengthen the link and store it as a dream cell. Return that cell's id if it is new."""
    first, second = sorted(pair, key=lambda cell: cell.text)
    ids, before = [first.id, second.id], lattice.size(region="dreams")
    lattice.link(ids)
    if before >= MAX_INSIGHTS:
        return None
    text = " goes with ".join(f"“{excerpt(cell.text, 300)}”" for cell in (first, second))
    vector = unit(first.vector + second.vector)
    kept = lattice.remember(text, region="dreams", key=" ".join(ids), vector=vector, data={"cells": ids})
    return kept if lattice.size(region="dreams") > before else None


def _plan(
    resident: ResidentState, link: DreamLink | None, interest: str, now: float, random: Random
) -> NextActivity:
    """Build the dream's activity.

    It never quotes a cell, since the log would keep the text after the cell is forgotten. Without a link, the
    dream is about an interest or a world.
    """
    key = "dream" if resident.asleep else "daydream"
    world = random.choice([*resident.visited, resident.place("Idle")])
    doing = random_phrase(
        "activities", f"linked_{key}" if link else key, random, interest=interest, world=world
    )
    reason, minutes = random_phrase("reasons", key, random), random.randint(10, 20)
    if resident.asleep:
        return NextActivity("dream", "Dreaming", doing, reason, now + minutes * MINUTE)
    return NextActivity("dream", "Idle", doing, reason, end_time(resident, now, minutes))


def _report(population: Population, resident: ResidentState, link: DreamLink | None, interest: str) -> None:
    dreamt = f"{resident.name} {'dreamt' if resident.asleep else 'daydreamed'}"
    if link is None:
        population.add_event(
            "dream", resident, f"{dreamt} about {interest}.", cells=[], validated=False, insight=None
        )
        return
    text = f"{dreamt} of a link between two memories, and it {'held' if link.confirmed else 'did not hold'}."
    cells = [cell.id for cell in link.cells]
    population.add_event("dream", resident, text, cells=cells, validated=link.confirmed, insight=link.insight)
