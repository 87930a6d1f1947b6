"""Give a resident a goal or a message."""

from collections.abc import AsyncIterable, Callable
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException
from fastapi.sse import EventSourceResponse, ServerSentEvent
from pydantic import BaseModel, Field

from kaiverse.base.errors import KaiverseError
from kaiverse.base.runs import Run
from kaiverse.base.transcript import Reply
from kaiverse.conversation.pictures import MAX_PICTURES
from kaiverse.planning.plan import MAX_STEPS
from kaiverse.server.dependencies import CONTEXT, THREAD, Calling, DataUrl, FromUser, Name, Serving, Text
from kaiverse.server.idempotency import Keyed, Once, Say
from kaiverse.server.problems import STREAM_PROBLEMS
from kaiverse.server.workers import Pending

router = APIRouter(prefix="/api", tags=["Talk and act"])


class Addressed(FromUser):
    resident: Name | None = Field(None, description="The default is Leo, or else the first resident.")
    thread: Name | None = Field(None, description=THREAD)


class WithExtras(Addressed):
    context: Text | None = Field(None, description=CONTEXT)
    images: list[DataUrl] = Field([], max_length=MAX_PICTURES, description="Pictures, as data URLs.")

    @property
    def rest(self) -> list[str]:
        """What else an idempotency key must match."""
        return [*filter(None, [self.thread, self.context]), *self.images]


class GoalRequest(WithExtras):
    goal: Text = Field(description="What to do.", examples=["what is 6 * 7?"])
    max_steps: int | None = Field(None, ge=1, le=MAX_STEPS, description="The most tool calls for it.")
    output: dict[str, Any] | None = Field(None, description="A JSON schema that the run's value must fit.")


class MessageRequest(WithExtras):
    message: Text = Field(description="What to say.", examples=["what are you doing?"])


class Greeting(BaseModel):
    text: str = Field(description="Empty if it has none, or if the talk with this user has begun.")


@router.post("/agent/run")
async def run(body: GoalRequest, service: Serving, caller: Calling, header: Keyed) -> Run:
    """Pursue a goal with tools, and give the run with its trace. A run that fails is still a 200."""
    if not service.core.settings.agent_core:
        raise HTTPException(404, "The agent graph is off (KAI_AGENT_CORE=0).")
    resident, user = service.resident(body.resident), caller.acting_as(body.user)
    key = header.of("run", resident.name, body.goal, str(body.max_steps), *body.rest)
    work = partial(
        resident.run,
        body.goal,
        user,
        body.max_steps,
        thread=body.thread,
        context=body.context,
        images=body.images,
        output=body.output,
    )
    return await service.workers.run(lambda: Once(resident, user).do(key, Run, work))


async def _answering(
    body: MessageRequest, service: Serving, caller: Calling, header: Keyed
) -> Callable[[Say | None], Reply]:
    """Prepare the answer. Both ask routes share idempotency keys, so either can retry a broken stream."""
    resident, user = service.resident(body.resident), caller.acting_as(body.user)
    key = header.of("ask", resident.name, body.message, *body.rest)
    asking = partial(
        resident.ask, body.message, user, thread=body.thread, context=body.context, images=body.images
    )
    return partial(Once(resident, user).reply, key, lambda say: asking(on_text=say))


Answering = Annotated[Callable[[Say | None], Reply], Depends(_answering)]


@router.post("/ask")
async def ask(answer: Answering, service: Serving) -> Reply:
    """Answer a message: from the resident's own state, or with tools."""
    return await service.workers.run(lambda: answer(None))


@router.post("/greet")
async def greet(body: Addressed, service: Serving, caller: Calling) -> Greeting:
    """Open the talk with the resident's greeting."""
    resident, user = service.resident(body.resident), caller.acting_as(body.user)
    return Greeting(text=await service.workers.run(lambda: resident.greet(user, thread=body.thread)))


async def _begun(answer: Answering, service: Serving) -> Pending[Reply]:
    """This runs before the stream opens, so that an early error is still an HTTP status."""
    pending = service.workers.start(answer)
    await pending.begun()
    return pending


@router.post("/ask/stream", response_class=EventSourceResponse, responses=STREAM_PROBLEMS)
async def ask_in_pieces(
    pending: Annotated[Pending[Reply], Depends(_begun)],
) -> AsyncIterable[ServerSentEvent]:
    """Server-sent events: `{"text"}` for each piece, then `{"reply"}`, or `{"detail"}` on an error."""
    async for piece in pending.pieces():
        yield ServerSentEvent(data={"text": piece})
    try:
        yield ServerSentEvent(data={"reply": (await pending.result()).model_dump(mode="json")})
    except KaiverseError as error:
        yield ServerSentEvent(data={"detail": str(error)})
