"""What a week of life looks like."""

from collections import Counter
from datetime import UTC, datetime, timedelta
from itertools import combinations, pairwise
from zoneinfo import ZoneInfo

import pytest
from living import NOON, Living

from kaiverse.base.life import ASLEEP
from kaiverse.world.characters.pastimes import Pastime
from kaiverse.world.places import World

MINUTE = timedelta(minutes=1)


@pytest.fixture(scope="module")
def week(tmp_path_factory):
    with Living(tmp_path_factory.mktemp("week")) as living:
        living.samples = []
        for _ in range(7 * 24):
            living.advance(hours=1)
            living.samples += [living.life.vitals(name) for name in living.names]
        living.logs = living.histories()
        yield living


def test_the_graph_is_three_nodes_and_one_call_is_one_tick(tmp_path):
    with Living(tmp_path) as living:
        living.clock.advance(MINUTE)
        assert [name for update in living.graph.stream({}) for name in update] == [
            "DRIVE",
            "ACTIVITY",
            "MOVEMENT",
        ]
        before = living.life.vitals("Leo")
        living.graph.invoke({})
        assert (living.life.ticks, living.life.vitals("Leo")) == (1, before)


def test_a_newcomer_has_a_place_and_an_activity_at_once(tmp_path):
    with Living(tmp_path, ["Ada"]) as living:
        state = living.life.state("Ada")
        assert (state.location, state.since_ms) == ("Terra Familiar", 0)
        assert state.activity.split()[0].endswith("ing")
        living.assert_coherent()


def test_the_log_is_contiguous_and_agrees_with_the_state(week):
    week.assert_coherent()


def test_every_activity_reads_as_a_phrase(week):
    for entry in (entry for log in week.logs.values() for entry in log):
        assert entry.activity.split()[0].endswith("ing") and entry.activity[0].islower()
        assert "{" not in entry.activity + entry.reason


def test_residents_move_a_few_times_a_day_and_see_most_worlds(week):
    for log in week.logs.values():
        moves = [after for before, after in pairwise(log) if before.location != after.location]
        assert all(move.kind == "move" for move in moves)
        daily = Counter((move.started - NOON).days for move in moves)
        assert all(2 <= daily[day] <= 10 for day in range(7))
        assert len({entry.location for entry in log}) >= 5


def test_sleepers_are_at_home_and_only_sleep_or_dream(week):
    for person in week.life.cast.values():
        for entry in week.logs[person.name]:
            assert (entry.status in ASLEEP) == (3 <= entry.started.hour < 9)
            assert entry.status not in ASLEEP or entry.location == person.home
    night = week.life.last("Leo", "sleep")
    assert (night.started.hour, night.ended - night.started) == (3, timedelta(hours=6))


def test_days_are_varied_and_differ_between_characters(week):
    doings = [{entry.activity for entry in log if entry.kind == "pastime"} for log in week.logs.values()]
    assert min(map(len, doings)) >= 15
    assert all(len(one & other) < len(one | other) / 2 for one, other in combinations(doings, 2))


def test_no_drive_is_pinned_and_positions_fit_the_map(week):
    assert all(0 <= level < 0.95 for vitals in week.samples for level in vitals.drives.values())
    assert all(0 < axis < 1 for vitals in week.samples for axis in vitals.position)


def test_a_meeting_is_in_both_logs(week):
    meetings = week.told("meeting")
    assert len(meetings) > 50
    for event in meetings:
        for one, other in [(event.resident, event.data["with"]), (event.data["with"], event.resident)]:
            entry = next(entry for entry in week.logs[one] if entry.started == event.at)
            assert (entry.kind, entry.location) == ("meeting", event.data["location"])
            assert f"with {other}" in entry.activity


def test_presence_fires_once_for_each_change(week):
    told = [(event.at, event.data["activity"]) for event in week.told("presence") if event.resident == "Leo"]
    changes = [after for before, after in pairwise(week.logs["Leo"]) if before.activity != after.activity]
    assert told[1:] == [(entry.started, entry.activity) for entry in changes]
    assert not week.told("error")


def test_predictions_are_judged_against_what_happened(week):
    bets = [event for event in week.told("prediction") if event.data["subject"] == "move"]
    assert {event.data["right"] for event in bets} == {True, False}
    for bet in bets:
        moves = [entry.started for entry in week.logs[bet.resident] if entry.kind == "move"]
        moved = any(bet.at - 60 * MINUTE <= at < bet.at for at in moves)
        assert bet.data["right"] == (bet.data["expected"] == moved)


