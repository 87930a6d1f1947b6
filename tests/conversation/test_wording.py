"""The model words a reply. With the strict voice it may change no name or number."""

from datetime import timedelta

import pytest
from fakes import TextModel

from kaiverse.offline.replies.question import phrases
from kaiverse.testing import ScriptedModel, call


@pytest.fixture
def model():
    return TextModel("Hello.")


@pytest.fixture
def leo(fresh, model):
    return fresh(model=model)


@pytest.fixture
def strict(fresh, model):
    return fresh(model=model, voice="strict", planning="local")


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


def test_strict_speaks_no_wording_that_changes_a_name_or_a_number(strict, model):
    here = strict.state.location
    elsewhere = "Neon Grid" if here != "Neon Grid" else "The Forge"
    for message, wording, truth in [
        ("where are you?", f"I'm in {elsewhere}.", here),
        ("where are you?", "I'm in Paris.", here),
        ("where are you?", "Lisbon, of all places.", here),
        ("where are you?", f"I'm in {here}, just back from Paris.", here),
        ("where are you?", "As an AI I don't have a location.", here),
        ("where are you?", "Good question.", here),
        ("are you conscious?", "Of course.", "simulated"),
        ("what is 6 * 7?", "It's 48.", "42"),
        ("what is 6 * 7?", "Forty-eight, dear.", "42"),
        ("what is 6 * 7?", "42. No, wait, 44.", "42"),
        ("what is 6 * 7?", "Let me see.", "42"),
        ("what is 5 - 9?", "That makes 4.", "-4"),
    ]:
        model.script[:], pieces = [wording], []
        text = strict.ask(message, on_text=pieces.append).text
        assert wording not in text
        assert truth in text
        assert "".join(pieces) == text


def test_strict_speaks_a_wording_that_keeps_them(strict, model):
    for message, wording in [
        ("where are you?", f"In {strict.state.location}, where else?"),
        ("what is 6 * 7?", "Forty-two, dear."),
        ("what is 30 * 40?", "Let me see. That comes to 1,200."),
        ("what is 5 - 9?", "That makes -4."),
    ]:
        model.script[:] = [wording]
        reply = strict.ask(message)
        assert (reply.text, reply.usage.calls) == (wording, 1)


def test_the_model_is_told_once_in_a_talk_that_it_was_woken(fresh, model, clock):
    leo = fresh({"bedtime": 11, "wake_time": 14}, model=model)
    for minutes in (0, 1, 30):
        clock.advance(timedelta(minutes=minutes))
        leo.ask("where are you?")
    assert ["just woken" in it for it in model.prompts] == [True, False, True]


def test_what_the_model_has_said_is_not_said_again(fresh, model):
    leo = fresh({"bedtime": 11, "wake_time": 14}, model=model, voice="strict")
    model.script[:] = [lambda prompt: next(it for it in phrases()["sleep"]["woken"] if it in prompt)]
    text = leo.ask("where are you?").text
    assert leo.state.location in text
    assert sum(map(text.count, phrases()["sleep"]["woken"])) == 1


@pytest.mark.parametrize(
    ("voice", "wording", "stands"),
    [
        ("strict", "That leaves -14.", True),
        ("strict", "That leaves -15.", False),
        ("strict", "That leaves 14.", False),
        ("free", "That leaves 15.", True),
    ],
)
def test_only_strict_holds_a_model_to_the_result_of_its_own_call(fresh, voice, wording, stands):
    leo = fresh(model=ScriptedModel(call("math", expression="5 - 19"), wording), voice=voice)
    reply = leo.ask("what is 5 - 19?")
    assert reply.tools_used == ["math"]
    assert (reply.text == wording) == stands
    assert stands or "-14" in reply.text


def test_with_local_planning_the_model_gets_the_result_and_can_call_nothing(fresh):
    model = ScriptedModel("It is 42, dear.", [call("math", expression="1 + 1"), "I have no taxi."])
    leo = fresh(model=model, planning="local")
    reply = leo.ask("what is 6 * 7?")
    assert (reply.text, reply.tools_used, reply.usage.calls) == ("It is 42, dear.", ["math"], 1)
    assert "42" in model.prompts[0]
    assert leo.ask("order me a taxi").tools_used == []
    assert "Nothing is done" in model.prompts[1]
    assert model.tools == [[], []]
    assert [turn.reply for turn in leo.transcript()] == ["It is 42, dear.", "I have no taxi."]


def test_a_failed_local_run_is_never_worded_by_the_model(fresh, model):
    leo = fresh(model=model, planning="local")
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
    assert caplog.text.count("The model TextModel failed") == 2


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
    leo = fresh(model=model, planning="local")
    for number in range(8):
        leo.run(f"open the file missing_{number}.txt")
    leo.ask("how are you?")
    assert "[YOU RIGHT NOW]" in model.prompts[-1]
    assert ("Tone:" in model.prompts[-1]) == (flag == "1")
