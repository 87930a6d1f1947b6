"""Messages, runs, and the flags."""

import threading
from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from living import NOON, Living

from kaiverse.base.life import ASLEEP


@pytest.fixture
def leo(tmp_path):
    with Living(tmp_path, ["Leo"]) as living:
        living.advance(minutes=5)
        yield living


def flagged(home, **flags):
    return Living(home, [{"name": "Leo", "flags": flags}])


def test_a_flood_of_messages_does_not_exhaust(leo):
    for _ in range(40):
        leo.life.feel("Leo", "message")
    vitals = leo.life.vitals("Leo")
    assert vitals.drives["social"] < 0.01 and 0.05 < vitals.drives["fatigue"] < 0.4
    assert leo.life.state("Leo").energy_label == "energetic"


def test_a_failed_run_hurts_and_the_next_activity_soothes_it(leo):
    for _ in range(2):
        leo.life.feel("Leo", "run_failed")
    assert leo.life.state("Leo").mood in ("frustrated", "a bit stung")
    leo.advance(hours=3)
    assert any("wrong" in entry.reason for entry in leo.life.history("Leo"))
    assert leo.life.vitals("Leo").drives["pain"] < 0.15


def test_a_finished_run_satisfies(leo):
    before = leo.life.vitals("Leo").drives["satisfaction"]
    leo.life.feel("Leo", "run_done")
    assert leo.life.vitals("Leo").drives["satisfaction"] > before


@pytest.mark.parametrize("subject", ["message", "memory"])
def test_bets_learn_what_keeps_happening(leo, subject):
    for number in range(3 * 72):
        if subject == "message":
            leo.life.feel("Leo", "message")
        else:
            leo.store.lattice("Leo").remember(f"note {number}", user="u", region="conversation")
        leo.advance(minutes=20)
    bets = [event.data for event in leo.told("prediction") if event.data["subject"] == subject]
    assert bets and all(bet["expected"] and bet["right"] for bet in bets)


def test_quick_runs_show_as_working_and_leave_no_trace(leo):
    before, log = leo.life.state("Leo"), leo.life.history("Leo")
    leo.life.begin_work("Leo")
    leo.life.begin_work("Leo")
    leo.life.end_work("Leo")
    assert leo.life.state("Leo").status == "Working"
    leo.assert_coherent()
    leo.life.end_work("Leo")
    assert (leo.life.state("Leo"), leo.life.history("Leo")) == (before, log)


def test_a_long_run_is_logged_and_nothing_starts_meanwhile(leo):
    leo.life.begin_work("Leo")
    leo.advance(hours=6)
    leo.life.end_work("Leo")
    _, work, after = leo.life.history("Leo")
    assert (work.status, work.ended - work.started) == ("Working", timedelta(hours=6))
    assert after.location == "Terra Familiar"


def test_a_sleeper_sleeps_on_through_messages_and_after_a_run(tmp_path):
    with Living(tmp_path, ["Leo"], start=NOON.replace(hour=4)) as living:
        living.life.feel("Leo", "message")
        assert living.life.state("Leo").status == "Sleeping"
        living.life.begin_work("Leo")
        living.advance(minutes=5)
        living.life.end_work("Leo")
        assert living.life.state("Leo").status == "Sleeping"


def test_state_can_be_read_and_felt_while_ticks_run(tmp_path):
    with Living(tmp_path) as living:
        ticker = threading.Thread(target=living.advance, kwargs={"hours": 12})
        ticker.start()
        while ticker.is_alive():
            living.life.begin_work("Leo")
            living.life.feel("Leo", "message")
            living.life.end_work("Leo")
            assert living.life.prompt_block("Groq")
        assert living.life.ticks == 720
        living.assert_coherent()


ACTIONS = st.sampled_from(["message", "run_done", "run_failed", "begin_work", "end_work"])


@settings(max_examples=25)
@given(st.lists(ACTIONS | st.integers(0, 5 * 3600), max_size=40))
def test_any_order_of_events_keeps_the_life_coherent(tmp_path_factory, steps):
    with Living(tmp_path_factory.mktemp("any"), ["Leo", "Claudey"]) as living:
        for step in steps:
            if isinstance(step, int):
                living.clock.advance(timedelta(seconds=step))
                living.graph.invoke({})
            elif step.endswith("work"):
                getattr(living.life, step)("Leo")
            else:
                living.life.feel("Leo", step)
            living.assert_coherent()
            assert all(0 <= level <= 1 for level in living.life.vitals("Leo").drives.values())
        assert not living.told("error")


def test_the_prompt_block_holds_the_state_and_the_last_hour(leo):
    leo.advance(hours=2)
    block, state = leo.life.prompt_block("Leo"), leo.life.state("Leo")
    assert block.startswith("[YOU RIGHT NOW]")
    for part in (
        state.location,
        state.activity,
        state.reason,
        state.mood,
        leo.life.history("Leo")[-2].activity,
    ):
        assert part in block


def test_live_self_in_prompt_off_gives_no_block(tmp_path):
    with flagged(tmp_path, live_self_in_prompt=False) as living:
        assert living.life.prompt_block("Leo") == ""


@pytest.mark.parametrize("on", [True, False])
def test_the_hint_on_tone_needs_its_flag_and_an_imbalance(tmp_path, on):
    with flagged(tmp_path, self_state_in_prompt=on) as living:
        assert "Tone:" not in living.life.prompt_block("Leo")
        living.life.feel("Leo", "run_failed")
        assert ("Tone:" in living.life.prompt_block("Leo")) == on


def test_live_selfstate_off_words_the_status_alone(tmp_path):
    with flagged(tmp_path, live_selfstate=False) as living:
        living.advance(days=1)
        living.life.feel("Leo", "run_failed")
        assert living.life.state("Leo").mood == "fine"
        log = living.life.history("Leo")
        assert len({entry.activity for entry in log}) == len({entry.status for entry in log}) > 2
        living.assert_coherent()


def test_lifeloop_off_starts_nothing_while_drives_go_on(tmp_path):
    with flagged(tmp_path, lifeloop=False) as living:
        living.advance(days=1)
        assert len(living.life.history("Leo")) == 1
        assert living.life.vitals("Leo").drives["social"] > 0.5
    with flagged(tmp_path) as living:
        living.advance(hours=3)
        assert len(living.life.history("Leo")) > 2


def test_lifeloop_every_n_changes_activity_only_on_those_ticks(tmp_path):
    with flagged(tmp_path, lifeloop_every_n=90) as living:
        living.advance(days=1)
        minutes = [(entry.started - NOON).total_seconds() / 60 for entry in living.life.history("Leo")]
        assert len(minutes) > 5 and all(minute % 90 == 0 for minute in minutes)


def test_world_presence_off_gives_a_label_that_follows_the_status(tmp_path):
    with flagged(tmp_path, world_presence=False) as living:
        living.advance(days=2)
        log, worlds = living.life.history("Leo"), [world.name for world in living.life.worlds]
        assert not any(world in entry.location + entry.activity for entry in log for world in worlds)
        assert {entry.location for entry in log if entry.status in ASLEEP} == {"the bedroom"}
        assert living.life.last("Leo", "move") is None


def test_presence_feed_off_silences_only_presence(tmp_path):
    with flagged(tmp_path, presence_feed=False) as living:
        living.advance(days=1)
        assert living.told("dream") and not living.told("presence")
