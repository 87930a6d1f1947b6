import os
import sys
from datetime import UTC, datetime
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from pathlib import Path
from secrets import token_hex

import pytest
from hypothesis import settings

from kaiverse import Universe
from kaiverse.base.clock import SimulatedClock
from kaiverse.language.encoders import load_encoder

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

# `fitting` is not installed, and with the checkout on the path, other folders would hide a user's modules.
sys.modules["fitting"] = module_from_spec(PathFinder.find_spec("fitting", [str(Path(__file__).parents[1])]))


@pytest.fixture(autouse=True)
def _clean_environment(monkeypatch):
    """No setting or provider key of the developer's reaches a test."""
    for name in list(os.environ):
        if name.startswith(("KAI_", "LEO_", "LANGSMITH_", "LANGCHAIN_")) or name.endswith("_API_KEY"):
            monkeypatch.delenv(name)


@pytest.fixture(autouse=True)
def _own_router_cache(monkeypatch, pytestconfig):
    """No test writes to the developer's cache of routing examples."""
    folder = pytestconfig.rootpath / ".pytest_cache" / "router"
    monkeypatch.setattr("kaiverse.language.router.user_cache_path", lambda *_, **__: folder)


@pytest.fixture(scope="session")
def encoder():
    return load_encoder("minilm")


@pytest.fixture
def clock():
    return SimulatedClock(datetime(2027, 3, 1, 12, tzinfo=UTC))


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home"


@pytest.fixture
def server_urls():
    """The settings of a shared home, in a schema of its own."""
    postgres, chroma = os.environ.get("TEST_POSTGRES_URL"), os.environ.get("TEST_CHROMA_URL")
    if not (postgres and chroma):
        pytest.skip("needs TEST_POSTGRES_URL and TEST_CHROMA_URL")
    import psycopg
    from psycopg.conninfo import make_conninfo

    schema = f"test_{token_hex(6)}"
    with psycopg.connect(postgres, autocommit=True) as admin:
        admin.execute(f"CREATE SCHEMA {schema}")
        yield {
            "database_url": make_conninfo(postgres, options=f"-c search_path={schema}"),
            "chroma_url": chroma,
        }
        admin.execute(f"DROP SCHEMA {schema} CASCADE")


@pytest.fixture
def open_universe(home, clock):
    """Opens the test's home, with Leo alone unless told otherwise. Opening it again is a restart."""
    opened = []

    def open_(**arguments):
        while opened:
            opened.pop().close()
        opened.append(
            Universe(home, **{"residents": [{"name": "Leo"}], "clock": clock, "seed": 1} | arguments)
        )
        return opened[0]

    yield open_
    while opened:
        opened.pop().close()
