"""MOVEMENT: move the residents that chose another world, then save the whole tick."""

from langgraph.runtime import Runtime

from kaiverse.nodes.life.state import LifeState
from kaiverse.world.simulation.engine import Engine
from kaiverse.world.simulation.travel import travel


def movement(state: LifeState, runtime: Runtime[Engine]) -> LifeState:
    engine = runtime.context
    now = state["now"]
    if now is None:
        return {}
    with engine.turn:
        population = engine.population
        for name, (world, reason) in state["leaving"].items():
            # The owner may have removed the resident or closed the world since the last node.
            resident = population.by_name.get(name)
            if resident and world not in population.closed and engine.is_due(resident, now):
                with population.reporting_errors(resident):
                    travel(population, resident, world, reason, now)
        goal = engine.goals.choose(population)
        if engine.leading and engine.save() and goal:
            engine.goals.file(population, *goal)
    return {}
