"""A newer fact supersedes the one that it corrects, which stays as history."""

from collections.abc import Sequence

from kaiverse.language.facts import corrects, may_correct, topic_of
from kaiverse.storage.cells import shelves
from kaiverse.storage.cells.cell import Cell, by_ids, select
from kaiverse.storage.database import Database, digest, marks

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


def apply_corrections(db: Database, cell: Cell, *, in_list: bool) -> list[Cell]:
    """Supersede the facts that a new fact corrects, and return the cells that became history.

    When a user corrects an open fact (one stored with no user), it is hidden from that user only.
    """
    reinstate(db, cell)
    topic = topic_of(cell.text)
    if topic is None or not may_correct(cell.text, in_list=in_list):
        return []
    corrected = [
        rival
        for shelf in {cell.shelf, shelves.shelf_id(cell.resident, "facts", None)}
        for rival in _corrected(db, cell, digest(topic), shelf)
    ]
    for old in corrected:
        supersede(db, old, cell)
    return [old for old in corrected if old.shelf == cell.shelf]


def _corrected(db: Database, cell: Cell, topic: int, shelf: int) -> list[Cell]:
    hearsay = "from" in cell.data  # What a colleague passes on never overrules what the resident was told.
    ids = [
        rival
        for rival, text, origin in rivals(db, topic, shelf)
        if rival != cell.id and (origin or not hearsay) and corrects(cell.text, text)
    ]
    return by_ids(db, ids)


def current(db: Database, cells: Sequence[Cell], user: str | None) -> list[Cell]:
    """Filter out superseded cells, and the open facts that this user has corrected."""
    ids = [cell.id for cell in cells if user and not cell.user and cell.region == "facts"]
    corrected = corrected_by(db, user, ids) if user and ids else set()
    return [cell for cell in cells if cell.seq and cell.id not in corrected]
