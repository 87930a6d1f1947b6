import subprocess
import sys
import threading
from itertools import pairwise, repeat

import pytest
from fakes import TextModel, say
from hypothesis import given
from hypothesis import strategies as st
from langchain_core.language_models import FakeListChatModel, GenericFakeChatModel
from langchain_core.messages import AIMessage
from pydantic import ValidationError

from kaiverse.base.errors import InputError
from kaiverse.language.model import ModelClient, ModelError, ModelSettings, NoToolCallingError
from kaiverse.language.model.text import EndlessThinkingError, Thinking
from kaiverse.testing import ScriptedCall, ScriptedModel, call

PROMPT = [{"role": "user", "content": "hi"}]
SCHEMA = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
TOOLS = [{"type": "function", "function": {"name": "count", "parameters": SCHEMA}}]


def model_client(*script, **settings):
    return ModelClient(TextModel(*script), ModelSettings(**settings))


@given(st.lists(st.integers(0, 50), max_size=6), st.sampled_from(["\n<think>", ""]))
def test_thinking_is_dropped_wherever_the_stream_is_cut(cuts, opening):
    text = f"{opening}It is 1 < 2. Yes.</think>\n\nSo it is."
    edges = [0, *sorted(cuts), len(text)]
    pieces = [text[start:end] for start, end in pairwise(edges)]
    assert say(model_client(pieces), PROMPT, stream=True) == "So it is."


def test_a_stream_is_held_only_until_the_model_is_known():
    def first_piece(thinking):
        pieces = iter(["One. ", "Two."])
        return next(thinking.dropped(pieces, float("inf"))), list(pieces)

    plain, unmarked = Thinking(None), Thinking(None)
    assert first_piece(plain) == ("One. ", [])
    list(plain.dropped(["Hello."], float("inf")))
    assert first_piece(plain) == ("One. ", ["Two."])
    list(unmarked.dropped(["Hm.</think>Hello."], float("inf")))
    assert list(unmarked.dropped(["Hm. ", "", "So.</think>", "Hello."], float("inf"))) == ["Hello."]


@pytest.mark.parametrize("thought", ["<think>Hm. ", "Hm. "])
def test_thinking_has_a_deadline(thought):
    with pytest.raises(EndlessThinkingError):
        next(Thinking(None).dropped(repeat(thought), deadline=0))


def test_a_chat_model_that_hangs_is_given_up(caplog):
    released = threading.Event()
    with pytest.raises(ModelError, match="timeout"):
        say(model_client(lambda _: released.wait() and "late", timeout=0.01), PROMPT)
    released.set()
    assert "TimeoutError" in caplog.text


@pytest.mark.parametrize(
    "answer", ['{"n": 3}', 'Here:\n```json\n{"n": 3}\n```', '<think>{"n": 1}</think>{"n": 3}']
)
def test_structured_finds_the_object(answer):
    assert model_client(answer).structured("How many?", SCHEMA) == {"n": 3}


@pytest.mark.parametrize("answer", ["three", '{"n": "three"}', '{"n": ', "", RuntimeError("down")])
def test_structured_refuses_what_does_not_fit(answer, caplog):
    assert model_client(answer).structured("How many?", SCHEMA) is None
    assert len(caplog.records) == 1


def test_tallies_nest_and_keep_threads_apart():
    speaker = model_client("one two")
    with speaker.tally() as outer:
        say(speaker, PROMPT)
        with speaker.tally() as inner:
            say(speaker, PROMPT, stream=True)
            other = threading.Thread(target=lambda: say(speaker, PROMPT))
            other.start()
            other.join()
    assert (outer.calls, outer.output_tokens, inner.calls, inner.output_tokens) == (2, 4, 1, 2)


def test_bad_settings_are_named():
    with pytest.raises(ValidationError, match="temprature"):
        ModelSettings(temprature=1)
    with pytest.raises(InputError, match="litellm name"):
        ModelClient(" ", ModelSettings())


