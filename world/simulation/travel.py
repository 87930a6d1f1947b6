"""Decide whether a resident travels to another world and why, and carry out the trip."""

from random import Random
from typing import NamedTuple

from kaiverse.base.life import Drive
from kaiverse.world.characters.character import is_of_the_fleet
from kaiverse.world.places import World
from kaiverse.world.simulation import diary, projects
from kaiverse.world.simulation.drives import ENERGY
from kaiverse.world.simulation.population import NextActivity, Population
from kaiverse.world.simulation.resident_state import DAY, HOUR, MINUTE, ResidentState
from kaiverse.world.simulation.routine import end_time
from kaiverse.world.society import Ties
from kaiverse.world.wording import fill, phrases, random_phrase

OVERSTAY = 1.5 * HOUR
STALE = 4 * DAY
COMPANY = 0.12
VISITING = 0.4
"""The chance that a resident tries to visit a friend when its strongest drive is not social."""
HAUNT = 0.6
"""The minimum attraction of a world in which one of the resident's own activities takes place."""


class Distances(NamedTuple):
    cost: float
    """The energy that a trip takes."""
    stay_minutes: tuple[int, int]
    too_late: float
    """No outing starts this close to the evening, or to a shift."""
    novelty: float
    """The attraction of an unvisited world grows to this value over `STALE` seconds."""


BETWEEN_PLANETS = Distances(0.05, (150, 270), 1.5 * HOUR, 0.65)
BETWEEN_PLACES = Distances(0.01, (70, 180), 0.75 * HOUR, 1.5)
"""Used in custom settings. Novelty eventually exceeds any drive, so that every place is visited."""


def _distances(population: Population) -> Distances:
    return BETWEEN_PLANETS if population.builtin else BETWEEN_PLACES


def destination(
    population: Population, resident: ResidentState, random: Random, ties: Ties
) -> tuple[str, str] | None:
    now, flags, home = population.now, resident.character.flags, population.home_of(resident)
    if not (flags.world_presence and flags.lifeloop) or resident.asleep:
        return None
    if (shift := resident.shift) and shift.world and now >= resident.leaves_for_shift:
        return shift.world, shift.place_reason
    if now >= resident.evening:
        key = "bed" if home == resident.character.home else "lodging"
        reason = random_phrase("places", key, random, home=resident.character.home)
        return None if resident.world == home else (home, reason)
    distances = _distances(population)
    if (
        now < resident.next_move
        or now > min(resident.evening, resident.leaves_for_shift) - distances.too_late
    ):
        return None
    if population.levels[resident.index, ENERGY] < 2 * distances.cost:
        return None
    if (project := projects.wanted(resident, now)) and project.world:
        reason = random_phrase("places", "project", random, name=project.name)
        if project.world != resident.world:
            return project.world, reason
        if now < resident.next_move + OVERSTAY:
            return None
    return _outing(population, resident, random, ties)


def _outing(
    population: Population, resident: ResidentState, random: Random, ties: Ties
) -> tuple[str, str] | None:
    needs, now = population.needs(resident), population.now
    urge = max(needs, key=needs.__getitem__)
    friends = ties.friends(resident.name)
    seeks = urge == "social" or (bool(friends) and random.random() < VISITING)
    host = population.someone_elsewhere(resident, random, friends) if seeks else None
    if host and ties.willingness(resident.name, host.name) < 1:
        host = None
    novelty = _distances(population).novelty
    own = [] if population.builtin and is_of_the_fleet(resident.name) else resident.character.activities
    haunts = {pastime.world for pastime in own}
    suited = {pastime.world for pastime in own if pastime.suits(urge)}

    def pull(world: World) -> float:
        if host and world.name == host.world:
            return needs[urge] + COMPANY
        drawn = needs[urge] if urge in world.draws or world.name in suited else 0.0
        drawn = max(drawn, HAUNT) if world.name in haunts else drawn
        return (
            drawn
            if world.name == resident.world
            else max(drawn, novelty * min(1, _absence(resident, world, now) / STALE))
        )

    restless = now >= resident.next_move + OVERSTAY
    options = [world for world in population.open_worlds if not restless or world.name != resident.world]
    random.shuffle(options)
    best = max(options, key=pull, default=population.worlds[resident.world])
    if best.name == resident.world:
        return None
    if host and best.name == host.world:
        return best.name, random_phrase("places", "company", random, other=host.name)
    if best.name in haunts and urge not in best.draws:
        return best.name, random_phrase("places", "haunt", random)
    return best.name, _why(resident, best, urge, now, random)


def _absence(resident: ResidentState, world: World, now: float) -> float:
    """Return the time since the last visit.

    A world never visited starts at half of `STALE`, so that a new resident follows its drives rather than
    novelty.
    """
    return now - resident.visited.get(world.name, resident.born - STALE / 2)


def _why(resident: ResidentState, world: World, urge: Drive, now: float, random: Random) -> str:
    if urge in world.draws:
        drawn = random_phrase("draws", urge, random)
        return f"{drawn}, and {world.appeal}" if world.appeal else drawn
    if world.name not in resident.visited:
        return random_phrase("places", "new", random)
    key = "missed" if _absence(resident, world, now) >= 2 * DAY else "change"
    return random_phrase("places", key, random, origin=resident.world)


def travel(population: Population, resident: ResidentState, world: str, reason: str, now: float) -> None:
    random, origin = resident.random(now, stream=2), resident.world
    distances, ways = _distances(population), phrases("activities")["arrival"]
    if world == resident.character.home:
        ways = phrases("activities")["homecoming"]
    elif own_way := population.worlds[world].arrival:
        ways = [ways[0], own_way, *ways[2:]]
    doing = fill(random.choice(ways), origin=origin)
    with population.lock:
        levels = population.levels[resident.index]
        levels[ENERGY] = max(0.0, levels[ENERGY] - distances.cost)
        if (
            world != population.home_of(resident)
            and _absence(resident, population.worlds[world], now) >= STALE / 2
        ):
            diary.write(population, resident, now, "trip", diary.sentence("trip", world=world))
        resident.visited[origin] = now
        resident.world, resident.place_reason = world, reason
        resident.next_move = now + random.randint(*distances.stay_minutes) * MINUTE
        population.predictions.note(resident.index, "move", now)
        population.begin(
            resident,
            NextActivity("move", "Idle", doing, reason, end_time(resident, now, random.randint(3, 7))),
            now,
        )
