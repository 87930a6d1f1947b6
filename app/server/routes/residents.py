"""Residents' states and statistics, which any caller may read.

Reading a state takes no query slot, so it never gives a 429.
"""

from datetime import datetime
from itertools import islice
from typing import Annotated

from fastapi import APIRouter, Depends, Query
from pydantic import BaseModel, Field

from kaiverse.base.apprentice import Procedure, Stats
from kaiverse.base.clock import TICK, SimulatedClock
from kaiverse.base.life import Activity, DiaryEntry, Project, SelfState, Vitals
from kaiverse.core import Core
from kaiverse.server.dependencies import (
    RESIDENT_PATH,
    Calling,
    Id,
    Moment,
    Named,
    Serving,
    require_owner,
)
from kaiverse.storage.apprenticeship import KEPT_DAYS
from kaiverse.world.characters.character import Character
from kaiverse.world.places import World

MAX_LISTED, MAX_ACQUAINTANCES = 500, 20

watch_router = APIRouter(tags=["Watch"])
apprentice_router = APIRouter(prefix=RESIDENT_PATH, tags=["The apprentice"])


class Overview(BaseModel):
    now: datetime = Field(description="The universe's clock.")
    speed: float = Field(description="How fast that clock runs; 1 is real time, and 0 stands still.")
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


def portrait(core: Core, sheet: Character) -> Portrait:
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
        speed=(
            TICK.total_seconds() / core.settings.tick_seconds if service.universe._ticker.is_running else 0
        )
        if paced
        else 1,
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
    return [portrait(service.core, sheet) for sheet in found[offset : offset + limit]]


@watch_router.get(f"{RESIDENT_PATH}/state")
def state(resident: Named) -> SelfState:
    """Where it is, what it is doing and why, and how it feels."""
    return resident.state


@watch_router.get(f"{RESIDENT_PATH}/profile")
def profile(resident: Named, service: Serving) -> Portrait:
    """Its role, state and vitals."""
    return portrait(service.core, resident.character)


@watch_router.get(f"{RESIDENT_PATH}/history")
def history(
    resident: Named,
    since: Annotated[
        Moment | None,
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


@apprentice_router.get("/stats")
def stats(
    resident: Named,
    caller: Calling,
    days: Annotated[int, Query(ge=1, le=KEPT_DAYS, description="How many days to count, up to today.")] = 30,
) -> Stats:
    """How many requests the apprentice planned without the model, its errors and its savings.

    Only the owner sees what each user has spent.
    """
    found = resident.stats(days)
    return found.model_copy(
        update={"spending": [it for it in found.spending if caller.is_owner or not it.user]}
    )


# A procedure may hold text that the model wrote for one user, so only the owner may read it.
@apprentice_router.get("/procedures", dependencies=[Depends(require_owner)])
def procedures(resident: Named) -> list[Procedure]:
    """For the owner: the multi-call plans that are saved as functions, most recently used first."""
    return resident.procedures()


@apprentice_router.delete("/procedures/{name}", status_code=204, dependencies=[Depends(require_owner)])
async def delete_procedure(resident: Named, name: Id, service: Serving) -> None:
    """For the owner: delete a procedure. The model is no longer offered it; the apprentice unlearns it."""
    await service.workers.run(lambda: resident.delete_procedure(name))
