"""`GET /health`, which needs no token and answers even when the server is busy or its database is down."""

from contextlib import suppress
from datetime import datetime
from importlib.metadata import version
from typing import Literal

from anyio import CapacityLimiter, move_on_after, to_thread
from fastapi import APIRouter
from pydantic import BaseModel, Field

from kaiverse.base.errors import UnavailableError
from kaiverse.core import Core
from kaiverse.server.service import Serving

VERSION = version("kaiverse")
PATIENCE_SECONDS = 1

router = APIRouter(tags=["Watch"])


class Health(BaseModel):
    status: Literal["ok", "degraded"] = Field(description="Degraded while a shared record does not answer.")
    version: str = Field(description="Kaiverse's version.")
    home_id: str = Field(description="Tells this home from any other. It stays the same across restarts.")
    now: datetime = Field(description="The time on the universe's clock.")
    leading: bool = Field(description="Whether this process is the one that ticks.")
    ticks: int | None = Field(description="How many ticks the universe has lived; null while degraded.")
    load: int = Field(description="The queries in flight in this process.")
    capacity: int = Field(description="The load past which a query gets a 429.")


async def _ticks(core: Core) -> int | None:
    if not core.store.db.shared:
        return core.life.ticks
    # Outside the common pool, whose threads may all be waiting for a database that is down.
    with move_on_after(PATIENCE_SECONDS), suppress(UnavailableError):
        return await to_thread.run_sync(
            core.life.engine.saver.recorded_ticks, abandon_on_cancel=True, limiter=CapacityLimiter(1)
        )
    return None


@router.get("/health")
async def health(service: Serving) -> Health:
    """Whether the server is well, and whether it is the one that ticks. It is a 200 even when degraded."""
    core, ticks = service.core, await _ticks(service.core)
    return Health(
        status="degraded" if ticks is None else "ok",
        version=VERSION,
        home_id=service.home_id,
        now=core.clock.now(),
        leading=core.life.leading,
        ticks=ticks,
        load=core.store.load,
        capacity=core.store.max_queries,
    )
