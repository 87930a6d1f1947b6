"""The conversation graph.

message ─► ROUTE ─┬─ SELF ──► answer from live state, no tool ─┬─► SPEAK
                  ├─ WORLD ─► agent graph ─────────────────────┘
                  └─ CARE ──► a caring reply, no tool

A thread that has been passed on goes to HAND-OFF: from ROUTE, or from SPEAK in the turn that passes it.
"""

from langgraph.graph import END, START
from langgraph.graph.state import CompiledStateGraph

from kaiverse.graphs.agent import AgentGraph
from kaiverse.graphs.binding import BoundGraph
from kaiverse.nodes.conversation.added import added
from kaiverse.nodes.conversation.care import care
from kaiverse.nodes.conversation.context import ConversationContext
from kaiverse.nodes.conversation.hand_off import hand_off
from kaiverse.nodes.conversation.route import route
from kaiverse.nodes.conversation.self import answer_self
from kaiverse.nodes.conversation.speak import speak
from kaiverse.nodes.conversation.state import ConversationState, Request, Response

ConversationGraph = CompiledStateGraph[ConversationState, ConversationContext, Request, Response]


def build_conversation_graph(context: ConversationContext, agent: AgentGraph | None) -> ConversationGraph:
    graph = BoundGraph(context, ConversationState, Request, Response)
    branches = ("SELF", *["WORLD"] * bool(agent), *context.extensions.nodes)
    graph.add_node("ROUTE", route, destinations=(*branches, "SPEAK", "CARE", "HAND-OFF"))
    graph.add_node("CARE", care)
    graph.add_node("SELF", answer_self)
    graph.add_node("SPEAK", speak, destinations=("HAND-OFF", END))
    graph.add_node("HAND-OFF", hand_off)
    if agent:
        graph.add_node("WORLD", agent)
    for name in context.extensions.nodes:
        graph.add_node(name, added)

    graph.add_edge(START, "ROUTE")  # ROUTE itself names what comes next: one branch, CARE, or SPEAK at once.
    for branch in branches:
        graph.add_edge(branch, "SPEAK")
    graph.add_edge("HAND-OFF", END)
    graph.add_edge("CARE", END)
    return graph.compile(name="conversation")
