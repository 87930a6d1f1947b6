"""The keyword index: which cells of a shelf contain a term. Cells are identified by their seq."""

from collections.abc import Sequence

from kaiverse.storage.cells.shelves import Shelf
from kaiverse.storage.database import Database, digest

MAX_WALKED = 4000
"""The most postings that one query scans, to count a term or to intersect common terms."""


_NEWEST = "SELECT seq FROM postings WHERE term = ? ORDER BY seq DESC LIMIT ?"


def count(db: Database, shelf: Shelf, term: str) -> int:
    """Count the cells that contain a term. Above MAX_WALKED, estimate from the newest postings."""
    counted, oldest = db.run(
        f"SELECT count(*), min(seq) FROM ({_NEWEST}) AS newest", [digest(shelf.id, term), MAX_WALKED]
    )[0]
    if counted < MAX_WALKED:
        return int(counted)
    return int(counted * shelf.last_seq / max(shelf.last_seq - oldest + 1, counted))


def newest(db: Database, shelf: Shelf, term: str, k: int) -> list[int]:
    return [seq for (seq,) in db.run(_NEWEST, [digest(shelf.id, term), k])]


def meeting(db: Database, shelf: Shelf, terms: Sequence[str], k: int) -> list[int]:
    """Find cells that contain the first two terms, preferring those with more of the other terms."""
    keys = [digest(shelf.id, term) for term in terms]
    holds = "(SELECT count(*) FROM postings WHERE term = ? AND seq = rarest.seq)"
    rows = db.run(
        f"SELECT seq FROM ({_NEWEST}) AS rarest "
        f"WHERE {holds} > 0 ORDER BY {' + '.join([holds] * (len(keys) - 1))} DESC, seq DESC LIMIT ?",
        [keys[0], MAX_WALKED, keys[1], *keys[1:], k],
    )
    return [seq for (seq,) in rows]
