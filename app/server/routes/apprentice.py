"""What a resident's apprentice has served, and the procedures that it keeps."""

from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Query

from kaiverse.base.apprentice import Procedure, Stats
from kaiverse.server.access import Calling
from kaiverse.server.fields import Id
from kaiverse.server.service import RESIDENT_PATH, Named, Serving
from kaiverse.storage.apprenticeship import KEPT_DAYS

router = APIRouter(prefix=RESIDENT_PATH, tags=["The apprentice"])


async def _owner(caller: Calling) -> None:
    """Allow only the owner, since a procedure may hold text that the model wrote for one user."""
    if not caller.is_owner:
        raise HTTPException(403, "Only the owner can read or delete procedures.")


@router.get("/stats")
def stats(
    resident: Named,
    days: Annotated[int, Query(ge=1, le=KEPT_DAYS, description="How many days to count, up to today.")] = 30,
) -> Stats:
    """How many requests the apprentice planned without the model, its errors and its savings."""
    return resident.stats(days)


@router.get("/procedures", dependencies=[Depends(_owner)])
def procedures(resident: Named) -> list[Procedure]:
    """For the owner: the multi-call plans that are saved as functions, most recently used first."""
    return resident.procedures()


@router.delete("/procedures/{name}", status_code=204, dependencies=[Depends(_owner)])
async def delete_procedure(resident: Named, name: Id, service: Serving) -> None:
    """For the owner: delete a procedure. The model is no longer offered it; the apprentice unlearns it."""
    await service.workers.run(lambda: resident.delete_procedure(name))
