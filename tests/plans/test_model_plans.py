"""A model with no tool calling answers with a plan in a block of code."""

import pytest
from fakes import TextModel
from hotel import BOTH, CANCEL_ALL
from langchain_core.tools import StructuredTool


def test_a_chain_with_a_loop_takes_one_model_call(desk, hotel):
    leo, model = desk(CANCEL_ALL)
    run = leo.run("cancel Kim's booked stays")
    assert (run.done, run.planned_by, run.plan, run.model_calls) == (True, "model", CANCEL_ALL, 1)
    assert (hotel.effects(), run.value) == (BOTH, ["Cancelled S1.", "Cancelled S3."])
    assert run.outcome == "Cancelled S1.\nCancelled S3."
    assert model.options == [{}]


def test_the_request_holds_stubs_the_time_the_user_and_the_owners_instructions(desk):
    leo, model = desk(
        "decline('no')", residents=[{"name": "Leo", "instructions": "Never cancel on Sundays."}]
    )
    leo.run("cancel a stay", user="ann")
    for part in (
        'def find_guest(email: str) -> {"id": int, "name": str}',
        "2027-03-01 12:00",
        "speaking with ann",
        "Sundays",
    ):
        assert part in model.prompts[0]
    assert model.prompts[0].endswith("cancel a stay")


@pytest.mark.parametrize("goal", ["what is 6 * 7, then save it in a.txt", "cancel stay S1"])
def test_neither_a_grammar_nor_likeness_overrules_a_decline(desk, hotel, goal):
    run = desk("decline('Not now.')")[0].run(goal)
    assert (run.status, run.outcome, run.planned_by, hotel.calls) == ("no_tool", "Not now.", "model", [])


@pytest.mark.parametrize(
    "answer",
    [
        "Sure, I will!",
        "```python\ndef cancel_stay(stay_id): return 'ok'\ncancel_stay('S1')\n```",
        "\0",
        OSError(),
    ],
)
def test_with_no_usable_plan_nothing_is_called(open_universe, hotel, answer):
    run = open_universe(tools=hotel.tools, model=TextModel(answer))["Leo"].run("cancel stay S1")
    assert (run.done, run.steps, hotel.calls) == (False, [], [])


def test_a_plan_that_calls_nothing_has_done_nothing(desk):
    run = desk("'I cancelled it.'")[0].run("cancel stay S1")
    assert (run.status, run.value) == ("no_tool", None)


def test_in_talk_a_declined_message_is_simply_answered(open_universe):
    model = TextModel("```python\ndecline('general knowledge')\n```", "Paris.")
    reply = open_universe(model=model)["Leo"].ask("what is the capital of France?")
    assert (reply.text, reply.usage.calls) == ("Paris.", 2)


def test_a_second_plan_sees_the_error_and_the_results_and_repeats_no_effect(desk, hotel):
    start = "cancel_stay(stay_id='S2')\nstays = list_stays(guest_id=7)\n"
    leo, model = desk(start + "stays[0]['state']", start + "stays[0]['status']")
    run = leo.run("cancel S2 and give the first stay's state")
    assert (run.value, run.model_calls, hotel.effects()) == ("booked", 2, [("cancel_stay", "S2")])
    assert "KeyError" in model.prompts[1]
    assert '{"id": "S1", "status": "booked"}' in model.prompts[1]


@pytest.mark.parametrize(
    "broken",
    ["cancel_stay(stay_id=", "cancel_stay(stay_id=[1])", "cancel_stay(id='S1')", "cancel_stay(drop())"],
)
def test_a_plan_that_cannot_run_is_written_again_before_any_call(desk, hotel, broken):
    run = desk(broken, "cancel_stay('S1')")[0].run("be rid of the first")
    assert (run.done, run.model_calls, hotel.calls) == (True, 2, [("cancel_stay", "S1")])


