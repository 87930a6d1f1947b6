"""Residents' state, which any caller may read. These routes take no query slot, so they never give a 429."""

from datetime import datetime
from itertools import islice
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import AfterValidator, BaseModel, Field

from kaiverse.base.clock import TICK, SimulatedClock
from kaiverse.base.life import Activity, SelfState, Vitals
from kaiverse.core import Core
from kaiverse.server.routes import staging
from kaiverse.server.service import RESIDENT_PATH, Named, Serving
from kaiverse.world.characters.character import Character
from kaiverse.world.places import World

MAX_LISTED, MAX_ACQUAINTANCES = 500, 20

watching = APIRouter(tags=["Watch"])


class Overview(BaseModel):
    now: datetime = Field(description="The universe's clock.")
    speed: float = Field(description="How fast that clock runs; 1 is real time.")
    worlds: list[World] = Field(description="The places to be.")
    builtin_worlds: bool = Field(description="False in a setting that is wholly the owner's.")
    residents: int = Field(description="How many live here.")
    default_resident: str = Field(description="Who answers a request that names no resident.")


class Portrait(BaseModel):
    name: str = Field(description="As replies spell it.")
    role: str = Field(description="What it does; may be empty.")
    timezone: str = Field(description="The zone of its own clock.")
    state: SelfState = Field(description="Where it is, what it is doing and how it feels.")
    vitals: Vitals = Field(description="Its drives, energy and position.")
    acquaintances: dict[str, float] = Field(description="Its familiarity with the residents it knows best.")


class PromptBlock(BaseModel):
    text: str = Field(description="The [YOU RIGHT NOW] text.")


def _plausible(moment: datetime) -> datetime:
    if not 1971 <= moment.year <= 9000:
        raise ValueError("the year must be from 1971 to 9000")
    return moment


def _profile(core: Core, sheet: Character) -> Portrait:
    state, vitals = core.life.state(sheet.name), core.life.vitals(sheet.name)
    known = dict(islice(core.life.acquaintance.with_colleagues(sheet.name).items(), MAX_ACQUAINTANCES))
    return Portrait(
        name=sheet.name,
        role=sheet.role,
        timezone=sheet.timezone,
        state=state,
        vitals=vitals,
        acquaintances=known,
    )


@watching.get("/api/universe")
async def overview(service: Serving) -> Overview:
    """The clock and the worlds."""
    core = service.core
    paced = isinstance(core.clock, SimulatedClock)
    return Overview(
        now=core.clock.now(),
        speed=TICK.total_seconds() / core.settings.tick_seconds if paced else 1,
        worlds=core.life.worlds,
        builtin_worlds=core.life.builtin,
        residents=len(core.cast),
        default_resident=service.resident(None).name,
    )


@watching.get("/api/worlds")
async def worlds(service: Serving) -> list[World]:
    """List the worlds that residents can be in."""
    return service.core.life.worlds


@watching.get("/api/residents")
def residents(
    service: Serving,
    name: Annotated[str, Query(max_length=200, description="Only those whose name holds this.")] = "",
    offset: Annotated[int, Query(ge=0, description="How many to skip.")] = 0,
    limit: Annotated[int, Query(ge=1, le=MAX_LISTED, description="The most to give.")] = 100,
) -> list[Portrait]:
    """The residents, each with its state and vitals."""
    found = [sheet for key, sheet in service.core.cast.items() if name.strip().lower() in key]
    return [_profile(service.core, sheet) for sheet in found[offset : offset + limit]]


@watching.get(f"{RESIDENT_PATH}/state")
def state(resident: Named) -> SelfState:
    """Where it is, what it is doing and why, and how it feels."""
    return resident.state


@watching.get(f"{RESIDENT_PATH}/profile")
def profile(resident: Named, service: Serving) -> Portrait:
    """Its role, state and vitals."""
    return _profile(service.core, resident.character)


@watching.get(f"{RESIDENT_PATH}/history")
def history(
    resident: Named,
    since: Annotated[
        Annotated[datetime, AfterValidator(_plausible)] | None,
        Query(description="Begin at the entry that spans this time."),
    ] = None,
) -> list[Activity]:
    """Its activity log, oldest first."""
    return resident.history(since)


@watching.get(f"{RESIDENT_PATH}/prompt")
def prompt_block(resident: Named) -> PromptBlock:
    """The resident's state as text, for use in your own prompts."""
    return PromptBlock(text=resident.prompt_block())


router = APIRouter()
router.include_router(watching)
router.include_router(staging.router)
