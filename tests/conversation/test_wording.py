"""The model words a reply, and is held to the facts."""

import pytest
from fakes import ScriptedModel

from kaiverse.speech.phrases import data


@pytest.fixture
def model():
    return ScriptedModel("Hello.")


@pytest.fixture
def leo(fresh, model):
    return fresh(model=model)


@pytest.fixture
def strict(fresh, model):
    return fresh(model=model, voice="strict")


def streamed(leo, message):
    events = list(
        leo.conversation_graph.stream({"message": message, "stream": True}, stream_mode=["custom", "values"])
    )
    return [piece for mode, piece in events if mode == "custom"], events[-1][1]["reply"]


def test_a_self_prompt_ends_with_the_state_and_offers_no_tools(leo, model):
    state = leo.state
    model.script[:] = [f"Oh, just {state.activity}."]
    reply = leo.ask("what are you doing?")
    assert reply.text == model.script[0]
    assert model.prompts[0].index("theoretical physicist") < model.prompts[0].index("[YOU RIGHT NOW]")
    assert model.options == [{}]
    assert (reply.usage.calls, reply.usage.output_tokens) == (1, len(reply.text.split()))


def test_strict_speaks_no_wording_that_the_facts_do_not_bear_out(strict, model):
    leo = strict
    here = leo.state.location
    elsewhere = "Neon Grid" if here != "Neon Grid" else "The Forge"
    for message, wording, truth in [
        ("where are you?", f"I'm in {elsewhere}.", here),
        ("where are you?", "I'm in Paris.", here),
        ("where are you?", "As an AI I don't have a location.", here),
        ("what are you doing?", "I'm baking a cake.", leo.state.activity),
        ("how do you feel?", "I'm furious and grumpy.", "feel"),
        (
            "what are you doing?",
            "Just got back from a long night at the lab, with data to sort.",
            leo.state.activity,
        ),
        ("are you asleep?", "Yes.", "awake"),
        ("how was the concert?", "It was wonderful!", "didn't go"),
        ("are you conscious?", "Of course.", "simulated"),
        ("what is 6 * 7?", "It's 48.", "42"),
        ("what is 6 * 7?", "It is not 42.", "42"),
        ("what is 5 - 9?", "That makes 4.", "-4"),
        ("order me a taxi", "I've booked a taxi for you.", "can't do that"),
        ("order me a taxi", "Your taxi is on its way!", "can't do that"),
    ]:
        model.script[:] = [wording]
        text = leo.ask(message).text
        assert wording not in text
        assert truth in text


def test_strict_cuts_an_embellishment_and_keeps_the_true_part(strict, model):
    leo = strict
    true = f"I'm in {leo.state.location}."
    for more in (
        "I just came back from a lecture on medieval pottery.",
        "Purple lanterns hang over the harbour.",
    ):
        model.script[:] = [f"{true} {more}"]
        assert leo.ask("where are you?").text == true


def test_strict_follows_a_remark_that_lacks_the_fact_with_it(strict, model):
    leo = strict
    model.script[:] = ["Good question."]
    text = leo.ask("where are you?").text
    assert text.startswith("Good question. ")
    assert leo.state.location in text


def test_what_the_model_has_said_is_not_said_again(fresh, model):
    leo = fresh({"bedtime": 11, "wake_time": 14}, model=model, voice="strict")
    model.script[:] = [lambda prompt: next(it for it in data("replies")["sleep"]["woken"] if it in prompt)]
    text = leo.ask("where are you?").text
    assert leo.state.location in text
    assert sum(map(text.count, data("replies")["sleep"]["woken"])) == 1


@pytest.mark.parametrize("voice", ["free", "strict"])
def test_a_result_may_be_reworded_but_not_changed(fresh, model, voice):
    leo = fresh(model=model, voice=voice)
    model.script[:] = ["That comes to 400."]
    assert "400" not in leo.ask("what is 19 * 21?").text
    model.script[:] = ["Let me see. That comes to 1,200."]
    assert leo.ask("what is 30 * 40?").text == model.script[0]


def test_a_failed_run_is_never_worded_by_the_model(leo, model):
    model.script[:] = ["Done, here is your file."]
    reply = leo.ask("open the file plans_2027.txt")
    assert not reply.run.done
    assert reply.text == reply.run.outcome


def test_an_open_question_is_answered_with_this_users_memories(leo, model):
    leo.memory.remember("I am allergic to walnuts", user="ann")
    leo.memory.remember("I am allergic to shrimp", user="bob")
    model.script[:] = ["Try a lemon tart."]
    assert leo.ask("suggest a dessert for tonight", user="ann").text == "Try a lemon tart."
    assert "walnuts" in model.prompts[-1]
    assert "shrimp" not in "".join(model.prompts)


@pytest.mark.parametrize(
    "fault", ["", "<think>hm</think>", RuntimeError("HTTP 500"), ["I am in", RuntimeError("cut")]]
)
def test_a_fault_gives_the_model_free_reply_and_a_warning(leo, model, fault, caplog):
    model.script[:] = [fault]
    pieces, reply = streamed(leo, "where are you?")
    assert "".join(pieces) == reply.text
    for text in (reply.text, leo.ask("where are you?").text):
        assert leo.state.location in text
        assert len(text) < 60
    assert caplog.text.count("The model ScriptedModel failed") == 2


def test_streamed_pieces_make_up_the_reply(leo, model):
    model.script[:] = ["Boil water. Add the egg.\n\nWait 7.5 minutes. "]
    pieces, reply = streamed(leo, "how do you boil an egg")
    assert pieces == ["Boil water.", " Add the egg.", "\n\nWait 7.5 minutes."]
    assert "".join(pieces) == reply.text


def test_a_clients_instructions_and_history_reach_the_model(leo, model):
    history = [("user", "my cat is unwell"), ("assistant", "Poor thing.")]
    leo.conversation_graph.invoke(
        {"message": "hello", "instructions": "Speak like a pirate.", "history": history}
    )
    assert "like a pirate" in model.prompts[0]
    assert "my cat is unwell" in model.prompts[0]


def test_live_self_in_prompt_off_removes_the_block_and_the_route(fresh, model, monkeypatch):
    monkeypatch.setenv("LEO_LIVE_SELF_IN_PROMPT", "0")
    leo = fresh(model=model)
    assert leo.route("what are you doing?").label == leo.ask("what are you doing?").route == "WORLD"
    assert leo.state.activity not in "".join(model.prompts)
    assert "RIGHT NOW" not in "".join(model.prompts)


@pytest.mark.parametrize("flag", ["1", "0"])
def test_self_state_in_prompt_switches_the_hint_on_tone(fresh, model, monkeypatch, flag):
    monkeypatch.setenv("LEO_SELF_STATE_IN_PROMPT", flag)
    leo = fresh(model=model)
    for number in range(8):
        leo.run(f"open the file missing_{number}.txt")
    leo.ask("how are you?")
    assert "[YOU RIGHT NOW]" in model.prompts[-1]
    assert ("Tone:" in model.prompts[-1]) == (flag == "1")
