"""Start a new resident's life, or resume a saved one after a time in which no process was running."""

from collections.abc import Sequence
from datetime import UTC, datetime

import numpy as np

from kaiverse.storage.life import ActivityStore, LogEntry
from kaiverse.world.characters.character import Character
from kaiverse.world.places import World
from kaiverse.world.simulation import drives
from kaiverse.world.simulation.population import NextActivity, Population
from kaiverse.world.simulation.resident_state import MINUTE, NEVER, ResidentState, restore, salt_for
from kaiverse.world.simulation.routine import (
    Pastimes,
    activity_by_the_clock,
    end_time,
    keep_on_duty,
    stock_activity,
)
from kaiverse.world.wording import fill, phrases

MAX_UNLOGGED_GAP = 5 * MINUTE
"""A gap up to this long, such as between two commands, is not logged as time offline."""


def new_resident(index: int, character: Character, seed: int | None, now: float) -> ResidentState:
    unborn = LogEntry(now, "offline", character.home, "Offline", "", "")
    resident = ResidentState(index, character, salt_for(seed, character.name), character.home, unborn)
    random = resident.random(now, stream=1)
    resident.place_reason = phrases("places")["home"][0]
    resident.next_move = now + random.randint(30, 200) * MINUTE
    resident.next_daydream = now + random.randint(150, 240) * MINUTE
    resident.next_session = now + random.randint(30, 120) * MINUTE
    resident.born = resident.detailed_from = now
    return resident


def start_simple_activity(population: Population, pastimes: Pastimes, resident: ResidentState) -> None:
    """Start an activity that needs no memory, docs or partner, so that opening a home loads none of them."""
    now = population.now
    random = resident.random(now)
    resident.check_the_time(now)
    if resident.world in population.closed:
        origin = resident.world
        _at_home(population, resident)
        resident.place_reason = fill(phrases("places")["closed"][0], origin=origin)
    if post := resident.post(now):
        keep_on_duty(population, resident, post, now)
        return
    if now >= resident.evening and resident.character.flags.lifeloop:
        _at_home(population, resident)
    plan = activity_by_the_clock(resident, now, random) or pastimes.plan(
        resident, population.urge(resident), now, random
    )
    population.begin(resident, plan, now)


def go_offline(population: Population, resident: ResidentState, since: float) -> None:
    """Log the time from `since` until now as Offline, and drop the resident's open predictions."""
    now = population.now
    population.begin(
        resident, stock_activity("offline", "offline", "Offline", now, resident.random(now)), since
    )
    population.predictions.drop_bets(resident.index)
    resident.next_daydream += now - since
    resident.next_move = max(resident.next_move, now + 30 * MINUTE)


def _at_home(population: Population, resident: ResidentState) -> None:
    if resident.world != (home := population.home_of(resident)):
        own = resident.character.home
        resident.visited[resident.world] = resident.entry.started
        reason = fill(phrases("places")["home" if home == own else "lodging"][0], home=own)
        resident.world, resident.place_reason = home, reason


class PopulationLoader:
    """Builds the population from the database."""

    def __init__(
        self, activity_store: ActivityStore, pastimes: Pastimes, last_tick: float, now: float, lead: bool
    ) -> None:
        self._lead = lead
        self._activity_store, self._pastimes, self._last_tick, self._now = (
            activity_store,
            pastimes,
            last_tick,
            now,
        )

    def populate(
        self,
        cast: Sequence[Character],
        worlds: Sequence[World],
        seed: int | None,
        builtin: bool,
        closed: frozenset[str],
    ) -> Population:
        """Restore or create each resident.

        With no seed, a saved one keeps its salt and a new one draws one.
        """
        saved = self._activity_store.all_saved()
        residents = [
            restore(index, character, saved[character.name])
            if character.name in saved
            else new_resident(index, character, seed, self._now)
            for index, character in enumerate(cast)
        ]
        population = Population(residents, worlds, self._now, builtin, closed)
        for resident in residents:
            if seed is not None:
                resident.salt = salt_for(seed, resident.name)
            if resident.name not in saved or (self._lead and not self._resume(population, resident)):
                start_simple_activity(population, self._pastimes, resident)
        return population

    def _resume(self, population: Population, resident: ResidentState) -> bool:
        """Restore a resident's levels and predictions, and return whether its activity continues."""
        now = self._now
        # If the process was killed, use the last tick, but no later than the end of the resident's activity:
        # that process may not have loaded this resident.
        seen = max(
            resident.closed or min(self._last_tick, resident.until), resident.saved, resident.entry.started
        )
        away = abs(now - seen) > MAX_UNLOGGED_GAP
        lived = max(0.0, (seen if away else now) - resident.saved)
        population.levels[resident.index] = drives.drifted(
            np.array(resident.levels), population.course(resident), lived
        )
        population.predictions.rows[resident.index] = resident.predictions
        same_sheet = self._fit_the_sheet(population, resident)
        resident.closed = None
        if away and now < seen:
            return self._rewind(population, resident, seen)
        if away:
            go_offline(population, resident, seen)
        elif same_sheet and (now < resident.until or resident.character.flags.lifeloop_every_n > 1):
            population.sync_arrays(resident)
            return True
        return False

    def _fit_the_sheet(self, population: Population, resident: ResidentState) -> bool:
        """Apply changes to the worlds, hours and flags. Return False if they end the current activity."""
        if resident.world not in population.worlds:
            _at_home(population, resident)
        if resident.direction and resident.direction.world in population.closed:
            resident.direction = None
        before = resident.night
        resident.night = resident.character.night(self._now)
        resident.check_the_time(self._now)
        post = resident.post(self._now)
        moved = post and resident.character.flags.world_presence and post.world not in (None, resident.world)
        return (
            (before == resident.night or before[1] <= self._now)
            and (resident.entry.activity == post.activity if post else not resident.on_duty)
            and not moved
            and resident.world not in population.closed
            and resident.entry.location == resident.place(resident.entry.status)
            and resident.character.flags.lifeloop == (resident.until < NEVER)
        )

    def _rewind(self, population: Population, resident: ResidentState, seen: float) -> bool:
        """Continue from the clock's time when it is behind the log, as after simulating the future."""
        now, entry = self._now, resident.entry
        self._activity_store.set_aside(
            resident.name, now, f"until {datetime.fromtimestamp(seen, UTC):%Y-%m-%d %H:%M}"
        )
        resident.entry = entry._replace(started=now, status="Offline")
        resident.direction = resident.impression = None
        resident.born, resident.visited = now, dict.fromkeys(resident.visited, now)
        resident.last_written = resident.events_noted_to = now
        for key in (
            "next_move",
            "next_meeting",
            "next_daydream",
            "next_goal",
            "next_wish",
            "next_session",
            "next_new_project",
        ):
            setattr(resident, key, getattr(resident, key) + now - seen)
        resident.detailed_from = min(resident.detailed_from, now)
        population.predictions.reset(resident.index)
        if (
            entry.kind != "pastime"
            or not resident.relief
            or now >= min(resident.evening, resident.leaves_for_shift)
        ):
            return False
        until = end_time(resident, now, 20)
        same = NextActivity(entry.kind, entry.status, entry.activity, entry.reason, until, resident.relief)
        population.begin(resident, same, now)
        return True
