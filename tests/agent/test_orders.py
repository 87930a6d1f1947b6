"""Only an order has effects, and only an answer completes a waiting run."""

from functools import lru_cache, partial
from typing import Annotated, Literal

import pytest

CALLS = []


def cancel_order(order_id: str) -> str:
    """Cancel an order."""
    CALLS.append(order_id)
    return "Cancelled"


def get_weather(city: str) -> str:
    """Get the current weather for a city."""
    CALLS.append(city)
    return "Sunny"


def set_timer(minutes: int) -> str:
    """Start a countdown timer."""
    CALLS.append(minutes)
    return "Started"


def send_sms(recipient: str, message: str) -> str:
    """Send a text message."""
    CALLS.append(message)
    return "Sent"


def word_count(text: str) -> int:
    """Count the words in a text."""
    return len(text.split())


@pytest.fixture
def leo(open_universe, work):
    CALLS.clear()
    return open_universe(tools=[cancel_order, get_weather, set_timer, send_sms, word_count])["Leo"]


def test_questions_remarks_and_other_matters_call_nothing(leo):
    for goal in (
        "should I cancel order A123?",
        "why was order A123 cancelled?",
        "I cancelled order A123 yesterday",
        "cancel my flight BA123",
        "what's the population of Oslo?",
        "stop the timer",
    ):
        assert (leo.run(goal).done, CALLS) == (False, []), goal
    assert leo.run("it's too late now, so cancel order A123").done


def test_talk_of_music_plays_nothing(open_universe):
    def play_song(title: str) -> str:
        """Play a song."""
        return f"Playing {title}"

    leo = open_universe(tools=[play_song])["Leo"]
    for goal in ("who wrote the song Yesterday?", "I play the cello", "I love the song Yesterday"):
        assert "play_song" not in [step.tool for step in leo.run(goal).steps], goal
    for goal in ("play Yesterday", "I'd love to hear the song Yesterday", "can I hear the song Yesterday?"):
        run = leo.run(goal)
        assert (run if run.done else leo.run("yes")).outcome == "Playing Yesterday", goal


def test_a_question_keeps_the_case_of_options_and_initials(open_universe):
    def open_account(currency: Literal["USD", "EUR"], holder: Annotated[str, "ID of the holder."]) -> str:
        """Open a bank account."""
        return "Opened"

    outcome = open_universe(tools=[open_account])["Leo"].run("open a bank account").outcome
    assert "(USD or EUR)" in outcome
    assert "(ID of the holder)" in outcome


def test_only_an_answer_completes_a_waiting_run(leo):
    for goal, others, answer, value in (
        ("what's the weather?", ["I'm hungry", "nice one"], "I'm in Oslo", "Oslo"),
        ("set a timer", ["I have 2 cats", "book a taxi for 3 people"], "make it 5 minutes", 5),
        ("text Ana", ["thanks", "order me a taxi"], "buy milk", "buy milk"),
    ):
        CALLS.clear()
        for message in (*others, answer):
            assert leo.run(goal).status == "needs_input"
            leo.run(message)
        assert [value] == CALLS


def test_a_files_name_is_not_taken_for_its_text(leo, work):
    (work / "a.txt").write_text("one small step")
    assert not leo.run("count the words in a.txt").done
    assert leo.run("read a.txt and count the words in it").steps[-1].observation == "3"


@pytest.mark.parametrize("answer", [False, {"error": "too late"}, "Error: too late"])
def test_a_failure_that_is_returned_is_no_success(open_universe, answer):
    def cancel_order(order_id: str):
        """Cancel an order."""
        return answer

    assert open_universe(tools=[cancel_order])["Leo"].run("cancel order A1").status == "failed"


def keyed(key: str, city: str, /) -> str:
    """Get the weather for a city."""
    return f"{key} {city}"


class Forecaster:
    async def __call__(self, city: str) -> str:
        """Get the weather for a city."""
        return f"k {city}"


@pytest.mark.parametrize("given", [partial(keyed, "k"), partial(lru_cache(keyed), "k"), Forecaster()])
def test_any_callable_is_a_tool(open_universe, given):
    assert open_universe(tools=[given])["Leo"].run("weather in Oslo").outcome == "k Oslo"
