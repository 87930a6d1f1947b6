"""Choose a resident's next activity from its schedule, the time of day or its strongest drive."""

from random import Random

from kaiverse.world.characters.body import SOCIAL
from kaiverse.world.simulation.engine import Engine
from kaiverse.world.simulation.population import NextActivity, Population
from kaiverse.world.simulation.resident_state import HOUR, ResidentState
from kaiverse.world.simulation.routine import by_the_clock
from kaiverse.world.simulation.travel import destination
from kaiverse.world.staging.posts import keep_post

STRONG_WISH = 0.55
BETWEEN_WISHES = 6 * HOUR


def go_on(engine: Engine, resident: ResidentState, now: float) -> tuple[str, str] | None:
    """Start the next activity. If the resident wants to travel instead, return the world and the reason."""
    population, random = engine.population, resident.random(now)
    resident.check_the_time(now)
    if post := resident.post(now):
        keep_post(population, resident, post, now)
        engine.meetings.chat(population, resident, random)
        return None
    if trip := destination(population, resident, random, engine.meetings.ties):
        return trip
    plan = by_the_clock(resident, now, random) or _by_the_drives(engine, resident, now, random)
    if plan.kind == resident.entry.kind == "sleep":
        population.prolong(resident, plan.until)
    else:
        population.begin(resident, plan, now)
    return None


def _by_the_drives(engine: Engine, resident: ResidentState, now: float, random: Random) -> NextActivity:
    population = engine.population
    urge = population.urge(resident)
    if meeting := engine.meetings.plan(population, resident, random, with_anyone=urge == "social"):
        return meeting
    if urge == "curiosity" and (reading := engine.reading.plan(resident, now, random)):
        return reading
    _wish(population, resident, now)
    return engine.pastimes.plan(resident, urge, now, random)


def _wish(population: Population, resident: ResidentState, now: float) -> None:
    if now >= resident.next_wish and population.levels[resident.index, SOCIAL] >= STRONG_WISH:
        resident.next_wish = now + BETWEEN_WISHES
        population.tell("wish", resident, f"{resident.name} would like someone to talk to.")
