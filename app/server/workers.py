"""Admit slow work at once or refuse it, and run it off the event loop."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from contextvars import Context
from typing import Any, Generic, TypeVar

from kaiverse.base.errors import UnavailableError
from kaiverse.memory.store import Store

T = TypeVar("T")

STOPPED = "The server stopped before this was finished. A call under way may have had its effect."


class Pending(Generic[T]):
    """The event loop's handle on work that runs on a thread. It gives pieces of text, then a result."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._pieces: asyncio.Queue[str | None] = asyncio.Queue()
        self._begun = asyncio.Event()
        self._ended = asyncio.Event()
        self._value: T
        self._error: BaseException | None = None

    def say(self, piece: str) -> None:
        self._post(piece)

    def finish(self, value: T) -> None:
        self._value = value
        self._post(None)

    def fail(self, error: BaseException) -> None:
        self._error = error
        self._post(None)

    def _post(self, piece: str | None) -> None:
        with suppress(RuntimeError):  # The loop has closed, so nobody waits.
            self._loop.call_soon_threadsafe(self._receive, piece)

    def _receive(self, piece: str | None) -> None:
        self._pieces.put_nowait(piece)
        self._begun.set()
        if piece is None:
            self._ended.set()

    async def begun(self) -> None:
        """Wait for the first piece, so that an early error can still be an HTTP status."""
        await self._begun.wait()
        if self._error:
            raise self._error

    async def pieces(self) -> AsyncIterator[str]:
        while (piece := await self._pieces.get()) is not None:
            yield piece

    async def result(self) -> T:
        await self._ended.wait()
        if self._error:
            raise self._error
        return self._value


class Workers:
    """Runs each admitted request on a thread, which keeps its query slot even if the client leaves."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._threads = ThreadPoolExecutor(store.max_queries, "kaiverse-request")
        self.pending: set[Pending[Any]] = set()

    def start(self, work: Callable[[Callable[[str], None]], T]) -> Pending[T]:
        """Start `work`, passing it a function that streams text. Raise BusyError if no query slot is free."""
        context, slot = Context(), ExitStack()
        context.run(slot.enter_context, self._store.admit())
        pending: Pending[T] = Pending()
        self.pending.add(pending)
        self._threads.submit(context.run, self._do, work, pending, slot)
        return pending

    async def run(self, work: Callable[[], T]) -> T:
        return await self.start(lambda _: work()).result()

    def _do(self, work: Callable[[Callable[[str], None]], T], pending: Pending[T], slot: ExitStack) -> None:
        try:
            with slot:
                value = work(pending.say)
            pending.finish(value)
        except BaseException as error:
            pending.fail(error)
        finally:
            self.pending.discard(pending)

    async def drain(self, seconds: float, hurried: Callable[[], bool]) -> None:
        """Wait up to `seconds` for running work, then send an error to the clients that are still waiting."""
        deadline = time.monotonic() + seconds
        while self.pending and time.monotonic() < deadline and not hurried():
            await asyncio.sleep(0.05)
        for pending in self.pending.copy():
            pending.fail(UnavailableError(STOPPED))
