"""The conversation against a real model. Run with `-s` to read the replies."""

from datetime import timedelta
from random import Random

import pytest

from kaiverse import tool

pytestmark = pytest.mark.live

ASKED = ["what are you doing?", "where are you?", "how do you feel?", "why are you doing that?"]


def ask(universe, message, user="ann"):
    reply = universe["Leo"].ask(message, user=user)
    print(f"\n> {message}\n{reply.text}")
    return reply


@pytest.mark.parametrize("universe", [{"voice": "strict"}], indirect=True)
def test_self_answers_cost_one_call_and_keep_the_places_name(universe):
    """The strict voice holds a model to names and numbers only, so the rest is there to be read."""
    random = Random(1)
    for number, message in enumerate(ASKED):
        universe.advance(timedelta(minutes=random.randint(20, 200)))
        place = universe["Leo"].state.location
        reply = ask(universe, message, user=f"user {number}")
        assert (reply.route, reply.tools_used, reply.usage.calls) == ("SELF", [], 1)
        assert reply.usage.output_tokens > 0
        assert "where" not in message or place.split()[-1].lower() in reply.text.lower()


@pytest.mark.parametrize("universe", [{"voice": "strict"}], indirect=True)
def test_a_conversation(universe):
    assert ask(universe, "hello!").route == "SELF"
    assert "AI" in ask(universe, "are you conscious?").text
    assert ask(universe, "how was the concert?").tools_used == []
    assert "399" in ask(universe, "what is 19 * 21?").text
    assert ask(universe, "remember that the ladder is in the shed").run.done
    assert "shed" in ask(universe, "where is the ladder?").run.outcome
    assert ask(universe, "how do you boil an egg?").usage.output_tokens > 0
    assert not ask(universe, "order me a taxi").run.done


def test_a_streamed_reply(universe):
    request = {"message": "what is the capital of France?", "stream": True}
    events = list(universe["Leo"].conversation_graph.stream(request, stream_mode=["custom", "values"]))
    reply = events[-1][1]["reply"]
    assert "".join(piece for mode, piece in events if mode == "custom") == reply.text
    assert reply.usage.output_tokens > 0


def test_a_goal_of_two_steps(universe):
    reply = ask(universe, "work out 12 * 12, then save the result in total.txt")
    assert reply.run.done
    assert (universe.user_folder("ann") / "total.txt").read_text().strip() == "144"


@tool(approval=True)
def order_taxi(address: str) -> str:
    """Order a taxi to an address."""
    raise AssertionError("nobody approved this")


@pytest.mark.parametrize(
    "universe", [{"planning": "auto", "max_tokens": 100, "tools": [order_taxi]}], indirect=True
)
def test_whatever_the_model_calls_the_run_ends_or_waits(universe):
    run = universe["Leo"].run("order a taxi to 4 Mill Lane", user="ann")
    print(f"\n{run.plan}\n[{run.status}, planned by {run.planned_by}] {run.outcome}")
    assert run.model_calls >= 1
    assert run.status != "running"
    assert run.outcome
    assert "order_taxi" not in [step.tool for step in run.steps]
