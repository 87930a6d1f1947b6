"""The messages of clients' chats, as hashes, each with the turn of the transcript that it stands for."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from kaiverse.storage.database import Database
from kaiverse.storage.transcripts import KEPT_TURNS

NO_EFFECT, EFFECT, UNFINISHED = 0, 1, 2
THREADS_A_DIGEST = 20

_USER = "FROM chat_lines WHERE resident = ? AND owner = ?"


class Line(NamedTuple):
    role: str
    digest: int
    turn: int
    said: float
    """When, by the universe's clock."""
    origin: Literal["served", "client", "retracted"] = "client"
    """It passed through this server, or only the client has it. A retracted line stays if it had effects."""
    effect: int = NO_EFFECT
    run: str = ""
    opening: int = 0
    nudge: int = 0
    """These two tell the system text that stood before and after the talk."""


class ChatStore:
    """Of one resident and user."""

    def __init__(self, db: Database, resident: str, user: str | None) -> None:
        self._db, self._user = db, [resident, user or ""]

    def threads_with(self, digests: Iterable[int], limit: int) -> list[str]:
        """Those that have the most of these lines. The cost does not grow with the number of threads."""
        latest = f"SELECT thread {_USER} AND digest = ? ORDER BY effect DESC, said DESC LIMIT ?"
        found = Counter[str]()
        for digest in dict.fromkeys(digests):
            rows = self._db.run(latest, [*self._user, digest, THREADS_A_DIGEST])
            found.update(dict.fromkeys((thread for (thread,) in rows), 1))
        return [thread for thread, _ in found.most_common(limit)]

    def has_order_after(self, turn: int) -> bool:
        """Whether a later chat opened with a message that had an effect."""
        later = f"SELECT 1 {_USER} AND place = 0 AND effect <> ? AND turn > ? LIMIT 1"
        return bool(self._db.run(later, [*self._user, NO_EFFECT, turn]))

    def lines(self, thread: str) -> list[Line]:
        listing = f"SELECT {', '.join(Line._fields)} {_USER} AND thread = ? ORDER BY place"
        return [Line(*row) for row in self._db.run(listing, [*self._user, thread])]

    def put(self, thread: str, lines: Sequence[Line]) -> None:
        """Only what follows the first difference is written, so the oldest lines go in large blocks."""
        lines, key = lines[-2 * KEPT_TURNS :] if len(lines) > 3 * KEPT_TURNS else lines, [*self._user, thread]
        with self._db.transaction():
            alike = [old == new for old, new in zip(self.lines(thread), lines, strict=False)]
            first = [*alike, False].index(False)
            self._db.run(f"DELETE {_USER} AND thread = ? AND place >= ?", [*key, first])
            self._db.run_many(
                "INSERT INTO chat_lines VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                [[*key, place, *line] for place, line in enumerate(lines[first:], first)],
            )
