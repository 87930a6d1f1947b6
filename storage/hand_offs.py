"""Who holds each thread that a resident has passed on."""

from datetime import UTC, datetime

from kaiverse.base.transcript import PERSON, HandOff
from kaiverse.storage.database import Database

_THREAD = "FROM hand_offs WHERE resident = ? AND owner = ? AND thread = ?"


class HandOffStore:
    """A thread's key is that of its transcript."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def holder(self, key: tuple[str, str, str]) -> str:
        return str(self._db.value(f"SELECT holder {_THREAD}", key) or key[0])

    def give(self, key: tuple[str, str, str], holder: str, now: datetime) -> None:
        with self._db.transaction():
            self._db.run(f"DELETE {_THREAD}", key)
            if holder != key[0]:
                self._db.run("INSERT INTO hand_offs VALUES (?, ?, ?, ?, ?)", [*key, holder, now.timestamp()])

    def with_a_person(self) -> list[HandOff]:
        """The longest waiting first."""
        waiting = "SELECT resident, owner, thread, since FROM hand_offs WHERE holder = ? ORDER BY since"
        return [
            HandOff(
                resident=resident,
                user=user or None,
                thread=thread or None,
                since=datetime.fromtimestamp(at, UTC),
            )
            for resident, user, thread, at in self._db.run(waiting, [PERSON])
        ]
