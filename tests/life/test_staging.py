"""Announcements, gossip and directions; a clock that jumps; a fork."""

import os
import warnings
from datetime import timedelta

import pytest
from fastapi.testclient import TestClient
from living import NOON, Living

from kaiverse import KaiverseError, Universe, World
from kaiverse.server import create_app
from kaiverse.storage.database import Sqlite
from kaiverse.world import staging
from kaiverse.world.society import leaning, new_item

HOUR = timedelta(hours=1)
STORM = "A storm wrecks two boats."
OWN = {"builtin_worlds": False, "worlds": [World(name="Inn"), World(name="Quay")]}


def test_an_announcement_is_witnessed_remembered_and_passed_on_with_its_source(open_universe, village):
    universe = open_universe(**village)
    bram, marta = universe["Bram"], universe["Marta"]
    assert bram.direct("mending nets", world="quay", minutes=30).location == "Quay"
    storm = universe.announce(STORM, where="Quay")
    assert (storm.witnesses, storm.tone, storm.at) == (["Bram"], "bad", NOON)
    assert [entry.started for entry in bram.history() if STORM in entry.activity] == [NOON]
    assert (bram.state.activity, bram.state.mood in ("uneasy", "worried")) == ("mending nets", True)
    assert bram.memory.recall("storm")[0].text == f"{STORM} (Quay, Monday 1 March 2027 at 12:00)"
    assert "storm" not in marta.ask("heard any news?").text
    assert STORM in bram.ask("anything happen today?").text
    assert STORM in bram.ask("when was that?").text
    assert "saw it myself" in bram.ask("who told you?").text
    assert "storm" not in bram.ask("did you hear about the fire?").text.partition(".")[0]
    universe["Odo"].direct("kneading", world="Chapel", minutes=300)
    bram.direct("drinking", world="Inn", minutes=180)
    universe.advance(3 * HOUR)
    marta = open_universe(**village)["Marta"]
    assert {entry.activity for entry in marta.history()} == {"serving ale", f"hearing from Bram: “{STORM}”"}
    for asked in ("got any gossip for me?", "what happened at the quay?", "tell me about the storm"):
        assert STORM in marta.ask(asked, user="u1").text
    assert marta.ask("and where did you hear that?", user="u1").text.startswith("Bram told me")
    assert marta.ask("have you talked to Bram today?").text.startswith("I last talked with Bram")
    assert marta.memory.recall("storm")[0].source == "Bram"


@pytest.mark.parametrize(
    ("text", "tone"),
    [("The king is dead.", "bad"), ("A cure has been found.", "good"), ("The post arrives.", "neutral")],
)
def test_the_tone_of_an_announcement_is_judged_from_its_text(encoder, text, tone):
    assert leaning("announcements", text, encoder) == tone


def test_gossip_stops_after_three_hops_and_goes_when_the_first_memory_is_forgotten(tmp_path):
    with Living(tmp_path, list("ABCDE")) as living:
        news, cast, now = living.life.news, [*living.life.cast.values()], NOON.timestamp()
        news.learn(cast[0], new_item(STORM, None, now))
        for giver, taker in zip(cast, cast[1:] + cast[:1], strict=True):
            news.pass_on(giver.name, taker, now)
        tellers = [["".join(it.tellers) for it in news.known(name, now)] for name in "ABCDE"]
        assert tellers == [[""], ["A"], ["AB"], ["ABC"], []]
        living.store.lattice("A").forget(news.known("A", now)[0].cell)
        assert not any(news.known(name, now) for name in "ABCDE")


def test_everyone_witnesses_each_of_several_announcements_in_one_instant(tmp_path):
    with Living(tmp_path, ["Ada", {"name": "Owl", "bedtime": 11, "wake_time": 19}], **OWN) as living:
        for text in ("One.", "Two."):
            staging.announce(living.life, living.store.encoder, text, None, "good")
        assert living.life.state("Ada").mood in ("delighted", "cheerful")
        assert living.life.state("Owl").status == "Sleeping"
        living.advance(hours=3)
        living.assert_coherent()
        for log in living.histories().values():
            assert [it.activity[-5:-1] for it in log if it.kind == "announcement"] == ["One.", "Two."]
        assert len(living.told("announcement")) == 4


