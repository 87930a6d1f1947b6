"""A shelf is the list of all cells with the same resident, region and owner, in the order of storing.

A cell's position on its shelf is its `seq`. A search reads only the shelves that its user may see, so it
needs no filter to keep other users' cells out.
"""

import json
from collections.abc import Sequence
from functools import lru_cache
from random import Random
from typing import NamedTuple

from kaiverse.language.facts import topic_of
from kaiverse.language.keywords import keywords
from kaiverse.storage.cells.cell import EVERYONE, Cell, by_key, select
from kaiverse.storage.database import Database, digest, marks

SAME_VECTOR = 0.98


class Shelf(NamedTuple):
    """The counters of one shelf. `owner` is '' for a shelf of open cells, which every user may see."""

    id: int
    owner: str
    region: str
    size: int
    length: int
    """The number of terms in all its cells."""
    last_seq: int
    indexed_seq: int

    @property
    def waiting(self) -> int:
        """At most this many of its cells are not in Chroma yet."""
        return self.last_seq - self.indexed_seq


class Total(NamedTuple):
    resident: str
    region: str
    cells: int
    private: int


@lru_cache(maxsize=4096)
def shelf_id(resident: str, region: str, user: str | None) -> int:
    return digest(resident, region, user or "")


def read(db: Database, ids: Sequence[int]) -> list[Shelf]:
    """Read the shelves with these ids, skipping empty ones."""
    columns = ", ".join(Shelf._fields)
    rows = db.run(
        f"SELECT {columns} FROM shelves WHERE id IN ({marks(ids)}) AND size > 0 ORDER BY owner", ids
    )
    return [Shelf(*row) for row in rows]


def visible(db: Database, resident: str, region: str, user: str | None) -> list[Shelf]:
    return read(db, [shelf_id(resident, region, None), shelf_id(resident, region, user)])


def totals(db: Database) -> list[Total]:
    rows = db.run(
        "SELECT resident, region, sum(size), sum(CASE WHEN owner = '' THEN 0 ELSE size END) FROM shelves "
        "WHERE size > 0 GROUP BY resident, region ORDER BY resident, region"
    )
    return [Total(resident, region, int(cells), int(private)) for resident, region, cells, private in rows]


def sizes(db: Database, resident: str, user: str | None) -> list[tuple[str, int]]:
    """The region and size of each shelf that this user sees."""
    seen = "SELECT region, size FROM shelves WHERE resident = ? AND owner IN ('', ?)"
    return db.run(seen, [resident, user or ""])


def at_least(db: Database, size: int) -> list[int]:
    """The ids of the shelves that hold this many cells or more."""
    return [shelf for (shelf,) in db.run("SELECT id FROM shelves WHERE size >= ?", [size])]


def assign_shelf(cell: Cell) -> Cell:
    """Set a new cell's shelf and terms. Agency cells get no terms, which makes them faster to write."""
    cell.shelf = shelf_id(cell.resident, cell.region, cell.user)
    if cell.region != "agency":
        cell.terms = " ".join(keywords(f"{cell.data.get('context', '')} {cell.text}"))
    return cell


def _postings(cell: Cell) -> list[tuple[int, int]]:
    return [(digest(cell.shelf, term), cell.seq) for term in set(cell.terms.split())]


def _next_seq(db: Database, cell: Cell) -> int:
    seq: int = db.value(
        "INSERT INTO shelves VALUES (?, ?, ?, ?, 1, ?, 1, 0) ON CONFLICT (id) DO UPDATE "
        "SET size = shelves.size + 1, length = shelves.length + excluded.length, "
        "last_seq = shelves.last_seq + 1 RETURNING last_seq",
        [cell.shelf, cell.resident, cell.region, cell.user or "", len(cell.terms.split())],
    )
    return seq


def put(db: Database, cell: Cell, key: int, *, history: bool = False) -> None:
    """Store a cell at the end of its shelf, or as history. Call it inside a transaction."""
    cell.seq = 0 if history else _next_seq(db, cell)
    topic = topic_of(cell.text) if cell.region == "facts" else None
    origin = cell.data.get("from")
    row = (
        *(cell.id, cell.shelf, cell.seq or None, key, digest(topic) if topic else None),
        *(cell.resident, cell.region, cell.user or "", cell.count, cell.created, cell.updated),
        *(origin if isinstance(origin, str) else None, cell.source, cell.text, json.dumps(cell.data)),
        *(cell.terms, cell.vector.tobytes()),
    )
    db.run(f"INSERT INTO cells VALUES ({marks(row)})", row)
    if cell.seq and cell.terms:
        db.run_many("INSERT INTO postings VALUES (?, ?)", _postings(cell))


