import runpy
from pathlib import Path

import pytest

from kaiverse.testing import ScriptedModel, call

EXAMPLE = runpy.run_path(str(Path(__file__).parents[2] / "examples/shop.py"))


def test_the_shop_keeps_its_books(tmp_path):
    shop = EXAMPLE["Shop"](tmp_path)
    shop.reset()
    orders = shop.list_orders(shop.find_customer("ana silva")["id"], "open")
    assert [shop.cancel_order(order["id"])["status"] for order in orders] == ["cancelled"] * 2
    assert [it["sku"] for it in orders[0]["items"] if not shop.get_product(it["sku"])["stock"]] == ["POT-2"]
    assert shop.email_me("Stock", "None left", "sam")["recipient"] == "sam@shop.example"
    assert shop.ship_order(105)["status"] == "shipped"
    assert shop.restock("tea-1", 1)["stock"] == 38
    with pytest.raises(ValueError, match="only an open one"):
        shop.cancel_order(101)
    with pytest.raises(LookupError, match="Chloe Martin, Eva Martin"):
        shop.find_customer("Martin")
    shop.reset()
    assert len(shop.list_orders(1, "open")) == 2


def test_a_lent_refund_waits_for_approval(home, monkeypatch):
    shop, answers = EXAMPLE["Shop"](home), iter(["n", "y"])
    monkeypatch.setattr("builtins.input", lambda _: next(answers))
    with EXAMPLE["open_shop"](home) as universe:
        assert not EXAMPLE["serve"](universe["Desk"], "refund order 101", "sam").done
        assert shop.get_order(101)["refunded"] == 0
        assert EXAMPLE["serve"](universe["Desk"], "refund order 101", "sam").steps[-1].delegate == "Cashier"
        assert shop.get_order(101)["refunded"] == 60


CANCEL_AND_TELL = """orders = list_orders(customer_id=%d, status="open")
cancelled = [cancel_order(order_id=order["id"])["id"] for order in orders]
items = [item for order in orders for item in order["items"]]
out = [item["name"] for item in items if get_product(sku_or_name=item["sku"])["stock"] == 0]
if out:
    email_me(subject="Out of stock", body=", ".join(out))
{"cancelled": cancelled, "out_of_stock": out}"""


def test_a_follow_up_with_a_loop_and_a_condition(home):
    names = ("Ana Silva", "Ben Okafor")
    script = []
    for number, name in enumerate(names, 1):
        plan = call("run_plan", code=CANCEL_AND_TELL % number)
        # The shop's policies are documents, which are not trusted, so the plan is asked for twice.
        script += [call("find_customer", name_or_email=name), "Found.", plan, plan, "Cancelled."]
    model = ScriptedModel(*script)
    shop, runs = EXAMPLE["Shop"](home), []
    with EXAMPLE["open_shop"](home, model) as universe:
        for name in names:
            universe["Desk"].ask(f"look up {name}", user="sam")
            request = "cancel all of that customer's open orders, and email me if any item is out of stock"
            runs.append(universe["Desk"].ask(request, user="sam").run)
    assert [(run.done, run.model_calls) for run in runs] == [(True, 3)] * 2
    assert [order["id"] for order in shop.list_orders(status="open")] == [107]
    assert shop.query("SELECT recipient, body FROM outbox") == [
        {"recipient": "sam@shop.example", "body": "Glass teapot"}
    ]
    assert runs[1].value == {"cancelled": [105], "out_of_stock": []}
    assert "member of staff" in model.prompts[0]
