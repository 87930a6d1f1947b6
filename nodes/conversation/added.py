"""A node that the owner added. Its function answers the whole message, and no model rewords that."""

from langgraph.runtime import Runtime

from kaiverse.base.data import storable
from kaiverse.base.errors import KaiverseError
from kaiverse.conversation.local_replier import Answer
from kaiverse.nodes.conversation.context import ConversationContext
from kaiverse.nodes.conversation.state import ConversationState


def added(state: ConversationState, runtime: Runtime[ConversationContext]) -> ConversationState:
    context, node = runtime.context, state["node"]
    text = context.extensions.nodes[node](context.name, state.get("user"), state["message"])
    if not isinstance(text, str) or not text.strip():
        raise KaiverseError(f"The node {node} must return the reply's text, not {text!r:.80}.")
    return {"answer": Answer(storable(text), "fixed")}
