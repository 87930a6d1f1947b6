"""The vector index: a Chroma collection for each large shelf, and each open one that is not for agency.

Chroma holds only ids and vectors, and is filled in batches after the record is written. Missing cells are
added again from the record. Callers ignore any id that the record no longer has.
"""

import logging
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import groupby
from math import inf
from typing import Any, TypeVar

import numpy as np

from kaiverse.base.errors import KaiverseError, UnavailableError
from kaiverse.language.encoder import Vector
from kaiverse.storage.cells import shelves
from kaiverse.storage.cells.cell import Cell
from kaiverse.storage.cells.shelves import Shelf
from kaiverse.storage.database import Database
from kaiverse.storage.vectors.chroma import ChromaFolder, ChromaServer
from kaiverse.storage.vectors.exact import ExactSearch, matrix

BATCH = 64
"""Cells wait in the record until their shelf has this many: one add to Chroma costs as much as 50 writes."""
LARGE = 2000
"""Private and agency shelves get a collection at this size. Each loaded one costs 2.8 MB and 4 handles."""
MAX_OPEN = 32
WORTH_REOPENING = 4 * LARGE
"""With MAX_OPEN collections open, a smaller shelf that is not among them is searched in the record."""
PAGE = 1000
IN_PASSING = 2 * PAGE
"""The most cells that one search or write indexes, so that it never waits for a large rebuild."""
MAX_FLUSHED_ON_CLOSE = 16
# Save the graph with each batch: Chroma replays what came since the last save, which can take seconds.
_GRAPH = {"hnsw": {"space": "cosine", "sync_threshold": BATCH}}
_NEXT_PAGE = "SELECT id, seq, vector FROM cells WHERE shelf = ? AND seq > ? ORDER BY seq LIMIT ?"

T = TypeVar("T")
log = logging.getLogger("kaiverse")


def _belongs_in_chroma(shelf: Shelf) -> bool:
    # Every run searches its experience, and up to this size an exact search is quicker than a query.
    waits_to_be_large = shelf.owner or shelf.region == "agency"
    return not waits_to_be_large or shelf.size >= LARGE or shelf.indexed_seq > 0


