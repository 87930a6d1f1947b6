"""What passes through the scene graph, and what its nodes get as their LangGraph context."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated

from langgraph.channels import EphemeralValue
from typing_extensions import TypedDict

from kaiverse.base.transcript import SCENE_MARK, Line, Reply
from kaiverse.nodes.conversation.context import ConversationContext
from kaiverse.nodes.conversation.state import Request
from kaiverse.storage.scenes import SceneStore

Chooser = Callable[[Line, list[str], list[Line]], Sequence[str] | None]
"""Gets a user's line, the names of those present and the earlier lines. Gives who answers, or None."""


class SceneInput(TypedDict, total=False):
    text: Annotated[str, EphemeralValue]
    """What a user says."""
    turns: Annotated[int, EphemeralValue]
    """Or, in its place, how many lines the residents say among themselves."""
    user: str | None
    name: Annotated[str | None, EphemeralValue]
    context: Annotated[str | None, EphemeralValue]
    instructions: str | None
    stream: bool
    """Whether to send {"speaker", "text"} for each piece of a line to LangGraph's custom stream."""


class SceneOutput(TypedDict):
    lines: list[Line]


class SceneState(SceneInput, total=False):
    present: list[str]
    heard: Line | None
    """The user's line, or None when the residents talk among themselves."""
    situation: str | None
    turns_left: int
    speakers: list[str]
    """Who has yet to speak, the next first."""
    lines: list[Line]


@dataclass(frozen=True)
class SceneContext:
    id: str
    store: SceneStore
    present: Callable[[], list[str]]
    chooser: Chooser | None
    context_of: Callable[[str], ConversationContext]
    ask: Callable[[str, Request, Callable[[str], object] | None], Reply]

    @property
    def thread(self) -> str:
        """The thread in which each resident keeps its turns with each user of this scene."""
        return SCENE_MARK + self.id
