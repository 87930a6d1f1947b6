"""Where the apprentice may act alone, however sure it is."""

import time
from typing import Literal

import pytest
from apprenticed import SONGS
from fakes import TextModel, planner
from langchain_core.tools import StructuredTool

from kaiverse import tool
from kaiverse.base.errors import InputError
from kaiverse.tools.adapters import adapt

STAFF_ONLY = [{"name": "Leo", "instructions": "Serve staff only."}]
REFUSAL = "decline('not for this user')"


class Bank:
    def __init__(self, open_universe, options, **settings):
        self.calls, self.plan = [], ""
        self._open = open_universe
        self._settings = {"tool_options": options, "error_budget": 0.2, "trust_tools": True} | settings
        self.reopen(model=planner(lambda _: self.plan))

    def reopen(self, **settings):
        self.leo = self._open(tools=[self.pay_bill, self.show_bill], **self._settings | settings)["Leo"]

    def pay_bill(self, payee: str, account: Literal["anns", "bobs"]) -> str:
        """Pay a bill."""
        self.calls.append((payee, account))
        return "Paid."

    @tool(read_only=True)
    def show_bill(self, payee: str, account: Literal["anns", "bobs", ""] = "") -> str:
        """Show a bill."""
        self.calls.append((payee, account))
        return "It is for 12."

    def serve(self, goal, plan, user):
        self.plan = plan
        self.calls.clear()
        run = self.leo.run(goal, user=user)
        self.leo._deps.learner.wait()
        return run.planned_by

    def train(self, goal, plan, times=40):
        """How many of Ann's requests it served alone."""
        payees = [SONGS[at % 7] for at in range(times)]
        return [self.serve(goal.format(it), plan.format(it), "ann") for it in payees].count("apprentice")


def test_no_effect_alone_without_leave_and_the_stats_say_what_leave_would_save(open_universe):
    bank, goal = Bank(open_universe, {}), "settle up with Red Rain"
    assert not bank.train("settle up with {}", "pay_bill(payee='{}', account='anns')", 90)
    bank.serve(goal, "pay_bill(payee='Red Rain', account='bobs')", "bob")
    assert bank.calls == [("Red Rain", "bobs")]
    assert not bank.leo.lessons(), "one request after another is no correction"
    row = bank.leo.stats().by_tool[0]
    assert (row.name, row.alone) == ("pay_bill", 0)
    assert row.could_be_alone > 20 and row.tokens_to_save > 100 * row.could_be_alone
    for model in (None, TextModel(OSError())):
        bank.reopen(model=model)
        assert (bank.serve(goal, "", "ann") != "apprentice", bank.calls) == (True, [])


@pytest.mark.parametrize(("options", "alone"), [({}, False), ({"show_bill": {"alone": True}}, True)])
def test_under_instructions_the_model_decides_unless_the_owner_gave_leave(open_universe, options, alone):
    bank = Bank(open_universe, options, residents=STAFF_ONLY)
    assert bool(bank.train("what do we owe {}", "show_bill(payee='{}')")) == alone
    assert not bank.train("order a taxi for {}", REFUSAL)
    bank.serve("what do we owe Red Rain", REFUSAL, "stranger")
    assert bool(bank.calls) == alone
    bank.reopen(model=TextModel(OSError()))
    bank.serve("what do we owe Gold Dust", "", "stranger")
    assert bool(bank.calls) == alone


def test_a_read_only_tool_needs_no_leave_unless_the_client_sent_instructions(open_universe):
    bank = Bank(open_universe, {})
    assert bank.train("what do we owe {}", "show_bill(payee='{}')")
    apprentice, goal = bank.leo._agent_context.apprentice, "what do we owe Red Rain"
    assert [apprentice.guess(goal, "bob", instructed=it).may_act for it in (False, True)] == [True, False]


def test_a_choice_that_was_made_for_one_user_is_not_made_for_another(open_universe):
    bank = Bank(open_universe, {})
    assert bank.train("what do I owe {}", "show_bill(payee='{}', account='anns')")
    bank.serve("what do I owe Red Rain", "show_bill(payee='Red Rain', account='bobs')", "bob")
    assert bank.calls == [("Red Rain", "bobs")]


@pytest.mark.parametrize(("metadata", "alone"), [({}, True), ({"readOnlyHint": None}, False)])
def test_metadata_gives_leave_unless_an_mcp_server_wrote_it(metadata, alone):
    given = StructuredTool.from_function(
        lambda: "", name="ring", description="Ring.", metadata=metadata | {"alone": True}
    )
    assert adapt(given).options.alone == alone


@pytest.mark.parametrize("payee", ["word " * 4_000_000, [["word"] * 2_000] * 1_250], ids=["text", "lists"])
def test_teaching_a_huge_argument_is_refused_quickly(open_universe, payee):
    leo, began = Bank(open_universe, {}).leo, time.process_time()
    with pytest.raises(InputError, match="the limit is 10,000"):
        leo.teach("show it", "show_bill", {"payee": payee})
    assert time.process_time() - began < 2
