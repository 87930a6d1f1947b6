"""The requests evaluation: its rows, its stubs, its judging, and the whole."""

import json
from random import Random
from typing import get_type_hints

import pytest
from fakes import TextModel

from kaiverse import KaiverseError, Reply, Resident, Run, evals
from kaiverse.evals.requests_eval import Stubs, judge, read_requests, resolved
from kaiverse.evals.rows import source


def spec(name, description="", returns=(), **properties):
    required = [key for key, it in properties.items() if "default" not in it]
    parameters = {"type": "object", "properties": properties, "required": required}
    return {"name": name, "description": description, "parameters": parameters, "returns": list(returns)}


def call(tool, **arguments):
    return {"tool": tool, "arguments": arguments}


TIMER = spec("start_timer", "Start a timer.", minutes={"type": "integer"})
BILL = spec("get_bill", "Get a guest's bill.", ["total", "payer"], guest={"type": "string"})
PAY = spec("pay", "Pay.", amount={"type": "number"}, note={"type": "string", "default": "none"})
CHAIN = {"goal": "pay Kim's bill", "calls": [call("get_bill", guest="Kim"), call("pay", amount="$0.total")]}


def play(row, calls):
    """Make the calls on the row's stubs, and judge them."""
    stubs = Stubs(row)
    tools = {tool.name: tool for tool in stubs.tools}
    for it in calls:
        tools[it["tool"]].invoke(resolved(it["arguments"], lambda at, field: stubs.made[at].result[field]))
    verdict = judge(row, stubs.made)
    return verdict.wrong_calls, verdict.missing_calls


@pytest.mark.parametrize(
    ("calls", "wrong_and_missing"),
    [
        (CHAIN["calls"], (0, 0)),
        ([call("get_bill", guest="kim"), call("pay", amount="$0.total", note="none")], (0, 0)),
        ([call("get_bill", guest="Kim")], (0, 1)),
        ([call("get_bill", guest="Kim"), call("pay", amount="$0.payer")], (1, 1)),
        ([call("get_bill", guest="Kim"), call("pay", amount="$0.total", note="tip")], (1, 1)),
        ([*CHAIN["calls"], call("pay", amount="$0.total")], (1, 0)),
        (
            [call("get_bill", guest="Bo"), call("get_bill", guest="Kim"), call("pay", amount="$0.total")],
            (2, 1),
        ),
    ],
)
def test_a_chain_is_right_only_with_the_right_field_of_the_right_call(jsonl, calls, wrong_and_missing):
    [row] = read_requests(jsonl(BILL, PAY, CHAIN))
    assert play(row, calls) == wrong_and_missing


def test_a_stub_declares_its_fields_with_the_types_that_later_calls_take(jsonl):
    [row] = read_requests(jsonl(BILL, PAY, CHAIN))
    returned = get_type_hints(Stubs(row).tools[0].func)["return"]
    assert get_type_hints(returned) == {"total": int, "payer": str}


def test_calls_pair_off_in_any_order_where_accepted_values_overlap(jsonl):
    wanted = [call("start_timer", minutes=n) | {"accepted": {"minutes": [*range(n, 7)]}} for n in range(1, 7)]
    [row] = read_requests(jsonl({"goal": "six timers", "tools": [TIMER], "calls": wanted}))
    random = Random(1)
    assert {play(row, random.sample(wanted, 6)) for _ in range(20)} == {(0, 0)}


def test_each_bundled_row_is_served_by_its_own_calls():
    rows = read_requests(source(None, "requests.jsonl"))
    assert {row.kind for row in rows} == {"one", "several", "chained", "none"}
    assert {play(row, [it.model_dump() for it in row.calls]) for row in rows} == {(0, 0)}


def test_a_document_groups_its_rows_by_kind_and_a_price_is_no_reference(tmp_path):
    priced = {"goal": "pay", "tools": [PAY], "calls": [call("pay", amount=5, note="$5.99")]}
    document = {"chained": [CHAIN | {"tools": [BILL, PAY]}], "one": [priced]}
    (tmp_path / "rows.json").write_text(json.dumps(document, indent=1), "utf-16")
    assert [row.kind for row in read_requests(tmp_path / "rows.json")] == ["chained", "one"]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([PAY], "no requests"),
        ([CHAIN], "line 1: tools"),
        ([PAY, CHAIN], "line 2.*'get_bill', which is not among the tools"),
        ([BILL, PAY, PAY, CHAIN], "two tools are named 'pay'"),
        ([BILL | {"returns": ["sum"]}, PAY, CHAIN], r"\$0.total is not a field"),
        ([BILL, PAY, CHAIN | {"calls": CHAIN["calls"][::-1]}], r"\$0.total is not a field"),
        ([PAY, {"goal": "pay", "call": []}], "line 2: call"),
    ],
)
def test_a_bad_row_is_named(jsonl, rows, cause):
    with pytest.raises(KaiverseError, match=cause):
        evals.requests(jsonl(*rows))


def test_it_counts_right_wrong_and_missing_calls_by_kind(jsonl):
    timer = {"goal": "start a timer for 5 minutes", "kind": "one"}
    result = evals.requests(
        jsonl(
            TIMER,
            timer | {"calls": [call("start_timer", minutes=5)]},
            timer | {"calls": [call("start_timer", minutes=6)]},
            {"goal": "where are you?", "kind": "talk", "calls": [call("start_timer", minutes=1)]},
            {"goal": "where are you?", "kind": "talk", "calls": []},
        )
    )
    assert (result.headline, result.figures["wrong"].value) == (0.5, 0.25)
    assert result.tables["kinds"].rows == [["one", 2, 0.5, 0.5, 0, 0, 0, 0], ["talk", 2, 0.5, 0, 0, 0, 0, 0]]
    assert [row[1:3] for row in result.tables["misses"].rows] == [
        ["wrong call", 'start_timer {"minutes": 5}'],
        ["missing call", ""],
    ]


def test_it_counts_what_the_model_was_sent(jsonl):
    model = TextModel("```python\nstart_timer(minutes=5)\n```", "It is running.")
    row = {"goal": "start a timer for 5 minutes", "calls": [call("start_timer", minutes=5)]}
    result = evals.requests(jsonl(TIMER, row), model=model)
    assert result.headline == 1
    assert result.figures["model_calls"].value == len(model.prompts) > 0
    assert result.figures["prompt_tokens"].value == sum(len(it.split()) for it in model.prompts)


def test_an_offer_gets_one_yes_and_is_counted_apart(jsonl, monkeypatch):
    goal, ask = "start a timer for 5 minutes", Resident.ask
    offer = Run(id="1", goal=goal, status="needs_input", outcome="Shall I start a timer?")

    def offering(resident, message):
        return ask(resident, goal) if message == "yes" else Reply(text="Shall I?", route="WORLD", run=offer)

    monkeypatch.setattr(Resident, "ask", offering)
    rows = [{"goal": goal, "calls": calls} for calls in ([call("start_timer", minutes=5)], [])]
    result = evals.requests(jsonl(TIMER, *rows))
    assert [it.value for it in result.figures.values()][:4] == [0.5, 0, 0.5, 0.5]
    assert [row[1] for row in result.tables["misses"].rows] == ["wrong offer", "needs a yes"]
