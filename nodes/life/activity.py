"""ACTIVITY: choose the next activity for each resident that has finished its current one."""

from langgraph.runtime import Runtime

from kaiverse.nodes.life.state import LifeState
from kaiverse.world.simulation.engine import Engine
from kaiverse.world.simulation.resident_state import DAY, HOUR, ResidentState
from kaiverse.world.simulation.tick import start_next_activity, summarise_old_days

SUMMARIES_PER_TICK = 4


def activity(state: LifeState, runtime: Runtime[Engine]) -> LifeState:
    engine = runtime.context
    now, leaving = state["now"], {}
    if now is None:
        return {"leaving": {}}
    with engine.turn:
        population = engine.population
        due = [population.by_name[name] for name in state["due"] if name in population.by_name]
        engine.meetings.new_tick()
        engine.reading.new_tick()
        _dream(engine, due, now)
        for resident in due:
            # A meeting or a dream may have given it a new activity in this tick.
            if engine.is_due(resident, now):
                with population.reporting_errors(resident):
                    if trip := start_next_activity(engine, resident, now):
                        leaving[resident.name] = trip
        _summarise_old_days(engine, due, now)
    return {"leaving": leaving}


def _dream(engine: Engine, due: list[ResidentState], now: float) -> None:
    engine.dreams.queue(due, now)
    for resident, insight in engine.dreams.run(engine.population):
        engine.goals.consider(resident, insight)


def _summarise_old_days(engine: Engine, due: list[ResidentState], now: float) -> None:
    overdue = now - (engine.keep_days + 1) * DAY - HOUR  # The extra hour allows for daylight saving time.
    for resident in [resident for resident in due if resident.detailed_from < overdue][:SUMMARIES_PER_TICK]:
        with engine.population.reporting_errors(resident):
            summarise_old_days(engine, resident, now)
