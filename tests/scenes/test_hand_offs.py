"""Passing a thread to a colleague or to a person."""

import re

import pytest

from kaiverse import tool
from kaiverse.testing import ScriptedModel, call


@tool(approval=True, trusted=True)
def refund(order: int) -> str:
    """Refund an order."""
    return "Refunded."


DESK = [
    {"name": "Front", "instructions": "Only greet.", "hands_off_to": ["billing", "a person"], "tools": []},
    {
        "name": "Billing",
        "instructions": "Handle money.",
        "hands_off_to": ["Front", "a person"],
        "tools": [refund],
    },
]


def desk(open_universe, **answers):
    def answer(messages):
        queue = answers[re.match(r"You are (\w+)", messages[0].text)[1]]
        return queue.pop(0) if queue[1:] else queue[0]

    model = ScriptedModel(answer)
    return open_universe(residents=DESK, model=model), model


def test_a_colleague_goes_on_with_the_transcript_and_its_own_rules_and_tools(open_universe):
    answers = {
        "Front": ["Noted.", call("hand_off", to="Billing")],
        "Billing": ["Which order?", call("refund", order=7), "Done."],
    }
    universe, model = desk(open_universe, **answers)
    front, pieces = universe["Front"], []
    front.ask("the kettle that you sent is broken", "u", thread="t")
    reply = front.ask("I want my money back", "u", thread="t", on_text=pieces.append)
    assert (reply.speaker, reply.text) == ("Billing", "I'm passing you to “Billing”.\n\nWhich order?")
    assert "".join(pieces) == reply.text
    assert (
        "kettle" in model.prompts[-1]
        and "Handle money." in model.prompts[-1]
        and "Only greet." not in model.prompts[-1]
    )
    front = desk(open_universe, **answers)[0]["Front"]
    waiting = front.ask("refund order 7", "u", thread="t").run
    assert front.approve(waiting.id).outcome == "Done."
    assert [it.speaker for it in front.transcript("u", "t")] == ["", "", "Billing", "Billing", "Billing"]
    assert not front._colleague("Billing").transcript("u", "t")


def test_a_loop_stops(open_universe):
    answers = {
        "Front": [call("hand_off", to="Billing")],
        "Billing": [call("hand_off", to="Front"), "I will try."],
    }
    reply = desk(open_universe, **answers)[0]["Front"].ask("sort out my invoice", "u")
    assert (reply.speaker, reply.text.splitlines()[-1]) == ("Billing", "I will try.")


def test_a_later_message_can_be_passed_back(open_universe):
    answers = {
        "Front": [call("hand_off", to="Billing"), "Hello again."],
        "Billing": ["Yes?", call("hand_off", to="Front")],
    }
    front = desk(open_universe, **answers)[0]["Front"]
    front.ask("sort out my invoice", "u")
    assert front.ask("now book a table", "u").text.endswith("Hello again.")
    assert front.ask("and a taxi", "u").speaker == "Front"


def test_with_a_person_it_stays_silent_until_it_is_handed_back(open_universe):
    universe, model = desk(open_universe, Front=[call("hand_off", to="a person"), "Hello."])
    front = universe["Front"]
    assert "a person" in front.ask("get me a human, Zebedee", "u").text
    silent = front.ask("what are you doing?", "u")
    assert (silent.text, silent.speaker, len(model.prompts)) == ("", "a person", 1)
    assert [(it.resident, it.user) for it in universe.hand_offs()] == [("Front", "u")]
    events = [it for it in universe._core.events.after() if it.kind == "hand_off"]
    assert len(events) == 2 and "Zebedee" not in str(events)
    assert front.ask("hello", "v").text == "Hello."
    assert front.ask("I am going to kill myself tonight", "u").text
    front.answer_as_person("Your parcel left today.", "u")
    assert front.inbox("u")[-1].text == "Your parcel left today."
    front.hand_back("u")
    assert front.ask("where is my order number 7?", "u").text == "Hello." and not universe.hand_offs()
    assert "Your parcel left today." in model.prompts[-1]


def test_it_may_pass_only_to_whom_the_owner_allows(open_universe):
    model = ScriptedModel(call("hand_off", to="KAI"), "I cannot.")
    universe = open_universe(residents=[{"name": "Leo", "hands_off_to": ["a person"]}, "KAI"], model=model)
    assert universe["Leo"].ask("pass me to your colleague", "u").speaker == "Leo"
    with pytest.raises(Exception, match="to itself"):
        open_universe(residents=[{"name": "Leo", "hands_off_to": ["leo"]}])


@pytest.mark.parametrize(
    "message",
    ["Can I talk to a real person?", "is there a human I could speak to?", "you're a bot, I want a person"],
)
def test_a_wish_for_a_person_is_not_taken_for_a_question_about_itself(open_universe, message):
    universe, _ = desk(open_universe, Front=[call("hand_off", to="a person")])
    universe["Front"].ask(message, "u")
    assert universe.hand_offs()
