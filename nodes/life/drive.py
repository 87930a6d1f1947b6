"""DRIVE: time passes for every drive at once, predictions are judged, and finished activities are found."""

import numpy as np
from langgraph.runtime import Runtime

from kaiverse.nodes.life.state import LifeState
from kaiverse.world.simulation.engine import Engine
from kaiverse.world.simulation.population import Population
from kaiverse.world.simulation.tick import apply_notes, pass_time


def drive(state: LifeState, runtime: Runtime[Engine]) -> LifeState:
    engine = runtime.context
    with engine.turn:
        engine.follow_the_setting()
        if engine.leading and engine.saver.overtaken():
            engine.load()
        if engine.leading:
            engine.follow_the_clock()
        now = engine.now()
        if not engine.leading or now <= engine.saver.last_tick or now < engine.population.now:
            return {"now": None, "due": []}
        engine.saver.ticks += 1
        engine.saver.last_tick = now
        pass_time(engine, now)
        if engine.saver.db.shared:
            apply_notes(engine, now)
        return {"now": now, "due": _due(engine.population, now, engine.saver.ticks)}


def _due(population: Population, now: float, tick: int) -> list[str]:
    """List the residents whose activity is over.

    The order rotates from tick to tick, because each tick allows only a few meetings and dreams.
    """
    due: list[int] = np.flatnonzero((population.until <= now) & (tick % population.every == 0)).tolist()
    first = tick % len(due) if due else 0
    return [population.residents[index].name for index in due[first:] + due[:first]]
