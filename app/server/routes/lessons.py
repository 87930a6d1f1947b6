"""The lessons hold users' words, so only the owner may read or change them."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query
from pydantic import Field

from kaiverse.base.lessons import Lesson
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

router = APIRouter(prefix=f"{RESIDENT_PATH}/lessons", tags=["Lessons"], dependencies=[Depends(require_owner)])


class TaughtRow(StrictBody):
    goal: Text = Field(description="An example request.")
    tool: Name | None = Field(description="The right tool, or null if none is to be called.")
    arguments: dict[str, Any] = Field({}, description="The right arguments.")


class Teaching(StrictBody):
    rows: list[TaughtRow] = Field(description="If any is wrong, none is taught.")


class LessonEdit(StrictBody):
    note: Text | None = Field(None, description="New words for a note.")
    arguments: dict[str, Any] | None = Field(None, description="New arguments for a request's call.")
    shared: bool | None = Field(None, description="Whether it reaches every user's prompts.")


@router.get("")
def lessons(
    resident: Named,
    every: Annotated[bool, Query(description="Also list the calls that nobody checked.")] = False,
) -> list[Lesson]:
    """For the owner: what it has learned, from what, and how often that helped, latest first."""
    return resident.lessons(every=every)


@router.post("", status_code=204)
async def teach(resident: Named, body: Teaching, service: Serving) -> None:
    """For the owner: teach requests with their right calls, which serve every user at once."""
    await service.workers.run(lambda: resident.teach_many([row.model_dump() for row in body.rows]))


@router.post("/{lesson_id}", status_code=204)
async def edit(resident: Named, lesson_id: Id, body: LessonEdit, service: Serving) -> None:
    """For the owner: edit a lesson, or share it with every user."""
    await service.workers.run(lambda: resident.edit_lesson(lesson_id, **body.model_dump()))


@router.delete("/{lesson_id}", status_code=204)
async def delete(resident: Named, lesson_id: Id, service: Serving) -> None:
    """For the owner: delete a lesson."""
    await service.workers.run(lambda: resident.delete_lesson(lesson_id))
