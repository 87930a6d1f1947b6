"""A newer fact supersedes the one that it corrects, which stays as history."""

from collections.abc import Sequence

from kaiverse.language.facts import corrects, may_correct, topic_of
from kaiverse.storage.cells import shelves, supersessions
from kaiverse.storage.cells.cell import Cell, by_ids
from kaiverse.storage.database import Database, digest


def apply(db: Database, cell: Cell, *, in_list: bool) -> list[Cell]:
    """Supersede the facts that a new fact corrects, and return the cells that became history.

    When a user corrects an open fact (one stored with no user), it is hidden from that user only.
    """
    supersessions.reinstate(db, cell)
    topic = topic_of(cell.text)
    if topic is None or not may_correct(cell.text, in_list=in_list):
        return []
    corrected = [
        rival
        for shelf in {cell.shelf, shelves.shelf_id(cell.resident, "facts", None)}
        for rival in _rivals(db, cell, digest(topic), shelf)
    ]
    for old in corrected:
        supersessions.supersede(db, old, cell)
    return [old for old in corrected if old.shelf == cell.shelf]


def _rivals(db: Database, cell: Cell, topic: int, shelf: int) -> list[Cell]:
    hearsay = "from" in cell.data  # What a colleague passes on never overrules what the resident was told.
    ids = [
        rival
        for rival, text, origin in supersessions.rivals(db, topic, shelf)
        if rival != cell.id and (origin or not hearsay) and corrects(cell.text, text)
    ]
    return by_ids(db, ids)


def current(db: Database, cells: Sequence[Cell], user: str | None) -> list[Cell]:
    """Filter out superseded cells, and the open facts that this user has corrected."""
    ids = [cell.id for cell in cells if user and not cell.user and cell.region == "facts"]
    corrected = supersessions.corrected_by(db, user, ids) if user and ids else set()
    return [cell for cell in cells if cell.seq and cell.id not in corrected]
