import asyncio
import inspect
import threading
from datetime import timedelta

import pytest
from fakes import TextModel
from langgraph.checkpoint.memory import InMemorySaver

from kaiverse import KaiverseError, Universe


def test_the_three_graphs_need_no_config(open_universe, clock):
    universe = open_universe()
    leo = universe["Leo"]
    assert leo.agent_graph.invoke({"goal": "what is 6 * 7?"})["run"].outcome == "42"
    assert asyncio.run(leo.agent_graph.ainvoke({"goal": "6 * 8", "user": "u1"}))["run"].outcome == "48"
    assert leo.conversation_graph.invoke({"message": "wyd"})["reply"].route == "SELF"
    clock.advance(timedelta(minutes=1))
    universe.life_graph.invoke({})
    assert universe._core.life.ticks == 1


def test_short_spans_add_up_to_ticks(open_universe):
    universe = open_universe()
    for _ in range(9):
        universe.advance(timedelta(seconds=20))
    assert universe._core.life.ticks == 3


def test_idle_days_call_no_model(open_universe):
    model = TextModel(RuntimeError())
    universe = open_universe(model=model, agent_proactive=True)
    universe["Leo"].memory.remember_many(["the ladder is in the shed", "the shed is by the pond"])
    universe.advance(timedelta(days=1))
    assert len(universe["Leo"].history()) > 15
    assert model.prompts == []


@pytest.mark.parametrize("simulated", [False, True])
def test_start_ticks_until_close(open_universe, clock, simulated):
    universe = open_universe(clock=clock if simulated else None, tick_seconds=0.01)
    universe.start()
    while universe._core.life.ticks < 3:
        threading.Event().wait(0.01)
    universe.close()
    assert not [thread for thread in threading.enumerate() if thread.name == "kaiverse-life"]


def test_a_reply_streams(open_universe):
    pieces = []
    leo = open_universe(model=TextModel("Boil it for nine minutes."))["Leo"]
    reply = asyncio.run(leo.aask("how do you boil an egg", on_text=pieces.append))
    assert "".join(pieces) == reply.text == "Boil it for nine minutes."


def test_misuse_is_explained(home):
    with Universe(home) as universe:
        assert len(universe) == 9
        with pytest.raises(KaiverseError, match="SimulatedClock"):
            universe.advance(timedelta(hours=1))
        with pytest.raises(KeyError, match="no resident named 'Nobody'"):
            universe["Nobody"]
        with pytest.raises(KaiverseError, match="in use by process"):
            Universe(home)
    with pytest.raises(KaiverseError, match="closed"):
        universe["Leo"].ask("hi")


@pytest.mark.parametrize("user", ["", "x" * 100_000, 7], ids=["empty", "huge", "number"])
def test_every_method_refuses_a_bad_user(open_universe, user):
    universe = open_universe()
    leo, given = universe["Leo"], {"label": "SELF", "tool": None, "texts": ["The key is in the shed."]}
    methods = [
        it for owner in (universe, leo, leo.memory) for it in inspect.getmembers(owner, inspect.ismethod)
    ]
    tried = set()
    for name, method in methods:
        parameters = inspect.signature(method).parameters
        if name.startswith("_") or "user" not in parameters or inspect.iscoroutinefunction(method):
            continue
        needed = [key for key, it in parameters.items() if it.default is it.empty]
        with pytest.raises(ValueError, match="The user"):
            method(**{key: given.get(key, "where are you?") for key in needed} | {"user": user})
        tried.add(name)
    assert {"ask", "run", "remember", "erase_user"} <= tried


def test_a_checkpointed_thread_carries_nothing_over_from_the_last_turn(open_universe):
    leo, thread = open_universe()["Leo"], {"configurable": {"thread_id": "1"}}
    agent = leo.agent_graph.copy({"checkpointer": InMemorySaver()})
    assert [agent.invoke({"goal": goal}, thread)["run"].outcome for goal in ("1 + 1", "2 + 2")] == ["2", "4"]
    talk = leo.conversation_graph.copy({"checkpointer": InMemorySaver()})
    replies = [talk.invoke({"message": message}, thread)["reply"] for message in ("what is 1 + 1?", "wyd")]
    assert [(reply.route, reply.tools_used) for reply in replies] == [("WORLD", ["math"]), ("SELF", [])]
