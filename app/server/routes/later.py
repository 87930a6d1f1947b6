"""One user's scheduled work and inbox."""

import asyncio
from collections.abc import AsyncIterable
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Depends, Header, Query
from fastapi.concurrency import run_in_threadpool
from fastapi.sse import EventSourceResponse, ServerSentEvent

from kaiverse.base.errors import UnavailableError
from kaiverse.base.later import Job, Message
from kaiverse.server.access import Calling
from kaiverse.server.fields import Id, UserQuery
from kaiverse.server.problems import STREAM_PROBLEMS
from kaiverse.server.routes.events import MAX_ID, POLL_SECONDS, RETRY_MILLISECONDS, stream_place
from kaiverse.server.service import RESIDENT_PATH, Named, Serving

router = APIRouter(prefix=RESIDENT_PATH, tags=["A user's reminders and inbox"])
After = Annotated[int, Query(ge=0, le=MAX_ID, description="Only messages after the one with this id.")]


@router.get("/jobs")
def jobs(resident: Named, caller: Calling, user: UserQuery = None) -> list[Job]:
    """This user's reminders and scheduled tasks, the soonest first."""
    return resident.jobs(caller.acting_as(user))


@router.delete("/jobs/{job_id}", status_code=204)
def cancel_job(resident: Named, job_id: Id, caller: Calling, user: UserQuery = None) -> None:
    """Cancel one of this user's reminders or scheduled tasks."""
    resident.cancel_job(job_id, caller.acting_as(user))


@router.get("/inbox")
def inbox(resident: Named, caller: Calling, user: UserQuery = None, after: After = 0) -> list[Message]:
    """What the resident has sent this user, oldest first. Reading removes nothing."""
    return resident.inbox(caller.acting_as(user), after)


@router.get(
    "/inbox/stream",
    response_class=EventSourceResponse,
    responses=STREAM_PROBLEMS,
    dependencies=[Depends(stream_place)],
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
    seen = max(after, last_event_id)
    yield ServerSentEvent(id=str(seen), retry=RETRY_MILLISECONDS)
    while not (service.stopping or service.core.closed):
        with suppress(UnavailableError):  # The stream resumes from the same place once the database is back.
            for message in await run_in_threadpool(resident.inbox, caller.acting_as(user), seen):
                seen = message.id
                yield ServerSentEvent(id=str(seen), data=message)
        await asyncio.sleep(POLL_SECONDS)
