import pytest

from kaiverse import tool
from kaiverse.testing import ScriptedModel


class Shop:
    def __init__(self):
        self.calls, self.is_down = [], False
        self.tools = [self.get_order, self.refund, self.get_weather]

    @tool(read_only=True)
    def get_order(self, order_id: str) -> str:
        """Look up an order."""
        self.calls.append(("get_order", order_id))
        if self.is_down or not order_id.startswith("ORD-"):
            raise ValueError(f"{order_id} is no id. Ids begin with ORD-.")
        return f"{order_id} has shipped."

    def refund(self, order_id: str, to: str = "card") -> str:
        """Refund an order."""
        self.calls.append(("refund", order_id, to))
        return "Refunded."

    @tool(read_only=True)
    def get_weather(self, city: str, country: str | None = None) -> str:
        """Get the weather forecast."""
        self.calls.append(("get_weather", city, country))
        return "Sunny."


@pytest.fixture
def shop():
    return Shop()


@pytest.fixture
def desk(open_universe, shop):
    """Opens the shop. `play` scripts the next answers, sends a message, and returns its first prompt."""

    def desk(**settings):
        model = ScriptedModel("Fine.")
        universe = open_universe(**{"tools": shop.tools, "model": model, "trust_tools": True} | settings)

        def play(message, *answers, user="ann", thread=None):
            asked = len(model.requests)
            model.script[:] = [*[""] * asked, *answers, "Fine."]
            play.reply = universe["Leo"].ask(message, user, thread=thread)
            return model.prompts[asked] if model.prompts[asked:] else None

        return universe, play

    return desk
