"""The routes that need no token: `/health`, the dashboard and the API's docs. They answer even when busy."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from functools import cache
from importlib.metadata import version
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import Literal

from anyio import CapacityLimiter, move_on_after, to_thread
from fastapi import APIRouter, HTTPException, Response
from pydantic import BaseModel, Field

from kaiverse.base.errors import UnavailableError
from kaiverse.core import Core
from kaiverse.server.dependencies import Serving

VERSION = version("kaiverse")
DATABASE_SECONDS = 1
# Not `mimetypes`: on Windows it reads the registry, which often calls JavaScript plain text.
TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}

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
    with move_on_after(DATABASE_SECONDS), suppress(UnavailableError):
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


def _walk(folder: Traversable, prefix: str = "") -> Iterator[tuple[str, bytes]]:
    for entry in folder.iterdir():
        if entry.is_dir():
            yield from _walk(entry, f"{prefix}{entry.name}/")
        elif entry.name.rpartition(".")[2] in TYPES:
            yield prefix + entry.name, entry.read_bytes()


@cache
def _files() -> dict[str, bytes]:
    """The pages are served from memory, so that they load even when all threads are busy."""
    return dict(_walk(files("kaiverse.server") / "static"))


@router.get("/static/{name:path}", include_in_schema=False)
async def static(name: str) -> Response:
    if name not in _files():
        raise HTTPException(404)
    return Response(_files()[name], media_type=TYPES[name.rpartition(".")[2]])


@router.get("/", include_in_schema=False)
async def dashboard() -> Response:
    return await static("index.html")


@router.get("/docs", include_in_schema=False)
async def docs() -> Response:
    return await static("docs.html")
