"""A cell, the unit of memory, and how cells are read from the record."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields
from secrets import token_hex
from typing import Any, Literal

import numpy as np

from kaiverse.base.memories import Hit
from kaiverse.language.encoder import Vector
from kaiverse.storage.database import Database, Row, marks

Region = Literal["facts", "documents", "conversation", "agency", "dreams"]

EVERYONE = ""
"""The resident that the documents' cells are filed under."""
MAX_CELL_CHARS = 100_000

_MAX_PARAMETERS = 5_000


@dataclass(eq=False, kw_only=True)
class Cell:
    """One stored text with its vector. Its region is the kind of memory; with no user, it is open to all."""

    id: str = field(default_factory=lambda: token_hex(8))
    resident: str
    text: str
    region: Region
    user: str | None = None
    vector: Vector = field(repr=False)
    count: int = 1
    source: str | None = None
    data: dict[str, Any] = field(default_factory=dict)
    created: float
    updated: float
    shelf: int = 0
    seq: int = 0
    """The cell's position on its shelf, starting at 1. It is 0 once a newer fact has superseded it."""
    terms: str = ""
    """The word stems for keyword search, separated by spaces."""

    @property
    def trusted(self) -> bool:
        """False for a document's passage, or a cell stored while untrusted text was in the context."""
        return self.region != "documents" and not self.data.get("untrusted")

    def hit(self, score: float) -> Hit:
        return Hit(id=self.id, text=self.text, score=min(max(score, 0.0), 1.0), source=self.source)


_FIELDS = [it.name for it in fields(Cell)]
_COLUMNS = ", ".join(_FIELDS).replace("user", "owner")


def _cell(row: Row) -> Cell:
    values = dict(zip(_FIELDS, row, strict=True))
    values["user"], values["seq"] = values["user"] or None, values["seq"] or 0
    values["vector"] = np.frombuffer(values["vector"], np.float32)
    values["data"] = {} if values["data"] == "{}" else json.loads(values["data"])
    return Cell(**values)


def select(db: Database, condition: str, parameters: Sequence[object] = ()) -> list[Cell]:
    """Read the cells that match an SQL condition. Only code in storage/ may call this."""
    return [_cell(row) for row in db.run(f"SELECT {_COLUMNS} FROM cells WHERE {condition}", parameters)]


def by_ids(db: Database, ids: Iterable[str]) -> list[Cell]:
    """Return the cells that still exist, in the order given."""
    wanted = list(dict.fromkeys(ids))
    found: dict[str, Cell] = {}
    for start in range(0, len(wanted), _MAX_PARAMETERS):
        part = wanted[start : start + _MAX_PARAMETERS]
        found.update((cell.id, cell) for cell in select(db, f"id IN ({marks(part)})", part))
    return [found[cell_id] for cell_id in wanted if cell_id in found]


def by_seqs(db: Database, shelf: int, seqs: Iterable[int]) -> list[Cell]:
    wanted = list(seqs)
    return select(db, f"shelf = ? AND seq IN ({marks(wanted)})", [shelf, *wanted]) if wanted else []


def by_id(db: Database, resident: str, cell_id: str) -> Cell | None:
    return next(iter(select(db, "id = ? AND resident = ?", [cell_id, resident])), None)


def by_key(db: Database, shelf: int, key: int) -> Cell | None:
    return next(iter(select(db, "shelf = ? AND digest = ?", [shelf, key])), None)


def on_shelves(db: Database, shelves: Sequence[int]) -> list[Cell]:
    """Return the shelves' cells, oldest first, without the superseded ones."""
    return select(db, f"shelf IN ({marks(shelves)}) AND seq > 0 ORDER BY created", shelves)


def with_history(db: Database, shelves: Sequence[int]) -> list[Cell]:
    return select(db, f"shelf IN ({marks(shelves)})", shelves)


def copies(db: Database, cell_id: str) -> list[Cell]:
    """The copies that colleagues took of a cell."""
    return select(db, "origin = ?", [cell_id])


def has_copy(db: Database, resident: str, cell_id: str) -> bool:
    return bool(db.value("SELECT 1 FROM cells WHERE origin = ? AND resident = ?", [cell_id, resident]))


def any_stored(db: Database) -> bool:
    return bool(db.value("SELECT 1 FROM cells LIMIT 1"))


def latest(db: Database, shelf: int, n: int, start: float = 0, end: float = 1e12) -> list[Cell]:
    """The last n cells of a shelf that were said between two times, latest first."""
    between = "shelf = ? AND seq > 0 AND updated >= ? AND updated <= ? ORDER BY seq DESC LIMIT ?"
    return select(db, between, [shelf, start, end, n])
