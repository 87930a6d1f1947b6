from datetime import UTC, datetime

import pytest

from kaiverse import SimulatedClock, Universe


@pytest.fixture(scope="module")
def deps(tmp_path_factory):
    """A resident that has no lessons. It can fill the arguments of any tool, whether or not it has it."""
    clock = SimulatedClock(datetime(2027, 3, 1, 12, tzinfo=UTC))
    with Universe(tmp_path_factory.mktemp("home"), residents=["Leo"], clock=clock) as universe:
        yield universe["Leo"]._deps
