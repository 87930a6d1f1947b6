"""Events, and a user's jobs and inbox. Streams are read from the database, so any server can resume one."""

import asyncio
from collections.abc import AsyncIterable, AsyncIterator, Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Depends, Header, Query
from fastapi.concurrency import run_in_threadpool
from fastapi.sse import EventSourceResponse, ServerSentEvent
from pydantic import Field

from kaiverse.base.errors import BusyError, UnavailableError
from kaiverse.base.later import Job, Message
from kaiverse.base.life import MindEvent
from kaiverse.server.dependencies import (
    RESIDENT_PATH,
    Calling,
    FromUser,
    Id,
    Named,
    Service,
    Serving,
    Text,
    UserQuery,
)
from kaiverse.server.problems import STREAM_PROBLEMS

MAX_STREAMS = 200
MAX_ID = 2**63 - 1
BATCH = 500
POLL_SECONDS = 0.25
RETRY_MILLISECONDS = 2000

events_router = APIRouter(prefix="/api", tags=["Watch"])
inbox_router = APIRouter(prefix=RESIDENT_PATH, tags=["A user's reminders and inbox"])
After = Annotated[int, Query(ge=0, le=MAX_ID, description="Only messages after the one with this id.")]


async def count_stream(service: Serving) -> AsyncIterator[None]:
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
    _: Annotated[None, Depends(count_stream)],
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


@events_router.get("/events", response_class=EventSourceResponse, responses=STREAM_PROBLEMS)
async def events(service: Serving, seen: Annotated[int, Depends(_start)]) -> AsyncIterable[ServerSentEvent]:
    """Each MindEvent as it happens, as server-sent events. Events hold no user's words."""
    async for event in stream_after(service, seen, lambda after: service.core.events.after(after, BATCH)):
        yield event


async def stream_after(
    service: Service, seen: int, read_after: Callable[[int], Sequence[MindEvent | Message]]
) -> AsyncIterator[ServerSentEvent]:
    """Poll the database for the items after the id `seen`, until the server stops."""
    yield ServerSentEvent(id=str(seen), retry=RETRY_MILLISECONDS)
    while service.is_open:
        items: Sequence[MindEvent | Message] = []
        with suppress(UnavailableError):  # The stream resumes from the same place once the database is back.
            items = await run_in_threadpool(read_after, seen)
        for item in items:
            seen = item.id
            yield ServerSentEvent(id=str(seen), data=item)
        if not items:
            await asyncio.sleep(POLL_SECONDS)


class SentMessage(Message):
    resident: str = Field(description="Who sent it.")


@events_router.get("/inbox")
def every_inbox(
    service: Serving, caller: Calling, user: UserQuery = None, after: After = 0
) -> list[SentMessage]:
    """What all residents have sent this user, oldest first."""
    sent = (
        SentMessage(**dict(message), resident=sheet.name)
        for sheet in list(service.core.cast.values())
        for message in service.core.store.message_store(sheet.name).of(caller.acting_as(user), after)
    )
    return sorted(sent, key=lambda it: it.id)


@inbox_router.get("/jobs")
def jobs(resident: Named, caller: Calling, user: UserQuery = None) -> list[Job]:
    """This user's reminders and scheduled tasks, the soonest first."""
    return resident.jobs(caller.acting_as(user))


@inbox_router.delete("/jobs/{job_id}", status_code=204)
def cancel_job(resident: Named, job_id: Id, caller: Calling, user: UserQuery = None) -> None:
    """Cancel one of this user's reminders or scheduled tasks."""
    resident.cancel_job(job_id, caller.acting_as(user))


class MoveRequest(FromUser):
    job: Text = Field(description="A job's id, or the `reminder` of a message from the last twelve hours.")
    when: Text = Field(description="The new time.", examples=["in 10 minutes"])


@inbox_router.post("/jobs/move")
def move_job(resident: Named, body: MoveRequest, caller: Calling) -> Job:
    """Give one of this user's reminders or tasks a new time, or snooze a reminder that was sent."""
    return resident.move_job(body.job, body.when, caller.acting_as(body.user))


@inbox_router.get("/inbox")
def inbox(resident: Named, caller: Calling, user: UserQuery = None, after: After = 0) -> list[Message]:
    """What the resident has sent this user, oldest first. Reading removes nothing."""
    return resident.inbox(caller.acting_as(user), after)


@inbox_router.get(
    "/inbox/stream",
    response_class=EventSourceResponse,
    responses=STREAM_PROBLEMS,
    dependencies=[Depends(count_stream)],
)
async def inbox_events(
    resident: Named,
    service: Serving,
    caller: Calling,
    user: UserQuery = None,
    after: After = 0,
    last_event_id: Annotated[int, Header(ge=0, le=MAX_ID, description="The same, on reconnecting.")] = 0,
) -> AsyncIterable[ServerSentEvent]:
    """This user's inbox as server-sent events: the stored messages, then each new one as it is sent."""
    read_after = partial(resident.inbox, caller.acting_as(user))
    async for event in stream_after(service, max(after, last_event_id), read_after):
        yield event
