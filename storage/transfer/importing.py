"""Add the lines of an export to a home, and resolve their conflicts with its facts and activity logs."""

import os
from base64 import b64decode
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from math import inf
from pathlib import Path
from typing import Any, Protocol

from pydantic import BaseModel, ConfigDict, JsonValue, ValidationError

from kaiverse.base.errors import InputError, UnavailableError, invalid
from kaiverse.base.progress import progress
from kaiverse.language.encoder import Encoder, Vector
from kaiverse.language.facts import corrects, topic_of
from kaiverse.language.text import checked
from kaiverse.storage.cells import shelves, skills, supersessions
from kaiverse.storage.cells.cell import MAX_CELL_CHARS, Cell, select
from kaiverse.storage.database import Database, digest, marks
from kaiverse.storage.folders import FolderStore, checked_folder_name
from kaiverse.storage.schema import FORMAT_VERSION
from kaiverse.storage.transfer.exporting import DERIVED, OWN_META, CellRow, ExportHeader, ExportLine, FileRow
from kaiverse.storage.upgrades import DROPPED_TABLES, in_this_format, upgrade
from kaiverse.storage.vectors.index import BATCH, PAGE, Index
from kaiverse.storage.vectors.reindex import encoded_text

_OFFLINE = ("offline", "Offline", "lying dormant", "no process was running my life")


class Merger:
    """Create it before importing anything, because it notes which rows the home already had."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._own_cells: dict[int, int] = dict(db.run("SELECT id, last_seq FROM shelves"))
        self._born: dict[str, float] = dict(
            db.run("SELECT resident, min(started) FROM activities GROUP BY resident")
        )
        self._last_places: dict[str, str] = {}
        self._last_tick = inf
        self.retired: list[Cell] = []

    def takes(self, table: str, row: Mapping[str, Any]) -> bool:
        """Whether to import a row. Imported activities are kept only if they predate the resident's log."""
        if table == "meta" and row["key"] == "last_tick":
            self._last_tick = float(str(row["value"]))
        if table != "activities" or row["resident"] not in self._born:
            return True
        earlier = float(str(row["started"])) < self._born[row["resident"]]
        if earlier:
            self._last_places[row["resident"]] = row["location"]
        return earlier

    def close_logs(self) -> None:
        """End each imported log with an offline entry, so that its last activity does not fill the gap."""
        kind, *wording = _OFFLINE
        for resident, place in self._last_places.items():
            if self._last_tick < self._born[resident]:
                row = [resident, self._last_tick, kind, place, *wording]
                self._db.run(
                    "INSERT INTO activities VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING", row
                )

    def settle(self, cell: Cell) -> None:
        """If an imported fact conflicts with an existing one, let the later supersede the earlier."""
        for own in self._rivals(cell):
            older, newer = sorted([cell, own], key=lambda one: one.updated)
            if corrects(newer.text, older.text):
                supersessions.supersede(self._db, older, newer)
                self.retired.append(older)
                if older is cell:
                    return

    def _rivals(self, cell: Cell) -> Sequence[Cell]:
        last = self._own_cells.get(cell.shelf)
        topic = topic_of(cell.text) if last and cell.seq and cell.region == "facts" else None
        if topic is None:
            return []
        latest = "topic = ? AND shelf = ? AND seq <= ? ORDER BY seq DESC LIMIT ?"
        return select(self._db, latest, [digest(topic), cell.shelf, last, supersessions.MAX_RIVALS])


class Destination(Protocol):
    """What an import needs of an open store."""

    db: Database
    folders: FolderStore
    index: Index
    encoder: Encoder

    def checked_vector(self, vector: Vector) -> Vector: ...


class _Trace(BaseModel):
    """The fields of an agency cell's data that are needed to rebuild skills."""

    model_config = ConfigDict(strict=True, allow_inf_nan=False)
    tool: str
    weight: float


def import_lines(store: Destination, lines: Sequence[str], name: str) -> Counter[str]:
    """Import an export, all or nothing, keeping existing rows. Return the count of new rows by table."""
    numbered = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    header = _header(next(numbered, (0, ""))[1], name)
    undoing = ExitStack()
    importer = _Importer(store, header, undoing)
    with _undone_on_failure(undoing), store.db.transaction(), progress("Importing", len(lines)) as advance:
        for number, line in numbered:
            with _naming(f"{name}, line {number}"):
                importer.take(ExportLine.model_validate_json(line))
            importer.store_cells(least=PAGE)
            advance(1)
        importer.store_cells()
        importer.merger.close_logs()
        with _naming(name):
            upgrade(store.db, header.kaiverse_export)
    store.index.drop(importer.merger.retired)
    store.index.flush(shelves.at_least(store.db, BATCH))
    return importer.added


@contextmanager
def _undone_on_failure(undoing: ExitStack) -> Iterator[None]:
    """Remove the imported files on failure, because the database's rollback does not cover them."""
    with undoing:
        yield
        undoing.pop_all()


def _header(line: str, name: str) -> ExportHeader:
    try:
        header = ExportHeader.model_validate_json(line)
    except ValidationError:
        raise InputError(f"{name} is not from `kaiverse memory export`: line 1 is not its header.") from None
    if header.kaiverse_export > FORMAT_VERSION:
        raise InputError(
            f"{name} has format version {header.kaiverse_export}. Upgrade Kaiverse to import it."
        )
    return header


