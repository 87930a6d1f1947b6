"""Residents' states and statistics, which any caller may read, and the owner's ways to direct them.

Reading a state takes no query slot, so it never gives a 429.
"""

from datetime import datetime
from functools import partial
from itertools import islice
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query
from pydantic import AfterValidator, BaseModel, Field

from kaiverse.base.apprentice import Procedure, Stats
from kaiverse.base.clock import TICK, SimulatedClock
from kaiverse.base.errors import InputError
from kaiverse.base.life import Activity, Announcement, DiaryEntry, Project, SelfState, Tone, Vitals
from kaiverse.core import Core
from kaiverse.server.dependencies import (
    RESIDENT_PATH,
    Id,
    Name,
    Named,
    Serving,
    StrictBody,
    Text,
    require_owner,
)
from kaiverse.storage.apprenticeship import KEPT_DAYS
from kaiverse.world.characters.character import Character
from kaiverse.world.places import World

MAX_LISTED, MAX_ACQUAINTANCES = 500, 20

watch_router = APIRouter(tags=["Watch"])
owner_router = APIRouter(tags=["The owner's game loop"], dependencies=[Depends(require_owner)])
apprentice_router = APIRouter(prefix=RESIDENT_PATH, tags=["The apprentice"])


class Overview(BaseModel):
    now: datetime = Field(description="The universe's clock.")
    speed: float = Field(description="How fast that clock runs; 1 is real time.")
    worlds: list[World] = Field(description="The places to be.")
    closed_worlds: list[str] = Field(description="The names of those that are closed.")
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


def _portrait(core: Core, sheet: Character) -> Portrait:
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


@watch_router.get("/api/universe")
async def overview(service: Serving) -> Overview:
    """The clock and the worlds."""
    core = service.core
    paced = isinstance(core.clock, SimulatedClock)
    return Overview(
        now=core.clock.now(),
        speed=TICK.total_seconds() / core.settings.tick_seconds if paced else 1,
        worlds=core.life.worlds,
        closed_worlds=sorted(core.life.closed_worlds),
        builtin_worlds=core.life.builtin,
        residents=len(core.cast),
        default_resident=service.resident(None).name,
    )


@watch_router.get("/api/worlds")
async def worlds(service: Serving) -> list[World]:
    """List the worlds that residents can be in."""
    return service.core.life.worlds


@watch_router.get("/api/residents")
def residents(
    service: Serving,
    name: Annotated[str, Query(max_length=200, description="Only those whose name holds this.")] = "",
    offset: Annotated[int, Query(ge=0, description="How many to skip.")] = 0,
    limit: Annotated[int, Query(ge=1, le=MAX_LISTED, description="The most to give.")] = 100,
) -> list[Portrait]:
    """The residents, each with its state and vitals."""
    found = [sheet for key, sheet in service.core.cast.items() if name.strip().lower() in key]
    return [_portrait(service.core, sheet) for sheet in found[offset : offset + limit]]


@watch_router.get(f"{RESIDENT_PATH}/state")
def state(resident: Named) -> SelfState:
    """Where it is, what it is doing and why, and how it feels."""
    return resident.state


@watch_router.get(f"{RESIDENT_PATH}/profile")
def profile(resident: Named, service: Serving) -> Portrait:
    """Its role, state and vitals."""
    return _portrait(service.core, resident.character)


@watch_router.get(f"{RESIDENT_PATH}/history")
def history(
    resident: Named,
    since: Annotated[
        Annotated[datetime, AfterValidator(_plausible)] | None,
        Query(description="Begin at the entry that spans this time."),
    ] = None,
) -> list[Activity]:
    """Its activity log, oldest first."""
    return resident.history(since)


@watch_router.get(f"{RESIDENT_PATH}/projects")
def projects(resident: Named) -> list[Project]:
    """What it works on and has finished."""
    return resident.projects()


