import os

import pytest
from dashboard.conftest import browser, serve, user, visit  # noqa: F401

from kaiverse import Universe


@pytest.fixture
def universe(request, tmp_path, clock):
    """The default model is too small to call tools well, so it has them only in the test that asks for it."""
    if "TEST_LIVE_MODEL" not in os.environ:
        pytest.fail("Set TEST_LIVE_MODEL, or run this through scripts/local_model.sh.")
    leo = {"name": "Leo", "model": os.environ["TEST_LIVE_MODEL"], "api_base": os.getenv("TEST_LIVE_API_BASE")}
    settings = {"planning": "local", "timeout": 600, "max_tokens": 40, "temperature": 0}
    settings |= getattr(request, "param", {})
    with Universe(tmp_path, residents=[leo], clock=clock, seed=1, **settings) as universe:
        yield universe
