"""Resolve conflicts between an import and a home's existing facts and activity logs."""

from collections.abc import Mapping, Sequence
from math import inf
from typing import Any

from kaiverse.language.facts import corrects, topic_of
from kaiverse.storage.cells import supersessions
from kaiverse.storage.cells.cell import Cell, select
from kaiverse.storage.database import Database, digest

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