@watch_router.get(f"{RESIDENT_PATH}/diary")
def diary(
    resident: Named, days: Annotated[float, Query(gt=0, description="How far back to go.")] = 7
) -> list[DiaryEntry]:
    """The things of its last days that are worth telling, oldest first."""
    return resident.diary(days)


@watch_router.get(f"{RESIDENT_PATH}/prompt")
def prompt_block(resident: Named) -> PromptBlock:
    """The resident's state as text, for use in your own prompts."""
    return PromptBlock(text=resident.prompt_block())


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


@owner_router.post("/api/worlds/close", status_code=204)
async def close_world(body: NamedThing, service: Serving) -> None:
    """For the owner: close a place. Whoever is there leaves."""
    await service.workers.run(lambda: service.universe.close_world(body.name))


@owner_router.post("/api/worlds/open", status_code=204)
async def open_world(body: NamedThing, service: Serving) -> None:
    """For the owner: open a place that was closed."""
    await service.workers.run(lambda: service.universe.open_world(body.name))


@owner_router.post("/api/residents", status_code=201)
async def add_resident(sheet: dict[str, Any], service: Serving) -> Portrait:
    """For the owner: have a resident arrive. The body is its sheet, which cannot name a file."""
    if files := sheet.keys() & {"card", "lorebook"}:
        raise InputError(f"{min(files)}: a sheet that is sent cannot name a file of the server.")
    return await service.workers.run(
        lambda: _portrait(service.core, service.universe.add_resident(sheet).character)
    )


@owner_router.post(f"{RESIDENT_PATH}/remove", status_code=204)
async def remove_resident(resident: Named, service: Serving) -> None:
    """For the owner: have it leave. Its memories are kept in case it returns."""
    await service.workers.run(lambda: service.universe.remove_resident(resident.name))


@owner_router.post(f"{RESIDENT_PATH}/regard")
async def change_regard(resident: Named, body: RegardRequest, service: Serving) -> Regard:
    """For the owner: move its regard for a user or a colleague."""
    change = partial(
        resident.change_regard, body.by, user=body.user, colleague=body.colleague, because=body.because or ""
    )
    return Regard(regard=await service.workers.run(change))


@owner_router.post("/api/announce")
async def announce(body: AnnounceRequest, service: Serving) -> Announcement:
    """For the owner: make something happen, which those who are there witness and pass on."""
    return await service.workers.run(lambda: service.universe.announce(body.text, body.where, tone=body.tone))


@owner_router.post(f"{RESIDENT_PATH}/direct")
async def direct(resident: Named, body: DirectRequest, service: Serving) -> SelfState:
    """For the owner: set what it does, and where, for a while."""
    return await service.workers.run(lambda: resident.direct(body.activity, body.world, body.minutes))


@owner_router.post(f"{RESIDENT_PATH}/reveal", status_code=204)
async def reveal(resident: Named, body: RevealRequest, service: Serving) -> None:
    """For the owner: let it tell one of its secrets to one user."""
    await service.workers.run(lambda: resident.reveal(body.secret, body.user))


@apprentice_router.get("/stats")
def stats(
    resident: Named,
    days: Annotated[int, Query(ge=1, le=KEPT_DAYS, description="How many days to count, up to today.")] = 30,
) -> Stats:
    """How many requests the apprentice planned without the model, its errors and its savings."""
    return resident.stats(days)


# A procedure may hold text that the model wrote for one user, so only the owner may read it.
@apprentice_router.get("/procedures", dependencies=[Depends(require_owner)])
def procedures(resident: Named) -> list[Procedure]:
    """For the owner: the multi-call plans that are saved as functions, most recently used first."""
    return resident.procedures()


@apprentice_router.delete("/procedures/{name}", status_code=204, dependencies=[Depends(require_owner)])
async def delete_procedure(resident: Named, name: Id, service: Serving) -> None:
    """For the owner: delete a procedure. The model is no longer offered it; the apprentice unlearns it."""
    await service.workers.run(lambda: resident.delete_procedure(name))
