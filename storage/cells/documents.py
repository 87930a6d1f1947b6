"""The files of the docs folder that are indexed, and the cells of their passages."""

from collections.abc import Sequence

from kaiverse.storage.cells import shelves
from kaiverse.storage.cells.cell import EVERYONE, Cell, select
from kaiverse.storage.database import Database, digest

SHELF = shelves.shelf_id(EVERYONE, "documents", None)


def origin(name: str) -> str:
    return f"file:{name}"


def stamps(db: Database) -> dict[str, str]:
    """The stamp that each file had when it was indexed, by its name."""
    return dict(db.run("SELECT name, stamp FROM documents"))


def replace(db: Database, name: str, stamp: str | None, cells: Sequence[Cell]) -> list[Cell]:
    """Replace a file's cells and return the old ones. A stamp of None means that it was deleted."""
    with db.transaction():
        old = select(db, "origin = ? AND shelf = ?", [origin(name), SHELF])
        for cell in old:
            shelves.remove(db, cell)
        for cell in cells:
            shelves.put(db, cell, digest(cell.id))
        db.run("DELETE FROM documents WHERE name = ?", [name])
        if stamp:
            db.run("INSERT INTO documents VALUES (?, ?)", [name, stamp])
    return old
