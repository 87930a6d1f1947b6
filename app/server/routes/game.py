"""The owner's ways to run the world, as a game engine does: events, the setting, the clock and saves."""

from datetime import datetime, timedelta
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Depends
from pydantic import BaseModel, Field

from kaiverse.base.errors import InputError
from kaiverse.base.life import Announcement, SelfState, Tone
from kaiverse.server.dependencies import RESIDENT_PATH, Name, Named, Serving, StrictBody, Text, require_owner
from kaiverse.server.routes.residents import Portrait, portrait
from kaiverse.tool_access import SAVES

MAX_MINUTES = 31 * 24 * 60

router = APIRouter(tags=["The owner's game loop"], dependencies=[Depends(require_owner)])


class AdvanceRequest(StrictBody):
    minutes: float = Field(ge=0, le=MAX_MINUTES, description="How much time passes.", examples=[60])


class Time(BaseModel):
    now: datetime = Field(description="The universe's clock.")


class Slot(StrictBody):
    name: str = Field(
        pattern="^[A-Za-z0-9][A-Za-z0-9_-]{0,59}$",
        description="Its folder in the home's saves.",
        examples=["slot-1"],
    )


class AnnounceRequest(StrictBody):
    text: Text = Field(description="What happens.", examples=["A storm hits."])
    where: Name | None = Field(None, description="A world; with none, everyone witnesses it.")
    tone: Tone | None = Field(
        None, description="How it moves the witnesses; by default judged from the text."
    )


class DirectRequest(StrictBody):
    activity: Text = Field(description='A phrase that can follow "I\'m".', examples=["mending nets"])
    world: Name | None = Field(None, description="Where; by default where the resident is.")
    minutes: float = Field(60, description="For how long, up to a week.")


class RevealRequest(StrictBody):
    secret: Text | Annotated[int, Field(ge=0)] = Field(
        description="Its words, or its place in the sheet's list, counted from 0.", examples=[0]
    )
    user: Name = Field(description="Who may hear it from now on.", examples=["u1"])


class RegardRequest(StrictBody):
    by: float = Field(ge=-2, le=2, description="How far to move it.", examples=[-0.5])
    user: Name | None = Field(None, description="The user that it regards.")
    colleague: Name | None = Field(None, description="Or another resident.")
    because: Text | None = Field(None, description="The reason, for the model.")


class Regard(BaseModel):
    regard: float = Field(description="From -1 to 1.")


class NamedThing(StrictBody):
    name: Name = Field(description="Its name, in any case.")


@router.post("/api/worlds/close", status_code=204)
async def close_world(body: NamedThing, service: Serving) -> None:
    """For the owner: close a place. Whoever is there leaves."""
    await service.workers.run(lambda: service.universe.close_world(body.name))


@router.post("/api/worlds/open", status_code=204)
async def open_world(body: NamedThing, service: Serving) -> None:
    """For the owner: open a place that was closed."""
    await service.workers.run(lambda: service.universe.open_world(body.name))


@router.post("/api/residents", status_code=201)
async def add_resident(sheet: dict[str, Any], service: Serving) -> Portrait:
    """For the owner: have a resident arrive. The body is its sheet, which cannot name a file."""
    if files := sheet.keys() & {"card", "lorebook"}:
        raise InputError(f"{min(files)}: a sheet that is sent cannot name a file of the server.")
    return await service.workers.run(
        lambda: portrait(service.core, service.universe.add_resident(sheet).character)
    )


@router.post(f"{RESIDENT_PATH}/remove", status_code=204)
async def remove_resident(resident: Named, service: Serving) -> None:
    """For the owner: have it leave. Its memories are kept in case it returns."""
    await service.workers.run(lambda: service.universe.remove_resident(resident.name))


@router.post(f"{RESIDENT_PATH}/regard")
async def change_regard(resident: Named, body: RegardRequest, service: Serving) -> Regard:
    """For the owner: move its regard for a user or a colleague."""
    change = partial(
        resident.change_regard, body.by, user=body.user, colleague=body.colleague, because=body.because or ""
    )
    return Regard(regard=await service.workers.run(change))


@router.post("/api/announce")
async def announce(body: AnnounceRequest, service: Serving) -> Announcement:
    """For the owner: make something happen, which those who are there witness and pass on."""
    return await service.workers.run(lambda: service.universe.announce(body.text, body.where, tone=body.tone))


@router.post(f"{RESIDENT_PATH}/direct")
async def direct(resident: Named, body: DirectRequest, service: Serving) -> SelfState:
    """For the owner: set what it does, and where, for a while."""
    return await service.workers.run(lambda: resident.direct(body.activity, body.world, body.minutes))


@router.post(f"{RESIDENT_PATH}/reveal", status_code=204)
async def reveal(resident: Named, body: RevealRequest, service: Serving) -> None:
    """For the owner: let it tell one of its secrets to one user."""
    await service.workers.run(lambda: resident.reveal(body.secret, body.user))


@router.post("/api/clock/advance")
async def advance(body: AdvanceRequest, service: Serving) -> Time:
    """For the owner: move a simulated clock, and let the residents live through the time."""
    await service.workers.run(lambda: service.universe.advance(timedelta(minutes=body.minutes)))
    return Time(now=service.core.clock.now())


@router.post("/api/save")
async def save(body: Slot, service: Serving) -> Time:
    """For the owner: save the setting, the state and the clock, in place of any save of that name."""
    await service.workers.run(lambda: service.universe.save(service.core.home / SAVES / body.name))
    return Time(now=service.core.clock.now())


@router.post("/api/load")
async def load(body: Slot, service: Serving) -> Time:
    """For the owner: turn the state and the clock back to a save. What happened since is lost."""
    await service.workers.run(lambda: service.universe.load(service.core.home / SAVES / body.name))
    return Time(now=service.core.clock.now())