def test_a_broken_plan_is_not_run_again_and_a_stop_part_way_says_what_was_done(desk, hotel):
    run = desk("cancel_stay(stay_id='S1')['x']\ncancel_stay(stay_id='S3')")[0].run("cancel both")
    assert (run.status, run.model_calls, hotel.effects()) == ("failed", 2, BOTH[:1])
    assert "Done so far: cancel stay (stay id: “S1”)" in run.outcome
    assert "not done" in run.outcome


def test_a_model_has_25_steps_unless_raised(desk, hotel):
    leo, _ = desk("[cancel_stay(stay_id=f'T{n}') for n in range(50)]")
    assert (leo.run("cancel them all").status, len(hotel.calls)) == ("out_of_steps", 25)
    assert len(leo.run("cancel them all", max_steps=50).value) == 50


def test_follow_ups_see_the_earlier_plan_and_the_last_result(desk, hotel):
    leo, model = desk(
        "list_stays(guest_id=7)[0]", "cancel_stay(stay_id=last['id'])", "decline('?')", trust_tools=True
    )
    leo.run("show guest 7's first stay", user="ann")
    assert leo.run("ok cancel it", user="ann").outcome == "Cancelled S1."
    assert "list_stays(guest_id=7)" in model.prompts[1]
    assert '{"id": "S1", "status": "booked"}' in model.prompts[1]
    leo.run("cancel it", user="bob")
    assert "guest 7" not in model.prompts[2]
    assert "booked" not in model.prompts[2]


def test_an_answer_is_planned_with_its_request_after_a_restart(desk, hotel):
    first = "cancel_stay(stay_id='S1')\n"
    asked = desk(first + "ask('Whom shall I tell?')")[0].ask("cancel S1 and tell them", user="ann").run
    assert asked.status == "needs_input"
    leo, model = desk(first + "send_email(to='kim@example.org', body='Cancelled')")
    run = leo.ask("kim@example.org", user="ann").run
    assert (run.id, run.done, len(hotel.effects())) == (asked.id, True, 2)
    assert "cancel S1 and tell them" in model.prompts[0]
    assert "Whom shall I tell?" in model.prompts[0]
    assert model.prompts[0].endswith("kim@example.org")


def test_interpret_is_asked_once_and_has_no_tools(desk, hotel):
    code = "wish = interpret('What is wanted?', read_note())\nsend_email(to='a@example.org', body=wish)"
    leo, model = desk(code, says="Quiet")
    assert leo.run("mail me what the guest wants").model_calls == 2
    assert hotel.effects() == [("send_email", "a@example.org", "Quiet")]
    assert "quiet room" in model.prompts[1]
    assert "def " not in model.prompts[1]


def test_awkward_names(desk):
    schema = {"type": "object", "properties": {"from": {"type": "string"}}, "required": ["from"]}
    tools = [
        StructuredTool(name=name, description="Echo.", args_schema=schema, func=lambda **given: given)
        for name in ("fx.rate", "sum")
    ]
    leo, model = desk("status = fx_rate(**{'from': 'EUR'})\nsum(**status)", tools=tools)
    assert leo.run("echo EUR twice").value == {"from": "EUR"}
    assert 'def fx_rate(**{"from": str})' in model.prompts[0]


def test_among_many_tools_the_shortlist_has_the_relevant_ones_and_a_colleagues(desk):
    def tide_times(port: str) -> str:
        """Give the times of high and low tide."""

    many = [
        StructuredTool.from_function(lambda: 1, name=f"ledger_{n}", description="Audit a ledger.")
        for n in range(120)
    ]
    leo, model = desk("decline('no')", tools=many, residents=["Leo", {"name": "Groq", "tools": [tide_times]}])
    leo.run("when is high water in Cork, and cancel my stay there")
    assert "def tide_times(" in model.prompts[0]
    assert "def cancel_stay(" in model.prompts[0]
    assert model.prompts[0].count("def ") < 80