def test_history_since_starts_with_the_entry_that_spans_the_time(week):
    moment = NOON + timedelta(days=2, seconds=30)
    log = week.life.history("Leo", moment)
    assert log[0].started <= moment < log[0].ended
    assert log == week.logs["Leo"][-len(log) :]
    assert week.life.history("Leo", NOON + timedelta(days=99)) == log[-1:]


def test_company_is_whoever_is_in_the_same_world(week):
    places = {name: week.life.state(name).location for name in week.names}
    for name, place in places.items():
        assert set(week.life.company(name)) == {other for other in places if places[other] == place} - {name}


def test_a_trip_costs_five_energy(tmp_path):
    with Living(tmp_path, ["Leo"]) as living:
        while living.life.state("Leo").location == "Terra Familiar":
            before = living.life.vitals("Leo").energy
            living.advance(minutes=1)
        assert before - living.life.vitals("Leo").energy == pytest.approx(5, abs=0.2)
        assert living.life.place_reason("Leo") == living.life.last("Leo", "move").reason


@pytest.mark.parametrize(
    "start", [datetime(2027, 3, 13, 18, tzinfo=UTC), datetime(2027, 11, 6, 18, tzinfo=UTC)]
)
def test_a_resident_sleeps_by_its_own_clock_when_the_clocks_change(tmp_path, start):
    sheet = {"name": "Ada", "timezone": "America/Chicago", "bedtime": "23:00", "wake_time": 7}
    with Living(tmp_path, [sheet], start=start) as living:
        living.advance(days=1)
        night, zone = living.life.last("Ada", "sleep"), ZoneInfo("America/Chicago")
        assert [f"{at.astimezone(zone):%H:%M}" for at in (night.started, night.ended)] == ["23:00", "07:00"]


def test_drives_follow_elapsed_time_however_the_ticks_are_spaced(tmp_path):
    drives = []
    for seconds in (20, 60, 600):
        with Living(tmp_path / str(seconds), ["Leo"]) as living:
            living.advance(timedelta(seconds=seconds), minutes=20)
            drives.append(living.life.vitals("Leo").drives)
    assert drives[0] == pytest.approx(drives[1]) == drives[2]


def test_the_musing_comes_from_the_interests_and_lasts_a_day(tmp_path):
    with Living(tmp_path, [{"name": "Ada", "interests": ["looms"]}]) as living:
        first = living.life.musing("Ada")
        living.advance(hours=6)
        assert "looms" in first and living.life.musing("Ada") == first


def test_the_users_worlds_and_activities_are_lived(tmp_path):
    reef = World(name="Reef", draws=["satisfaction"])
    diving = Pastime(
        activity="diving for {pearls} in {world}", drive="satisfaction", world="reef", minutes=20
    )
    with Living(tmp_path, [{"name": "Ada", "home": "REEF"}], worlds=[reef], activities=[diving]) as living:
        living.advance(days=10)
        dives = [entry for entry in living.life.history("Ada") if "diving" in entry.activity]
        assert {(entry.location, entry.activity) for entry in dives} == {
            ("Reef", "diving for {pearls} in Reef")
        }


def test_reading_names_a_real_passage_and_needs_something_to_read(tmp_path):
    with Living(tmp_path, ["Leo"]) as living:
        living.advance(days=1)
        assert living.life.last("Leo", "reading") is None
        (tmp_path / "docs").mkdir()
        (tmp_path / "docs" / "sea.md").write_text("Tides follow the moon.\n")
        living.advance(days=1)
        assert living.life.last("Leo", "reading").activity == "reading “Tides follow the moon” in sea.md"


def test_old_days_roll_up_into_one_entry_each(tmp_path):
    with Living(tmp_path, ["Leo"], keep_days=2) as living:
        living.advance(days=3)
        recent = living.life.history("Leo", NOON + timedelta(days=2, hours=18))[:-1]
        living.advance(days=2)
        log = living.life.history("Leo")
        assert [entry.started.day for entry in log if entry.kind == "day"] == [1, 2, 3]
        assert log[0].started == NOON and log[3].started.day == 4
        assert all(entry in log for entry in recent)
        living.assert_coherent()


def test_a_fault_in_one_resident_is_reported_and_stops_no_other(tmp_path, monkeypatch, caplog):
    with Living(tmp_path, ["Leo", "Groq"]) as living:
        lattice = living.store.lattice
        monkeypatch.setattr(living.store, "lattice", lambda name: 1 / 0 if name == "Leo" else lattice(name))
        living.advance(days=1)
        assert "Leo" in {event.resident for event in living.told("error")}
        assert "ZeroDivisionError" in caplog.text
        assert living.life.last("Groq", "dream") and living.life.last("Leo", "move")
        living.assert_coherent()
