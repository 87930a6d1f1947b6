"""Users take turns, and a task's request for approval does not outlive its reason."""

import threading
from datetime import timedelta
from queue import Queue

import pytest

from kaiverse import KaiverseError

HOUR, DAY = timedelta(hours=1), timedelta(days=1)


def crowded(house, water):
    """Ann has 21 tasks at 13:00, and Bob has one just after."""

    def water_bed(bed: int):
        """Water a flower bed."""
        water(bed)

    def plan(resident, user, goal):
        bed, when = goal.split(" ", 1)
        return f"do_later(what='bed {bed}', plan='water_bed(bed={bed})', when='{when}')"

    universe = house(tools=[water_bed], planner=plan)
    for bed in range(21):
        assert universe["Leo"].run(f"{bed} at 1pm", "ann").done
    universe["Leo"].run("100 at 1:01pm", "bob")
    return universe, lambda: house(tools=[water_bed])


def test_users_take_turns_and_our_own_delay_drops_no_task(house, clock):
    done = []
    universe, _ = crowded(house, lambda bed: (done.append(bed), clock.advance(HOUR / 3)))
    universe["Leo"].run("200 at 2pm", "cy")
    clock.advance(HOUR + timedelta(minutes=1))
    for _ in range(2):
        universe.advance(timedelta(0))
    assert (done[1], sorted(done)) == (100, [*range(21), 100, 200])


@pytest.mark.parametrize(("away", "count"), [(HOUR / 2, 22), (DAY, 10)])
def test_after_a_restart_only_the_time_away_counts_as_late(house, clock, away, count):
    done = []

    def water(bed):
        done.append(bed)
        clock.advance(HOUR / 3)
        if len(done) == 10:
            universe._ticker._stopping.set()

    universe, restart = crowded(house, water)
    clock.advance(HOUR + timedelta(minutes=1))
    universe.advance(timedelta(0))
    clock.advance(away)
    restart().advance(timedelta(0))
    assert len(done) == len(set(done)) == count


def test_a_slow_task_does_not_hold_up_another_user(house, clock):
    release, begun, heard = threading.Event(), [], Queue()
    universe, _ = crowded(house, lambda bed: (begun.append(bed), bed == 100 or release.wait(60)))
    universe["Leo"].on_message(heard.put)
    clock.advance(HOUR + timedelta(minutes=1))
    universe.start()
    try:
        assert heard.get(timeout=30).user == "bob"
        assert len(begun) <= 2
    finally:
        release.set()
    assert all("is done" in heard.get(timeout=30).text for _ in range(21))
    assert sorted(begun) == [*range(21), 100]


def waiting_daily(house, clock, days, **arguments):
    universe = house(**arguments or {"tool_options": {"water_plants": {"approval": True}}})
    universe["Leo"].ask("water the plants every day at 1pm", "ann")
    for span in [HOUR, *[DAY] * (days - 1)]:
        clock.advance(span)
        universe.advance(timedelta(0))
    return universe["Leo"]


def test_a_new_request_for_approval_takes_the_place_of_the_last(house, clock, calls):
    leo = waiting_daily(house, clock, 3)
    assert [it.status for it in leo.runs("ann")[:3]] == ["needs_approval", "refused", "refused"]
    assert leo.approve(leo.inbox("ann")[-1].run_id).done and len(calls) == 1


@pytest.mark.parametrize("how", ["in talk", "in Python", "of format 2"])
def test_cancelling_a_task_ends_its_request_for_approval(house, clock, calls, how):
    leo = waiting_daily(house, clock, 1)
    if how == "of format 2":
        leo._core.store.db.run("UPDATE runs SET progress = json_remove(progress, '$.job')")
    if how == "in talk":
        leo.ask("stop watering the plants", "ann")
    else:
        leo.cancel_job(leo.jobs("ann")[0].id, "ann")
    with pytest.raises(KaiverseError, match="refused"):
        leo.approve(leo.inbox("ann")[0].run_id)
    (turn,) = [it for it in leo.transcript("ann") if "no longer waits" in it.reply]
    assert (calls, turn.calls[0].status) == ([], "lapsed")


def test_a_task_that_is_cancelled_while_it_runs_leaves_no_request(house, clock):
    opened = []

    def cancel_first(resident, user, tool, arguments):
        if tool == "water_plants":
            opened[0].cancel_job(opened[0].jobs("ann")[0].id, "ann")
            return "approval"
        return None

    universe = house(before_call=cancel_first)
    opened.append(universe["Leo"])
    opened[0].ask("water the plants every day at 1pm", "ann")
    universe.advance(HOUR)
    assert opened[0].runs("ann")[0].status == "refused"


def test_no_approval_is_granted_after_a_week(house, clock, calls):
    leo = house(tool_options={"water_plants": {"approval": True}})["Leo"]
    early, late = (leo.run("water the plants", user) for user in ("ann", "bob"))
    clock.advance(7 * DAY)
    assert leo.approve(early.id).done
    clock.advance(HOUR)
    with pytest.raises(KaiverseError, match="within 7 days"):
        leo.approve(late.id)
    assert (len(calls), leo.runs("bob")[0].status) == (1, "refused")
    assert leo.transcript("bob")[0].calls[-1].status == "lapsed"
