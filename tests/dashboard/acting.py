"""What the dashboard's tests do in a page, and the household that they talk to."""

from datetime import UTC, datetime
from threading import Event

from fakes import TextModel
from playwright.sync_api import expect

from kaiverse import SimulatedClock, Universe, tool
from kaiverse.testing import ScriptedModel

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


class Shop:
    """A model that calls tools itself. `answers` maps words of a request's last message to its answer."""

    def __init__(self):
        self.model = ScriptedModel(self._answer)
        self.tools = [self.find_orders, self.cancel_order]
        self.answers, self.cancelled = {}, []

    def _answer(self, messages):
        last = messages[-1].text
        answer = next((it for words, it in self.answers.items() if words in last), "All right.")
        return answer(messages) if callable(answer) else answer

    @tool(read_only=True, trusted=True)
    def find_orders(self) -> list[dict]:
        """List the user's orders."""
        return [{"order_id": 7, "name": "Blue kettle"}]

    @tool(approval=True)
    def cancel_order(self, order_id: int, reason: str = "") -> str:
        """Cancel an order."""
        self.cancelled.append(order_id)
        return f"Order {order_id} is cancelled."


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
    expect(page.locator(".turn[aria-busy]")).to_have_count(0)
    return page.locator(".exchange").nth(page.locator(".exchange").count() - 1).locator(".turn").last


def waiting(page):
    """The reply whose call can be approved."""
    return page.locator(".turn", has=page.locator(".approval button:not([aria-disabled])"))


def enter(page, **fields):
    """Give a name or a token in the dialog."""
    page.click("#identity")
    for field, text in fields.items():
        page.fill(f"#{field}", text)
    page.keyboard.press("Enter")


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def drop_connections(served):
    for connection in list(served.server.server_state.connections):
        connection.loop.call_soon_threadsafe(connection.transport.abort)