@contextmanager
def _naming(where: str) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise InputError(f"{invalid(where, error)}. Nothing was imported.") from None
    except (ValueError, TypeError, OverflowError, OSError, UnavailableError) as error:
        raise InputError(f"{where}: {str(error).rstrip('.')}. Nothing was imported.") from None


class _Importer:
    def __init__(self, store: Destination, header: ExportHeader, undoing: ExitStack) -> None:
        self._store, self._db, self._undoing = store, store.db, undoing
        self._columns = {
            name: set(store.db.columns(name)) for name in store.db.tables() if name not in DERIVED
        }
        # Skills are sums of vectors. If the encoder differs or this home has skills already, they are rebuilt
        # from the imported cells.
        self._summing = header.encoder != store.encoder.name or bool(
            store.db.run("SELECT 1 FROM skills LIMIT 1")
        )
        self.merger = Merger(store.db)
        self._waiting: list[CellRow] = []
        self._twins: dict[str, str] = {}
        """Maps the imported id of each cell that this home already had to its id here."""
        self.added: Counter[str] = Counter()

    def take(self, line: ExportLine) -> None:
        if line.table in DROPPED_TABLES:
            return
        if line.table == "files":
            self._put_file(FileRow.model_validate({key: _decoded(it) for key, it in line.row.items()}))
            return
        if line.table == "folders":
            checked_folder_name(line.row.get("name"))
        line.table, line.row = in_this_format(line.table, line.row)
        if line.table not in self._columns:
            raise InputError(f"there is no table {line.table!r} to import into")
        if line.table == "cells":
            row = CellRow.model_validate(line.row)
            checked(row.text, "cell's text", MAX_CELL_CHARS)
            if row.region == "agency" and "summed" in row.data:
                _Trace.model_validate(row.data)
            self._waiting.append(row)
        elif odd := sorted(line.row.keys() ^ self._columns[line.table]):
            raise InputError(f"these columns of {line.table} are missing or unknown: {', '.join(odd)}")
        elif not self._is_left_out(line) and self.merger.takes(line.table, line.row):
            self.store_cells()
            values = [self._unpacked(value) for value in line.row.values()]
            insert = f"INSERT INTO {line.table} ({', '.join(line.row)}) VALUES ({marks(values)})"
            self.added[line.table] += len(
                self._db.run(f"{insert} ON CONFLICT DO NOTHING RETURNING 1", values)
            )

    def _put_file(self, row: FileRow) -> None:
        """Write an imported file, unless the user already has one at that path."""
        folder = self._store.folders.assign(row.owner)
        path = Path(os.path.realpath(folder / os.fsdecode(row.path)))
        if folder not in path.parents:
            raise InputError(f"the file {row.path!r} is outside its user's folder")
        if path.exists():
            return
        for missing in [it for it in reversed(path.parents) if not it.exists()]:
            missing.mkdir()
            self._undoing.callback(missing.rmdir)
        with path.open("xb") as file:
            self._undoing.callback(path.unlink)
            file.write(row.content.encode() if isinstance(row.content, str) else row.content)
        self.added["files"] += 1

    def store_cells(self, least: int = 1) -> None:
        """Store the pending cells once there are `least` of them, as batches are much faster to encode."""
        if len(self._waiting) < least:
            return
        rows, self._waiting = [row for row in self._waiting if not self._known(row)], []
        texts = [encoded_text(row.text, row.data) for row in rows]
        for row, vector in zip(rows, self._store.encoder.encode_many(texts) if rows else [], strict=True):
            if not self._known(row):
                stored = row.model_dump(exclude={"owner", "digest", "history"})
                cell = Cell(**stored, user=row.owner or None, vector=self._store.checked_vector(vector))
                shelves.put(self._db, shelves.assign_shelf(cell), int(row.digest, 16), history=row.history)
                self.merger.settle(cell)
                self.added["cells"] += 1
                if self._summing and cell.region == "agency":
                    skills.rebuild(self._db, cell.resident, cell)

    def _is_left_out(self, line: ExportLine) -> bool:
        return (
            self._summing if line.table == "skills" else line.table == "meta" and line.row["key"] in OWN_META
        )

    def _known(self, row: CellRow) -> bool:
        twin = self._db.value(
            "SELECT id FROM cells WHERE id = ? OR (shelf = ? AND digest = ?)",
            [row.id, shelves.shelf_id(row.resident, row.region, row.owner), int(row.digest, 16)],
        )
        if twin is not None:
            self._twins[row.id] = twin
            self._db.run(
                "UPDATE cells SET count = ? WHERE id = ? AND count < ?", [row.count, twin, row.count]
            )
        return twin is not None

    def _unpacked(self, value: JsonValue) -> object:
        return self._twins.get(value, value) if isinstance(value, str) else _decoded(value)


def _decoded(value: JsonValue) -> object:
    if isinstance(value, dict) and list(value) == ["base64"]:
        return b64decode(str(value["base64"]), validate=True)
    if isinstance(value, dict | list):
        raise InputError("a value must be text, a number or null")
    return value
