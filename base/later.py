"""Scheduled jobs, and the inbox messages that they produce."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field


class Job(BaseModel):
    """A reminder or a task that one user has scheduled, or a promise made to them.

    Args:
        id: The id to pass to `cancel_job`.
        kind: A "reminder" only sends a message. A "task" calls tools. A "promise" is to go somewhere.
        text: What to say or do.
        next_at: When it is next due.
        repeats: How it repeats, in words, or None if it runs once.
        zone: The time zone of its schedule.
    """

    id: str = Field(description="Pass it to `cancel_job`.")
    kind: Literal["reminder", "task", "promise"] = Field(
        description="A reminder is only said, a task calls tools, and a promise is to go somewhere."
    )
    text: str = Field(description="What to say or to do.")
    next_at: datetime = Field(description="When it next falls due.")
    repeats: str | None = Field(description="How it repeats, in words; None if it is done once.")
    zone: str = Field(description="The time zone whose clock it keeps.")


class Message(BaseModel):
    """A message that a resident sends to a user's inbox: a reminder, a task's result, or a question.

    Args:
        id: Later messages have higher ids.
        at: When it was sent, by the universe's clock.
        text: What it says.
        user: Whom it is for.
        run_id: The run that it reports on, if any.
        reminder: If it is a reminder, the words that were asked for. Otherwise "".
    """

    id: int = Field(description="A later message has a higher one.")
    at: datetime = Field(description="When it was sent, by the universe's clock.")
    text: str = Field(description="What it says.")
    user: str | None = Field(None, description="Whom it is for.")
    run_id: str | None = Field(None, description="The run that it reports, which may wait for approval.")
    reminder: str = Field("", description="If it is a reminder, the words that were asked for.")
