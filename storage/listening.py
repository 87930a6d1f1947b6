"""A base for tables with subscribers. Each subscriber reads new rows on its own thread."""

import logging
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Generic, Protocol, TypeVar

from kaiverse.base.errors import UnavailableError
from kaiverse.storage.database import Database

POLL_SECONDS = 0.5
PARTING_SECONDS = 1.0

log = logging.getLogger("kaiverse")


class Numbered(Protocol):
    id: int


Item = TypeVar("Item", bound=Numbered)


class Feed(ABC, Generic[Item]):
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
