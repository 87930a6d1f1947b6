"""Synapses: links between cells, along which activation spreads.

Links between cells that were used together are stored in the database. Links between consecutive cells are
not stored, but worked out from their positions on the shelf.
"""

from collections.abc import Iterator, Sequence
from itertools import permutations

from kaiverse.memory.recall import fading
from kaiverse.storage.cells import links
from kaiverse.storage.cells.cell import Cell
from kaiverse.storage.database import Database

MAX_LINKS = 8
HALF_LIFE = 30 * 86_400.0
TIME_HALF_LIFE = 365 * 86_400.0
SAME_SITTING = 1800.0
"""Cells stored further apart than this many seconds are not neighbours."""
FORWARD, BACKWARD = 1.0, 0.6
"""The cell after a match weighs more than the one before it, because an answer follows its question."""

Link = tuple[str, str, float]


def link(db: Database, cell_ids: Sequence[str], now: float) -> None:
    """Move each pair's link halfway to full strength, and keep only each cell's strongest links."""
    ids = list(dict.fromkeys(cell_ids))[-(MAX_LINKS + 1) :]
    if len(ids) < 2:
        return
    with db.transaction():
        known = {(cell, other): weight for cell, other, weight in learned(db, ids, now)}
        levels = [
            (cell, other, fading.level((1 + known.get((cell, other), 0)) / 2, now, HALF_LIFE))
            for cell, other in permutations(ids, 2)
        ]
        links.write(db, levels)
        links.prune(db, ids, MAX_LINKS)


def learned(db: Database, cell_ids: Sequence[str], now: float) -> list[Link]:
    rows = links.read(db, cell_ids)
    return [(cell, other, fading.strength(level, now, HALF_LIFE)) for cell, other, level in rows]


def in_time(cells: Sequence[Cell], now: float) -> Iterator[Link]:
    """The links among these cells that come from being stored one after the other."""
    places = {(cell.shelf, cell.seq): cell for cell in cells}
    for cell in cells:
        after = places.get((cell.shelf, cell.seq + 1))
        if after and abs(after.created - cell.created) <= SAME_SITTING and after.source == cell.source:
            weight = 0.5 ** (max(now - max(cell.updated, after.updated), 0) / TIME_HALF_LIFE)
            yield cell.id, after.id, weight * FORWARD
            yield after.id, cell.id, weight * BACKWARD
