"""Exact vector search of small shelves, read from the record. Recently searched shelves are cached."""

import threading
from collections import OrderedDict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kaiverse.language.encoder import Vector
from kaiverse.storage.cells.shelves import Shelf
from kaiverse.storage.database import Database, Row

MAX_BYTES = 32 << 20
_FROM = "SELECT id, seq, vector FROM cells WHERE shelf = ? AND seq >= ? ORDER BY seq"


def matrix(rows: Sequence[Row]) -> Vector:
    """Stack the vectors in the rows' last column into a matrix."""
    return np.frombuffer(b"".join([row[-1] for row in rows]), np.float32).reshape(len(rows), -1)


class _Cached(NamedTuple):
    ids: list[str]
    vectors: Vector
    last_seq: int


class ExactSearch:
    """Checks its cache against the record on every search, because other processes may write there."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._cache: OrderedDict[int, _Cached] = OrderedDict()
        self._bytes = 0
        self._lock = threading.Lock()

    def search(self, shelf: Shelf, vector: Vector, k: int) -> list[tuple[str, float]]:
        cached = self._caught_up(shelf) or self._read(shelf)
        if cached is None:
            return []
        self._remember(shelf.id, cached)
        cosines = np.einsum("ij,j->i", cached.vectors, vector)  # `@` wakes BLAS's threads, which cost more.
        return [(cached.ids[at], float(cosines[at])) for at in np.argsort(-cosines, kind="stable")[:k]]

    def clear(self) -> None:
        with self._lock:
            self._cache.clear()
            self._bytes = 0

    def _caught_up(self, shelf: Shelf) -> _Cached | None:
        """Return the cached vectors plus any new ones, or None if the cache is missing or a cell has left."""
        if (cached := self._cache.get(shelf.id)) is None:
            return None
        rows = self._db.run(_FROM, [shelf.id, cached.last_seq])
        if not rows or rows[0][0] != cached.ids[-1] or len(cached.ids) + len(new := rows[1:]) != shelf.size:
            return None
        if not new:
            return cached
        ids = cached.ids + [row[0] for row in new]
        return _Cached(ids, np.concatenate([cached.vectors, matrix(new)]), new[-1][1])

    def _read(self, shelf: Shelf) -> _Cached | None:
        rows = self._db.run(_FROM, [shelf.id, 1])
        return _Cached([row[0] for row in rows], matrix(rows), rows[-1][1]) if rows else None

    def _remember(self, shelf_id: int, cached: _Cached) -> None:
        with self._lock:
            if old := self._cache.pop(shelf_id, None):
                self._bytes -= old.vectors.nbytes
            self._cache[shelf_id] = cached
            self._bytes += cached.vectors.nbytes
            while self._bytes > MAX_BYTES:
                self._bytes -= self._cache.popitem(last=False)[1].vectors.nbytes
