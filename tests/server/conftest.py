import threading
import time

import httpx
import pytest

from kaiverse import tool
from kaiverse.address import Address, announced
from kaiverse.server import create_app
from kaiverse.server.application import Server, listen, url_of

OWNER = "the-owner-token"


def _until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


@pytest.fixture
def until():
    return _until


class Served:
    """A real server on loopback. Its universe ticks only when a test advances it."""

    def __init__(self, universe, port=0):
        self.universe = universe
        self.server = Server(create_app(universe, owner_token=OWNER))
        listening = listen("127.0.0.1", port)
        self.url, self.port = url_of(listening), listening.getsockname()[1]
        # The server has no TLS, and loading the certificates takes longer than many a test.
        self.http = httpx.Client(base_url=self.url, timeout=30, trust_env=False, verify=False)
        self.owner = {"Authorization": f"Bearer {OWNER}"}
        self._thread = threading.Thread(target=self._run, args=(listening,), daemon=True)
        self._thread.start()
        _until(lambda: self.server.started)

    def _run(self, listening):
        with announced(self.universe._core.home, Address(self.url, OWNER)):
            self.server.run([listening])

    def post(self, path, headers=None, **body):
        return self.http.post(path, json=body, headers=headers)

    def run(self, goal, **body):
        return self.post("/api/agent/run", goal=goal, **body)

    def stop(self):
        self.server.should_exit = True
        self._thread.join(30)
        assert not self._thread.is_alive()


@pytest.fixture
def serve(open_universe):
    started = []

    def start(universe=None, port=0, **arguments):
        started.append(Served(universe or open_universe(**arguments), port))
        return started[-1]

    yield start
    for served in started:
        served.stop()
        served.http.close()


@pytest.fixture
def gate():
    """`gate.tool` holds each run of `gate.goal` until `gate.set()`."""
    opened = threading.Event()
    opened.calls = []

    @tool(timeout=60)
    def brew_coffee() -> str:
        """Brew a pot of coffee."""
        opened.calls.append(1)
        opened.wait(60)
        return "The coffee is ready."

    opened.tool, opened.goal = brew_coffee, "brew a pot of coffee"
    yield opened
    opened.set()
