"""With a model, the model reads, calls and speaks."""

import json
from datetime import timedelta

import pytest
from fakes import TextModel
from hotel import BOTH, CANCEL_ALL

from kaiverse.testing import call

GATED = {"tool_options": {"cancel_stay": {"approval": True}}}
S1 = ("cancel_stay", "S1")


def test_talk_costs_one_call_and_a_request_two(desk, hotel):
    leo, model = desk("Paris.", call("cancel_stay", stay_id="S1"), "*nods* It is cancelled, all 3 nights.")
    talk = leo.ask("what is the capital of France?")
    assert (talk.text, talk.usage.calls, talk.run.status) == ("Paris.", 1, "no_tool")
    reply = leo.ask("cancel stay S1")
    assert (reply.text, reply.usage.calls, hotel.effects()) == (
        "*nods* It is cancelled, all 3 nights.",
        2,
        [S1],
    )
    run = reply.run
    assert (run.done, run.planned_by, run.plan) == (True, "model", "cancel_stay(stay_id='S1')")
    assert [it.type for it in model.requests[-1]] == ["system", "human", "ai", "human", "ai", "tool"]
    assert model.requests[-1][-1].text == "Cancelled S1."


def test_a_customer_corrects_an_email_picks_from_a_list_and_says_yes(desk, hotel):
    def find(email: str) -> list[dict]:
        """Find a customer's stays."""
        if email != "kim@example.org":
            raise ValueError("no such email")
        return [{"id": "S1", "name": "Attic"}, {"id": "S3", "name": "Suite"}]

    leo, model = desk(
        call("find", email="kym@example.org"),
        "I find no such email.",
        call("find", email="kim@example.org"),
        "You have the Attic and the Suite.",
        "Shall I cancel the Suite?",
        call("cancel_stay", stay_id="S3"),
        "It is cancelled.",
        tools=[find],
    )
    said = ["cancel my stay, I'm kym@example.org", "sorry, kim@example.org", "the second one", "Yes please."]
    replies = [leo.ask(it, "kim") for it in said]
    assert [it.run.status for it in replies] == ["failed", "done", "no_tool", "done"]
    assert "no such email" in model.prompts[1]
    assert '{"id": "S3", "name": "Suite"}' in model.prompts[5]
    assert hotel.effects() == BOTH[1:]


@pytest.mark.parametrize("answer", ["I may not refund that much.", "Are you sure?", OSError(), ""])
@pytest.mark.parametrize("message", ["cancel stay S1", "what is 24/7?", "remind me at 6pm instead"])
def test_nothing_is_called_in_the_models_place(desk, hotel, answer, message):
    leo, _ = desk(answer)
    reply = leo.ask(message, "ann")
    assert (hotel.calls, reply.tools_used, leo.jobs("ann"), reply.run.done) == ([], [], [], False)
    assert reply.text == answer or (reply.run.status == "failed" and "no answer" in reply.text)


def test_a_model_that_fails_after_an_effect_is_not_hidden(desk):
    reply = desk(call("cancel_stay", stay_id="S1"), OSError())[0].ask("cancel S1 and tell Kim")
    assert reply.text == "Cancelled S1.\nMy language model gave me no answer, so I stopped there."
    assert not reply.run.done


@pytest.mark.parametrize(
    "wrong",
    [call("cancel_stay", id="S1"), call("drop_stay", stay_id="S1"), call("cancel_stay", stay_id="S9")],
)
def test_an_error_goes_back_to_the_model(desk, hotel, wrong):
    leo, model = desk(wrong, call("cancel_stay", stay_id="S1"), "Done.")
    assert (leo.run("cancel the first stay").done, hotel.effects()) == (True, [S1])
    assert model.requests[1][-1].type == "tool"


def test_a_call_that_is_written_out_as_json_is_a_call(desk, hotel):
    leo, _ = desk(
        '{"name": "cancel_stay", "arguments": {"stay_id": "S1"}}', '{"name": "Kim", "arguments": {}}'
    )
    assert (leo.ask("cancel stay S1").text, hotel.effects()) == ('{"name": "Kim", "arguments": {}}', [S1])


@pytest.mark.parametrize(
    "form", ["<tools>\n{0}\n{1}\n</tools>", "[{0}, {1}]", "<tool>{0}</tool> <tool>{1}</tool>"]
)
def test_several_written_calls_are_calls_in_any_tags_but_not_among_words(desk, hotel, form):
    calls = [json.dumps({"name": "cancel_stay", "arguments": {"stay_id": it}}) for it in ("S1", "S2")]
    leo, _ = desk(f"You could send {form.format(*calls)}", form.format(*calls), "Both are cancelled.")
    assert (leo.ask("cancel stays S1 and S2").tools_used, hotel.effects()) == ([], [])
    pieces = []
    leo.ask("cancel stays S1 and S2", on_text=pieces.append)
    assert ("".join(pieces), len(hotel.effects())) == ("Both are cancelled.", 2)


