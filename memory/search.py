"""Hybrid recall: vectors and keywords find cells, and activation spreads from them along synapses."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from math import log

import numpy as np

from kaiverse.language.encoder import Encoder, Vector, unit
from kaiverse.language.keywords import keywords
from kaiverse.language.minilm import MiniLM
from kaiverse.language.text import stem, tokenise, words
from kaiverse.memory.activation import Synapse, learned_synapses, synapses_in_time
from kaiverse.storage import recall
from kaiverse.storage.cells.cell import Cell, by_ids, by_seqs
from kaiverse.storage.cells.shelves import Shelf
from kaiverse.storage.cells.supersessions import current
from kaiverse.storage.database import Database
from kaiverse.storage.vectors.index import Index

K1, B = 1.2, 0.4
ABOUT, LENGTH = 1.25, 0.1
MAX_QUERY_TERMS = 32
MAX_READ = 250
"""Only this many of a term's newest postings are read."""

SMALL_WORD = 0.3
"""The weight of a word that is not a keyword, relative to the rarest keyword."""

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


class Keywords:
    """BM25 for one query over the shelves that its user sees. Its work is bounded even for common words."""

    def __init__(self, db: Database, shelves: Sequence[Shelf], query: str) -> None:
        self._db = db
        wanted = list(dict.fromkeys(keywords(query)))[:MAX_QUERY_TERMS]
        self._counts = {
            shelf.id: {term: recall.count_with_term(db, shelf, term) for term in wanted} for shelf in shelves
        }
        size = sum(shelf.size for shelf in shelves)
        self._mean_length = max(sum(shelf.length for shelf in shelves) / max(size, 1), 1.0)
        self.spread = {term: min(sum(on[term] for on in self._counts.values()), size) for term in wanted}
        """The number of cells that hold each term."""
        self.weights = {term: log(1 + (size - n + 0.5) / (n + 0.5)) for term, n in self.spread.items()}

    def candidates(self, shelf: Shelf, k: int) -> list[int]:
        """Return the seqs (positions on the shelf) of the cells that are likely to score best."""
        counts = self._counts[shelf.id]
        present = sorted((term for term in counts if counts[term]), key=counts.__getitem__)
        totals: dict[int, float] = {}
        for term in present:
            weight = self.weights[term]
            for seq in recall.newest_with_term(self._db, shelf, term, MAX_READ):
                totals[seq] = totals.get(seq, 0.0) + weight
        best = sorted(totals, key=totals.__getitem__, reverse=True)[:k]
        if len(present) > 1 and counts[present[1]] > MAX_READ:
            best += recall.with_terms(self._db, shelf, present[:4], k // 2)
        return best

    @property
    def total(self) -> float:
        return sum(self.weights.values())

    def held(self, cell: Cell) -> set[str]:
        return self.weights.keys() & cell.terms.split()

    def prior(self, cell: Cell) -> float:
        """Return a score multiplier that favours longer cells, and cells that start with a query term."""
        stems = cell.terms.split()
        about = ABOUT if stems and stems[0] in self.weights else 1.0
        return float(about * (max(len(stems), 1) / self._mean_length) ** LENGTH)

    def score(self, cell: Cell) -> float:
        """BM25, as a share of what a cell of usual length with every known term would get."""
        stems = cell.terms.split()
        held = Counter(stem for stem in stems if stem in self.weights)
        if not held:
            return 0.0
        damping = K1 * (1 - B + B * len(stems) / self._mean_length)
        total = sum(self.weights[stem] * times * (K1 + 1) / (times + damping) for stem, times in held.items())
        return total / self.total


def focused(query: str, weights: Mapping[str, float], encoder: Encoder) -> Vector:
    """Weight the query's tokens by rarity, so that a name found in many cells does not dominate.

    This needs token vectors, so any encoder but MiniLM encodes the query as usual.
    """
    if not isinstance(encoder, MiniLM) or not weights:
        return encoder.encode(query)
    rarest, by_character = max(weights.values()), np.zeros(len(query) + 1, dtype=np.float32)
    for token in tokenise(query):
        term = stem("".join(words(token.text)))
        by_character[token.start : token.end] = weights.get(term, SMALL_WORD * rarest)
    spans, vectors = encoder.tokens(query)
    shares = np.array([by_character[start] * (end > start) for start, end in spans], dtype=np.float32)
    return unit(shares @ vectors) if shares.any() else encoder.encode(query)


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
        links = learned_synapses(self._db, [cell.id for cell in seeds], now)
        known = {cell.id for cell, _ in direct}
        scored = direct + self._scored(self._around(seeds, links, direct))
        links += learned_synapses(self._db, [other for _, other, _ in links if other not in known], now)
        cells = [cell for cell, _ in scored]
        in_time = list(synapses_in_time(cells, now))
        own = np.array([score for _, score in scored], dtype=np.float32) + self._neighbour_scores(
            cells, in_time
        )
        totals = _activate(own, cells, [*in_time, *links]) * [self.keywords.prior(cell) for cell in cells]
        return [(cells[at], float(totals[at])) for at in np.argsort(-totals, kind="stable")[:k]]

    def _neighbour_scores(self, cells: Sequence[Cell], neighbours: Sequence[Synapse]) -> Vector:
        """Score each cell for its neighbours' keywords, because a reply seldom repeats its subject."""
        weights, held = self.keywords.weights, {cell.id: self.keywords.held(cell) for cell in cells}
        lent: dict[str, set[str]] = {cell.id: set() for cell in cells}
        for start, end, _ in neighbours:
            lent[end] |= held[start] - held[end]
        gains = np.array([sum(weights[term] for term in sorted(it)) for it in lent.values()], np.float32)
        return gains * np.float32((1 - MEANING) * NEXT_TO / max(self.keywords.total, 1e-6))

    def _around(self, seeds: Sequence[Cell], links: Sequence[Synapse], known: Scored) -> list[Cell]:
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


def _activate(own: Vector, cells: Sequence[Cell], links: Sequence[Synapse]) -> Vector:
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
