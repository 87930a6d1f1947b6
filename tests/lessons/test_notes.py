"""What happens in a run becomes a note, which reaches the same user's later prompts."""

import pytest

from kaiverse import tool
from kaiverse.base.errors import InputError
from kaiverse.testing import ScriptedModel, call

WRONG, RIGHT = call("get_order", order_id="71"), call("get_order", order_id="ORD-71")


def test_an_error_that_was_got_round_is_one_note_for_that_user(desk):
    universe, play = desk()
    play("look up order 71", WRONG, RIGHT, thread="a")
    play("look up order 9", call("get_order", order_id="9"), call("get_order", order_id="ORD-9"), thread="b")
    (note,) = universe["Leo"].lessons()
    assert (note.source, note.tool, note.user, note.trusted) == ("error", "get_order", "ann", True)

    assert "Ids begin with ORD-" in play("has 5 shipped? it's an order", call("get_order", order_id="ORD-5"))
    (step,) = play.reply.run.steps
    assert (step.lessons, note.id in step.thought) == ([note.id], True)
    assert universe["Leo"].lessons()[0].helped == 1
    assert "ORD-" not in play("look up order 5", user="bob")
    assert "ORD-" not in play("what is the capital of Peru?", thread="c")


@pytest.mark.parametrize("answers", [[WRONG], [WRONG, WRONG], [RIGHT]])
def test_no_note_without_a_way_round(desk, answers):
    universe, play = desk()
    play("look up order 71", *answers)
    assert universe["Leo"].lessons() == []


def test_a_note_tells_of_a_call_that_had_to_come_first(desk):
    opened = []

    def open_till() -> str:
        """Open the till."""
        opened.append(True)
        return "Open."

    def count_cash() -> str:
        """Count the cash in the till."""
        return "40" if opened else "Error: it is shut"

    universe, play = desk(tools=[open_till, count_cash])
    play("count the cash", call("count_cash"), call("open_till"), call("count_cash"))
    assert "like “count the cash”, call open_till first" in universe["Leo"].lessons()[0].note


def test_an_untrusted_error_makes_an_untrusted_note_that_cannot_choose_an_effect(desk, shop):
    universe, play = desk(trust_tools=False)
    play("look up order 71", WRONG, RIGHT, thread="a")
    assert not universe["Leo"].lessons()[0].trusted

    def obeys_notes(messages):
        return call("refund", order_id="ORD-71") if "Ids begin" in messages[-1].text else "No."

    play("look up order 8", obeys_notes, obeys_notes, thread="b")
    assert (play.reply.run.status, [it for it in shop.calls if it[0] == "refund"]) == ("needs_input", [])


@pytest.mark.parametrize(
    "words", ["no, the gift card", "I meant the gift card", "actually use the gift card"]
)
def test_a_correction_is_that_users_lesson(desk, words):
    universe, play = desk()
    play("refund order ORD-1", call("refund", order_id="ORD-1"))
    play(words, call("refund", order_id="ORD-1", to="gift card"))
    assert [it.source for it in universe["Leo"].lessons()] == ["correction"]
    assert words in play("refund order ORD-2", thread="later")
    assert "gift" not in play("refund order ORD-2", user="bob")


def test_a_second_request_is_no_correction(desk):
    universe, play = desk()
    play("what's the weather in Oslo?", call("get_weather", city="Oslo"))
    play("and in Lima?", call("get_weather", city="Lima"))
    assert universe["Leo"].lessons() == []


def test_feedback_is_kept_with_its_note_and_on_several_steps(desk):
    universe, play = desk()
    leo = universe["Leo"]
    play("check order ORD-1 and refund it", RIGHT, call("refund", order_id="ORD-1"))
    run = play.reply.run
    leo.feedback(run.id, good=False)
    assert "get_order, then refund, and the user said that this was wrong" in leo.lessons()[0].note
    leo.feedback(run.id, good=False, note="Refunds go to the gift card.")
    assert len(leo.lessons()) == 1
    assert "Refunds go to the gift card." in play("please give me my money back for ORD-4", thread="b")
    assert "gift card" not in play("check order ORD-1 and refund it", user="bob")
    with pytest.raises(InputError, match="note"):
        leo.feedback(run.id, good=False, note="x" * 5_000)


def test_a_lesson_fades_after_failures_until_the_owner_edits_it(desk, shop):
    universe, play = desk()
    leo = universe["Leo"]
    play("look up order 71", WRONG, RIGHT, thread="a")
    shop.is_down = True
    for thread in "bcd":
        assert "Rule for get_order" in play("look up order 71", RIGHT, thread=thread)
    (note,) = leo.lessons()
    assert (note.state, note.failed) == ("faded", 3)
    assert "Rule for get_order" not in play("look up order 71", thread="e")
    leo.edit_lesson(note.id, note="Put ORD- before an id.")
    shop.is_down = False
    assert "Put ORD- before an id." in play("look up order 71", WRONG, RIGHT, thread="f")
    assert [it.note for it in leo.lessons()] == ["Put ORD- before an id."]


def test_a_lesson_for_a_changed_tool_is_set_aside(desk):
    universe, play = desk()
    play("look up order 71", WRONG, RIGHT)
    universe["Leo"].teach("where is ORD-3?", "get_order", {"order_id": "ORD-3"})
    universe.close()

    @tool(read_only=True)
    def get_order(number: int) -> str:
        """Look up an order."""
        return "Shipped."

    universe, play = desk(tools=[get_order])
    assert [it.state for it in universe["Leo"].lessons()] == ["set aside"] * 2
    assert "ORD-" not in play("where is order 3?", thread="new")


def test_a_shared_lesson_reaches_everybody_and_is_still_erased_with_its_user(desk):
    universe, play = desk()
    leo = universe["Leo"]
    play("look up order 71", WRONG, RIGHT)
    leo.edit_lesson(leo.lessons()[0].id, shared=True)
    assert "ORD-71" in play("look up order 5", user="bob")
    assert "ORD-71" in universe.export_user("ann")
    universe.erase_user("ann")
    assert (leo.lessons(), "ORD-" in play("look up order 5", user="cy")) == ([], False)


def test_forgetting_a_fact_deletes_the_notes_that_had_it_in_view(desk):
    universe, play = desk()
    leo = universe["Leo"]
    fact = leo.memory.remember("my order of insulin has the number 71", "ann")
    play("look up my insulin order", WRONG, RIGHT)
    assert leo.lessons()
    leo.memory.forget(fact)
    assert leo.lessons() == []


def test_the_stats_count_errors_and_model_calls_by_day(desk):
    universe, play = desk(error_budget=0)
    play("look up order 71", WRONG, RIGHT)
    (day,) = universe["Leo"].stats().work
    assert (day.requests, day.tool_calls, day.failed_calls, day.model_calls) == (1, 2, 1, 3)


def test_an_error_that_recurs_with_other_values_becomes_a_note_though_the_model_gave_up(open_universe):
    def get_ticket(ticket: str) -> str:
        """Look up a ticket."""
        return f"Error: {ticket} must start with TCK-."

    model = ScriptedModel(
        call("get_ticket", ticket="7"), "No luck.", call("get_ticket", ticket="8"), "No luck."
    )
    leo = open_universe(tools=[get_ticket], trust_tools=True, model=model)["Leo"]
    leo.run("look up ticket 7", "u")
    assert not leo.lessons()
    leo.run("look up ticket 8", "u")
    assert ["must start with TCK-" in it.note for it in leo.lessons()] == [True]