class Index:
    """Searches shelves by vector, in Chroma or, where that is quicker or Chroma fails, in the record."""

    def __init__(self, db: Database, place: ChromaFolder | ChromaServer, prefix: str) -> None:
        self._db, self._place, self._prefix = db, place, prefix
        self._exact = ExactSearch(db)
        self._client: Any = None
        self._collections: dict[int, Any] = {}
        self._checked: set[int] = set()
        self._written: set[int] = set()
        # Never held while the record is used: a caller may be inside a transaction.
        self._lock = threading.RLock()

    def search(self, shelf: Shelf, vector: Vector, k: int) -> list[tuple[str, float]]:
        """The ids of a shelf's nearest cells, with their cosines, nearest first."""
        crowded_out = len(self._collections) >= MAX_OPEN and shelf.id not in self._collections
        if not _belongs_in_chroma(shelf) or (crowded_out and shelf.size < WORTH_REOPENING):
            return self._exact.search(shelf, vector, k)
        try:
            return self._with_reconnect(lambda: self._search(shelf, vector, k))
        except UnavailableError as error:
            if isinstance(self._place, ChromaServer):
                raise
            log.warning("%s The record is searched instead.", error)  # As on a full disk.
            return self._scan(shelf.id, 0, vector, k)

    def wrote(self, shelf_id: int) -> None:
        """Note a new cell, and index the shelf if it has a batch. The write stands even if that fails."""
        for shelf in shelves.read(self._db, [shelf_id]):
            if not shelf.owner:
                self._written.add(shelf_id)
            if shelf.waiting >= BATCH and _belongs_in_chroma(shelf):
                self.flush([shelf_id], IN_PASSING)

    def flush(self, shelf_ids: Iterable[int], most: float = inf) -> None:
        try:
            for shelf_id in shelf_ids:
                if any(map(_belongs_in_chroma, shelves.read(self._db, [shelf_id]))):
                    self._with_reconnect(lambda: self._fill(shelf_id, 1, most))  # noqa: B023 (called at once)
        except UnavailableError as error:
            log.warning("%s The cells are stored, and will be indexed later.", error)

    def drop(self, cells: Iterable[Cell]) -> None:
        """Delete the vectors of cells that have left their shelves."""
        for shelf_id, group in groupby(sorted(cells, key=lambda cell: cell.shelf), lambda cell: cell.shelf):
            indexed = self._db.value("SELECT indexed_seq FROM shelves WHERE id = ?", [shelf_id]) or 0
            ids = [cell.id for cell in group if 0 < cell.seq <= indexed]
            try:
                self._with_reconnect(lambda: self._delete(shelf_id, ids))  # noqa: B023 (called at once)
            except UnavailableError as error:
                log.warning("%s Vectors of deleted cells stay in it until `kaiverse memory reindex`.", error)

    def drop_small(self) -> None:
        """Drop the collections that format 1 created for users' small shelves."""
        try:
            self._drop_shelves("owner <> '' AND size < ?", LARGE // 2)
        except UnavailableError as error:
            log.warning("%s Its small collections stay until the home is next opened.", error)

    def drop_all(self) -> None:
        self._drop_shelves("size >= ?", 0)

    def drop_user(self, user: str) -> None:
        self._drop_shelves("owner = ?", user)
        self._exact.clear()

    def clear(self, prefix: str) -> None:
        """Drop every collection, and go on under a new prefix."""
        self._with_reconnect(lambda: self._drop_collections((self._prefix,)))
        self._exact.clear()
        self._prefix = prefix

    def close(self) -> None:
        """Index the open shelves written to, then disconnect. Private ones may be many, so they wait."""
        with suppress(UnavailableError):
            written = [shelf for one in list(self._written) for shelf in shelves.read(self._db, [one])]
            behind = sorted(written, key=lambda shelf: -shelf.waiting)
            self.flush([shelf.id for shelf in behind[:MAX_FLUSHED_ON_CLOSE] if shelf.waiting], IN_PASSING)
        self._disconnect()

    def _search(self, shelf: Shelf, vector: Vector, k: int) -> list[tuple[str, float]]:
        indexed = shelf.indexed_seq
        if shelf.waiting > BATCH or (indexed and shelf.id not in self._checked):
            indexed = self._fill(shelf.id, BATCH, IN_PASSING)
        found = dict(self._scan(shelf.id, indexed, vector, k)) if indexed < shelf.last_seq else {}
        if indexed:
            with self._lock:
                result = self._collection(shelf.id).query([vector], n_results=k, include=["distances"])
            if not result["ids"][0]:
                self._checked.discard(shelf.id)
            found = {i: 1 - d for i, d in zip(result["ids"][0], result["distances"][0], strict=True)} | found
        return sorted(found.items(), key=lambda pair: -pair[1])[:k]

    def _scan(self, shelf_id: int, after: int, vector: Vector, k: int) -> list[tuple[str, float]]:
        """Search the cells whose seq is above `after` exactly, reading their vectors from the record."""
        best: list[tuple[str, float]] = []
        while rows := self._db.run(_NEXT_PAGE, [shelf_id, after, PAGE]):
            cosines = matrix(rows) @ vector
            best += [(rows[at][0], float(cosines[at])) for at in np.argsort(-cosines, kind="stable")[:k]]
            best, after = sorted(best, key=lambda pair: -pair[1])[:k], rows[-1][1]
            if len(rows) < PAGE:
                break
        return best

    def _fill(self, shelf_id: int, least: int, most: float) -> int:
        """Index a shelf's pending cells if there are at least `least`, and return the last seq indexed."""
        indexed: int = self._db.value("SELECT indexed_seq FROM shelves WHERE id = ?", [shelf_id]) or 0
        if indexed and shelf_id not in self._checked and not self._is_complete(shelf_id, indexed):
            log.warning("The vector index lacks cells, and is being rebuilt from the record.")
            indexed, least = 0, 1
            self._db.run("UPDATE shelves SET indexed_seq = 0 WHERE id = ?", [shelf_id])
        while most > 0 and len(rows := self._db.run(_NEXT_PAGE, [shelf_id, indexed, PAGE])) >= least:
            with self._lock:
                collection = self._collection(shelf_id)
                with self._place.writing():
                    collection.upsert([row[0] for row in rows], matrix(rows))
            advance = "UPDATE shelves SET indexed_seq = ? WHERE id = ? AND indexed_seq = ?"
            self._db.run(advance, [rows[-1][1], shelf_id, indexed])
            indexed, most = rows[-1][1], most - len(rows)
        self._checked.add(shelf_id)
        return indexed

    def _is_complete(self, shelf_id: int, indexed: int) -> bool:
        """Whether Chroma has as many cells as the record says, and the last of them."""
        cells = "FROM cells WHERE shelf = ? AND seq <= ?"
        count = self._db.value(f"SELECT count(*) {cells}", [shelf_id, indexed])
        last = self._db.run(f"SELECT id, vector {cells} ORDER BY seq DESC LIMIT 1", [shelf_id, indexed])
        if not last:
            return True
        with self._lock:
            collection = self._collection(shelf_id)
            # The query loads the graph. If that crashes, the seal marks the folder as damaged.
            with self._place.writing():
                collection.query(matrix(last), n_results=1, include=[])
            return collection.count() >= count and bool(collection.get(last[0][0], include=[])["ids"])

    def _delete(self, shelf_id: int, ids: list[str]) -> None:
        for start in range(0, len(ids), PAGE):
            with self._lock:
                collection = self._collection(shelf_id)
                with self._place.writing():
                    collection.delete(ids[start : start + PAGE])

    def _drop_shelves(self, condition: str, value: object) -> None:
        """Drop the matching shelves' collections.

        Embedded Chroma keeps the files of a deleted collection, so its whole folder is deleted instead.
        """
        found = self._db.run(f"SELECT id FROM shelves WHERE indexed_seq > 0 AND {condition}", [value])
        if not found:
            return
        self._with_reconnect(
            lambda: self._drop_collections(tuple(self._name(shelf_id) for (shelf_id,) in found))
        )
        if isinstance(self._place, ChromaServer):
            self._db.run_many("UPDATE shelves SET indexed_seq = 0 WHERE id = ?", found)
        else:
            self._db.run("UPDATE shelves SET indexed_seq = 0")

    def _drop_collections(self, beginnings: tuple[str, ...]) -> None:
        with self._lock:
            if isinstance(self._place, ChromaServer):
                for collection in self._connection().list_collections():
                    if collection.name.startswith(beginnings):
                        self._connection().delete_collection(collection.name)
            self._disconnect(discard=True)

    def _connection(self) -> Any:
        if self._client is None:
            self._client = self._place.connect()
        return self._client

    def _name(self, shelf_id: int) -> str:
        return f"{self._prefix}-{shelf_id:016x}"

    def _collection(self, shelf_id: int) -> Any:
        if shelf_id not in self._collections:
            if len(self._collections) >= MAX_OPEN:  # Chroma can close them only all at once.
                self._disconnect()
            self._collections[shelf_id] = self._connection().get_or_create_collection(
                self._name(shelf_id), configuration=_GRAPH, embedding_function=None
            )
        return self._collections[shelf_id]

    def _disconnect(self, *, discard: bool = False) -> None:
        with self._lock:
            client, self._client = self._client, None
            self._collections.clear()
            self._checked.clear()
            if client is not None:
                client.close()
                self._place.closed()
            if discard and isinstance(self._place, ChromaFolder):
                self._place.discard()

    def _with_reconnect(self, work: Callable[[], T], *, again: bool = True) -> T:
        """Run `work`. If Chroma fails, reconnect (deleting an embedded index) and try once more."""
        try:
            return work()
        except (KaiverseError, KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:  # A panic in Chroma's Rust is no Exception.
            self._disconnect(discard=True)
            if again:
                return self._with_reconnect(work, again=False)
            cause = str(error).rstrip(".?") or type(error).__name__
            raise UnavailableError(f"Cannot use the vector index {self._place}: {cause}.") from error
