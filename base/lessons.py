"""The public type of a lesson."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, Field

Source = Literal["taught", "feedback", "offer", "model", "call", "error", "correction", "rating"]
LessonState = Literal["in use", "faded", "set aside", "no such tool"]


class Lesson(BaseModel):
    """Something that a resident has learned: a request with its right call, or a note."""

    id: str = Field(description="Pass it to `edit_lesson` or `delete_lesson`. A step's `lessons` lists ids.")
    request: str = Field(description="The request that it was learned on.")
    tool: str | None = Field(description="The tool that it is about, if any.")
    arguments: dict[str, Any] = Field(description="The right arguments. A note has none.")
    note: str = Field(description="What the model is told. It is empty for a request with its call.")
    source: Source = Field(description="What it was learned from.")
    at: datetime = Field(description="When it was learned or last edited, in real time.")
    user: str | None = Field(description="Whose it is. With none, it is the owner's and serves everybody.")
    shared: bool = Field(description="Whether the owner has let it reach every user's prompts.")
    trusted: bool = Field(description="False if it may hold a stranger's text.")
    helped: int = Field(description="How often the model was shown it, and its tool then worked at once.")
    failed: int = Field(description="How often its tool then failed, or the run was rated bad.")
    state: LessonState = Field(description="It fades after failures, and is set aside if its tool changes.")
