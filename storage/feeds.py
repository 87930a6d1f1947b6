"""The tables that have subscribers: the universe's events, and each user's inbox."""

import json
import logging
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from kaiverse.base.errors import UnavailableError
from kaiverse.base.later import Message
from kaiverse.base.life import EventKind, MindEvent
from kaiverse.storage.database import Database, Row, marks, number_after

POLL_SECONDS = 0.5
PARTING_SECONDS = 1.0

log = logging.getLogger("kaiverse")

KEPT_EVENTS = 10_000

KEPT_MESSAGES = 1_000
_INBOX = "FROM messages WHERE resident = ? AND owner = ?"


class Numbered(Protocol):
    id: int


Item = TypeVar("Item", bound=Numbered)


class Feed(ABC, Generic[Item]):
    """A table of numbered rows. Each subscriber reads the new ones on its own thread."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._listeners: set[_Listener] = set()

    @abstractmethod
    def last_id(self) -> int:
        """The id of the newest item, or 0."""

    @abstractmethod
    def after(self, seen: int = 0, limit: int = 100) -> list[Item]:
        """The items that followed the one with this id, oldest first."""

    def subscribe(self, callback: Callable[[Item], object]) -> Callable[[], None]:
        """Call back with each item from now on, in order. Returns the function that ends this."""
        listener = _Listener(self, callback, POLL_SECONDS if self._db.shared else None)
        self._listeners.add(listener)
        listener.start()

        def unsubscribe() -> None:
            self._listeners.discard(listener)
            listener.finish()

        return unsubscribe

    def close(self) -> None:
        while self._listeners:
            self._listeners.pop().finish()

    def _wake(self) -> None:
        for listener in tuple(self._listeners):
            listener.news.set()


class _Listener(threading.Thread):
    def __init__(self, feed: Feed[Any], callback: Callable[[Any], object], poll: float | None) -> None:
        super().__init__(name="kaiverse-listener", daemon=True)
        self._feed, self._callback, self._poll = feed, callback, poll
        self._seen = feed.last_id()
        self._finishing = self._dropped = False
        self.news = threading.Event()

    def run(self) -> None:
        last_round = False
        while not last_round:
            self.news.wait(self._poll)
            self.news.clear()
            last_round = self._finishing
            try:
                self._catch_up()
            except UnavailableError:
                log.debug("A listener cannot reach the record, and will try again.")

    def _catch_up(self) -> None:
        while not self._dropped and (batch := self._feed.after(self._seen, 500)):
            for item in batch:
                if self._dropped:
                    return
                self._seen = item.id
                try:
                    self._callback(item)
                except Exception:
                    log.warning("A listener raised.", exc_info=True)

    def finish(self) -> None:
        """Give the listener a moment to receive the remaining items, then stop calling it."""
        self._finishing = True
        self.news.set()
        if threading.current_thread() is not self:
            self.join(PARTING_SECONDS)
        self._dropped = True


class NewEvent(NamedTuple):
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
        self.publish_many([NewEvent((at or datetime.now(UTC)).timestamp(), kind, resident, text, data or {})])

    def publish_many(self, drafts: Sequence[NewEvent]) -> None:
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
        return int(self._db.value("SELECT max(id) FROM events") or 0)

    def after(self, seen: int = 0, limit: int = 100) -> list[MindEvent]:
        rows = self._db.run("SELECT * FROM events WHERE id > ? ORDER BY id LIMIT ?", [seen, limit])
        return [_event(row) for row in rows]

    def between(self, kind: EventKind, start: float, end: float) -> list[MindEvent]:
        sql = "SELECT * FROM events WHERE kind = ? AND happened BETWEEN ? AND ? ORDER BY id"
        return [_event(row) for row in self._db.run(sql, [kind, start, end])]

    def latest(self, kinds: Sequence[EventKind], among: int = 100) -> list[MindEvent]:
        """Return the events of these kinds among the newest `among` events, oldest first."""
        sql = f"SELECT * FROM events WHERE id > ? AND kind IN ({marks(kinds)}) ORDER BY id"
        return [_event(row) for row in self._db.run(sql, [self.last_id() - among, *kinds])]


class MessageStore(Feed[Message]):
    """What one resident has sent to each user's inbox."""

    def __init__(self, db: Database, resident: str) -> None:
        super().__init__(db)
        self._resident = resident

    def send(
        self, user: str | None, text: str, at: datetime, run_id: str | None = None, reminder: str = ""
    ) -> Message:
        key = [self._resident, user or ""]
        with self._db.transaction():
            number = number_after(self.last_id())
            message = Message(id=number, at=at, text=text, user=user, run_id=run_id, reminder=reminder)
            self._db.run(
                "INSERT INTO messages VALUES (?, ?, ?, ?)", [*key, number, message.model_dump_json()]
            )
            self._db.keep_first(_INBOX, key, "id", "id DESC", KEPT_MESSAGES)
        self._wake()
        return message

    def of(self, user: str | None, after: int = 0) -> list[Message]:
        """Oldest first."""
        rows = self._db.run(
            f"SELECT body {_INBOX} AND id > ? ORDER BY id", [self._resident, user or "", after]
        )
        return [Message.model_validate_json(body) for (body,) in rows]

    def any_of(self, user: str | None) -> bool:
        return bool(self._db.run(f"SELECT 1 {_INBOX} LIMIT 1", [self._resident, user or ""]))

    def last_id(self) -> int:
        return int(self._db.value("SELECT max(id) FROM messages") or 0)

    def after(self, seen: int = 0, limit: int = 100) -> list[Message]:
        following = "SELECT body FROM messages WHERE id > ? AND resident = ? ORDER BY id LIMIT ?"
        rows = self._db.run(following, [seen, self._resident, limit])
        return [Message.model_validate_json(body) for (body,) in rows]
