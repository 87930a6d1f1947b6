"""Apply the messages, runs and cues that processes sharing the database have left in the inbox."""

from typing import cast

from kaiverse.storage.life.inbox import CUE, LEASE_SECONDS
from kaiverse.world.simulation.engine import Engine, Feeling
from kaiverse.world.simulation.work import log_work
from kaiverse.world.staging.cues import take_cue


def read_inbox(engine: Engine, now: float) -> None:
    population, busy = engine.population, set()
    for note in engine.saver.inbox.notes():
        if note.ended is None and now - note.started < LEASE_SECONDS:
            busy.add(note.resident)
        elif note.id not in population.unsaved.notes:
            population.unsaved.notes.add(note.id)
            resident = population.by_name.get(note.resident)
            if resident is None or note.ended is None:
                continue
            if note.what == "work":
                log_work(population, resident, note.started, min(note.ended, now))
            elif note.what.startswith(CUE):
                take_cue(population, resident, note, now)
            else:
                engine.take_in(resident, cast(Feeling, note.what), note.started)
    engine.work.elsewhere = busy