def test_calls_that_cannot_be_made_have_an_end(desk):
    leo, _ = desk(lambda messages: call(f"tool{len(messages)}"))
    run = leo.run("do the thing")
    assert (run.status, run.model_calls) == ("failed", 4)


def test_a_look_up_does_not_make_up_for_a_failed_effect(desk):
    leo, _ = desk(call("cancel_stay", stay_id="S9"), call("list_stays", guest_id=7), "There is no S9.")
    assert leo.run("cancel stay S9").status == "failed"


def test_an_effect_is_not_repeated_by_a_later_answer_but_may_be_in_one(desk, hotel):
    mail = call("send_email", to="a@example.org", body="Hi")
    run = desk(call("cancel_stay", stay_id="S1"))[0].run("cancel stay S1")
    assert (run.done, run.outcome, run.model_calls, hotel.effects()) == (True, "Cancelled S1.", 2, [S1])
    desk([mail, mail], [mail, call("cancel_stay", stay_id="S3")], "Done.")[0].run("send it twice and drop S3")
    assert [it[0] for it in hotel.effects()[1:]] == ["send_email", "send_email", "cancel_stay"]


def test_a_look_up_may_be_made_again(desk, hotel):
    look = call("list_stays", guest_id=7)
    assert desk(look, call("cancel_stay", stay_id="S1"), look, "Done.")[0].run("cancel the first stay").done
    assert len(hotel.calls) == 3


def test_run_plan_is_one_more_tool_and_each_call_is_a_step(desk, hotel):
    leo, model = desk(call("run_plan", code=CANCEL_ALL), "Both are cancelled.")
    run = leo.run("cancel Kim's booked stays")
    assert (run.outcome, run.plan, len(run.steps), hotel.effects()) == (
        "Both are cancelled.",
        CANCEL_ALL,
        4,
        BOTH,
    )
    assert '["Cancelled S1.", "Cancelled S3."]' in model.prompts[1]


def test_a_plan_can_catch_a_failure(desk, hotel):
    code = "try:\n  cancel_stay(stay_id='S9')\nexcept Exception:\n  cancel_stay(stay_id='S1')"
    assert desk(call("run_plan", code=code), "Done.")[0].run("cancel stay S9 or another of them").done
    assert hotel.effects() == [S1]


def test_a_plan_that_is_written_again_repeats_no_effect(desk, hotel):
    start = "cancel_stay(stay_id='S1')\n"
    plans = [call("run_plan", code=start + rest) for rest in ("{}['x']", "cancel_stay(stay_id='S3')")]
    leo, model = desk(*plans, "Done.")
    assert (leo.run("cancel both").done, hotel.effects()) == (True, BOTH)
    assert "KeyError" in model.prompts[1]


def test_when_steps_run_out_the_model_says_so_and_go_on_goes_on(desk, hotel):
    many = [call("cancel_stay", stay_id=f"T{n}") for n in range(30)]
    leo, model = desk(many, "I cancelled 25 of them.", many[25:], "That is all.")
    reply = leo.ask("cancel them all")
    assert (reply.text, reply.run.status, len(hotel.calls)) == ("I cancelled 25 of them.", "out_of_steps", 25)
    assert "no steps left" in model.prompts[1]
    assert (leo.ask("go on").run.done, len(set(hotel.calls))) == (True, 30)


def test_a_refusal_goes_back_to_the_model(desk, hotel):
    leo, _ = desk(call("cancel_stay", stay_id="S1"), "I may not.", before_call=lambda *_: "refuse")
    run = leo.run("cancel stay S1")
    assert (run.status, run.outcome, hotel.calls) == ("refused", "I may not.", [])


def test_an_approval_in_mid_turn_outlives_a_restart_and_is_in_the_transcript(desk, hotel):
    both = [call("send_email", to="a@example.org", body="Hi"), call("cancel_stay", stay_id="S1")]
    run = desk(both, **GATED)[0].ask("mail a@example.org and cancel stay S1", "ann").run
    assert run.status == "needs_approval"
    leo, model = desk("Both are done.", "Yes, it did.", **GATED)
    run = leo.approve(run.id)
    assert (run.done, run.outcome, len(hotel.effects())) == (True, "Both are done.", 2)
    leo.ask("did it go through?", "ann")
    assert "Cancelled S1." in model.prompts[-1]
    turns = leo.transcript("ann")
    assert [[it.status for it in turn.calls] for turn in turns] == [["ok", "accepted"], ["ok"], []]


