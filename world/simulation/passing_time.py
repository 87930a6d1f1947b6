"""Apply the time between two ticks: drives drift, and predictions that are due are judged."""

from kaiverse.world.characters import body
from kaiverse.world.characters.predictions import ROUND_SECONDS, JudgedRound, subject_of
from kaiverse.world.simulation.engine import SUSPENDED, Engine
from kaiverse.world.simulation.population import Population
from kaiverse.world.simulation.resident_state import ResidentState
from kaiverse.world.simulation.starting import carry_on, go_offline
from kaiverse.world.wording import phrases

TOLD_ONE_IN, TOLD_PER_ROUND = 23, 10
"""Only a sample of the predictions is published as events, or they would crowd out all others."""


def pass_time(engine: Engine, now: float) -> None:
    population = engine.population
    with population.lock:
        before, population.now = population.now, now
        if now - before > SUSPENDED:
            for resident in population.residents:
                go_offline(population, resident, before)
                carry_on(population, engine.pastimes, resident)
            return
        population.levels = body.drifted(population.levels, population.courses, now - before)
    for number in range(int(before // ROUND_SECONDS) + 1, int(now // ROUND_SECONDS) + 1):
        _predict(engine, number)


def _predict(engine: Engine, number: int) -> None:
    population = engine.population
    sizes = engine.saver.journal.memory_sizes() if subject_of(number) == "memory" else {}
    with population.lock:
        for name in sizes.keys() & population.by_name.keys():
            population.predictions.note_cells(
                population.by_name[name].index, sizes[name], number * ROUND_SECONDS - 1
            )
        verdict, levels = population.predictions.play(number, population.awake), population.levels
        levels[verdict.right] = body.stirred(levels[verdict.right], "right")
        levels[verdict.wrong] = body.stirred(levels[verdict.wrong], "wrong")
    for index in range(number % TOLD_ONE_IN, len(population.residents), TOLD_ONE_IN)[:TOLD_PER_ROUND]:
        _tell(population, population.residents[index], verdict)


def _tell(population: Population, resident: ResidentState, verdict: JudgedRound) -> None:
    right = bool(verdict.right[resident.index])
    if right or verdict.wrong[resident.index]:
        expected = bool(verdict.happened[resident.index]) == right
        bet = phrases("predictions")[verdict.subject][expected]
        text = (
            f"{resident.name} predicted that {bet} within the hour, and was {'right' if right else 'wrong'}."
        )
        population.tell("prediction", resident, text, subject=verdict.subject, expected=expected, right=right)
