"""One user's turns, runs, memories and whole data. An id that belongs to another user gives a 404."""

from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Response
from pydantic import BaseModel, Field

from kaiverse.base.errors import InputError, NotFoundError
from kaiverse.base.memories import Erasure, Hit, Profile, Thought
from kaiverse.base.runs import Rating, Run, Status
from kaiverse.base.transcript import Turn
from kaiverse.resident import Resident
from kaiverse.server.dependencies import (
    RESIDENT_PATH,
    Caller,
    Calling,
    FromUser,
    Id,
    Name,
    Named,
    Serving,
    Text,
    ThreadQuery,
    UserQuery,
)
from kaiverse.server.idempotency import Keyed, Once
from kaiverse.storage.runs import KEPT, StoredRun, runs_with_ids

MAX_HITS = 100
TURNS_SHOWN = 50
MAX_LAST = 10_000
LINES = "application/x-ndjson"

router = APIRouter(prefix=RESIDENT_PATH, tags=["A user's runs and memories"])
data_router = APIRouter(prefix="/api/user-data", tags=router.tags)


class Feedback(FromUser):
    good: bool = Field(description="Whether the run did the right thing.")
    note: Text | None = Field(None, description="What to do next time.")


class Approval(FromUser):
    approved: bool = Field(description="True allows the call that the run waits on; false denies it.")
    step: int | None = Field(
        None, ge=0, description="How many steps the run had when it asked. If it has moved on, this is a 409."
    )


class PastTurn(BaseModel):
    at: datetime = Field(description="When the resident replied.")
    message: str = Field(description="What the user said. It is empty before a greeting.")
    reply: str = Field(description="What the resident said.")
    route: str = Field(description="SELF or WORLD, as in a reply.")
    run_id: str | None = Field(description="The run that the message began, if any.")


class RunState(BaseModel):
    status: Status = Field(description="How the run ended, or what it waits for.")
    outcome: str = Field(description="Its result, the call that waits for approval, or why it stopped.")
    step: int = Field(description="How many steps it has. Pass it to `approve`.")
    rating: Rating | None = Field(description="The latest feedback on it, if any.")


class ShownTurn(Turn):
    run: RunState | None = Field(None, description="How its run stands now, if this is the run's last turn.")


class Fact(FromUser):
    text: Text = Field(description="What to remember.", examples=["The ladder is in the shed."])


class Stored(BaseModel):
    id: str = Field(description="The cell's id.")


class SearchRequest(FromUser):
    query: Text = Field(description="What to look for.", examples=["where is the ladder?"])
    k: int = Field(5, ge=1, le=MAX_HITS, description="The most hits to give.")


def _own_run(resident: Resident, run_id: str, caller: Caller, user: str | None) -> StoredRun:
    _, stored = resident._find_run(run_id)
    if not caller.owns(stored.user, user):
        raise NotFoundError(f"{resident.name} has no run with the id {run_id!r}.")
    return stored


@router.get("/transcript")
def transcript(
    resident: Named,
    service: Serving,
    caller: Calling,
    user: UserQuery = None,
    thread: ThreadQuery = None,
    last: Annotated[int | None, Query(ge=1, le=MAX_LAST, description="Only so many latest turns.")] = None,
) -> list[ShownTurn]:
    """All that has passed with this user in a thread, oldest first."""
    db, acting = service.core.store.db, caller.acting_as(user)
    store = resident._transcript(acting, thread)
    too_old = store.recent(last + 1)[:-last] if last else []
    # If a run moved on between the two reads, a turn would get the `step` of a call that it does not show.
    with db.transaction():
        turns = store.turns(too_old[0].id if too_old else 0)[-(last or 0) :]
        shown = [ShownTurn(**dict(it)) for it in turns]
        last_turns = {turn.run_id: turn for turn in shown if turn.run_id}
        found = runs_with_ids(db, acting, last_turns)
    for run in found:
        last_turns[run.id].run = RunState(
            status=run.status, outcome=run.outcome, step=len(run.steps), rating=run.rating
        )
    return shown


@router.get("/turns")
def turns(resident: Named, caller: Calling, user: UserQuery = None) -> list[PastTurn]:
    """The last 50 messages of this user's transcript with their replies, oldest first."""
    latest = resident._transcript(caller.acting_as(user), None).recent(2 * TURNS_SHOWN)
    talk = [it for it in latest if it.kind == "talk" and it.reply]
    return [PastTurn(**it.model_dump(include=set(PastTurn.model_fields))) for it in talk[-TURNS_SHOWN:]]


@router.get("/runs")
def runs(
    resident: Named,
    caller: Calling,
    user: UserQuery = None,
    limit: Annotated[int, Query(ge=1, le=KEPT, description="The most to give.")] = 20,
) -> list[Run]:
    """This user's runs, latest first."""
    return resident.runs(caller.acting_as(user), limit)


@router.get("/runs/{run_id}")
def one_run(resident: Named, run_id: Id, caller: Calling, user: UserQuery = None) -> Run:
    """One of this user's runs."""
    return _own_run(resident, run_id, caller, user).run


