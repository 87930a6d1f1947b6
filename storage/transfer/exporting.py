"""Write a home as JSON Lines: a header, then a line for each row of the record and each file.

Vectors, postings and the docs index are left out. They are made again on import, by that home's encoder.
"""

import json
import os
from base64 import b64encode
from collections.abc import Generator, Iterator
from contextlib import suppress
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from kaiverse.base.errors import UnavailableError
from kaiverse.storage.cells.cell import EVERYONE, Region
from kaiverse.storage.cells.erasing import owned_tables
from kaiverse.storage.database import Database, marks
from kaiverse.storage.folders import FolderStore
from kaiverse.storage.schema import FORMAT_VERSION, get_meta
from kaiverse.storage.vectors.index import PAGE

DERIVED = ("shelves", "postings", "documents", "fits")
OWN_META = ("format", "encoder", "dimensions", "index", "erased", "workspace")
"""Meta keys that describe one particular store, and so are neither exported nor imported."""


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class ExportHeader(BaseModel):
    kaiverse_export: int
    encoder: str | None = None


class ExportLine(_Strict):
    table: str
    row: dict[str, JsonValue] = Field(min_length=1)


class FileRow(_Strict):
    """A line of the table "files", which is on disk and not in the record."""

    owner: str = Field(min_length=1)
    path: str | bytes
    content: str | bytes


class CellRow(_Strict):
    id: str = Field(min_length=1)
    resident: str = Field(min_length=1)
    region: Region
    owner: str
    text: str
    count: int = Field(ge=1, lt=2**31)
    source: str | None
    data: dict[str, Any]
    created: float
    updated: float
    history: bool
    digest: Annotated[str, Field(pattern="^[0-7][0-9a-f]{15}$")]


def export_lines(
    db: Database, user: str | None = None, folders: FolderStore | None = None
) -> Generator[str, None, None]:
    """Yield the export lines of the whole home or of one user. Writers wait until the last row is read."""
    with db.transaction():
        # A user's export holds no skills. With no encoder named, an import adds them up from the cells.
        encoder = get_meta(db, "encoder") if user is None else None
        yield ExportHeader(kaiverse_export=FORMAT_VERSION, encoder=encoder).model_dump_json()
        tables = db.tables() if user is None else [*owned_tables(db), "synapses"]
        for table in ["cells", *(name for name in tables if name not in (*DERIVED, "cells"))]:
            whose = _whose(table, user)
            for row in _cell_rows(db, *whose) if table == "cells" else _rows(db, table, *whose):
                if table != "meta" or row["key"] not in OWN_META:
                    yield json.dumps({"table": table, "row": row}, ensure_ascii=False)
    for row in _file_rows(folders, user) if folders else ():
        yield json.dumps({"table": "files", "row": row}, ensure_ascii=False)


def _file_rows(folders: FolderStore, user: str | None) -> Iterator[dict[str, Any]]:
    for owner in folders.users() if user is None else [user]:
        for name, path in folders.files(owner):
            try:
                content = path.read_bytes()
            except OSError as error:
                raise UnavailableError(f"Cannot export {path}: {error.strerror}.") from error
            yield {"owner": owner, "path": _as_text(os.fsencode(name)), "content": _as_text(content)}


def _as_text(data: bytes) -> object:
    """Return the data as text if that is safe, or else as base64.

    Unicode line separators are not safe, because some programs would split the export's line at them.
    """
    with suppress(UnicodeError):
        if not any(it in data for it in map(str.encode, "\0\x85\u2028\u2029")):
            return data.decode()
    return _packed(data)


def _whose(table: str, user: str | None) -> tuple[str, list[str]]:
    """The condition on the rows to write, and its parameters."""
    if user is None:
        return "1 = 1", []
    if table == "synapses":
        theirs = "IN (SELECT id FROM cells WHERE owner = ?)"
        return f"cell {theirs} AND other {theirs}", [user, user]
    return "owner = ?", [user]


def _cell_rows(db: Database, condition: str, parameters: list[str]) -> Iterator[dict[str, Any]]:
    names = [name for name in CellRow.model_fields if name != "history"]
    in_order = (
        f"SELECT id FROM cells WHERE resident <> ? AND {condition} ORDER BY shelf, coalesce(seq, 0), id"
    )
    for (cell_id,) in db.run(in_order, [EVERYONE, *parameters]):
        *values, seq = db.run(f"SELECT {', '.join(names)}, seq FROM cells WHERE id = ?", [cell_id])[0]
        row = dict(zip(names, values, strict=True))
        yield row | {
            "data": json.loads(row["data"]),
            "digest": f"{row['digest']:016x}",
            "history": seq is None,
        }


def _rows(db: Database, table: str, condition: str, parameters: list[str]) -> Iterator[dict[str, Any]]:
    """Read a table page by page, as it may not fit in memory."""
    names, keys = db.columns(table), db.primary_key(table)
    listing, order = f"SELECT {', '.join(names)} FROM {table} WHERE {condition}", ", ".join(keys)
    page = db.run(f"{listing} ORDER BY {order} LIMIT ?", [*parameters, PAGE])
    while page:
        for values in page:
            yield {name: _packed(value) for name, value in zip(names, values, strict=True)}
        last = [page[-1][names.index(key)] for key in keys]
        later = f"{listing} AND ({order}) > ({marks(last)}) ORDER BY {order} LIMIT ?"
        page = db.run(later, [*parameters, *last, PAGE])


def _packed(value: object) -> object:
    return {"base64": b64encode(value).decode()} if isinstance(value, bytes) else value
