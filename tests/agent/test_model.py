"""With `planning="local"`, the model only fills arguments."""

import re

import pytest
from fakes import TextModel

SHIPPED = []


def ship_order(sku: str, warehouse: str, note: str) -> str:
    """Ship an order from a warehouse."""
    SHIPPED.append((sku, warehouse, note))
    return "Shipped"


def extract(prompt):
    sku, warehouse, note = re.search(r"order (\w+) (\w+) (\w+)", prompt.partition("Request:")[2]).groups()
    return {"sku": sku, "warehouse": warehouse, "note": note}


@pytest.fixture
def shipper(open_universe):
    SHIPPED.clear()
    return lambda *script: open_universe(tools=[ship_order], model=TextModel(*script), planning="local")[
        "Leo"
    ]


def test_the_model_fills_arguments_and_is_never_asked_to_plan(shipper):
    leo = shipper(lambda prompt: RuntimeError() if "```python" in prompt else extract(prompt))
    run = leo.run("ship order bolts north urgent")
    assert (run.model_calls, run.planned_by, SHIPPED) == (1, "local", [("bolts", "north", "urgent")])
    assert leo.run("order me a taxi").model_calls == 0


def test_values_that_the_model_made_up_are_not_used(shipper):
    run = shipper({"sku": "A1", "warehouse": "Leeds", "note": "none"}).run("ship an order")
    assert (run.status, SHIPPED) == ("needs_input", [])
