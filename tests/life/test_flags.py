"""Each of a resident's variables, turned off, removes its behaviour from that resident alone."""

from datetime import timedelta

import pytest

from kaiverse.world.places import atlas

WORLDS = {world.name for world in atlas(())}


@pytest.fixture
def live(open_universe, monkeypatch):
    """Leo and Groq after some hours with one variable set, and the events of those hours."""

    def live(variable, value="0"):
        monkeypatch.setenv(variable, value)
        universe = open_universe(residents=["Leo", "Groq"])
        universe.advance(timedelta(hours=5))
        return universe["Leo"], universe["Groq"], universe._core.events.after(0, 1_000)

    return live


def test_live_selfstate(live):
    leo, groq, _ = live("LEO_LIVE_SELFSTATE")
    assert (leo.state.mood, leo.state.activity in ("idling", "working", "socializing")) == ("fine", True)
    assert leo.state.activity in leo.ask("what are you doing?").text
    assert groq.state.mood != "fine"


def test_live_self_in_prompt(live):
    leo, groq, _ = live("LEO_LIVE_SELF_IN_PROMPT")
    assert (leo.prompt_block(), leo.route("wyd").label) == ("", "WORLD")
    assert groq.route("wyd").label == "SELF"
    assert "[YOU RIGHT NOW]" in groq.prompt_block()


def test_lifeloop(live):
    leo, groq, _ = live("LEO_LIFELOOP")
    assert len(leo.history()) == 1
    assert len(groq.history()) > 3


def test_lifeloop_every_n(live):
    leo, groq, _ = live("LEO_LIFELOOP_EVERY_N", "120")
    own = [entry for entry in leo.history() if entry.kind != "meeting"]
    assert 1 < len(own) <= 3 < len(groq.history())


def test_world_presence(live):
    leo, groq, _ = live("LEO_WORLD_PRESENCE")
    assert WORLDS.isdisjoint(entry.location for entry in leo.history())
    assert leo.state.location in leo.ask("where are you?").text
    assert groq.state.location in WORLDS


def test_presence_feed(live):
    leo, _, events = live("LEO_PRESENCE_FEED")
    assert {event.resident for event in events if event.kind == "presence"} == {"Groq"}
    assert len(leo.history()) > 3
