"""A resident's latest silent thoughts. Each user sees only their own, not even those with no user."""

import time
from collections.abc import Callable
from datetime import datetime

from kaiverse.base.memories import Thought
from kaiverse.storage.database import Database

KEPT = 50
_MINE = "FROM thoughts WHERE resident = ? AND owner = ?"


class ThoughtStore:
    def __init__(self, db: Database, resident: str, now: Callable[[], datetime]) -> None:
        self._db, self._resident, self._now = db, resident, now

    def note(self, query: str, used: list[str], left_out: list[str], user: str | None = None) -> None:
        key = [self._resident, user or ""]
        body = Thought(query=query, used=used, left_out=left_out, at=self._now()).model_dump_json()
        with self._db.transaction():
            last = self._db.value(f"SELECT max(turn) {_MINE}", key) or 0
            # Numbered by the wall clock, so that the rows of two homes do not collide on import.
            turn = max(last + 1, time.time_ns() // 1000)
            self._db.run("INSERT INTO thoughts VALUES (?, ?, ?, ?)", [*key, turn, body])
            self._db.run(
                f"DELETE {_MINE} AND turn <= (SELECT turn {_MINE} ORDER BY turn DESC LIMIT 1 OFFSET ?)",
                [*key, *key, KEPT],
            )

    def recent(self, user: str | None = None) -> list[Thought]:
        """Oldest first."""
        rows = self._db.run(f"SELECT body {_MINE} ORDER BY turn", [self._resident, user or ""])
        return [Thought.model_validate_json(body) for (body,) in rows]
