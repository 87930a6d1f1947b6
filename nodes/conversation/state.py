"""What passes through the conversation graph, and how a turn enters and leaves it."""

from collections.abc import Sequence
from secrets import token_hex
from typing import Annotated, Any, NotRequired

from langchain_core.messages import AIMessage, convert_to_messages
from langgraph.channels import EphemeralValue
from langgraph.config import get_stream_writer
from typing_extensions import TypedDict

from kaiverse.base.errors import InputError
from kaiverse.base.life import SelfState
from kaiverse.base.runs import Run
from kaiverse.base.transcript import Reply, Turn, Usage
from kaiverse.conversation.local_replier import Answer, Part
from kaiverse.conversation.prompt import Asked, Extras
from kaiverse.conversation.voice import Stream
from kaiverse.language.care import Concern
from kaiverse.language.text import checked
from kaiverse.nodes.conversation.context import ConversationContext
from kaiverse.planning.opening import checked_thread, checked_user

ROLES = {"human": "user", "ai": "assistant"}
TURNS_BACK = 50


class Request(TypedDict):
    message: NotRequired[str]
    messages: NotRequired[Annotated[Sequence[Any], EphemeralValue]]
    """In place of `message`, a parent graph's messages. The last is answered."""
    user: NotRequired[str | None]
    thread: NotRequired[str | None]
    instructions: NotRequired[str | None]
    """A client's system text, for the model."""
    history: NotRequired[Sequence[tuple[str, str]] | None]
    """A client's own (role, text) turns, which the model sees in place of the stored ones."""
    stream: NotRequired[bool]
    """Whether to send the reply's pieces to LangGraph's custom stream."""
    context: NotRequired[Annotated[str | None, EphemeralValue]]
    """The situation, for this turn's prompt alone."""
    images: NotRequired[Annotated[Sequence[Any] | None, EphemeralValue]]
    output: NotRequired[Annotated[dict[str, Any] | None, EphemeralValue]]
    """The JSON schema that the reply must fit."""
    speaker: NotRequired[Annotated[str, EphemeralValue]]
    """In a scene, the name under which the user speaks."""


class Response(TypedDict):
    reply: Reply
    messages: NotRequired[Annotated[Sequence[Any], EphemeralValue]]
    """The reply as a message, if `messages` was what it answered."""


class ConversationState(Request, total=False):
    from_messages: bool
    extras: Extras
    within_limits: bool
    passed_on: Reply | None
    """What this resident said before a colleague took over, if it said anything."""
    concern: Concern | None
    care_follow_up: int
    care_usage: Usage
    """What the care check's question to the model consumed, if it asked one."""
    parts: list[Part]
    now: SelfState
    """The state as the message found it, before any run made it Working."""
    node: str
    """The owner's node that answers, if their router named one."""
    answer: Answer | None
    goal: str
    whole_message: str
    run: Run | None
    turn: Turn | None
    """What the run has put in the transcript."""
    usage: Usage
    streamed: str
    spoken: Annotated[Any, EphemeralValue]
    """The reply as a message, for LangGraph's stream of messages."""
    reply: Reply


def new_turn(context: ConversationContext, state: ConversationState) -> ConversationState:
    """Check the request, and clear what a checkpointer has kept of the last turn."""
    checked_user(state.get("user"))
    checked_thread(state.get("thread"))
    fresh: ConversationState = {"answer": None, "run": None, "turn": None, "usage": Usage(), "streamed": ""}
    fresh |= {"extras": Extras.given_in(state), "passed_on": None}
    if not state.get("messages") or (state.get("message") and not _is_left_over(context, state)):
        if state.get("from_messages"):
            fresh["history"] = None
        return fresh | {"message": checked(state.get("message", ""), "message"), "from_messages": False}
    *earlier, last = convert_to_messages(state["messages"])
    if last.type != "human":
        raise InputError("The last of the messages must be the user's.")
    fresh["history"] = [(ROLES[it.type], str(it.text)) for it in earlier if it.type in ROLES] or None
    return fresh | {"message": checked(str(last.text), "message"), "from_messages": True}


def _is_left_over(context: ConversationContext, state: ConversationState) -> bool:
    """A checkpointer keeps `message` from an earlier turn. It has been answered, and `messages` has not."""
    last = state["messages"][-1]
    if isinstance(last, str) or convert_to_messages([last])[0].type != "human":
        return False
    turns = context.lattice.transcript(state.get("user"), state.get("thread")).recent(TURNS_BACK)
    return state.get("from_messages", False) or any(it.message == state["message"].strip() for it in turns)


def asked_in(state: ConversationState) -> Asked:
    turn = state.get("turn")
    return Asked(
        message=state["message"],
        user=state.get("user"),
        thread=state.get("thread"),
        turn=turn.id if turn else 0,
        instructions=state.get("instructions"),
        history=state.get("history"),
        extras=state["extras"],
    )


def stream_of(state: ConversationState) -> Stream:
    return Stream(get_stream_writer() if state.get("stream") else None, state.get("streamed", ""))


def response(name: str, state: ConversationState, reply: Reply) -> dict[str, Any]:
    reply.speaker = reply.speaker or name
    spoken = AIMessage(reply.text, id=token_hex(8), name=reply.speaker)
    return {"reply": reply} | ({"messages": [spoken]} if state["from_messages"] else {"spoken": spoken})