def test_a_client_imports_nothing_heavy_until_it_is_used():
    code = (
        "import sys; from kaiverse.language.model import *; ModelClient('openai/x', ModelSettings());"
        "assert not {'litellm', 'langchain_core', 'jsonschema'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@given(st.lists(st.integers(0, 70), max_size=8), st.booleans())
def test_an_answer_streams_by_sentences_and_keeps_back_the_last_before_calls(cuts, calls):
    sentences = [
        'She said "go."',
        " It is 3.5 km",
        "\n```python",
        "\n  f(1)",
        "\n```",
        "\n\n「好。」",
        "Wait.",
    ]
    text = f"<think>Hm. So.</think> {''.join(sentences)}\n"
    edges = [0, *sorted(cuts), len(text)]
    model = ScriptedModel([text[start:end] for start, end in pairwise(edges)] + [call("count", n=1)] * calls)
    pieces = []
    answer = ModelClient(model, ModelSettings()).answer(PROMPT, TOOLS, on_text=pieces.append)
    assert (answer.text, len(answer.calls)) == ("".join(sentences), calls)
    assert pieces == (sentences[:-1] if calls else sentences)


@pytest.mark.parametrize("on_text", [None, print])
def test_a_chat_model_calls_tools(on_text):
    model = ScriptedModel([call("count", n=1), ScriptedCall("count", '{"n": 1')], "One.", "")
    speaker = ModelClient(model, ModelSettings())
    with speaker.tally() as usage:
        good, broken = speaker.answer(PROMPT, TOOLS, on_text=on_text).calls
    assert (good.arguments, good.fault, broken.arguments, usage.output_tokens) == ({"n": 1}, "", {}, 2)
    assert "JSON object" in broken.fault
    made = {"id": good.id, "type": "function", "function": call("count", n=1)._asdict()}
    result = {"role": "tool", "tool_call_id": good.id, "content": "1"}
    prompt = [*PROMPT, {"role": "assistant", "content": "", "tool_calls": [made]}, result]
    assert speaker.answer(prompt, on_text=on_text).text == "One."
    assert (model.tools, model.prompts[1]) == ([["count"], []], 'hi\n\ncount({"n": 1})\n\n1')
    with pytest.raises(ModelError, match="empty"):
        speaker.answer(prompt, TOOLS, on_text=on_text)


def test_a_chat_model_gets_back_what_its_message_held():
    content = [{"type": "thinking", "thinking": "Hm.", "signature": "s"}, {"type": "text", "text": "Wait."}]
    calls = [{"id": None, "name": "count", "args": {}}]
    said = AIMessage(content, tool_calls=calls, additional_kwargs={"signatures": ["t"]})
    seen = []

    class Signing(GenericFakeChatModel):
        def _generate(self, messages, **options):
            seen.append(messages[-1])
            return super()._generate(messages, **options)

    speaker = ModelClient(Signing(messages=repeat(said)), ModelSettings())
    answer = speaker.answer(PROMPT)
    made = {"id": answer.calls[0].id, "type": "function", "function": call("count")._asdict()}
    message = {"role": "assistant", "content": answer.text, "tool_calls": [made]}
    speaker.answer([*PROMPT, message | {"provider_data": answer.provider_data}])
    assert (answer.text, seen[1].content, seen[1].additional_kwargs) == (
        "Wait.",
        content,
        {"signatures": ["t"]},
    )


def test_a_content_filter_is_a_cut_off():
    said = AIMessage("One. And th", response_metadata={"finish_reason": "content_filter"})
    assert (
        ModelClient(GenericFakeChatModel(messages=repeat(said)), ModelSettings()).answer(PROMPT).text
        == "One."
    )


def test_an_exception_of_on_text_reaches_the_caller(caplog):
    def on_text(sentence):
        raise KeyError(threading.current_thread())

    with pytest.raises(KeyError) as raised:
        model_client("One. Two.").answer(PROMPT, on_text=on_text)
    assert (raised.value.args, caplog.records) == ((threading.current_thread(),), [])


@pytest.mark.parametrize("on_text", [None, print])
@pytest.mark.parametrize(
    "wrap",
    [
        lambda it: it,
        lambda it: it.bind(stop=["x"]),
        lambda it: it.with_retry(),
        lambda it: ScriptedModel(RuntimeError()).with_fallbacks([it]).with_config(tags=["a"]),
    ],
)
def test_tools_are_bound_inside_a_wrapper_if_the_model_has_tool_calling(wrap, on_text, caplog):
    model = ScriptedModel(call("count"))
    able = ModelClient(wrap(model), ModelSettings())
    assert able.calls_tools
    assert able.answer(PROMPT, TOOLS, on_text=on_text).calls
    assert model.tools == [["count"]]
    unable = ModelClient(wrap(FakeListChatModel(responses=["Hi."])), ModelSettings())
    assert not unable.calls_tools
    with pytest.raises(NoToolCallingError):
        unable.answer(PROMPT, TOOLS, on_text=on_text)
    assert (unable.answer(PROMPT, on_text=on_text).text, caplog.records) == ("Hi.", [])


def test_binding_tools_keeps_what_was_bound_before():
    class Binding(TextModel):
        bind_tools = ScriptedModel.bind_tools

    model = Binding("Hi.")
    ModelClient(model.bind(seed=7), ModelSettings()).answer(PROMPT, TOOLS)
    assert model.options == [{"seed": 7, "tools": TOOLS}]