def test_a_direction_beats_sleep_and_the_schedule_lasts_a_restart_and_ends(tmp_path):
    cast = [{"name": "Bram", "schedule": [{"from": 5, "to": 11, "activity": "fishing", "world": "Quay"}]}]
    with Living(tmp_path, cast, start=NOON - 9 * HOUR, **OWN) as living:
        staging.direct(living.life, next(iter(living.life.cast.values())), "bailing", "Inn", 240)
    with Living(tmp_path, cast, start=NOON - 8 * HOUR, **OWN) as living:
        living.advance(hours=4)
        log = [(f"{it.started:%H:%M}", it.activity, it.location) for it in living.life.history("Bram")]
    assert log[-2:] == [("04:00", "bailing", "Inn"), ("07:00", "fishing", "Quay")]


def test_a_follower_sees_its_cues_at_once_and_the_leader_takes_them_once(tmp_path, monkeypatch):
    monkeypatch.setattr(Sqlite, "shared", True)
    with Living(tmp_path, ["Ada", "Bo"], **OWN) as leader:
        follower = Living(tmp_path, ["Ada", "Bo"], beside=leader, leading=False, **OWN)
        leader.advance(minutes=2)
        for activity in ("rowing", "bailing"):
            staging.direct(follower.life, [*follower.life.cast.values()][1], activity, "Quay", 30)
        assert staging.announce(follower.life, leader.store.encoder, STORM, "Quay", "bad").witnesses == ["Bo"]
        foreseen = follower.life.history("Bo")
        leader.advance(minutes=2)
        assert foreseen == leader.life.history("Bo") == follower.life.history("Bo")
        assert [it.kind for it in foreseen[-2:]] == ["announcement", "post"]
        assert (foreseen[-1].activity, len(leader.told("announcement"))) == ("bailing", 1)


def test_a_server_that_does_not_tick_stages_for_the_one_that_does(tmp_path, clock, village, server_urls):
    shared = village | server_urls | {"clock": clock}
    with Universe(tmp_path / "a", **shared) as leader, Universe(tmp_path / "b", **shared) as other:
        leader.advance(HOUR / 60)
        assert other["Bram"].direct("bailing", "Chapel").activity == "bailing"
        assert other.announce(STORM, "Chapel").witnesses == ["Bram"]
        other["Bram"].reveal(0, "u1")
        leader.advance(HOUR / 60)
        assert leader["Bram"].state.activity == "bailing"
        assert STORM in leader["Bram"].ask("any news?", user="u1").text
        assert "swim" in leader["Bram"].ask("tell me a secret", user="u1").text
        assert other["Bram"].profile("u1").familiarity == 2 / 22


def test_the_routes_are_the_owners_and_bad_input_names_its_cause(open_universe, village):
    client = TestClient(create_app(open_universe(**village), owner_token="own"), "http://localhost")
    owner, bram = {"Authorization": "Bearer own"}, "/api/residents/Bram"
    calls = {
        "/api/announce": ({"text": STORM, "where": "Inn"}, {"where": "Moon"}, "no world 'Moon'"),
        f"{bram}/direct": ({"activity": "bailing", "minutes": 5}, {"minutes": 0}, "minutes must be"),
        f"{bram}/reveal": ({"secret": 0, "user": "u1"}, {"secret": "I can fly."}, "no such secret"),
    }
    for path, (body, wrong, cause) in calls.items():
        assert client.post(path, json=body).status_code == 403
        assert cause in client.post(path, json=body | wrong, headers=owner).text
        assert client.post(path, json=body, headers=owner).is_success
    public = ("/api/residents", "/api/worlds", f"{bram}/profile", f"{bram}/prompt", f"{bram}/history")
    seen = "".join(client.get(path).text for path in public)
    assert "bailing" in seen
    assert "swim" not in seen


def test_life_goes_on_when_the_clock_jumps_years_ahead_and_back(tmp_path):
    with Living(tmp_path, ["Leo", "Groq"]) as living:
        living.advance(hours=1)
        living.clock.advance(timedelta(days=3650))
        living.advance(hours=1)
        living.clock._now = NOON + 2 * HOUR
        living.advance(hours=5)
        living.assert_coherent()
        started = [entry.started for entry in living.life.history("Leo")]
        assert NOON + 5 * HOUR < started[-1] <= living.clock.now()
        assert not living.told("error")


def test_a_fork_of_an_open_universe_gets_a_clear_error_and_harms_nothing(open_universe):
    universe = open_universe()
    leo = universe["Leo"]
    with warnings.catch_warnings(action="ignore"):
        child = os.fork()
    if not child:
        refused = 0
        try:
            for use in (lambda: leo.ask("hi"), lambda: leo.memory, lambda: universe.advance(HOUR)):
                with pytest.raises(KaiverseError, match="fork"):
                    use()
                refused += 1
            universe.close()
        finally:
            os._exit(refused)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 3
    assert leo.memory.remember("The parent goes on.")
