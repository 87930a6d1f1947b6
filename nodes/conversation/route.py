"""ROUTE: decide which node answers a message."""

from langgraph.runtime import Runtime
from langgraph.types import Command

from kaiverse.conversation.care import follow_up_number
from kaiverse.conversation.local_replier import Part, route_of_parts
from kaiverse.conversation.prompt import Asked
from kaiverse.conversation.routing import route_for_model
from kaiverse.language.router import Route
from kaiverse.language.text import checked
from kaiverse.nodes.conversation.context import ConversationContext
from kaiverse.nodes.conversation.state import ConversationState, asked_in, new_turn
from kaiverse.planning.hand_offs import had_the_message
from kaiverse.planning.opening import checked_user
from kaiverse.planning.waiting import Waiting, drop_offer, waiting_run
from kaiverse.tools.builtin.knowledge import takes_back


def route(state: ConversationState, runtime: Runtime[ConversationContext]) -> Command[str]:
    """Name the next node in a command, which costs less than a conditional edge."""
    context = runtime.context
    update = new_turn(context, state)
    asked = asked_in(state | update)

    # A scene or a colleague has let this message in already.
    is_new = not (asked.extras.speaker or had_the_message.get())
    with context.deps.tally(asked.user) as update["care_usage"]:
        admitted = context.care.admit(context.deps.meter, asked.message, asked.user, is_new_message=is_new)
        update["concern"], update["within_limits"] = admitted
    update["care_follow_up"] = 0 if update["concern"] else follow_up_number(context, asked)
    if update["concern"] or update["care_follow_up"]:
        return Command(update=update, goto="CARE")
    if context.holder(asked.user, asked.thread) != context.name:
        return Command(update=update, goto="HAND-OFF")

    update["now"] = context.life.state(context.name)
    context.life.feel(context.name, "message")
    waiting = waiting_run(context.deps, asked.user, asked.thread)
    choice = context.extensions.choice(context.name, asked.user, asked.message)
    parts = update["parts"] = _parts(context, asked, choice, waiting)
    goal = next((part.text for part in parts if part.topic is None), None)
    if goal and context.acts:
        return Command(update=update | {"goal": goal, "whole_message": asked.message}, goto="WORLD")

    drop_offer(context.deps, waiting)  # An offer lapses with any answer but yes.
    if choice and choice in context.extensions.nodes:
        return Command(update=update | {"node": choice}, goto=choice)
    return Command(update=update, goto="SELF" if route_of_parts(parts) == "SELF" else "SPEAK")


def _parts(
    context: ConversationContext, asked: Asked, choice: str | None, waiting: Waiting | None
) -> list[Part]:
    """A model gets the message whole, and so does the route or node that the owner's router chose."""
    message = asked.message
    if choice is None and (asked.extras.output is not None or (asked.extras.images and context.model_reads)):
        return [Part(message, "WORLD")]
    if choice is None and not context.model_reads:
        return context.replier.divide(asked, waiting)
    match choice or _route_with_model(context, asked):
        case "SELF":
            reading = context.read(message)
            return [Part(message, "SELF", reading.topic, reading.topic_chance)]
        case "WORLD":
            return [Part(message, "WORLD")]
    return [Part(message, "WORLD", "other")]  # It is for an added node, so it is no goal.


def _route_with_model(context: ConversationContext, asked: Asked) -> str:
    # "Forget that" reads like "never mind", but it must delete the fact that was just told.
    if takes_back(asked.message) and context.lattice.just_told(asked.user, asked.thread):
        return "WORLD"
    last = next(iter(context.lattice.transcript(asked.user, asked.thread).recent(1)), None)
    return route_for_model(context, asked.message, asked.user, last).label


def route_alone(context: ConversationContext, message: str, user: str | None) -> Route:
    """Return where this node would send a message that opens a conversation."""
    message, user = checked(message, "message"), checked_user(user)
    if context.care.concern(message, ask_model=False):
        return Route(label="SELF", confidence=1.0)
    if choice := context.extensions.choice(context.name, user, message):
        return Route(label="SELF" if choice == "SELF" else "WORLD", confidence=1.0)
    if context.model_reads:
        return route_for_model(context, message, user, None)
    return context.replier.route(message, user)
