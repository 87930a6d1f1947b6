"""MindEvents as server-sent events. They are read from the database, so any server can resume a stream."""

import asyncio
from collections.abc import AsyncIterable, AsyncIterator
from typing import Annotated

from fastapi import APIRouter, Depends, Header, Query
from fastapi.concurrency import run_in_threadpool
from fastapi.sse import EventSourceResponse, ServerSentEvent

from kaiverse.base.errors import BusyError, UnavailableError
from kaiverse.base.life import MindEvent
from kaiverse.server.problems import STREAM_PROBLEMS
from kaiverse.server.service import Service, Serving

MAX_STREAMS = 200
MAX_ID = 2**63 - 1
BATCH = 500
POLL_SECONDS = 0.25
RETRY_MILLISECONDS = 2000

router = APIRouter(prefix="/api", tags=["Watch"])


async def stream_place(service: Serving) -> AsyncIterator[None]:
    """Count an open stream. The limit is checked before it opens, while a 429 can still be sent."""
    if service.streams >= MAX_STREAMS:
        raise BusyError(f"Too many event streams are open: the limit is {MAX_STREAMS}.")
    service.streams += 1
    try:
        yield
    finally:
        service.streams -= 1


async def _start(
    service: Serving,
    _: Annotated[None, Depends(stream_place)],
    last_event_id: Annotated[
        int | None, Header(ge=0, le=MAX_ID, description="Resume after the event with this id.")
    ] = None,
    recent: Annotated[int, Query(ge=0, le=BATCH, description="Otherwise begin this many events back.")] = 0,
) -> int:
    """Return the id of the event after which the stream starts."""
    newest = await run_in_threadpool(service.core.events.last_id)
    # An id above the newest is from another home. Waiting for it would skip every event until then.
    resumes = last_event_id is not None and last_event_id <= newest
    return (last_event_id or 0) if resumes else max(newest - recent, 0)


@router.get("/events", response_class=EventSourceResponse, responses=STREAM_PROBLEMS)
async def events(service: Serving, seen: Annotated[int, Depends(_start)]) -> AsyncIterable[ServerSentEvent]:
    """Each MindEvent as it happens, as server-sent events. Events hold no user's words."""
    yield ServerSentEvent(id=str(seen), retry=RETRY_MILLISECONDS)
    while not (service.stopping or service.core.closed):
        news = await run_in_threadpool(_news, service, seen)
        for event in news:
            seen = event.id
            yield ServerSentEvent(id=str(seen), data=event)
        if not news:
            await asyncio.sleep(POLL_SECONDS)


def _news(service: Service, seen: int) -> list[MindEvent]:
    try:
        return service.core.events.after(seen, BATCH)
    except UnavailableError:  # The stream resumes from the same place once the database is back.
        return []
