"""Model-free answers about the resident agree with its state, its log and its sheet."""

import re
from datetime import UTC, datetime, timedelta
from random import Random
from zoneinfo import ZoneInfo

import pytest

from kaiverse import SimulatedClock, Universe
from kaiverse.base.errors import InputError

CHICAGO = ZoneInfo("America/Chicago")
WORLDS = ["Nexus Prime", "Terra Familiar", "Neon Grid", "Aether Wilds", "The Forge", "Void Archive"]


def entry_at(resident, moment):
    return [entry for entry in resident.history() if entry.started <= moment][-1]


@pytest.mark.parametrize("message", ["hey", "thanks!", "bye now", "sorry about that"])
def test_small_talk_calls_no_tool_and_volunteers_nothing(leo, say, message):
    state, text = leo.state, say(message)
    assert not any(fact in text for fact in (state.activity, state.location, state.mood))


def test_answers_agree_with_the_state_at_any_moment(tmp_path, clock):
    asked = {
        "whatcha up to": "activity",
        "whr r u": "location",
        "how do you feel?": "mood",
        "why are you doing that?": "reason",
    }
    random = Random(1)
    with Universe(tmp_path, residents=[{"name": "Leo"}], clock=clock, seed=2) as universe:
        leo = universe["Leo"]
        for _ in range(40):
            universe.advance(timedelta(minutes=random.randint(5, 70)))
            for message, field in asked.items():
                state, reply = leo.state, leo.ask(message)
                assert getattr(state, field) in reply.text
                assert (reply.route, reply.tools_used) == ("SELF", [])
                assert "woke" not in reply.text or state.status in ("Sleeping", "Dreaming")


def test_wording_varies_and_follows_the_seed(tmp_path):
    def replies(home):
        clock = SimulatedClock(datetime(2027, 3, 1, 12, tzinfo=UTC))
        with Universe(tmp_path / home, residents=[{"name": "Leo"}], clock=clock, seed=5) as universe:
            return [universe["Leo"].ask("where are you?").text for _ in range(10)]

    first = replies("a")
    assert first == replies("b")
    assert len(set(first)) > 2


def test_each_part_of_a_compound_question_is_answered(leo, say):
    state, text = leo.state, say("who are you, where are you and what are you doing?")
    assert text.index("Leo") < text.index(state.location)
    assert state.activity in text
    state, text = leo.state, say("What are you doing and where are you?")
    assert text.index(state.activity) < text.rindex(state.location)
    state, text = leo.state, say("what's your mood and location?")
    assert state.mood in text
    assert state.location in text


@pytest.mark.parametrize("world", WORLDS)
def test_a_yes_or_no_about_the_place_is_true(leo, say, world):
    text = say(f"are you in {world}?")
    assert text.startswith("Yes" if world == leo.state.location else "No")
    assert leo.state.location in text


def test_a_yes_or_no_about_sleep_is_true(say, lived):
    assert say("are you asleep?").startswith("No")
    assert say("are you awake?").startswith("Yes")
    assert re.search("sleeping|dreaming", say("were you asleep at 5am?"))
    assert lived["Kai Coder"].ask("are you asleep?").text.startswith("Yes")


@pytest.mark.parametrize(
    "message", ["how was the concert?", "did you enjoy the opera last night?", "did you go skiing?"]
)
def test_an_event_that_never_was_is_denied(say, message):
    assert "didn't" in say(message)


def test_a_false_premise_about_the_present_is_denied(leo, say):
    elsewhere = next(world for world in WORLDS if world != leo.state.location)
    text = say(f"why are you in {elsewhere}?")
    assert "not there" in text
    assert leo.state.location in text
    assert leo.state.activity in say("why are you sleeping?")


@pytest.mark.parametrize(
    ("when", "local"),
    [
        ("at 4am", (2, 4, 0)),
        ("at 10:30", (2, 10, 30)),
        ("an hour ago", (2, 14, 0)),
        ("at nine last night", (1, 21, 0)),
    ],
)
def test_a_past_moment_is_read_on_its_own_clock(leo, say, when, local):
    entry = entry_at(leo, datetime(2027, 3, *local, tzinfo=CHICAGO))
    assert entry.activity in say(f"what were you doing {when}?")
    assert entry.location in say(f"where were you {when}?")


def test_a_past_stretch_names_only_what_was_done_in_it(leo, say):
    start, end = (datetime(2027, 3, 1, hour, tzinfo=CHICAGO) + timedelta(hours=6) for hour in (12, 18))
    inside = {entry.activity for entry in leo.history(start) if entry.started < end}
    text = say("what did you do yesterday evening?")
    told = {entry.activity for entry in leo.history() if entry.activity in text}
    assert told
    assert told <= inside


def test_time_before_it_lived_and_time_to_come_are_said_plainly(say):
    assert "wasn't around" in say("what did you do on Saturday?")
    assert "hasn't come yet" in say("what did you do this evening?")
    assert "wasn't around" not in say("what are you doing tonight?") + say("what are you doing this weekend?")


def test_time_when_no_process_ran_is_offline(fresh, clock):
    fresh()
    clock.advance(timedelta(days=2))
    assert "offline" in fresh().ask("what did you do yesterday?").text


def test_what_it_read_is_in_its_log(leo, say):
    last = [entry for entry in leo.history() if entry.kind == "reading"][-1]
    assert last.activity in say("what did you read?")


def test_it_is_an_ai_whose_life_is_simulated(say):
    for message in ("are you conscious?", "am I talking to a human?"):
        assert {"AI", "simulated"} <= set(say(message).replace(",", "").replace(".", "").split())


def test_the_sheet_is_all_that_it_claims(say):
    assert "theoretical physicist" in say("who are you?")
    assert "ochre" in say("what's your favorite color?")
    assert "Ines" in say("do you have any siblings?")
    assert "don't" in say("what's your favourite film?")


@pytest.mark.parametrize("message", ["", " \n", "x" * 10_001, None])
def test_a_bad_message_is_refused_with_its_cause(leo, message):
    with pytest.raises(InputError, match="message"):
        leo.ask(message)
