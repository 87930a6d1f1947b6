"""Nine residents for 90 simulated days, with docs and facts to read, share and dream of.

    python -m benchmarks.life_long [--days 90]

The nodes are called directly: the graph around them adds a constant that would hide any trend.
"""

import argparse
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path

from langgraph.runtime import Runtime

from kaiverse.base.clock import TICK, SimulatedClock
from kaiverse.language.encoders import load_encoder
from kaiverse.memory.store import Store
from kaiverse.nodes.life.activity import activity
from kaiverse.nodes.life.drive import drive
from kaiverse.nodes.life.movement import movement
from kaiverse.storage.feeds import EventStore
from kaiverse.world.characters.character import fleet
from kaiverse.world.simulation.life import Life

DAYS_A_ROW = 10
DOCS = Path(__file__).parents[1] / "docs"


def live(life: Life, clock: SimulatedClock, hours: int) -> tuple[float, float]:
    """Give the processor milliseconds of a tick, and the highest drive seen on any hour."""
    spent, highest, runtime = 0.0, 0.0, Runtime(context=life.engine)
    for _ in range(hours):
        started = time.process_time()
        for _ in range(60):
            clock.advance(TICK)
            state = drive({}, runtime)
            movement(state | activity(state, runtime), runtime)
        spent += time.process_time() - started
        highest = max(highest, *(max(life.vitals(one.name).drives.values()) for one in life.cast.values()))
    return spent / (hours * 60) * 1000, highest


def report(store: Store, life: Life, clock: SimulatedClock, days: int) -> None:
    print("day  ms a tick  ms a dream  highest drive  record in MB")
    dreams = life.engine.dreams
    step = min(days, DAYS_A_ROW)
    for day in range(step, days + 1, step):
        dreams.count, dreams.seconds = 0, 0.0
        tick, highest = live(life, clock, step * 24)
        size = store.db.value("PRAGMA page_count") * store.db.value("PRAGMA page_size") / 1e6
        dream = dreams.seconds / dreams.count * 1000
        print(f"{day:3}  {tick:9.3f}  {dream:10.2f}  {highest:13.2f}  {size:12.2f}")


def main(days: int, docs: Path) -> None:
    clock = SimulatedClock(datetime(2027, 3, 1, 12, tzinfo=UTC))
    with tempfile.TemporaryDirectory() as home, Store(Path(home), load_encoder("minilm"), clock.now) as store:
        for one in fleet():
            store.lattice(one.name).remember_many(f"{one.name} studies {topic}" for topic in one.interests)
        library = store.library(docs)
        library.answer("what is a resident?")  # The first question indexes the docs, so that no tick does.
        report(store, Life(fleet, store, clock, EventStore(store.db), seed=1, library=library), clock, days)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=int, default=90)
    parser.add_argument("--docs", type=Path, default=DOCS, help="a folder for the residents to read")
    main(**vars(parser.parse_args()))
