"""Idempotency keys: requests that must not be carried out twice, and their responses."""

from typing import NamedTuple

from kaiverse.storage.database import Database, Row, number_after

KEPT = 10_000
"""How many requests are kept for each user. The oldest are deleted first."""


class Earlier(NamedTuple):
    """An earlier request that used the same key."""

    fingerprint: str
    process: str
    """The process at work on it, or '' once it has ended."""
    outcome: str | None


class RequestStore:
    """One user's requests."""

    def __init__(self, db: Database, user: str | None) -> None:
        self._db, self._owner = db, user or ""

    def find(self, key: str) -> Earlier | None:
        rows = self._db.run(
            "SELECT fingerprint, process, body FROM requests LEFT JOIN request_outcomes USING (owner, key) "
            "WHERE owner = ? AND key = ?",
            [self._owner, key],
        )
        return Earlier(*rows[0]) if rows else None

    def claim(self, key: str, fingerprint: str, process: str, now: float, seconds: float) -> Earlier | None:
        """Reserve a key for `seconds` and return None, or return the earlier request that holds it."""
        db, owner = self._db, self._owner
        with db.transaction():
            self._delete(db.run("SELECT owner, key FROM requests WHERE expires <= ?", [now]))
            if earlier := self.find(key):
                return earlier
            mine = "FROM requests WHERE owner = ?"
            if (excess := db.value(f"SELECT count(*) {mine}", [owner]) + 1 - KEPT) > 0:
                self._delete(db.run(f"SELECT owner, key {mine} ORDER BY turn LIMIT ?", [owner, excess]))
            row = [owner, key, fingerprint, process, number_after(None), now + seconds]
            db.run("INSERT INTO requests VALUES (?, ?, ?, ?, ?, ?)", row)
            return None

    def end(self, key: str, resident: str, outcome: str | None) -> None:
        """Mark a request as ended and store its outcome, unless the user was erased meanwhile."""
        ending = (
            "UPDATE requests SET process = '' WHERE owner = ? AND key = ? AND process <> '' RETURNING key"
        )
        with self._db.transaction():
            if self._db.run(ending, [self._owner, key]) and outcome is not None:
                row = [resident, self._owner, key, outcome]
                self._db.run("INSERT INTO request_outcomes VALUES (?, ?, ?, ?)", row)

    def release(self, key: str, process: str) -> None:
        """Free a key that this process is at work on, so that it may be taken again."""
        at_work = "owner = ? AND key = ? AND process = ?"
        self._db.run(f"DELETE FROM requests WHERE {at_work}", [self._owner, key, process])

    def _delete(self, keys: list[Row]) -> None:
        for table in ("requests", "request_outcomes") if keys else ():
            self._db.run_many(f"DELETE FROM {table} WHERE owner = ? AND key = ?", keys)
