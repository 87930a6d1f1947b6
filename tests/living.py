"""A life with a real store and no other graph, for the tests of the life graph."""

from datetime import UTC, datetime, timedelta
from itertools import pairwise
from pathlib import Path

from langgraph.runtime import Runtime

from kaiverse.base.clock import SimulatedClock
from kaiverse.graphs.life import build_life_graph
from kaiverse.language.encoders import load_encoder
from kaiverse.memory.store import Store
from kaiverse.nodes.life.activity import activity
from kaiverse.nodes.life.drive import drive
from kaiverse.nodes.life.movement import movement
from kaiverse.storage.feeds import EventStore
from kaiverse.world.characters.character import character, fleet
from kaiverse.world.simulation.life import Life

NOON = datetime(2027, 3, 1, 12, tzinfo=UTC)


class Living:
    def __init__(self, home, residents=None, *, start=NOON, seed=1, encoder=None, beside=None, **options):
        """`beside` is another Living whose record and clock this one shares."""
        self.clock = beside.clock if beside else SimulatedClock(start)
        self.store = beside.store if beside else Store(home, encoder or load_encoder("rshl"), self.clock.now)
        self.events = EventStore(self.store.db)
        cast = [character(sheet, Path()) for sheet in residents] if residents else fleet()
        self.names = [one.name for one in cast]
        library = self.store.library(home / "docs")
        self.life = Life(
            lambda: cast, self.store, self.clock, self.events, seed=seed, library=library, **options
        )
        self.graph = build_life_graph(self.life)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.life.close()
        self.events.close()
        self.store.close()

    def advance(self, step=timedelta(minutes=1), **span):
        """Calls the nodes directly, as the graph around them costs many times what they do."""
        runtime = Runtime(context=self.life.engine)
        for _ in range(timedelta(**span) // step):
            self.clock.advance(step)
            state = drive({}, runtime)
            movement(state | activity(state, runtime), runtime)

    def told(self, kind):
        return [event for event in self.events.after(0, 10**6) if event.kind == kind]

    def histories(self):
        return {name: self.life.history(name) for name in self.names}

    def assert_coherent(self):
        for name, log in self.histories().items():
            assert all(one.started < one.ended == other.started for one, other in pairwise(log))
            state, last = self.life.state(name), log[-1]
            assert last.ended is None
            for field in ("location", "status", "activity", "reason"):
                assert getattr(last, field) == getattr(state, field)
