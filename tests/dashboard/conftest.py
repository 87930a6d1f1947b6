import json
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from shutil import which

import pytest
from playwright.sync_api import expect, sync_playwright
from server.conftest import Served, serve, until  # noqa: F401
from server.test_process import launch  # noqa: F401

from dashboard.acting import DESKTOP, Household, Shop, live, open_home

CHROMIUM = which("chromium") or which("chromium-browser")
# Each test's window would start renderers for an address bar and a spare tab, which doubles its cost.
# This list replaces Playwright's, so it also names the features that reach for the network.
UNWANTED = (
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup,SpareRendererForSitePerProcess,PaintHolding,"
    "AimEnabled,MediaRouter,NetworkTimeServiceQuerying,OptimizationHints,PreconnectToSearch,Translate"
)
SWITCHES = [
    f"--disable-features={UNWANTED}",
    "--disable-gpu",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
PATIENCE_MS = 60_000
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="package")
def browser():
    if not CHROMIUM:
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=SWITCHES)


@pytest.fixture
def user(request):
    """Tests that share a server each talk as a user of their own."""
    return request.node.name[5:40]


@pytest.fixture
def visit(browser, user):
    """Opens a page. A script's error, a breach of the policy or a request elsewhere fails the test."""
    faults = []

    def open_(url, size=DESKTOP, *, name=user, token="", wait=True, **options):
        viewport = dict(zip(("width", "height"), size, strict=True))
        context = opened.enter_context(
            browser.new_context(viewport=viewport, reduced_motion="reduce", **options)
        )
        context.set_default_timeout(PATIENCE_MS)
        context.add_init_script(f"if (location.host) localStorage.user ??= {json.dumps(name)}")
        context.add_init_script(f"if (location.host) sessionStorage.token ??= {json.dumps(token)}")
        context.on("weberror", lambda it: faults.append(it.error))
        context.on(
            "console", lambda it: it.type != "error" or "Failed to load" in it.text or faults.append(it)
        )
        context.on("request", lambda it: it.url.startswith("http://127.0.0.1:") or faults.append(it.url))
        page = context.new_page()
        page.goto(url)
        return live(page) if wait else page

    with ExitStack() as opened:
        yield open_
    assert faults == []


@contextmanager
def _serving(folders, **arguments):
    with open_home(folders.mktemp("home"), **arguments) as universe:
        served = Served(universe)
        yield served
        served.stop()
        served.http.close()


@pytest.fixture(scope="package")
def fleet(browser, tmp_path_factory):
    """The nine bundled residents, with no model."""
    with _serving(tmp_path_factory) as served:
        served.universe.advance(timedelta(hours=4))
        yield served


@pytest.fixture(scope="package")
def crowd(browser, tmp_path_factory):
    names = ["Hannah", "Annabel", "Anna", "Émile", "Søren", *(f"Alma {n}" for n in range(194)), "Al"]
    with _serving(tmp_path_factory, residents=[{"name": name} for name in names]) as served:
        yield served


@pytest.fixture(scope="package")
def _house(browser, tmp_path_factory):
    household = Household()
    with _serving(
        tmp_path_factory,
        residents=[{"name": "Leo"}, {"name": "Mira"}],
        tools=household.tools,
        model=household.model,
        tool_options={"pay_bill": {"approval": True}},
        tool_timeout=120,
    ) as household.served:
        household.url, household.universe = household.served.url, household.served.universe
        # The first request loads the router and the sandbox, which no page should have to wait for.
        household.universe["Leo"].ask("order me a taxi", "the first user")
        yield household


@pytest.fixture
def house(_house):
    """Leo and Mira with a scripted model. Paying a bill needs approval."""
    yield _house
    _house.gate.set()
    _house.reset()


@pytest.fixture(scope="package")
def _shop(browser, tmp_path_factory):
    shop = Shop()
    residents = [
        {"name": "Front", "hands_off_to": ["Billing", "a person"]},
        {"name": "Billing", "greeting": "Billing here.", "hands_off_to": ["a person"]},
    ]
    with _serving(
        tmp_path_factory, residents=residents, tools=shop.tools, model=shop.model, error_budget=0
    ) as served:
        shop.url, shop.universe = served.url, served.universe
        yield shop


@pytest.fixture
def shop(_shop):
    """Front and Billing, whose model calls tools itself. Cancelling an order needs approval."""
    yield _shop
    _shop.answers, _shop.cancelled = {}, []
