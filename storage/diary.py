"""The residents' diaries."""

from collections.abc import Iterable
from typing import NamedTuple

from kaiverse.base.life import DiaryKind
from kaiverse.storage.database import Database, marks

LASTING: tuple[DiaryKind, ...] = ("finished", "event", "witnessed")
"""The kinds of entry that remain when old days roll up."""


class DiaryRow(NamedTuple):
    happened: float
    kind: DiaryKind
    text: str
    project: str = ""


class DiaryStore:
    def __init__(self, db: Database) -> None:
        self._db = db

    def write(self, rows: Iterable[tuple[str, DiaryRow]]) -> None:
        """Add (resident, row) pairs."""
        self._db.run_many(
            "INSERT INTO diary VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
            [(resident, *row) for resident, row in rows],
        )

    def between(self, resident: str, start: float, end: float) -> list[DiaryRow]:
        """Oldest first."""
        rows = self._db.run(
            "SELECT happened, kind, text, project FROM diary "
            "WHERE resident = ? AND happened BETWEEN ? AND ? ORDER BY happened",
            [resident, start, end],
        )
        return list(map(DiaryRow._make, rows))

    def roll_up(self, resident: str, before: float) -> None:
        self._db.run(
            f"DELETE FROM diary WHERE resident = ? AND happened < ? AND kind NOT IN ({marks(LASTING)})",
            [resident, before, *LASTING],
        )
