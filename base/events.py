"""The events that subscribers to a universe receive."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, Field

EventKind = Literal[
    "presence", "meeting", "dream", "prediction", "goal", "run", "wish", "care", "error", "announcement"
]


class MindEvent(BaseModel):
    """Something that happened to a resident. It never holds a user's words.

    Args:
        id: Increases by one with each event.
        at: When it happened, by the universe's clock.
        kind: The type of event.
        resident: Whom it happened to.
        text: A one-sentence description.
        data: Details that depend on `kind`.
    """

    id: int = Field(description="Rises by one with each event.")
    at: datetime = Field(description="When it happened, by the universe's clock.")
    kind: EventKind = Field(description="What sort of thing happened.")
    resident: str = Field(description="Whom it happened to.")
    text: str = Field(description="One readable sentence.")
    data: dict[str, Any] = Field(description="The details, which depend on the kind.")
