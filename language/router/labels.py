"""What the router can say of a message."""

from typing import Literal, get_args

from pydantic import BaseModel, Field

from kaiverse.base.errors import InputError
from kaiverse.base.transcript import Label

Topic = Literal[
    "greeting", "thanks", "farewell", "acknowledge", "compliment", "insult", "apology",
    "activity", "place", "mood", "energy", "reason", "since", "company", "past", "last_run",
    "reading", "dream", "musing", "plans", "sleep", "clock",
    "identity", "nature", "origin", "job", "home", "interests", "abilities", "personal",
    "news", "source", "relationship", "secret",
]  # fmt: skip
TOPICS: tuple[Topic, ...] = get_args(Topic)


class Route(BaseModel):
    """Where a message goes."""

    label: Label = Field(description="SELF is answered from the resident's state, WORLD by the agent graph.")
    confidence: float = Field(description="How likely the label is, from 0.5 to 1.")


def as_label(value: object, where: str) -> Label:
    """A label in any letter case."""
    match str(value).strip().upper():
        case "SELF":
            return "SELF"
        case "WORLD":
            return "WORLD"
    raise InputError(f"{where}: the label must be SELF or WORLD, not {str(value)[:40]!r}.")
