"""Hashes of the messages in API clients' chats, each mapped to its turn in the transcript."""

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
    """When the message was said, by the universe's clock."""
    origin: Literal["served", "client", "retracted"] = "client"
    """Whether this server handled the message, only the client had it, or it was taken back.

    A retracted line is kept if it had effects.
    """
    effect: int = NO_EFFECT
    run: str = ""
    opening: int = 0
    nudge: int = 0
    """`opening` and `nudge` identify the system text that came before and after the conversation."""


class ChatStore:
    """The chat lines of one resident and user."""

    def __init__(self, db: Database, resident: str, user: str | None) -> None:
        self._db, self._user = db, [resident, user or ""]

    def threads_with(self, digests: Iterable[int], limit: int) -> list[str]:
        """Return the threads that have the most of these lines. The cost is the same for any thread count."""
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
        """Store a thread's lines, writing only from the first difference.

        Dropping the oldest lines rewrites all the rest, so they are dropped in large blocks.
        """
        lines, key = lines[-2 * KEPT_TURNS :] if len(lines) > 3 * KEPT_TURNS else lines, [*self._user, thread]
        with self._db.transaction():
            alike = [old == new for old, new in zip(self.lines(thread), lines, strict=False)]
            first = [*alike, False].index(False)
            self._db.run(f"DELETE {_USER} AND thread = ? AND place >= ?", [*key, first])
            self._db.run_many(
                "INSERT INTO chat_lines VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                [[*key, place, *line] for place, line in enumerate(lines[first:], first)],
            )
