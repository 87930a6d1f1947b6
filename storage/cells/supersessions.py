"""Records which fact superseded which, and for which user."""

from collections.abc import Sequence

from kaiverse.storage.cells import shelves
from kaiverse.storage.cells.cell import Cell, select
from kaiverse.storage.database import Database, marks

MAX_RIVALS = 32
"""A new fact is compared with this many of the latest on its topic."""


def rivals(db: Database, topic: int, shelf: int) -> list[tuple[str, str, str | None]]:
    """The id, text and origin of a shelf's latest facts on a topic."""
    return db.run(
        "SELECT id, text, origin FROM cells "
        "WHERE topic = ? AND shelf = ? AND seq > 0 ORDER BY seq DESC LIMIT ?",
        [topic, shelf, MAX_RIVALS],
    )


def supersede(db: Database, old: Cell, new: Cell) -> None:
    db.run(
        "INSERT INTO supersessions VALUES (?, ?, ?) ON CONFLICT DO NOTHING", [old.id, new.id, new.user or ""]
    )
    if old.shelf == new.shelf:
        shelves.retire(db, old)


def reinstate(db: Database, cell: Cell) -> None:
    """A fact that its owner states again is no longer superseded."""
    db.run("DELETE FROM supersessions WHERE older = ? AND owner = ?", [cell.id, cell.user or ""])


def restore(db: Database, cell: Cell) -> None:
    """Put a fact that was history back on its shelf."""
    key = db.value("SELECT digest FROM cells WHERE id = ?", [cell.id])
    reinstate(db, cell)
    shelves.remove(db, cell)
    shelves.put(db, cell, key)


def older(db: Database, cell: Cell) -> list[Cell]:
    return select(db, "id IN (SELECT older FROM supersessions WHERE newer = ?)", [cell.id])


def newer(db: Database, cell: Cell) -> list[Cell]:
    return select(db, "id IN (SELECT newer FROM supersessions WHERE older = ?)", [cell.id])


def corrected_by(db: Database, user: str, cell_ids: Sequence[str]) -> set[str]:
    """Return the ids, among those given, of the cells that this user has corrected."""
    hidden = f"SELECT older FROM supersessions WHERE owner = ? AND older IN ({marks(cell_ids)})"
    return {older for (older,) in db.run(hidden, [user, *cell_ids])}


def history(db: Database, cell: Cell) -> list[Cell]:
    """Return the same owner's facts that a cell superseded, directly or indirectly, latest first."""
    return select(
        db,
        "id IN (WITH RECURSIVE past (id) AS (SELECT older FROM supersessions WHERE newer = ? UNION "
        "SELECT older FROM supersessions JOIN past ON newer = past.id) SELECT id FROM past) "
        "AND owner = ? AND seq IS NULL ORDER BY updated DESC",
        [cell.id, cell.user or ""],
    )
