"""One stream of what happens in a universe."""

import json
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from kaiverse.base.life import EventKind, MindEvent
from kaiverse.storage.database import Database, Row, marks
from kaiverse.storage.listening import Feed

KEPT_EVENTS = 10_000


class Draft(NamedTuple):
    """An event that has no id yet. `at` is in epoch seconds."""

    at: float
    kind: EventKind
    resident: str
    text: str
    data: Mapping[str, Any]


def _event(row: Row) -> MindEvent:
    number, at, kind, resident, text, data = row
    when = datetime.fromtimestamp(at, UTC)
    return MindEvent(id=number, at=when, kind=kind, resident=resident, text=text, data=json.loads(data))


class EventStore(Feed[MindEvent]):
    """Keeps the latest `keep` events."""

    def __init__(self, db: Database, keep: int = KEPT_EVENTS) -> None:
        super().__init__(db)
        self._keep = keep

    def publish(
        self,
        kind: EventKind,
        resident: str,
        text: str,
        data: Mapping[str, Any] | None = None,
        *,
        at: datetime | None = None,
    ) -> None:
        """Add one event. `at` defaults to the wall clock."""
        self.publish_many([Draft((at or datetime.now(UTC)).timestamp(), kind, resident, text, data or {})])

    def publish_many(self, drafts: Sequence[Draft]) -> None:
        if not drafts:
            return
        with self._db.transaction():  # One writer at a time, so ids are committed in order.
            last = self.last_id()
            rows = [(last + n, *draft[:4], json.dumps(draft.data)) for n, draft in enumerate(drafts, 1)]
            self._db.run_many("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?)", rows)
            if (last + len(rows)) // 100 > last // 100:
                self._db.run("DELETE FROM events WHERE id <= ?", [last - self._keep])
        self._wake()

    def last_id(self) -> int:
        """The id of the newest event, or 0."""
        return int(self._db.value("SELECT max(id) FROM events") or 0)

    def after(self, seen: int = 0, limit: int = 100) -> list[MindEvent]:
        """Return the events after the one with the id `seen`, oldest first."""
        rows = self._db.run("SELECT * FROM events WHERE id > ? ORDER BY id LIMIT ?", [seen, limit])
        return [_event(row) for row in rows]

    def latest(self, kinds: Sequence[EventKind], among: int = 100) -> list[MindEvent]:
        """Return the events of these kinds among the newest `among` events, oldest first."""
        sql = f"SELECT * FROM events WHERE id > ? AND kind IN ({marks(kinds)}) ORDER BY id"
        return [_event(row) for row in self._db.run(sql, [self.last_id() - among, *kinds])]
