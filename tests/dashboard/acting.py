"""What the dashboard's tests do in a page, and the household that they talk to."""

from datetime import UTC, datetime
from threading import Event

from fakes import TextModel
from playwright.sync_api import expect

from kaiverse import SimulatedClock, Universe

MARKUP = "<img src=x onerror=alert(1)>"
DESKTOP, PHONE = (1280, 720), (360, 740)
NOON = datetime(2027, 3, 1, 12, tzinfo=UTC)


def open_home(folder, **arguments):
    return Universe(folder, clock=SimulatedClock(NOON), seed=1, **arguments)


class Household:
    """Tools that note their calls, and a model that plans `plan` and says `says`."""

    def __init__(self):
        self.model = TextModel(self._answer)
        self.tools = [self.feed_cat, self.pay_bill]
        self.reset()

    def reset(self):
        self.calls, self.plan, self.says = [], "decline('no tool')", "All right."
        self.gate = Event()
        self.gate.set()

    def _answer(self, prompt):
        return f"```python\n{self.plan}\n```" if "```python" in prompt else self.says

    def feed_cat(self) -> str:
        """Feed the cat."""
        self.calls.append("cat")
        self.gate.wait(120)
        return "The cat is fed."

    def pay_bill(self, payee: str) -> str:
        """Pay a bill."""
        self.calls.append(payee)
        self.gate.wait(120)
        return f"Paid {payee}."


def live(page):
    expect(page.locator("#link")).to_have_text("Live")
    return page


def hurry(page):
    """Have the page ask the server now, as it does when its network comes back."""
    page.evaluate("dispatchEvent(new Event('online'))")


def send(page, message):
    page.fill("#message", message)
    page.keyboard.press("Enter")


def say(page, message):
    """Send a message, and give the reply once it is whole."""
    send(page, message)
    reply = page.locator(".exchange").nth(page.locator(".exchange").count() - 1).locator(".turn").nth(1)
    expect(reply).not_to_have_attribute("aria-busy", "true")
    return reply


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def drop_connections(served):
    for connection in list(served.server.server_state.connections):
        connection.loop.call_soon_threadsafe(connection.transport.abort)
