"""What one resident has sent to each user's inbox."""

import time
from datetime import datetime

from kaiverse.base.later import Message
from kaiverse.storage.database import Database
from kaiverse.storage.listening import Feed

KEPT_MESSAGES = 1_000
_MINE = "FROM messages WHERE resident = ? AND owner = ?"


class MessageStore(Feed[Message]):
    def __init__(self, db: Database, resident: str) -> None:
        super().__init__(db)
        self._resident = resident

    def send(self, user: str | None, text: str, at: datetime, run_id: str | None = None) -> Message:
        key = [self._resident, user or ""]
        with self._db.transaction():
            # Ids come from the wall clock, so that none is reused after an erasure or collides on import.
            number = max(self.last_id() + 1, time.time_ns() // 1000)
            message = Message(id=number, at=at, text=text, user=user, run_id=run_id)
            self._db.run(
                "INSERT INTO messages VALUES (?, ?, ?, ?)", [*key, number, message.model_dump_json()]
            )
            oldest = f"SELECT id {_MINE} ORDER BY id DESC LIMIT 1 OFFSET ?"
            self._db.run(f"DELETE {_MINE} AND id <= ({oldest})", [*key, *key, KEPT_MESSAGES])
        self._wake()
        return message

    def of(self, user: str | None, after: int = 0) -> list[Message]:
        """Oldest first."""
        rows = self._db.run(
            f"SELECT body {_MINE} AND id > ? ORDER BY id", [self._resident, user or "", after]
        )
        return [Message.model_validate_json(body) for (body,) in rows]

    def last_id(self) -> int:
        return int(self._db.value("SELECT max(id) FROM messages") or 0)

    def after(self, seen: int = 0, limit: int = 100) -> list[Message]:
        following = "SELECT body FROM messages WHERE id > ? AND resident = ? ORDER BY id LIMIT ?"
        rows = self._db.run(following, [seen, self._resident, limit])
        return [Message.model_validate_json(body) for (body,) in rows]
