"""A task is done exactly once, wherever its process dies and however many share the record."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta

import pytest

from kaiverse import Universe


class Killed(BaseException):
    pass


@pytest.mark.parametrize(
    ("dies_in", "reported"),
    [
        ("nodes.agent.think.next_stop", "is done"),
        ("nodes.agent.observe.learn_from_call", "may have had its effect"),
        ("planning.jobs.falling_due._report", "is done"),
    ],
)
def test_a_death_on_the_way_neither_loses_a_task_nor_repeats_it(
    house, calls, clock, monkeypatch, dies_in, reported
):
    def die(*_):
        raise Killed

    universe = house()
    universe["Leo"].ask("water the plants every day at 1pm", "ann")
    clock.advance(timedelta(hours=1))
    with monkeypatch.context() as patch, suppress(Killed):
        patch.setattr(f"kaiverse.{dies_in}", die)
        universe.advance(timedelta(0))
    universe = house()
    universe.advance(timedelta(minutes=2))
    (message,) = universe["Leo"].inbox("ann")
    assert (len(calls), reported in message.text) == (1, True)
    assert universe["Leo"].jobs("ann")[0].next_at.day == 2


def test_of_two_servers_one_does_each_job(server_urls, tmp_path, clock):
    calls = []

    def water_plants():
        """Water the plants."""
        calls.append(1)

    given = {"residents": ["Leo"], "tools": [water_plants], "clock": clock, **server_urls}
    with Universe(tmp_path / "a", **given) as one, Universe(tmp_path / "b", **given) as other:
        users = [f"user{number}" for number in range(8)]
        for user in users:
            one["Leo"].ask("water the plants in 1 hour", user)
            other["Leo"].ask("remind me in 1 hour to look", user)
        clock.advance(timedelta(hours=1))
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda it: it._ticker.run_due(), [one, other, one, other]))
        assert (len(calls), [len(one["Leo"].inbox(user)) for user in users]) == (8, [2] * 8)
