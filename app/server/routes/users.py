"""Export or erase all of one user's data, across residents."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from kaiverse.base.memories import Erasure
from kaiverse.server.fields import Name
from kaiverse.server.service import Serving

LINES = "application/x-ndjson"

router = APIRouter(prefix="/api/user-data", tags=["A user's runs and memories"])
Whose = Annotated[Name, Query(description="Whose data.")]


@router.get("", response_class=Response, responses={200: {"content": {LINES: {}}}})
async def export_user(user: Whose, service: Serving) -> Response:
    """All that is stored with this user, as the JSON Lines that `kaiverse memory import` reads."""
    return Response(await service.workers.run(lambda: service.universe.export_user(user)), media_type=LINES)


@router.delete("")
async def erase_user(user: Whose, service: Serving) -> Erasure:
    """Remove all that any resident holds of this user. It cannot be undone."""
    return await service.workers.run(lambda: service.universe.erase_user(user))