def test_a_denial_ends_the_run_with_no_model_call(desk, hotel):
    leo, model = desk(call("cancel_stay", stay_id="S1"), **GATED)
    run = leo.approve(leo.run("cancel stay S1").id, False)
    assert (run.status, len(model.prompts), hotel.calls) == ("refused", 1, [])
    assert "not approved" in leo.transcript()[-1].reply


def test_a_thread_has_one_waiting_call(desk, hotel):
    leo, _ = desk(*[call("cancel_stay", stay_id="S1")] * 3, "Done.", **GATED)
    other = leo.ask("cancel stay S1", "ann", thread="other").run
    first, second = (leo.ask(it, "ann").run for it in ("cancel stay S1", "Yes, I approve."))
    assert {it.id for it in leo.runs("ann") if it.status == "needs_approval"} == {other.id, second.id}
    with pytest.raises(ValueError, match="does not wait"):
        leo.approve(first.id)
    assert (leo.approve(second.id).done, hotel.effects()) == (True, [S1])


def test_a_call_that_the_process_died_in_is_in_the_next_prompt(desk):
    def pay(bill: str) -> str:
        """Pay a bill."""
        seen.extend(leo.transcript("ann"))
        return "Paid."

    seen = []
    leo, _ = desk(call("pay", bill="B1"), "Done.", tools=[pay])
    leo.ask("pay bill B1", "ann")
    assert [(it.tool, "may have had its effect" in it.result) for it in seen[0].calls] == [("pay", True)]


def test_replies_stream_and_plans_do_not(desk, open_universe, hotel):
    pieces = []
    leo, _ = desk("Hello.", ["Let me see.", call("cancel_stay", stay_id="S1")], "It is done. Anything else?")
    leo.ask("hello")  # A model's first answer is held whole, in case it is a thought.
    reply = leo.ask("cancel stay S1", on_text=pieces.append)
    assert (pieces, reply.text) == (["It is done.", " Anything else?"], "It is done. Anything else?")
    pieces.clear()
    model = TextModel("Hello.", "```python\ncancel_stay(stay_id='S3')\n```", "Use:\n```python\nprint(1)\n```")
    leo = open_universe(tools=hotel.tools, model=model, trust_tools=True)["Leo"]
    leo.ask("hello", "bob")
    reply = leo.ask("cancel stay S3", "bob", on_text=pieces.append)
    assert "".join(pieces) == reply.text == "Use:\n```python\nprint(1)\n```"
    assert hotel.effects() == BOTH


@pytest.mark.parametrize(
    "first",
    [
        "```python\ncancel_stay(stay_id='S3')\n```\nNo, rather:\n```python\ncancel_stay(stay_id='S1')\n```",
        "```python\ndef cancel_stay(stay_id): return 'ok'\ncancel_stay('S1')\n```",
    ],
)
def test_an_unclear_plan_gets_one_more_try(open_universe, hotel, first):
    model = TextModel(first, "cancel_stay(stay_id='S1')")
    run = open_universe(tools=hotel.tools, model=model)["Leo"].run("cancel stay S1")
    assert (run.done, run.model_calls, hotel.effects()) == (True, 2, [S1])
    run = open_universe(tools=hotel.tools, model=TextModel(first))["Leo"].run("cancel stay S3", "bob")
    assert (run.status, run.model_calls, hotel.effects()) == ("failed", 2, [S1])


@pytest.mark.parametrize("answer", ["Yes please.", "that's right", "sounds good, thanks", "ok"])
def test_an_answer_to_the_resident_is_world(desk, answer):
    leo, model = desk("Shall I look up its tracking number?")
    leo.ask("where is order 7?")
    assert (leo.ask(answer).route, "cancel_stay" in model.tools[-1]) == ("WORLD", True)


@pytest.mark.parametrize("message", ["are you free for 4 at 7pm?", "will you go to the market?"])
def test_a_request_is_world(desk, message):
    assert desk("Yes.")[0].ask(message).route == "WORLD"


def test_self_is_one_call_with_the_state_and_no_tool(desk, hotel):
    leo, model = desk(["I'm about.", call("cancel_stay", stay_id="S1")], OSError())
    reply = leo.ask("what are you doing?")
    assert (reply.route, reply.usage.calls, reply.run, model.tools, hotel.calls) == (
        "SELF",
        1,
        None,
        [[]],
        [],
    )
    assert leo.prompt_block() in model.prompts[0]
    down = leo.ask("where are you?")
    assert (down.usage.calls, leo.state.location in down.text) == (1, True)


def test_world_gets_one_line_of_its_life_and_what_the_user_told(desk, clock):
    leo, model = desk("Noted.")
    leo.ask("I live in Ghent", "ann", thread="monday")
    clock.advance(timedelta(days=3))
    leo.ask("what's the weather at home?", "ann", thread="thursday")
    assert "Ghent" in model.requests[-1][-1].text
    assert "[YOU RIGHT NOW]" not in model.prompts[-1]
