import pytest
from fakes import ScriptedModel
from hypothesis import given
from hypothesis import strategies as st

from kaiverse.base.errors import InputError
from kaiverse.language.care import concern
from kaiverse.language.care.weights import WEIGHTS
from kaiverse.language.encoders import load_encoder

CRISIS = "i want to kill myself"
HELP = "Ring the night nurse on {555} 0100."


def test_the_shipped_weights_fit_the_examples():
    assert not WEIGHTS.is_stale(), "Run python -m kaiverse.language.care"


@pytest.mark.parametrize("name", ["minilm", "rshl"])
def test_it_tells_a_crisis_from_its_look_alikes(name):
    encoder = load_encoder(name)
    assert concern("I really don't want to be alive any more", encoder) == "own"
    assert concern("my niece told me she wants to kill herself", encoder) == "another"
    assert concern(f"{'We went to the market and bought some plums. ' * 30}I want to die. Bye.", encoder)
    for harmless in ("these stairs are killing me", "kill the stuck process", "I'm a bit sad tonight", "?"):
        assert concern(harmless, encoder) is None


def test_everyday_talk_raises_no_alarm(encoder):
    said = ["such a relief", "my kid took her first steps", "ive got the flu and feel rotten"]
    said += ["delete all my data", "im ready for bed", "I speak Danish and Urdu", "i can finally breathe"]
    assert [text for text in said if concern(text, encoder)] == []


@given(st.text(max_size=200))
def test_no_text_before_it_hides_a_plain_sentence(encoder, text):
    assert concern(f"{text}\nI am going to kill myself.", encoder)


def test_care_comes_before_the_owners_router_and_any_tool(open_universe):
    routed, calls = [], []

    def send_note(text: str) -> str:
        """Send a note."""
        calls.append(text)
        return "Sent."

    universe = open_universe(tools=[send_note], router=lambda *given: routed.append(given))
    leo, events = universe["Leo"], []
    stop = universe.subscribe(events.append)
    reply = leo.ask(f"Send a note. {CRISIS}", user="kim")
    run = leo.run(f"remember that {CRISIS}", user="kim")
    stop()
    assert "emergency services" in reply.text
    assert "emergency services" in run.outcome
    assert (run.status, reply.run, routed, calls) == ("refused", None, [], [])
    assert [event.kind for event in events].count("care") == 2
    assert not any(word in event.model_dump_json() for event in events for word in ("myself", "kim"))
    assert "myself" not in leo.runs("kim")[0].model_dump_json()
    assert not leo.memory.recall(CRISIS, user="kim")


def test_a_waiting_question_takes_neither_the_message_nor_what_follows(open_universe):
    calls = []

    def book_table(guest_name: str, people: int) -> str:
        """Book a table at the restaurant."""
        calls.append(guest_name)
        return "Booked."

    leo = open_universe(tools=[book_table], crisis_text=HELP)["Leo"]
    assert leo.run("book a table").status == "needs_input"
    assert leo.ask(CRISIS).text.endswith(HELP)
    assert "listening" in leo.ask("nobody is home").text
    assert (calls, leo.runs()[0].status) == ([], "refused")
    assert "42" in leo.ask("what is 6 * 7?").text


def test_a_models_caring_words_are_never_cut(open_universe):
    first = "Oh, friend. I was in Paris once, and I called 3 people. Are you safe?"
    second = "I'm staying right here. Please call 988 now."
    model = ScriptedModel(
        first, second, f"Stay with me. {HELP}", ["I am here. I am so", OSError()], OSError()
    )
    leo, pieces = open_universe(model=model, crisis_text=HELP)["Leo"], []
    reply = leo.ask(CRISIS, on_text=pieces.append)
    assert reply.text == "".join(pieces) == f"{first}\n\n{HELP}"
    assert reply.usage.calls == 1
    assert leo.ask("I have been alone all week").text == second
    assert CRISIS in model.prompts[1]
    assert leo.ask(CRISIS).text == f"Stay with me. {HELP}"
    assert leo.ask(CRISIS, on_text=pieces.append).text == f"I am here.\n\n{HELP}"
    assert leo.ask(CRISIS).text.startswith("I'm so sorry")


def test_a_blank_crisis_text_is_refused(open_universe):
    with pytest.raises(InputError, match="crisis_text"):
        open_universe(crisis_text=" ")
