"""What passes between tools is whole and exact, or the plan fails."""

from dataclasses import dataclass
from decimal import Decimal

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command
from pydantic import BaseModel

from kaiverse import tool
from kaiverse.testing import call

BIG = "123456789012345678901234567890.123456789"
PRICES = 'a, b = price(of="0.10"), price(of="0.20")\n'


@dataclass
class Item:
    cost: Decimal


class Line(BaseModel):
    cost: Decimal


@tool(read_only=True)
def all_rows() -> list[dict]:
    """List all rows."""
    return [{"id": at, "name": f"row {at}"} for at in range(200_000)]


@tool(read_only=True)
def price(of: str) -> Decimal:
    """Get a price."""
    return Decimal(of)


@tool(read_only=True)
def basket() -> list:
    """List the basket."""
    return [Item(Decimal("0.10")), Line(cost=Decimal("0.20")), {"cost": Decimal(BIG)}]


@pytest.fixture
def paid():
    return []


@pytest.fixture
def tools(paid):
    def pay(
        exact: Decimal | None = None,
        number: float | None = None,
        text: str = "",
        lines: list[Line] | None = None,
    ) -> str:
        """Pay."""
        paid.extend(it for it in (exact, number, text, lines) if it not in (None, ""))
        return "Paid."

    return [all_rows, price, basket, pay]


@pytest.fixture
def planning(open_universe, tools):
    """Opens Leo, for whom each goal is the code of its plan."""
    return lambda **settings: open_universe(tools=tools, planner=lambda _, __, code: code, **settings)["Leo"]


@pytest.mark.parametrize(
    "code",
    [
        "rows = all_rows()\nif rows:\n    pay(text='x')",
        "try:\n    rows = all_rows()\nexcept Exception:\n    rows = []\nbool(rows)",
        "all_rows()",
    ],
)
def test_a_result_that_is_too_large_fails_the_plan_and_the_model_is_told(planning, desk, tools, paid, code):
    run = planning().run(code)
    assert (run.status, "too long to pass on" in run.outcome) == ("failed", True)
    leo, model = desk(call("run_plan", code=code), "There are too many.", tools=tools)
    assert (leo.run("pay if there are rows").status, paid) == ("failed", [])
    assert "too long to pass on" in model.requests[-1][-1].text


@pytest.mark.parametrize("between", [[], ["There are many."]])
def test_a_plain_call_shows_the_start_and_no_older_result_stands_in(desk, tools, paid, between):
    script = [call("price", of="1"), "One.", call("all_rows"), *between]
    leo, model = desk(*script, call("run_plan", code="pay(text=str(last))"), "I cannot.", tools=tools)
    for message in ["get the price", "list the rows", *["pay them"] * len(between)]:
        leo.ask(message)
    shown = model.requests[3][-1].text
    assert (shown.startswith("id: 0, name: row 0"), "only the start" in shown, paid) == (True, True, [])
    assert "too long to keep" in model.requests[-1][-1].text


def test_money_is_exact(planning, paid):
    leo = planning()
    for code, wanted in {
        "x = a + b": "0.30",
        "x = sum([a, b])": "0.30",
        "x = sum((it['cost'] for it in basket()[:2]), 0.0)": "0.30",
        "x = a * 3": "0.30",
        "x = 0.4 - a": "0.30",
        "x = 0.0\nfor it in (a, b):\n    x += it": "0.30",
        "d = {'k': [0.1]}\nd['k'][0] += b\nd['k'] += [1]\nx = d['k'][0]": "0.30",
        "x = float(a) + float(b)": "0.30",
        "import math\nx = math.fsum(map(float, [a, b]))": "0.30",
        "x = round((a + b) * (1 - 7 / 100), 3)": "0.279",
        "x = (a + b) / 2": "0.15",
        "import statistics\nx = statistics.mean([a, b]) + statistics.median([a, b, b])": "0.35",
        "x = a / 3": "0.0333333333333333",
        "x = a / 3 * 3 - a": "0",
        "x = a + b if a == 0.1 and b >= 0.2 and a in (0.1, 7) and isinstance(a, (int, float)) else a": "0.30",
        "from decimal import Decimal\nx = Decimal(str(a)) + Decimal('0.20')": "0.30",
    }.items():
        paid.clear()
        run = leo.run(f"{PRICES}{code}\npay(exact=x, number=x, text=x, lines=[{{'cost': x}}])")
        assert run.done, (code, run.outcome)
        assert repr(paid) == repr([Decimal(wanted), float(wanted), wanted, [Line(cost=wanted)]]), code


def test_money_in_texts_and_values(planning):
    code = "import json\n[a + b, f'{a + b} {a * 1.5:.1f}', json.dumps({'a': a}), 0.1 + 0.2, 7 // -2 * a]"
    assert planning().run(PRICES + code).value == [0.3, "0.30 0.2", '{"a": 0.1}', 0.1 + 0.2, -0.4]


def test_many_digits_lose_nothing_or_fail(planning, paid):
    leo, big = planning(), f"x = -price(of='{BIG}') * 1000 + price(of='0.01')\n"
    wanted = "-123456789012345678901234567890123.446789000"
    assert (leo.run(big + "pay(exact=x)\nx").value, paid) == (wanted, [Decimal(wanted)])
    for code, cause in {
        big + "pay(number=x)": "a float, which cannot hold",
        big + "pay(exact=x * x * x)": "more than 100 digits",
        "pay(exact=price(of='1e999999'))": "more than 100 digits",
    }.items():
        run = leo.run(code)
        assert (run.status, cause in run.outcome, len(paid)) == ("failed", True, 1)


def test_money_is_exact_after_a_restart_and_in_last(planning, paid):
    gated = {"tool_options": {"pay": {"approval": True}}}
    assert planning().run("basket()").value == [{"cost": 0.1}, {"cost": 0.2}, {"cost": BIG}]
    waiting = planning(**gated).run("pay(text=sum(it['cost'] for it in last) + price(of='1.00'))")
    assert planning(**gated).approve(waiting.id).done
    assert paid == ["123456789012345678901234567891.423456789"]


def test_money_is_exact_under_a_checkpointer(desk, tools, paid):
    script = [call("basket"), call("run_plan", code="pay(text=last[0]['cost'] + last[1]['cost'])"), "Paid."]
    leo, _ = desk(*script, tools=tools, tool_options={"pay": {"approval": True}})
    builder = StateGraph(MessagesState).add_node("leo", leo.conversation_graph).add_edge(START, "leo")
    graph, thread = builder.compile(checkpointer=InMemorySaver()), {"configurable": {"thread_id": "1"}}
    graph.invoke({"messages": [("user", "pay for the first two")]}, thread)
    graph.invoke(Command(resume=True), thread)
    assert paid == ["0.30"]
