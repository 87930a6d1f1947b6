"""Scenes, meetings told as dialogues, and the threads that wait for a person."""

from collections.abc import AsyncIterable
from typing import Annotated

from fastapi import APIRouter, Depends
from fastapi.sse import EventSourceResponse, ServerSentEvent
from pydantic import Field

from kaiverse.base.errors import KaiverseError
from kaiverse.base.transcript import HandOff, Line
from kaiverse.nodes.scene.hear import MAX_TURNS
from kaiverse.nodes.scene.state import SceneInput
from kaiverse.scene import Scene
from kaiverse.server.dependencies import (
    CONTEXT,
    RESIDENT_PATH,
    THREAD,
    Calling,
    FromUser,
    Moment,
    Name,
    Named,
    Service,
    Serving,
    StrictBody,
    Text,
    require_owner,
)
from kaiverse.server.problems import STREAM_PROBLEMS
from kaiverse.server.workers import Pending

router = APIRouter(tags=["Scenes"])
hand_off_router = APIRouter(tags=["Hand-offs"], dependencies=[Depends(require_owner)])


class InScene(FromUser):
    residents: list[Name] | None = Field(
        None, max_length=50, description="Who is in it.", examples=[["Leo", "KAI"]]
    )
    place: Name | None = Field(None, description="Or a world, and then whoever is there.")
    scene: Name | None = Field(None, description="Sets it apart from others of the same residents.")

    def opened(self, service: Service) -> Scene:
        return service.universe.scene(self.residents, place=self.place, name=self.scene)


class SayRequest(InScene):
    text: Text = Field(description="What the user says.", examples=["Leo, what are you doing?"])
    name: Name | None = Field(None, description="What the others see the user as.")
    context: Text | None = Field(None, description=CONTEXT)

    def request(self, caller: Calling) -> SceneInput:
        return {
            "text": self.text,
            "user": caller.acting_as(self.user),
            "name": self.name,
            "context": self.context,
        }


class PlayRequest(InScene):
    turns: int = Field(4, ge=1, le=MAX_TURNS, description="How many lines.")
    context: Text | None = Field(None, description=CONTEXT)


class MeetingRequest(StrictBody):
    at: Moment = Field(strict=False, description="The time of the meeting's log entry or event.")


class InThread(StrictBody):
    user: Name | None = Field(None, description="Whose thread.")
    thread: Name | None = Field(None, description=THREAD)


class PersonsAnswer(InThread):
    text: Text = Field(description="What the person writes.")


@router.post("/api/scenes/say")
async def say(body: SayRequest, service: Serving, caller: Calling) -> list[Line]:
    """Say a line in a scene, and get the answers."""
    return await service.workers.run(lambda: body.opened(service)._go(body.request(caller), None))


async def _begun(body: SayRequest, service: Serving, caller: Calling) -> Pending[list[Line]]:
    scene = body.opened(service)
    pending = service.workers.start(
        lambda send: scene._go(body.request(caller), lambda speaker, piece: send(f"{speaker}\n{piece}"))
    )
    await pending.begun()
    return pending


@router.post("/api/scenes/say/stream", response_class=EventSourceResponse, responses=STREAM_PROBLEMS)
async def say_in_pieces(
    pending: Annotated[Pending[list[Line]], Depends(_begun)],
) -> AsyncIterable[ServerSentEvent]:
    """Server-sent events: `{"speaker", "text"}` for each piece, then `{"lines"}` or else `{"detail"}`."""
    async for piece in pending.pieces():
        speaker, _, text = piece.partition("\n")
        yield ServerSentEvent(data={"speaker": speaker, "text": text})
    try:
        yield ServerSentEvent(data={"lines": [it.model_dump(mode="json") for it in await pending.result()]})
    except KaiverseError as error:
        yield ServerSentEvent(data={"detail": str(error)})


@router.post("/api/scenes/play")
async def play(body: PlayRequest, service: Serving, caller: Calling) -> list[Line]:
    """Have the residents talk among themselves."""
    request: SceneInput = {"turns": body.turns, "context": body.context, "user": caller.acting_as(body.user)}
    return await service.workers.run(lambda: body.opened(service)._go(request, None))


@router.post("/api/scenes/transcript")
def scene_transcript(body: InScene, service: Serving) -> list[Line]:
    """All that has been said in a scene, oldest first."""
    return body.opened(service).transcript()


@router.post(f"{RESIDENT_PATH}/meeting")
async def meeting(resident: Named, body: MeetingRequest, service: Serving) -> list[Line]:
    """One of its logged meetings as a dialogue. It is written at the first request, and kept."""
    return await service.workers.run(lambda: resident.meeting(body.at))


@hand_off_router.get("/api/hand-offs")
def hand_offs(service: Serving) -> list[HandOff]:
    """For the owner: the threads that wait for a person, the longest waiting first."""
    return service.universe.hand_offs()


@hand_off_router.post(f"{RESIDENT_PATH}/answer-as-person", status_code=204)
async def answer_as_person(resident: Named, body: PersonsAnswer, service: Serving) -> None:
    """For the owner: write to a user. The resident stays silent in that thread until it is handed back."""
    await service.workers.run(lambda: resident.answer_as_person(body.text, body.user, thread=body.thread))


@hand_off_router.post(f"{RESIDENT_PATH}/hand-back", status_code=204)
async def hand_back(resident: Named, body: InThread, service: Serving) -> None:
    """For the owner: give a thread back to the resident."""
    await service.workers.run(lambda: resident.hand_back(body.user, thread=body.thread))
