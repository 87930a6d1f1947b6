"""Hybrid recall: vectors and keywords find cells, and activation spreads from them along synapses."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from kaiverse.language.encoder import Encoder, Vector
from kaiverse.memory.facts.corrections import current
from kaiverse.memory.recall import synapses
from kaiverse.memory.recall.focus import focused
from kaiverse.memory.recall.keywords import Keywords
from kaiverse.storage.cells.cell import Cell, by_ids, by_seqs
from kaiverse.storage.cells.shelves import Shelf
from kaiverse.storage.database import Database
from kaiverse.storage.vectors.index import Index

CANDIDATES = 40
SEEDS = 20
HOPS = 2
MEANING = 0.5
"""The vector's share of a direct score. Keywords have the rest."""
CARRIED = 0.6
"""The share of a cell's activation that crosses a link of full strength."""
NEXT_TO = 0.5
"""The weight of a keyword that appears only in the previous or next cell."""

Scored = list[tuple[Cell, float]]


class CellSearch:
    """One query over the shelves that its user may see."""

    def __init__(
        self,
        db: Database,
        index: Index,
        encoder: Encoder,
        shelves: Sequence[Shelf],
        query: str,
        user: str | None,
    ) -> None:
        self._db, self._index, self._encoder = db, index, encoder
        self.shelves, self._query, self._user = shelves, query, user
        self.keywords = Keywords(db, shelves, query)

    @cached_property
    def _vector(self) -> Vector:
        return focused(self._query, self.keywords.weights, self._encoder)

    def direct(self, k: int) -> Scored:
        """Return the matches scored without synapses, best first. There may be more than k."""
        wanted = max(CANDIDATES, k + 10)
        cells: dict[str, Cell] = {}
        for shelf in self.shelves:
            nearest = self._index.search(shelf, self._vector, wanted)
            found = by_seqs(self._db, shelf.id, self.keywords.candidates(shelf, wanted))
            cells.update((cell.id, cell) for cell in found)
            found = by_ids(self._db, [cell_id for cell_id, _ in nearest if cell_id not in cells])
            cells.update((cell.id, cell) for cell in found)
        return sorted(self._scored(list(cells.values())), key=lambda pair: (-pair[1], -pair[0].seq))

    def likely(self, k: int) -> list[Cell]:
        """Return the k best direct matches plus the k nearest vectors, as a paraphrase may lack keywords."""
        cells = [cell for cell, _ in self.direct(k)]
        nearest = sorted(cells, key=lambda cell: -float(cell.vector @ self._encoder.encode(self._query)))
        return list(dict.fromkeys([*cells[:k], *nearest[:k]]))

    def spread(self, k: int, now: float) -> Scored:
        """Return the k best cells after activation has spread between linked cells."""
        direct = self.direct(k)
        if not direct:
            return []
        seeds = [cell for cell, _ in direct[:SEEDS]]
        links = synapses.learned(self._db, [cell.id for cell in seeds], now)
        known = {cell.id for cell, _ in direct}
        scored = direct + self._scored(self._around(seeds, links, direct))
        links += synapses.learned(self._db, [other for _, other, _ in links if other not in known], now)
        cells = [cell for cell, _ in scored]
        in_time = list(synapses.in_time(cells, now))
        own = np.array([score for _, score in scored], dtype=np.float32) + self._lent(cells, in_time)
        totals = _activate(own, cells, [*in_time, *links]) * [self.keywords.prior(cell) for cell in cells]
        return [(cells[at], float(totals[at])) for at in np.argsort(-totals, kind="stable")[:k]]

    def _lent(self, cells: Sequence[Cell], neighbours: Sequence[synapses.Link]) -> Vector:
        """Score each cell for its neighbours' keywords, because a reply seldom repeats its subject."""
        weights, held = self.keywords.weights, {cell.id: self.keywords.held(cell) for cell in cells}
        lent: dict[str, set[str]] = {cell.id: set() for cell in cells}
        for start, end, _ in neighbours:
            lent[end] |= held[start] - held[end]
        gains = np.array([sum(weights[term] for term in sorted(it)) for it in lent.values()], np.float32)
        return gains * np.float32((1 - MEANING) * NEXT_TO / max(self.keywords.total, 1e-6))

    def _around(self, seeds: Sequence[Cell], links: Sequence[synapses.Link], known: Scored) -> list[Cell]:
        """Load the cells that are linked to the seeds or stored near them, except those in `known`."""
        cells = by_ids(self._db, [other for _, other, _ in links])
        for shelf in self.shelves:
            near = {
                seed.seq + hop for seed in seeds if seed.shelf == shelf.id for hop in range(-HOPS, HOPS + 1)
            }
            near -= {cell.seq for cell, _ in known if cell.shelf == shelf.id}
            cells += by_seqs(self._db, shelf.id, near)
        known_ids = {cell.id for cell, _ in known}
        return list({cell.id: cell for cell in cells if cell.id not in known_ids}.values())

    def _scored(self, cells: Sequence[Cell]) -> Scored:
        allowed = {shelf.id for shelf in self.shelves}
        cells = current(self._db, [cell for cell in cells if cell.shelf in allowed], self._user)
        if not cells:
            return []
        cosines = np.array([cell.vector for cell in cells]) @ self._vector
        return [
            (cell, MEANING * max(likeness, 0.0) + (1 - MEANING) * self.keywords.score(cell))
            for cell, likeness in zip(cells, self._encoder.likeness(cosines).tolist(), strict=True)
        ]


def _activate(own: Vector, cells: Sequence[Cell], links: Sequence[synapses.Link]) -> Vector:
    """Raise each score towards the top score, in proportion to the strongest activation it receives."""
    top = max(float(own.max()), 1e-6)
    floor = min(float(np.median(own)), top / 2)
    place = {cell.id: at for at, cell in enumerate(cells)}
    paths = [(place[a], place[b], CARRIED * weight) for a, b, weight in links if a in place and b in place]
    active = np.clip((own - floor) / (top - floor), 0, 1).tolist()
    received = [0.0] * len(cells)
    waves = [(at, at, level) for at, level in enumerate(active) if level > 0]
    outward: dict[int, list[tuple[int, float]]] = {}
    for start, end, weight in paths:
        outward.setdefault(start, []).append((end, weight))
    for _ in range(HOPS):
        waves = [
            (seed, end, level * weight)
            for seed, at, level in waves
            for end, weight in outward.get(at, ())
            if end != seed
        ]
        for _, end, level in waves:
            received[end] = max(received[end], level)
    return np.asarray(own + (top - own) * np.array(received), dtype=np.float32)
