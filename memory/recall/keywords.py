"""BM25 over the record's postings. The work for one query is bounded, however common its words are."""

from collections import Counter
from collections.abc import Sequence
from math import log

from kaiverse.language.text import terms
from kaiverse.storage.cells import postings
from kaiverse.storage.cells.cell import Cell
from kaiverse.storage.cells.shelves import Shelf
from kaiverse.storage.database import Database

K1, B = 1.2, 0.4
ABOUT, LENGTH = 1.25, 0.1
MAX_QUERY_TERMS = 32
MAX_READ = 250
"""Only this many of a term's newest postings are read."""


class Keywords:
    """One query's terms, weighed by how rare they are on the shelves that its user sees."""

    def __init__(self, db: Database, shelves: Sequence[Shelf], query: str) -> None:
        self._db = db
        wanted = list(dict.fromkeys(terms(query)))[:MAX_QUERY_TERMS]
        self._counts = {
            shelf.id: {term: postings.count(db, shelf, term) for term in wanted} for shelf in shelves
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
            for seq in postings.newest(self._db, shelf, term, MAX_READ):
                totals[seq] = totals.get(seq, 0.0) + weight
        best = sorted(totals, key=totals.__getitem__, reverse=True)[:k]
        if len(present) > 1 and counts[present[1]] > MAX_READ:
            best += postings.meeting(self._db, shelf, present[:4], k // 2)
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