@router.post("/runs/{run_id}/feedback", status_code=204)
async def feedback(resident: Named, run_id: Id, body: Feedback, service: Serving, caller: Calling) -> None:
    """Say whether one of this user's runs did the right thing. The resident learns from it."""
    await service.workers.run(
        lambda: resident.feedback(_own_run(resident, run_id, caller, body.user).run.id, body.good, body.note)
    )


@router.post("/runs/{run_id}/approve")
async def approve(
    resident: Named, run_id: Id, body: Approval, service: Serving, caller: Calling, header: Keyed
) -> Run:
    """Allow or deny the call that one of this user's runs waits on, and go on with the run."""
    key = header.of("approve", run_id, str(body.approved), str(body.step))

    def decide() -> Run:
        try:
            return resident.approve(run_id, body.approved, body.step)
        except InputError as error:
            if body.step is None:
                raise
            raise HTTPException(409, str(error)) from None

    def once() -> Run:
        # Store the outcome with the run's user even if the owner decides, so erasing the user removes it.
        return Once(resident, _own_run(resident, run_id, caller, body.user).user).do(key, Run, decide)

    return await service.workers.run(once)


@router.get("/thoughts")
def thoughts(resident: Named, caller: Calling, user: UserQuery = None) -> list[Thought]:
    """The resident's recent memory searches for this user, oldest first."""
    return resident.thoughts(caller.acting_as(user))


def _one_user(caller: Caller, user: str | None) -> str:
    if not (acting := caller.acting_as(user)):
        raise InputError("This is of one user. Say which.")
    return acting


@router.get("/user-profile")
async def user_profile(resident: Named, service: Serving, caller: Calling, user: UserQuery = None) -> Profile:
    """What the resident knows of this user, each fact with its date and source."""
    acting = _one_user(caller, user)
    return await service.workers.run(lambda: resident.profile(acting))


@router.delete("/user-profile/{fact_id}", status_code=204)
async def delete_from_profile(
    resident: Named, fact_id: Id, service: Serving, caller: Calling, user: UserQuery = None
) -> None:
    """Forget a fact of this user's profile, and the sentence that it came from."""
    acting = _one_user(caller, user)
    await service.workers.run(lambda: resident.delete_from_profile(fact_id, acting))


@router.post("/memories", status_code=201)
async def remember(resident: Named, body: Fact, service: Serving, caller: Calling, header: Keyed) -> Stored:
    """Store a fact for this user."""
    user = caller.acting_as(body.user)
    key = header.of("remember", resident.name, body.text)

    def store() -> Stored:
        return Stored(id=resident.memory.remember(body.text, user))

    return await service.workers.run(lambda: Once(resident, user).do(key, Stored, store))


@router.post("/search")
async def search(resident: Named, body: SearchRequest, service: Serving, caller: Calling) -> list[Hit]:
    """Search this user's facts and the shared ones. It is a POST, to keep queries out of URL logs."""
    user = caller.acting_as(body.user)
    return await service.workers.run(lambda: resident.memory.recall(body.query, body.k, user))


@router.delete("/memories/{cell_id}", status_code=204)
async def forget(
    resident: Named, cell_id: Id, service: Serving, caller: Calling, user: UserQuery = None
) -> None:
    """Delete one of this user's facts, and the runs and turns that quote it."""
    lattice = service.core.store.lattice(resident.name)

    def erase() -> None:
        cell = lattice.get(cell_id)
        if cell and cell.user is None and not caller.is_owner:
            raise HTTPException(403, "Only the owner can forget what is open to all.")
        if not (cell and caller.owns(cell.user, user)):
            raise NotFoundError(f"{resident.name} has no memory with the id {cell_id!r}.")
        lattice.forget(cell_id)

    await service.workers.run(erase)


class UserSettings(FromUser):
    timezone: str | None = Field(
        None, max_length=60, description='An IANA name. "" clears it.', examples=["Asia/Tokyo"]
    )
    language: str | None = Field(
        None, max_length=35, description='A tag or a name. "" clears it.', examples=["de"]
    )


@data_router.get("/settings")
def user_settings(service: Serving, caller: Calling, user: UserQuery = None) -> UserSettings:
    """This user's time zone and language. One that is not set is empty."""
    return UserSettings(
        user=caller.acting_as(user), **service.core.users.preferences(caller.acting_as(user))._asdict()
    )


@data_router.post("/settings", status_code=204)
def set_user(body: UserSettings, service: Serving, caller: Calling) -> None:
    """Store this user's time zone, language or both, for all residents."""
    service.universe.set_user(_one_user(caller, body.user), timezone=body.timezone, language=body.language)


Whose = Annotated[Name, Query(description="Whose data.")]


@data_router.get("", response_class=Response, responses={200: {"content": {LINES: {}}}})
async def export_user(user: Whose, service: Serving) -> Response:
    """All that is stored with this user, as the JSON Lines that `kaiverse memory import` reads."""
    return Response(await service.workers.run(lambda: service.universe.export_user(user)), media_type=LINES)


@data_router.delete("")
async def erase_user(user: Whose, service: Serving) -> Erasure:
    """Remove all that any resident holds of this user. It cannot be undone."""
    return await service.workers.run(lambda: service.universe.erase_user(user))
