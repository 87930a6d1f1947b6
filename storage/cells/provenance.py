"""Provenance: which turns created each cell ("made"), and which turns were shown it ("seen")."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from kaiverse.storage.database import Database
from kaiverse.storage.transcripts import TranscriptStore

TALK = ""
"""A special cell id. It marks the turn from which a model was shown the conversation itself."""
_THREAD = "FROM provenance WHERE resident = ? AND owner = ? AND thread = ?"

ThreadKey = tuple[str, str, str]


class Link(NamedTuple):
    thread: ThreadKey
    link: Literal["made", "seen"]
    cell: str
    turn: int
    """The turn's id. If the turn had none yet when the cell was seen, this is a slightly lower number."""


class ProvenanceStore:
    """The provenance rows of one transcript."""

    def __init__(self, db: Database, transcript: TranscriptStore) -> None:
        self._db, self._transcript, self._key = db, transcript, transcript.key

    def note(self, link: Literal["made", "seen"], cell_ids: Iterable[str], turn: int) -> None:
        """Record that a turn made or saw cells. Pass 0 for a turn that has no id yet."""
        if ids := set(cell_ids):
            turn = turn or self._transcript.next_id()
            self._db.run_many(
                "INSERT INTO provenance VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
                [[*self._key, link, cell_id, turn] for cell_id in ids],
            )

    def note_prompt(self, cell_ids: Iterable[str], turn: int) -> None:
        """Record the cells in a prompt. Only the first time counts, as any later turn may repeat them."""
        turn = turn or self._transcript.next_id()
        known = self._db.run(f"SELECT cell {_THREAD} AND link = 'seen' AND turn <= ?", [*self._key, turn])
        self.note("seen", {TALK, *cell_ids} - {cell_id for (cell_id,) in known}, turn)

    def cells(self, link: Literal["made", "seen"], turn: int) -> list[str]:
        rows = self._db.run(f"SELECT cell {_THREAD} AND link = ? AND turn = ?", [*self._key, link, turn])
        return [cell_id for (cell_id,) in rows]

    def first_prompt(self) -> int | None:
        first = f"SELECT min(turn) {_THREAD} AND link = 'seen' AND cell = ?"
        turn: int | None = self._db.value(first, [*self._key, TALK])
        return turn

    def unmake(self, turn: int) -> None:
        self._db.run(f"DELETE {_THREAD} AND link = 'made' AND turn = ?", [*self._key, turn])


def links(db: Database, cell_ids: Iterable[str]) -> list[Link]:
    select = "SELECT resident, owner, thread, link, cell, turn FROM provenance WHERE cell = ?"
    return [Link(row[:3], *row[3:]) for cell_id in cell_ids for row in db.run(select, [cell_id])]


def makers(db: Database, cell_id: str) -> list[Link]:
    return [it for it in links(db, [cell_id]) if it.link == "made"]
