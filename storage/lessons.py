"""Lessons: calls and procedures that proved right. They quote a user, so they are private to that user."""

import json
from typing import Any

from kaiverse.storage.database import Database, digest

KEPT = 200
"""How many learned lessons are kept for each topic and user. Taught lessons are all kept."""


class LessonStore:
    def __init__(self, db: Database, resident: str) -> None:
        self._db, self._resident = db, resident

    def add(self, topic: str, key: str, body: Any, user: str | None, *, taught: bool = False) -> None:
        """Keep a lesson under its key. What was taught is not replaced by what was merely learned."""
        mine, whose = "resident = ? AND topic = ? AND owner = ?", [self._resident, topic, user or ""]
        with self._db.transaction():
            turn = self._db.value(f"SELECT coalesce(max(turn), 0) + 1 FROM lessons WHERE {mine}", whose)
            self._db.run(
                "INSERT INTO lessons VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (resident, topic, owner, key) "
                "DO UPDATE SET taught = excluded.taught, body = excluded.body "
                "WHERE excluded.taught >= lessons.taught",
                [*whose, digest(key), int(taught), turn, json.dumps(body, ensure_ascii=False)],
            )
            if turn > KEPT:
                self._db.run(
                    f"DELETE FROM lessons WHERE {mine} AND taught = 0 AND turn <= ?", [*whose, turn - KEPT]
                )

    def drop(self, topic: str, key: str, user: str | None) -> None:
        self._db.run(
            "DELETE FROM lessons WHERE resident = ? AND topic = ? AND owner IN ('', ?) "
            "AND key = ? AND taught = 0",
            [self._resident, topic, user or "", digest(key)],
        )

    def read(self, topic: str, user: str | None) -> tuple[list[Any], int]:
        """Return the lessons that this user may see, taught ones first, and the number of taught ones."""
        rows = self._db.run(
            "SELECT body, taught FROM lessons WHERE resident = ? AND topic = ? AND owner IN ('', ?) "
            "ORDER BY taught DESC, owner, turn",
            [self._resident, topic, user or ""],
        )
        return json.loads(f"[{','.join(body for body, _ in rows)}]"), sum(taught for _, taught in rows)
