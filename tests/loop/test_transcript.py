"""One transcript for each resident, user and thread."""

from datetime import timedelta
from itertools import pairwise, takewhile

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph

from kaiverse import Reply
from kaiverse.testing import call


def test_threads_and_users_are_apart(desk):
    leo, model = desk("All right.")
    leo.ask("is the ferry late?", "ann", thread="a")
    leo.ask("is the train late?", "ann")
    leo.ask("is the plane late?", "bob", thread="a")
    leo.ask("and now?", "ann", thread="a")
    assert [it.text for it in model.requests[-1][1:-1]] == ["is the ferry late?", "All right."]
    assert [it.message for it in leo.transcript("ann", "a")] == ["is the ferry late?", "and now?"]
    with pytest.raises(ValueError, match="thread"):
        leo.ask("hi", thread=" ")


def test_a_delivery_is_in_the_next_prompt_of_its_thread(desk, open_universe, hotel):
    hotel.note = "Rain"
    leo, _ = desk(call("do_later", what="weather", plan="read_note()", when="in 5 minutes"), "I will.")
    leo.ask("check the weather in 5 minutes", "ann", thread="a")
    open_universe(tools=hotel.tools).advance(timedelta(minutes=6))
    leo, model = desk("Yes.")
    leo.ask("should I bring a coat then?", "ann", thread="a")
    assert "Rain" in model.requests[-1][-2].text
    assert [it.kind for it in leo.transcript("ann", "a")] == ["talk", "delivery", "talk"]


def test_a_task_is_never_it_and_drops_no_open_question(open_universe, home):
    def water_plants() -> str:
        """Water the plants."""
        return "Watered."

    universe = open_universe(tools=[water_plants])
    leo = universe["Leo"]
    leo.ask("water the plants every 2 minutes", "ann")
    leo.ask("what is 7 * 8", "ann")
    universe.advance(timedelta(minutes=3))
    assert leo.ask("save it to a file", "ann").run.status == "needs_input"
    universe.advance(timedelta(minutes=3))
    assert leo.ask("a.txt", "ann").run.value == "56"


def long_talk(desk, turns):
    def model(messages):
        return "SUMMARY of the ferry." if len(messages) == 1 else "A long answer. " * 20

    instructions = "Never cancel on Sundays. " * 200
    leo, calling = desk(model, prompt_chars=20_000, residents=[{"name": "Leo", "instructions": instructions}])
    for number in range(turns):
        leo.ask(f"is ferry {number} late?", "ann")
        leo._agent_context.summarise.wait()
    prompts = [text for text, sent in zip(calling.prompts, calling.requests, strict=True) if len(sent) > 1]
    assert all(instructions.strip() in it and len(it) < 20_000 for it in prompts)
    return leo, prompts


def test_a_long_talk_keeps_its_prefix_and_gives_way_to_a_summary(desk):
    _, prompts = long_talk(desk, 50)
    shared = [
        len([*takewhile(bool, map(str.__eq__, first, second))]) / len(first)
        for first, second in pairwise(prompts)
    ]
    assert sum(it < 0.7 for it in shared) <= 4
    assert "SUMMARY" in prompts[-1] and "Summarise" not in prompts[-1]


def test_forgetting_erasure_and_export_cover_the_summary(desk, open_universe):
    leo, _ = long_talk(desk, 32)
    universe = open_universe()
    leo = universe["Leo"]
    assert "SUMMARY" in universe.export_user("ann")
    leo.memory.forget(leo.memory.remember("My locker code is 48213", "ann"))
    assert "SUMMARY" not in universe.export_user("ann")
    universe.erase_user("ann")
    assert leo.transcript("ann") == []


def test_the_present_turn_is_never_cut(desk):
    leo, model = desk("All right.", prompt_chars=2_000)
    leo.ask(message := "is the ferry late? " * 400)
    assert message.strip() in model.prompts[0]


def test_under_a_checkpointer_an_old_message_is_not_answered_again(desk, hotel):
    class Either(MessagesState):
        message: str
        reply: Reply

    leo, model = desk(call("send_email", to="a@example.org", body="Hi"), "Sent.", "Paris.")
    builder = StateGraph(Either).add_node("leo", leo.conversation_graph).add_edge(START, "leo")
    graph, thread = builder.compile(checkpointer=InMemorySaver()), {"configurable": {"thread_id": "1"}}
    graph.invoke({"message": "email Hi to a@example.org"}, thread)
    for question in ("what is the capital of France?", "and of Spain?"):
        graph.invoke({"messages": [("user", question)]}, thread)
        assert model.prompts[-1].endswith(question)
    assert len(hotel.effects()) == 1


def test_a_clients_history_gets_its_calls_back(desk):
    leo, model = desk(call("list_stays", guest_id=7), "Three stays.")
    leo.ask("list guest 7's stays")
    history = [("user", "list guest 7's stays"), ("assistant", "Three stays.")]
    leo.conversation_graph.invoke({"message": "which are booked?", "history": history})
    assert '"S3"' in model.prompts[-1]
