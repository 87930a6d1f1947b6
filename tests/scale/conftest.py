"""These tests need TEST_POSTGRES_URL and TEST_CHROMA_URL, as `scripts/servers.sh` sets them."""

from contextlib import ExitStack

import pytest

from kaiverse import Universe


@pytest.fixture
def join(server_urls, tmp_path, clock, monkeypatch):
    """Opens one more universe on the test's record, with a home of its own and the common workspace."""
    monkeypatch.setattr("kaiverse.storage.leadership.RETAKE_SECONDS", 0.05)
    monkeypatch.setattr("kaiverse.storage.leadership.DOUBT_SECONDS", 0.6)
    monkeypatch.setattr("kaiverse.ticker.POLL_SECONDS", 0.05)
    common = {"residents": ["Leo"], "clock": clock, "seed": 1, "workspace": tmp_path / "work"}
    with ExitStack() as opened:
        homes = (tmp_path / f"server{n}" for n in range(10))
        yield lambda **given: opened.enter_context(Universe(next(homes), **common | server_urls | given))


@pytest.fixture
def two(join):
    """Gives Leo as each of two universes has him."""
    return lambda **given: (join(**given)["Leo"], join(**given)["Leo"])
