"""The interface of the replier that stands in for a model. Only the wiring knows its implementation."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from kaiverse.base.life import SelfState
from kaiverse.base.runs import Run
from kaiverse.base.transcript import Label, Line
from kaiverse.conversation.prompt import Asked
from kaiverse.language.router import Route
from kaiverse.language.topics import Topic
from kaiverse.planning.waiting import Waiting


@dataclass(frozen=True)
class Part:
    """One thing that a message asks."""

    text: str
    label: Label
    topic: Topic | None = None
    """None if the part is a goal for the agent graph."""
    chance: float = 1.0
    """That of its topic."""


def route_of_parts(parts: Sequence[Part]) -> Label:
    return "SELF" if all(part.label == "SELF" for part in parts) else "WORLD"


@dataclass(frozen=True)
class Answer:
    """The text of a reply, and what SPEAK must know about it."""

    text: str
    wording: Literal["facts", "open", "fixed"] = "facts"
    """A model may reword facts, and answer an open question in its own way. Fixed text is sent as it is."""
    trusted: bool = False
    """Whether it was made with no stranger's text in view."""
    cells: tuple[str, ...] = ()
    """The ids of the user's memories that it quotes. Forgetting one of them erases the reply."""
    topic: Topic | None = None
    """What it is about, so that a follow-up such as "why?" can go on from it."""
    at: float | None = None
    """The past moment that it speaks of, for a follow-up such as "and before that?"."""


class LocalReplier(Protocol):
    """Replies for one resident with no model."""

    def route(self, message: str, user: str | None) -> Route:
        """Return the route that the reply would have if this message opened a conversation."""

    def divide(self, asked: Asked, waiting: Waiting | None) -> list[Part]:
        """Divide a message into parts, of which at most one is a goal. It may answer the waiting run."""

    def reply(self, asked: Asked, parts: Sequence[Part], state: SelfState, run: Run | None) -> Answer:
        """Answer all the parts, given the state as the message found it and the run of its goal."""

    def small_talk(self, others: Sequence[str], earlier: Sequence[Line]) -> str:
        """Return the resident's next line to these colleagues, from what is public of their lives."""

    def meeting_lines(self, names: Sequence[str], told: Sequence[tuple[str, str]]) -> list[tuple[str, str]]:
        """Return the (speaker, text) lines of a past meeting, given what each of the two told there."""
