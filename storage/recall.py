"""The tables behind recall: the keyword index, synapses, the global workspace and silent thoughts."""

from collections.abc import Callable, Sequence
from datetime import datetime

from kaiverse.base.memories import Thought
from kaiverse.storage.cells.shelves import Shelf
from kaiverse.storage.database import Database, digest, marks, number_after

MAX_WALKED = 4000
"""The most postings that one query scans, to count a term or to intersect common terms."""


_NEWEST = "SELECT seq FROM postings WHERE term = ? ORDER BY seq DESC LIMIT ?"

KEPT_THOUGHTS = 50
_THOUGHTS = "FROM thoughts WHERE resident = ? AND owner = ?"


def count_with_term(db: Database, shelf: Shelf, term: str) -> int:
    """Count the cells that contain a term. Above MAX_WALKED, estimate from the newest postings."""
    counted, oldest = db.run(
        f"SELECT count(*), min(seq) FROM ({_NEWEST}) AS newest", [digest(shelf.id, term), MAX_WALKED]
    )[0]
    if counted < MAX_WALKED:
        return int(counted)
    return int(counted * shelf.last_seq / max(shelf.last_seq - oldest + 1, counted))


def newest_with_term(db: Database, shelf: Shelf, term: str, k: int) -> list[int]:
    return [seq for (seq,) in db.run(_NEWEST, [digest(shelf.id, term), k])]


def with_terms(db: Database, shelf: Shelf, terms: Sequence[str], k: int) -> list[int]:
    """Find cells that contain the first two terms, preferring those with more of the other terms."""
    keys = [digest(shelf.id, term) for term in terms]
    holds = "(SELECT count(*) FROM postings WHERE term = ? AND seq = rarest.seq)"
    rows = db.run(
        f"SELECT seq FROM ({_NEWEST}) AS rarest "
        f"WHERE {holds} > 0 ORDER BY {' + '.join([holds] * (len(keys) - 1))} DESC, seq DESC LIMIT ?",
        [keys[0], MAX_WALKED, keys[1], *keys[1:], k],
    )
    return [seq for (seq,) in rows]


def read_synapses(db: Database, cell_ids: Sequence[str]) -> list[tuple[str, str, float]]:
    return db.run(f"SELECT cell, other, level FROM synapses WHERE cell IN ({marks(cell_ids)})", cell_ids)


def write_synapses(db: Database, links: Sequence[tuple[str, str, float]]) -> None:
    db.run_many(
        "INSERT INTO synapses VALUES (?, ?, ?) "
        "ON CONFLICT (cell, other) DO UPDATE SET level = excluded.level",
        links,
    )


def prune_synapses(db: Database, cell_ids: Sequence[str], kept: int) -> None:
    """Keep only the strongest links of each cell."""
    for cell_id in cell_ids:
        db.keep_first("FROM synapses WHERE cell = ?", [cell_id], "other", "level DESC", kept)


def post_to_workspace(
    db: Database, resident: str, user: str | None, cell_id: str, level: float, *, crowding: float, kept: int
) -> None:
    """Lower the other entries by `crowding`, add this one, and keep only the strongest."""
    mine, key = "resident = ? AND owner = ?", [resident, user or ""]
    with db.transaction():
        db.run(f"UPDATE workspace SET level = level - ? WHERE {mine}", [crowding, *key])
        db.run(
            "INSERT INTO workspace VALUES (?, ?, ?, ?) "
            "ON CONFLICT (resident, owner, cell) DO UPDATE SET level = excluded.level",
            [*key, cell_id, level],
        )
        db.keep_first(f"FROM workspace WHERE {mine}", key, "cell", "level DESC", kept)


def workspace_levels(db: Database, resident: str, user: str | None, limit: int) -> dict[str, float]:
    """The entries that this user sees, by their cells' ids, strongest first."""
    rows = db.run(
        "SELECT cell, max(level) FROM workspace JOIN cells ON cells.id = cell "
        "WHERE workspace.resident = ? AND workspace.owner IN ('', ?) AND cells.owner IN ('', ?) "
        "GROUP BY cell ORDER BY 2 DESC LIMIT ?",
        [resident, user or "", user or "", limit],
    )
    return dict(rows)


class ThoughtStore:
    """A resident's latest silent thoughts. Each user sees only their own, and no open ones."""

    def __init__(self, db: Database, resident: str, now: Callable[[], datetime]) -> None:
        self._db, self._resident, self._now = db, resident, now

    def note(self, query: str, used: list[str], left_out: list[str], user: str | None = None) -> None:
        key = [self._resident, user or ""]
        body = Thought(query=query, used=used, left_out=left_out, at=self._now()).model_dump_json()
        with self._db.transaction():
            turn = number_after(self._db.value(f"SELECT max(turn) {_THOUGHTS}", key))
            self._db.run("INSERT INTO thoughts VALUES (?, ?, ?, ?)", [*key, turn, body])
            self._db.keep_first(_THOUGHTS, key, "turn", "turn DESC", KEPT_THOUGHTS)

    def recent(self, user: str | None = None) -> list[Thought]:
        """Oldest first."""
        rows = self._db.run(f"SELECT body {_THOUGHTS} ORDER BY turn", [self._resident, user or ""])
        return [Thought.model_validate_json(body) for (body,) in rows]
