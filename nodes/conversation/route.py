"""ROUTE: decide which branch answers a message."""

from langchain_core.messages import convert_to_messages
from langgraph.runtime import Runtime
from langgraph.types import Command

from kaiverse.base.errors import InputError
from kaiverse.base.transcript import Turn
from kaiverse.language.model import Usage
from kaiverse.language.router import Route
from kaiverse.language.text import checked
from kaiverse.nodes.conversation.care import care_check
from kaiverse.nodes.conversation.context import ConversationContext
from kaiverse.nodes.conversation.parts import asked_of_run, parts_of
from kaiverse.nodes.conversation.state import ConversationState
from kaiverse.planning.opening import checked_thread, checked_user
from kaiverse.planning.waiting import drop_offer, waiting_run
from kaiverse.speech.listening.dividing import MAX_CLAUSES, part_for, route_by_parts
from kaiverse.speech.listening.routing import SURE, route_of
from kaiverse.speech.parts import Part
from kaiverse.speech.phrases import heard, holds
from kaiverse.tools.builtin.knowledge import THAT, takes_back

ROLES = {"human": "user", "ai": "assistant"}
TURNS_BACK = 50
OF_WORK = ("last_run", "abilities")
"""Topics that the transcript and the tools answer, which only WORLD shows in full."""
MAY_ANSWER = ("acknowledge", "thanks", "farewell", "compliment", "apology", "insult")
OF_TIMES = ("plans", "clock", "since")


def route(state: ConversationState, runtime: Runtime[ConversationContext]) -> Command[str]:
    """With no model, a mixed message goes to both branches. A command costs less than a conditional edge."""
    context, given = runtime.context, _given(runtime.context, state)
    state, deps = state | given, context.deps
    message, user, thread = (
        state["message"],
        checked_user(state.get("user")),
        checked_thread(state.get("thread")),
    )
    given |= care_check(context, state)
    if given["concern"] or given["care_follow_up"]:
        return Command(update=given, goto="CARE")
    now = context.life.state(context.name)
    context.life.feel(context.name, "message")
    if chosen := _chosen(context, message, user):
        parts = [chosen]
    elif _takes_back_a_fact(context, message, user, thread):
        # The router takes "forget that" for "never mind", which would leave the fact.
        parts = [Part(message if context.model_reads else f"forget {THAT}", "WORLD")]
    elif context.model_reads:
        last = context.lattice.transcript(user, thread).recent(1)
        label = route_for_model(context, message, user, last[0] if last else None).label
        parts = [
            Part(message, label, context.router.topic(message, context.name) if label == "SELF" else None)
        ]
    else:
        parts = parts_of(context, state)
    goal = next((part.text for part in parts if part.is_goal), None) if context.acts else None
    if goal is None:
        drop_offer(deps, waiting_run(deps, user, thread))
    # With a checkpointer, the state still holds the last turn's answers.
    update: ConversationState = {
        "own_answers": [],
        "run": None,
        "turn": None,
        "usage": Usage(),
        "streamed": "",
    }
    update |= given | {"parts": parts, "now": now, "last_run": asked_of_run(context, state, parts)}
    branches = ["SELF"] * any(part.label == "SELF" for part in parts) + [it.node for it in parts if it.node]
    if goal:
        update |= {"goal": goal, "whole_message": message}
        branches.append("WORLD")
    return Command(update=update, goto=branches or "SPEAK")


def _takes_back_a_fact(
    context: ConversationContext, message: str, user: str | None, thread: str | None
) -> bool:
    """After a turn that also did or offered something, "forget it" may mean that."""
    if not (context.acts and takes_back(message) and context.lattice.just_told(user, thread)):
        return False
    calls = [call for turn in context.lattice.transcript(user, thread).recent(1) for call in turn.calls]
    return context.model_reads or all(
        it.tool in ("remember", "memory_query", "lattice_query") for it in calls
    )


def route_for_model(context: ConversationContext, message: str, user: str | None, last: Turn | None) -> Route:
    """SELF only when that is sure. WORLD can simply reply too, so every doubt goes there."""
    whole = route_of(context, message, user)
    if whole.label == "WORLD" or whole.confidence == 1:
        return whole
    clauses, topic = context.read(message).clauses, context.router.topic(message, context.name)
    asks = any(clause.kind == "question" for clause in clauses)
    answers = last is not None and (topic in MAY_ANSWER or (not asks and "?" in last.reply))
    follows_work = last is not None and bool(last.calls) and topic in OF_TIMES
    # "What are your plans?" only asks. "Will you go?" and "are you free at 7?" want something.
    requests = topic in OF_TIMES and not holds(heard(message), "wh")
    mixed = len(clauses) > MAX_CLAUSES or (
        len(clauses) > 1 and any(route_of(context, it.text, user).label == "WORLD" for it in clauses)
    )
    if whole.confidence < SURE or topic in OF_WORK or answers or follows_work or requests or mixed:
        return Route(label="WORLD", confidence=0.5)
    return whole


def route_alone(context: ConversationContext, message: str, user: str | None) -> Route:
    """Where this node would send a message that opens a talk."""
    message, user = checked(message, "message"), checked_user(user)
    if context.care.concern(message, ask_model=False):
        return Route(label="SELF", confidence=1.0)
    if chosen := _chosen(context, message, user):
        return Route(label=chosen.label, confidence=1.0)
    if context.model_reads:
        return route_for_model(context, message, user, None)
    return route_by_parts(context, message, user)


def _chosen(context: ConversationContext, message: str, user: str | None) -> Part | None:
    """The whole message as one part, if the owner's router says where it goes."""
    match context.extensions.choice(context.name, user, message):
        case None:
            return None
        case "SELF":
            return Part(message, "SELF", context.router.topic(message, context.name))
        case "WORLD":
            return Part(message, "WORLD") if context.model_reads else part_for(context, message, "WORLD")
        case node:
            return Part(message, "WORLD", node=node)


def _given(context: ConversationContext, state: ConversationState) -> ConversationState:
    """The message, which a parent graph may give as the last of its `messages`."""
    if not state.get("messages") or (state.get("message") and not _is_left_over(context, state)):
        stale: ConversationState = {"history": None} if state.get("from_messages") else {}
        return stale | {"message": checked(state.get("message", ""), "message"), "from_messages": False}
    *earlier, last = convert_to_messages(state["messages"])
    if last.type != "human":
        raise InputError("The last of the messages must be the user's.")
    history = [(ROLES[it.type], str(it.text)) for it in earlier if it.type in ROLES]
    return {"message": checked(str(last.text), "message"), "history": history or None, "from_messages": True}


def _is_left_over(context: ConversationContext, state: ConversationState) -> bool:
    """A checkpointer keeps `message` from an earlier turn. It has been answered, and `messages` has not."""
    last = state["messages"][-1]
    if isinstance(last, str) or convert_to_messages([last])[0].type != "human":
        return False
    transcript = context.lattice.transcript(checked_user(state.get("user")), state.get("thread"))
    answered = (turn.message for turn in transcript.recent(TURNS_BACK))
    return state.get("from_messages", False) or state["message"].strip() in answered
