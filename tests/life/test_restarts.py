"""A life across restarts, kills, gaps and processes that share a record."""

import os
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import pytest
from living import NOON, Living

from kaiverse.base.errors import UnavailableError
from kaiverse.storage.database import Sqlite
from kaiverse.world.places import World

MINUTE = timedelta(minutes=1)
TRIO = ["Leo", "Groq", "X"]


@pytest.fixture
def pair(tmp_path, monkeypatch):
    """A leader and a follower on one record."""
    monkeypatch.setattr(Sqlite, "shared", True)
    with Living(tmp_path, TRIO) as leader:
        yield leader, Living(tmp_path, TRIO, beside=leader, leading=False)


def test_the_same_seed_gives_the_same_life_even_across_a_restart(tmp_path):
    with Living(tmp_path / "whole") as living:
        living.advance(hours=30)
        whole = living.histories()
    for hours in (0, 10, 20):
        with Living(tmp_path / "parts", start=NOON + timedelta(hours=hours)) as living:
            living.advance(hours=10)
            parts = living.histories()
    with Living(tmp_path / "other", seed=2) as living:
        living.advance(hours=30)
        assert whole == parts != living.histories()


def test_a_killed_process_lived_the_same_life_and_lost_none_of_it(tmp_path):
    script = (
        "import os, pathlib, sys; from living import Living;"
        "Living(pathlib.Path(sys.argv[1])).advance(hours=5);"
        "assert not {'chromadb', 'onnxruntime'} & set(sys.modules); os._exit(0)"
    )
    paths = os.pathsep.join([str(Path(__file__).parents[1]), *sys.path])
    environment = os.environ | {"PYTHONPATH": paths, "PYTHONHASHSEED": "7"}
    subprocess.run([sys.executable, "-c", script, tmp_path / "killed"], env=environment, check=True)
    with Living(tmp_path / "twin") as twin, Living(tmp_path / "killed", start=NOON + 300 * MINUTE) as living:
        twin.advance(hours=5)
        assert living.histories() == twin.histories()
        assert living.life.vitals("Leo").drives == pytest.approx(twin.life.vitals("Leo").drives, abs=0.2)


def test_a_short_gap_continues_the_activity_and_a_long_one_is_offline(tmp_path):
    with Living(tmp_path, ["Leo"], seed=None) as living:
        first, musing = living.life.state("Leo"), living.life.musing("Leo")
    with Living(tmp_path, ["Leo"], seed=None, start=NOON + 2 * MINUTE) as living:
        again = living.life.state("Leo")
        assert (again.activity, again.since_ms, living.life.musing("Leo")) == (
            first.activity,
            120_000,
            musing,
        )
    with Living(tmp_path, ["Leo"], start=NOON + timedelta(days=2)) as living:
        before, gap, after = living.life.history("Leo")
        assert (before.activity, gap.status) == (first.activity, "Offline")
        assert (gap.started, gap.ended) == (NOON + 2 * MINUTE, living.clock.now())
        assert after.status != "Offline"


def test_a_suspended_process_invents_nothing(tmp_path):
    with Living(tmp_path, ["Leo"]) as living:
        living.advance(minutes=5)
        living.advance(timedelta(hours=16), hours=16)
        assert [entry.status for entry in living.life.history("Leo")][1:] == ["Offline", "Sleeping"]


def test_an_absent_resident_keeps_its_log_and_was_offline(tmp_path):
    with Living(tmp_path, TRIO) as living:
        living.advance(hours=3)
        log = living.life.history("Groq")
    with Living(tmp_path, ["Leo"], start=NOON + 180 * MINUTE) as living:
        living.advance(hours=3)
    with Living(tmp_path, TRIO, start=NOON + 360 * MINUTE) as living:
        after = living.life.history("Groq")
        assert after[: len(log) - 1] == log[:-1]
        assert (after[-2].status, after[-2].started) == ("Offline", NOON + 180 * MINUTE)
        assert "Offline" not in {entry.status for entry in living.life.history("Leo")}