def index_again(db: Database, cell: Cell) -> None:
    """Work out a stored cell's terms again, and post it under them. Call it inside a transaction."""
    if cell.seq:
        db.run_many("DELETE FROM postings WHERE term = ? AND seq = ?", _postings(cell))
    before = len(cell.terms.split())
    db.run("UPDATE cells SET terms = ? WHERE id = ?", [assign_shelf(cell).terms, cell.id])
    if cell.seq:
        db.run_many("INSERT INTO postings VALUES (?, ?)", _postings(cell))
        db.run(
            "UPDATE shelves SET length = length + ? WHERE id = ?",
            [len(cell.terms.split()) - before, cell.shelf],
        )


def merge(db: Database, cell: Cell, key: int) -> None:
    """Store a cell. If its key exists, it takes over the existing cell's id and increments the count."""
    twin = by_key(db, cell.shelf, key)
    if twin is None:
        put(db, cell, key)
        return
    cell.id, cell.count, cell.created = twin.id, twin.count + 1, twin.created
    if twin.seq and twin.terms == cell.terms and twin.vector @ cell.vector > SAME_VECTOR:
        cell.seq = twin.seq
        db.run(
            "UPDATE cells SET count = ?, updated = ?, text = ?, data = ?, source = ? WHERE id = ?",
            [cell.count, cell.updated, cell.text, json.dumps(cell.data), cell.source, cell.id],
        )
    else:
        remove(db, twin)
        put(db, cell, key)


def count_less(db: Database, cell: Cell) -> None:
    db.run("UPDATE cells SET count = count - 1 WHERE id = ? AND count > 1", [cell.id])


def retire(db: Database, cell: Cell) -> None:
    """Take a cell off its shelf, and keep it as history. Call it inside a transaction."""
    if db.run("UPDATE cells SET seq = NULL WHERE id = ? AND seq = ? RETURNING id", [cell.id, cell.seq]):
        db.run_many("DELETE FROM postings WHERE term = ? AND seq = ?", _postings(cell))
        db.run(
            "UPDATE shelves SET size = size - 1, length = length - ? WHERE id = ?",
            [len(cell.terms.split()), cell.shelf],
        )


def remove(db: Database, cell: Cell) -> None:
    retire(db, cell)
    db.run("DELETE FROM cells WHERE id = ?", [cell.id])


def sample(db: Database, shelf: Shelf, random: Random, k: int) -> list[Cell]:
    """Up to k different cells, without reading the whole shelf."""
    found: dict[str, Cell] = {}
    for _ in range(min(k, shelf.size)):
        unseen = f"shelf = ? AND id NOT IN ({marks([0, *found])})"
        parameters = [shelf.id, "", *found, random.randint(1, shelf.last_seq)]
        cells = select(db, f"{unseen} AND seq >= ? ORDER BY seq LIMIT 1", parameters) or select(
            db, f"{unseen} AND seq < ? ORDER BY seq LIMIT 1", parameters
        )
        found.update((cell.id, cell) for cell in cells)
    return list(found.values())


def document_origin(name: str) -> str:
    return f"file:{name}"


def document_stamps(db: Database) -> dict[str, str]:
    """The stamp that each file had when it was indexed, by its name."""
    return dict(db.run("SELECT name, stamp FROM documents"))


def replace_document(db: Database, name: str, stamp: str | None, cells: Sequence[Cell]) -> list[Cell]:
    """Replace a file's cells and return the old ones. A stamp of None means that it was deleted."""
    with db.transaction():
        old = select(
            db, "origin = ? AND shelf = ?", [document_origin(name), shelf_id(EVERYONE, "documents", None)]
        )
        for cell in old:
            remove(db, cell)
        for cell in cells:
            put(db, cell, digest(cell.id))
        db.run("DELETE FROM documents WHERE name = ?", [name])
        if stamp:
            db.run("INSERT INTO documents VALUES (?, ?)", [name, stamp])
    return old
