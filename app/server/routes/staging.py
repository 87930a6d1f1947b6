"""The owner's routes for announcing events, directing residents and revealing secrets."""

from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException
from pydantic import BaseModel, ConfigDict, Field

from kaiverse.base.life import Announcement, SelfState, Tone
from kaiverse.server.access import Calling
from kaiverse.server.fields import Name, Text
from kaiverse.server.service import RESIDENT_PATH, Named, Serving


async def _owner(caller: Calling) -> None:
    if not caller.is_owner:
        raise HTTPException(403, "Only the owner can announce, direct or reveal.")


router = APIRouter(tags=["The owner's game loop"], dependencies=[Depends(_owner)])


class _Exact(BaseModel):
    # A misspelt "where" must not show an event to everyone.
    model_config = ConfigDict(extra="forbid", strict=True)


class AnnounceRequest(_Exact):
    text: Text = Field(description="What happens.", examples=["A storm hits."])
    where: Name | None = Field(None, description="A world; with none, everyone witnesses it.")
    tone: Tone | None = Field(
        None, description="How it moves the witnesses; by default judged from the text."
    )


class DirectRequest(_Exact):
    activity: Text = Field(description='A phrase that can follow "I\'m".', examples=["mending nets"])
    world: Name | None = Field(None, description="Where; by default where the resident is.")
    minutes: float = Field(60, description="For how long, up to a week.")


class RevealRequest(_Exact):
    secret: Text | Annotated[int, Field(ge=0)] = Field(
        description="Its words, or its place in the sheet's list, counted from 0.", examples=[0]
    )
    user: Name = Field(description="Who may hear it from now on.", examples=["u1"])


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
