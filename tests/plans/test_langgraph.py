"""The graphs inside LangGraph's own machinery."""

import asyncio
import operator
from typing import Annotated, TypedDict

import pytest
from hotel import BOTH, CANCEL_ALL
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command, interrupt

from kaiverse import Reply

THREAD = {"configurable": {"thread_id": "1"}}
GATED = {"tool_options": {"cancel_stay": {"approval": True}}}


class Talk(TypedDict, total=False):
    message: str
    reply: Reply


@pytest.fixture(autouse=True)
def _strict(monkeypatch, caplog):
    monkeypatch.setattr("langgraph._internal._serde.STRICT_MSGPACK_ENABLED", True)
    yield
    assert not [record for record in caplog.get_records("call") if "msgpack" in record.getMessage()]


def nested(node, state=Talk):
    saver = InMemorySaver(serde=JsonPlusSerializer(allowed_msgpack_modules=None))
    return StateGraph(state).add_node("leo", node).add_edge(START, "leo").compile(checkpointer=saver)


def test_the_agent_is_a_declared_subgraph_with_branches(desk):
    leo, _ = desk("1")
    assert dict(leo.conversation_graph.get_subgraphs()) == {"WORLD": leo.agent_graph}
    branching = {edge.source for edge in leo.agent_graph.get_graph().edges if edge.conditional}
    assert branching == {"THINK", "SELECT", "DONE"}


def test_each_update_is_its_own_moment(desk):
    updates = list(desk(CANCEL_ALL)[0].agent_graph.stream({"goal": "cancel all"}, stream_mode="updates"))
    runs = [update["ACT"]["run"] for update in updates if "ACT" in update]
    assert [(len(run.steps), run.status) for run in runs] == [(n, "running") for n in (1, 2, 3, 4)]


def test_the_stream_of_messages_holds_the_reply_and_no_plan(desk):
    graph = desk("math(expression='19 * 21')")[0].conversation_graph
    pieces = [it.text for it, _ in graph.stream({"message": "price 19 rooms at 21"}, stream_mode="messages")]
    assert pieces == ["399"]


def test_a_nested_conversation_pauses_for_each_approval(desk, hotel):
    plans = [CANCEL_ALL, CANCEL_ALL, "math(expression='2 + 2')"]
    graph = nested(desk(*plans, trust_tools=True, **GATED)[0].conversation_graph)
    (pause,) = graph.invoke({"message": "cancel all of Kim's stays"}, THREAD)["__interrupt__"]
    assert pause.value["arguments"] == {"stay_id": "S1"}
    assert "__interrupt__" in graph.invoke(Command(resume=True), THREAD)
    assert graph.invoke(Command(resume=True), THREAD)["reply"].run.done
    assert (hotel.effects(), len(hotel.calls)) == (BOTH, 4)
    assert graph.invoke({"message": "what is 2 + 2"}, THREAD)["reply"].run.value == 4


def test_a_nested_conversation_pauses_again_after_a_question_and_a_read_only_call(desk):
    options = {name: {"approval": True, "read_only": True} for name in ("find_guest", "list_stays")}
    leo, _ = desk("ask('Whose?')", CANCEL_ALL, tool_options=options)
    graph = nested(leo.conversation_graph)
    graph.invoke({"message": "cancel all of the stays"}, THREAD)
    assert "__interrupt__" in graph.invoke({"message": "kim@example.org"}, THREAD)
    assert "__interrupt__" in graph.invoke(Command(resume=True), THREAD)
    assert graph.invoke(Command(resume=True), THREAD)["reply"].run.done
    assert [run.status for run in leo.runs()] == ["done"]


def test_a_call_approved_from_outside_is_not_made_again_by_the_graph(desk, hotel):
    leo, _ = desk(CANCEL_ALL, **GATED)
    graph = nested(leo.conversation_graph)
    (pause,) = graph.invoke({"message": "cancel all of Kim's stays"}, THREAD)["__interrupt__"]
    leo.approve(pause.value["run"])
    with pytest.raises(ValueError, match="already"):
        graph.invoke(Command(resume=True), THREAD)
    assert leo.approve(pause.value["run"]).done
    assert hotel.effects() == BOTH


def test_ask_inside_a_node_gives_the_waiting_run_back(desk):
    leo, _ = desk(CANCEL_ALL, **GATED)
    graph = nested(lambda state: {"reply": leo.ask(state["message"])})
    assert (
        graph.invoke({"message": "cancel all of Kim's stays"}, THREAD)["reply"].run.status == "needs_approval"
    )


def test_a_tool_may_interrupt(desk, hotel):
    def pick_room() -> str:
        """Have a person pick a room."""
        return interrupt("Which room?")

    leo, _ = desk("cancel_stay(stay_id='S1')\npick_room()", tools=[pick_room])
    graph = nested(leo.conversation_graph)
    assert (
        graph.invoke({"message": "move Kim to a new room"}, THREAD)["__interrupt__"][0].value == "Which room?"
    )
    assert graph.invoke(Command(resume="12b"), THREAD)["reply"].run.value == "12b"
    assert hotel.effects() == BOTH[:1]
    assert "checkpointer" in leo.run("move Kim to a new room").outcome


def test_a_parent_with_messages(open_universe):
    graph = nested(open_universe()["Leo"].conversation_graph, MessagesState)
    graph.invoke({"messages": [("user", "what is 6 * 7?")]}, THREAD)
    messages = asyncio.run(graph.ainvoke({"messages": [("user", "now double it")]}, THREAD))["messages"]
    assert [(it.type, it.text) for it in messages[1::2]] == [("ai", "42"), ("ai", "84")]


def test_a_parents_own_messages_are_left_alone_beside_a_message(open_universe):
    class Both(Talk):
        messages: Annotated[list, operator.add]

    graph = nested(open_universe()["Leo"].conversation_graph, Both)
    assert graph.invoke({"message": "what is 6 * 7?", "messages": ["mine"]}, THREAD)["messages"] == ["mine"]
