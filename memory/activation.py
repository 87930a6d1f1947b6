"""What favours a cell in recall besides its text: its synapses, and the global workspace.

Synapses between cells that were used together are stored. Those between consecutive cells are worked out from
their positions on the shelf.

Strengths halve over time. So that rows never need updating, each is stored as a level: log2(strength) plus
the number of half-lives since 1970.
"""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from itertools import permutations
from math import log2

from kaiverse.language.encoder import Encoder
from kaiverse.storage import recall
from kaiverse.storage.cells.cell import Cell, by_ids
from kaiverse.storage.database import Database

MAX_LINKS = 8
SYNAPSE_HALF_LIFE = 30 * 86_400.0
TIME_HALF_LIFE = 365 * 86_400.0
SAME_SITTING = 1800.0
"""Cells stored further apart than this many seconds are not neighbours."""
FORWARD, BACKWARD = 1.0, 0.6
"""The cell after a match weighs more than the one before it, because an answer follows its question."""

Synapse = tuple[str, str, float]

CAPACITY = 9
WORKSPACE_HALF_LIFE = 86_400.0
CROWDING = 0.15
"""Each post ages the other entries by this many half-lives, so that a busy mind moves on sooner."""
PULL = 0.2
"""The most that the broadcast can add to a cell's similarity score in `rerank`."""


def _level(strength: float, now: float, half_life: float) -> float:
    return log2(max(strength, 1e-9)) + now / half_life


def _strength(stored: float, now: float, half_life: float) -> float:
    return float(2 ** min(stored - now / half_life, 0.0))


def strengthen_synapses(db: Database, cell_ids: Sequence[str], now: float) -> None:
    """Move each pair's link halfway to full strength, and keep only each cell's strongest links."""
    ids = list(dict.fromkeys(cell_ids))[-(MAX_LINKS + 1) :]
    if len(ids) < 2:
        return
    with db.transaction():
        known = {(cell, other): weight for cell, other, weight in learned_synapses(db, ids, now)}
        levels = [
            (cell, other, _level((1 + known.get((cell, other), 0)) / 2, now, SYNAPSE_HALF_LIFE))
            for cell, other in permutations(ids, 2)
        ]
        recall.write_synapses(db, levels)
        recall.prune_synapses(db, ids, MAX_LINKS)


def learned_synapses(db: Database, cell_ids: Sequence[str], now: float) -> list[Synapse]:
    rows = recall.read_synapses(db, cell_ids)
    return [(cell, other, _strength(level, now, SYNAPSE_HALF_LIFE)) for cell, other, level in rows]


def synapses_in_time(cells: Sequence[Cell], now: float) -> Iterator[Synapse]:
    """The links among these cells that come from being stored one after the other."""
    places = {(cell.shelf, cell.seq): cell for cell in cells}
    for cell in cells:
        after = places.get((cell.shelf, cell.seq + 1))
        if after and abs(after.created - cell.created) <= SAME_SITTING and after.source == cell.source:
            weight = 0.5 ** (max(now - max(cell.updated, after.updated), 0) / TIME_HALF_LIFE)
            yield cell.id, after.id, weight * FORWARD
            yield after.id, cell.id, weight * BACKWARD


class Workspace:
    """The few cells that are on a resident's mind, the strongest of which is the broadcast.

    Each user has entries of their own, and also sees the open ones.
    """

    def __init__(self, db: Database, resident: str, encoder: Encoder, now: Callable[[], datetime]) -> None:
        self._db, self._resident, self._encoder, self._now = db, resident, encoder, now

    def post(self, cell_id: str, salience: float, user: str | None = None) -> None:
        """Put a cell in the workspace with a salience from 0 to 1. The weakest entry may drop out."""
        level = _level(min(salience, 1.0), self._now().timestamp(), WORKSPACE_HALF_LIFE)
        recall.post_to_workspace(
            self._db, self._resident, user, cell_id, level, crowding=CROWDING, kept=CAPACITY
        )

    def entries(self, user: str | None = None, limit: int = CAPACITY) -> list[tuple[Cell, float]]:
        """The cells with their salience now, strongest first."""
        levels = recall.workspace_levels(self._db, self._resident, user, limit)
        now = self._now().timestamp()
        return [
            (cell, _strength(levels[cell.id], now, WORKSPACE_HALF_LIFE)) for cell in by_ids(self._db, levels)
        ]

    def broadcast(self, user: str | None = None) -> tuple[Cell, float] | None:
        return next(iter(self.entries(user, 1)), None)

    def rerank(self, scored: list[tuple[Cell, float]], user: str | None = None) -> list[tuple[Cell, float]]:
        """Move up the cells that are like the broadcast. Their cosines stay as given."""
        broadcast = self.broadcast(user) if len(scored) > 1 else None
        if broadcast is None:
            return list(scored)
        focus, salience = broadcast
        likeness = self._encoder.likeness

        def pulled(pair: tuple[Cell, float]) -> float:
            return likeness(pair[1]) + PULL * salience * max(
                likeness(float(pair[0].vector @ focus.vector)), 0.0
            )

        return sorted(scored, key=pulled, reverse=True)