def test_life_goes_on_when_the_clock_is_behind_the_log(tmp_path, caplog):
    with Living(tmp_path, TRIO) as living:
        living.advance(days=1)
        entries = living.store.db.value("SELECT count(*) FROM activities")
    with Living(tmp_path, TRIO, start=NOON + 60 * MINUTE) as living:
        assert "clock is behind" in caplog.text
        assert living.store.db.value("SELECT count(*) FROM activities") >= entries
        living.advance(hours=8)
        assert living.life.last("Leo", "move").started > NOON + 60 * MINUTE
        living.assert_coherent()


def test_a_world_that_is_gone_sends_its_residents_home(tmp_path):
    with Living(tmp_path, [{"name": "Ada", "home": "Reef"}], worlds=[World(name="Reef")]):
        pass
    with Living(tmp_path, ["Ada"], start=NOON + MINUTE) as living:
        assert living.life.state("Ada").location == "Terra Familiar"


def test_a_failed_save_is_made_up_for(tmp_path, monkeypatch):
    def full(_drafts):
        raise UnavailableError("The disk is full.")

    with Living(tmp_path / "twin", TRIO) as twin, Living(tmp_path / "full", TRIO) as living:
        twin.advance(minutes=61)
        with monkeypatch.context() as patch:
            patch.setattr(living.events, "publish_many", full)
            for _ in range(60):
                with pytest.raises(UnavailableError):
                    living.advance(minutes=1)
        living.advance(minutes=1)
        for table in ("activities", "events"):
            assert living.store.db.run(f"SELECT * FROM {table}") == twin.store.db.run(
                f"SELECT * FROM {table}"
            )


def test_a_follower_reads_the_leaders_life_and_never_ticks(pair):
    leader, follower = pair
    leader.advance(hours=5)
    follower.advance(minutes=1)
    assert follower.histories() == leader.histories()
    assert follower.life.ticks == leader.life.ticks == 300
    assert all(follower.life.company(name) == leader.life.company(name) for name in TRIO)


def test_what_a_follower_feels_reaches_the_leader_once(pair):
    leader, follower = pair
    follower.life.feel("Leo", "run_failed")
    leader.advance(minutes=1)
    pain = leader.life.vitals("Leo").drives["pain"]
    assert follower.life.vitals("Leo").drives["pain"] == pain > 0.3
    leader.advance(minutes=1)
    assert leader.life.vitals("Leo").drives["pain"] < pain


def test_a_followers_run_is_seen_by_all_and_logged(pair):
    leader, follower = pair
    leader.advance(minutes=1)
    follower.life.begin_work("Leo")
    leader.advance(minutes=5)
    assert leader.life.state("Leo").activity == follower.life.state("Leo").activity == "working on a task"
    follower.life.end_work("Leo")
    leader.advance(minutes=1)
    assert [entry.kind for entry in follower.life.history("Leo")] == ["pastime", "work", "pastime"]


def test_a_follower_that_died_leaves_nobody_working(pair):
    leader, follower = pair
    follower.life.begin_work("Leo")
    leader.advance(minutes=16)
    assert leader.life.history("Leo")[-1].kind != "work"
    assert not leader.store.db.run("SELECT * FROM life_inbox")


def test_a_new_leader_takes_over_and_no_instant_is_lived_twice(pair):
    leader, follower = pair
    leader.advance(hours=2)
    follower.life.lead(True)
    assert follower.histories() == leader.histories()
    for _ in range(60):  # Both believe that they lead.
        leader.advance(minutes=1)
        follower.graph.invoke({})
    assert leader.life.ticks == follower.life.ticks == 180
    leader.life.lead(False)
    follower.advance(hours=2)
    assert "Offline" not in {entry.status for entry in leader.life.history("Leo")}
    leader.assert_coherent()
