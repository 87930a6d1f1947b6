"""Where each cell went: the turns whose messages made it, and those that had it in view."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from kaiverse.storage.database import Database
from kaiverse.storage.transcripts import TranscriptStore

TALK = ""
"""In the place of a cell: from this turn on, a model had the talk itself in view."""
_THREAD = "FROM provenance WHERE resident = ? AND owner = ? AND thread = ?"

ThreadKey = tuple[str, str, str]


class Link(NamedTuple):
    thread: ThreadKey
    link: Literal["made", "seen"]
    cell: str
    turn: int
    """A cell may be seen before its turn has an id. This is then an id just below that turn's."""


class ProvenanceStore:
    """Of one transcript."""

    def __init__(self, db: Database, transcript: TranscriptStore) -> None:
        self._db, self._transcript, self._key = db, transcript, transcript.key

    def note(self, link: Literal["made", "seen"], cell_ids: Iterable[str], turn: int) -> None:
        """`turn` is 0 for a turn that has no id yet."""
        if ids := set(cell_ids):
            turn = turn or self._transcript.next_id()
            self._db.run_many(
                "INSERT INTO provenance VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
                [[*self._key, link, cell_id, turn] for cell_id in ids],
            )

    def note_prompt(self, cell_ids: Iterable[str], turn: int) -> None:
        """A model may repeat in any later turn what it saw in one, so only the first sight is stored."""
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
