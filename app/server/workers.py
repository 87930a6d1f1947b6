"""Admit slow work at once or refuse it, and run it off the event loop."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future, InvalidStateError, ThreadPoolExecutor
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
        self.outcome: Future[T] = Future()
        self.outcome.set_running_or_notify_cancel()  # A client that leaves must not cancel it.
        self.outcome.add_done_callback(lambda _: self.say(None))

    def say(self, piece: str | None) -> None:
        """Pass on a piece from any thread. None marks the end."""
        with suppress(RuntimeError):  # The loop has closed, so nobody waits.
            self._loop.call_soon_threadsafe(self._pieces.put_nowait, piece)
            self._loop.call_soon_threadsafe(self._begun.set)

    async def begun(self) -> None:
        """Wait for the first piece, so that an early error can still be an HTTP status."""
        await self._begun.wait()
        if self.outcome.done():
            self.outcome.result()

    async def pieces(self) -> AsyncIterator[str]:
        while (piece := await self._pieces.get()) is not None:
            yield piece

    async def result(self) -> T:
        return await asyncio.wrap_future(self.outcome)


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
            pending.outcome.set_result(value)
        except BaseException as error:
            with suppress(InvalidStateError):  # A stopping server has already sent an error.
                pending.outcome.set_exception(error)
        finally:
            self.pending.discard(pending)

    async def drain(self, seconds: float, hurried: Callable[[], bool]) -> None:
        """Wait up to `seconds` for running work, then send an error to the clients that are still waiting."""
        deadline = time.monotonic() + seconds
        while self.pending and time.monotonic() < deadline and not hurried():
            await asyncio.sleep(0.05)
        for pending in self.pending.copy():
            with suppress(InvalidStateError):  # It has just ended.
                pending.outcome.set_exception(UnavailableError(STOPPED))
