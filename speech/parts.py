"""The parts of a message, and the answer to each."""

from dataclasses import dataclass
from typing import Literal

from kaiverse.language.router import Label, Topic

Subject = Topic | Literal["before", "after", "place_reason", "again"]
"""A topic of the router's, or one that only a follow-up can have."""


@dataclass(frozen=True)
class Part:
    """One thing that a message asks."""

    text: str
    label: Label
    topic: Subject | None = None
    """None on a WORLD part that is a goal for the agent graph."""
    about: str | None = None
    """The colleague whose state is asked for."""
    at: float | None = None
    """For a follow-up, the past moment that the last reply spoke of."""
    node: str | None = None
    """The owner's node that answers it."""

    @property
    def is_goal(self) -> bool:
        return self.label == "WORLD" and self.topic is None and self.node is None

    @property
    def explains(self) -> bool:
        """Whether it asks why the last run went as it did."""
        return self.label == "WORLD" and self.topic is not None and self.about is None


@dataclass(frozen=True)
class Answer:
    """The true answer to a part, and what a model's wording of it is held to."""

    text: str
    keep: tuple[str, ...] = ()
    """Facts that a wording must hold."""
    verdict: bool | None = None
    """Yes or no, where that was asked."""
    at: float | None = None
    """The past moment that it speaks of."""
    wording: Literal["state", "result", "open", "fixed", "model"] = "state"
    """A model may reword the state or a run's result, answer an open question itself, or not speak. Or the
    words are the model's already."""
    trusted: bool = False
    """Whether it was made with no stranger's text in view."""
    cells: tuple[str, ...] = ()
    """The ids of the user's facts and episodes that it tells."""
