"""litellm's four routes against a server that speaks each wire format."""

import json
from base64 import b64encode
from io import BytesIO

import pytest
from fakes import say
from langchain_core.callbacks import get_usage_metadata_callback
from PIL import Image

from kaiverse.language.encoders import load_encoder
from kaiverse.language.model import ModelClient, ModelError, ModelSettings, NoToolCallingError
from kaiverse.language.provider import import_litellm
from kaiverse.testing import ScriptedCall, call

MODELS = ["openai/gpt-4o-mini", "anthropic/claude-haiku-4-5", "gemini/gemini-2.5-flash", "ollama_chat/tiny"]
PROMPT = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "my PIN is 4821"}]
SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}}
TOOLS = [{"type": "function", "function": {"name": "weather", "description": "Look.", "parameters": SCHEMA}}]

each_model = pytest.mark.parametrize("model", MODELS)
each_way = pytest.mark.parametrize("stream", [False, True])


def model_client(provider, model, **settings):
    return ModelClient(model, ModelSettings(api_base=provider.url, api_key="test", **settings))


@each_model
@each_way
def test_an_answer_and_its_tokens(provider, model, stream):
    speaker = model_client(provider, model)
    with speaker.tally() as usage:
        assert say(speaker, PROMPT, stream=stream) == "Hello there."
    assert (usage.calls, usage.input_tokens, usage.output_tokens) == (1, 11, 7)
    assert (usage.cost > 0) == (not model.startswith("ollama"))
    assert len(provider.requests) == 1


@each_model
def test_only_what_the_user_set_is_sent(provider, model):
    say(model_client(provider, model), PROMPT)
    say(model_client(provider, model, temperature=0.25), PROMPT)
    unset, given = map(json.dumps, provider.requests)
    assert not any(name in unset for name in ("temperature", "top_p", "tools", "tool_choice"))
    assert '"temperature": 0.25' in given


@each_model
@each_way
@pytest.mark.parametrize("fault", ["", "<think>Let me see.</think>", "<think>Let me", 429, 500, None])
def test_a_fault_is_one_quiet_warning(provider, model, stream, fault, caplog, capfd):
    provider.script = [fault]
    with pytest.raises(ModelError):
        say(model_client(provider, model, timeout=0.2 if fault is None else 10), PROMPT, stream=stream)
    assert [record.name for record in caplog.records if record.levelname != "INFO"] == ["kaiverse"]
    assert model in caplog.text
    assert "4821" not in caplog.text
    assert capfd.readouterr() == ("", "")
    assert isinstance(fault, str) or len(provider.requests) <= 1, "no retry was asked for"


@each_model
@each_way
@pytest.mark.parametrize("opening", ["<think> ", ""])
def test_thoughts_are_not_spoken(provider, model, stream, opening):
    provider.script = [f"{opening}Let me see. They want it. </think> Here it is."]
    assert say(model_client(provider, model), PROMPT, stream=stream) == "Here it is."


@each_model
@each_way
def test_an_answer_that_was_cut_off_ends_at_its_last_whole_sentence(provider, model, stream):
    provider.script = ["It is 3.5 km. Go left! Then take the✂", "Then take the✂"]
    assert say(model_client(provider, model), PROMPT, stream=stream).strip() == "It is 3.5 km. Go left!"
    with pytest.raises(ModelError, match="max_tokens"):
        say(model_client(provider, model), PROMPT, stream=stream)


@each_model
def test_a_dropped_connection_is_named_and_nothing_is_said_twice(provider, model):
    provider.script = ["Hello.", "Go left. Then take the ↯ road.", "Again."]
    speaker, pieces = model_client(provider, model, retries=1), []
    say(speaker, PROMPT)  # A first answer is held back whole, in case it is a thought.
    with pytest.raises(ModelError, match="broke off"):
        speaker.answer(PROMPT, on_text=pieces.append)
    assert ("".join(pieces), len(provider.requests)) == ("Go left.", 2)
    assert say(speaker, PROMPT, stream=True) == "Again."


def test_a_reply_whose_connection_drops_still_gives_the_result(provider, open_universe):
    provider.script = ["Hello.", call("math", expression="19 * 21"), "Let me see. That comes to ↯ 399."]
    leo = open_universe(model=MODELS[0], api_base=provider.url, api_key="test")["Leo"]
    leo.ask("hello")
    pieces = []
    reply = leo.ask("what is 19 * 21?", on_text=pieces.append)
    assert "".join(pieces) == reply.text
    assert reply.text.split("\n")[:3] == ["Let me see.", "", "399"]
    assert (reply.run.value, reply.run.status) == (399, "failed")


@pytest.mark.parametrize("model", MODELS[:3])
def test_a_missing_key_is_named(provider, model):
    provider.script = [401]
    with pytest.raises(ModelError, match=f"{model.partition('/')[0].upper()}_API_KEY") as fault:
        say(ModelClient(model, ModelSettings(api_base=provider.url, retries=2)), PROMPT)
    assert "500" not in str(fault.value)


@pytest.mark.parametrize("model", MODELS[:2])
@pytest.mark.parametrize("in_variable", [False, True])
def test_a_fallback_at_another_address_gets_only_its_own_key(provider, model, in_variable, monkeypatch):
    if in_variable:
        monkeypatch.setenv(f"{model.partition('/')[0].upper()}_API_KEY", "first-key")
    provider.script = [500, 500, 500, "Here."]
    other = {"model": model, "api_base": f"{provider.url}/other"}
    settings = ModelSettings(
        api_base=provider.url,
        api_key=None if in_variable else "first-key",
        fallbacks=[model, other, other | {"api_key": "own-key"}],
    )
    assert say(ModelClient(model, settings), PROMPT) == "Here."
    assert ["first-key" in it for it in provider.headers] == [True, True, False, False]
    assert "own-key" in provider.headers[3]


@each_model
@each_way
def test_retries(provider, model, stream):
    provider.script = [500, "Second time."]
    assert say(model_client(provider, model, retries=1), PROMPT, stream=stream) == "Second time."
    for fault, requests in ((500, 3), (429, 3), (400, 1)):
        provider.script, provider.requests = [fault], []
        with pytest.raises(ModelError):
            say(model_client(provider, model, retries=2), PROMPT, stream=stream)
        assert len(provider.requests) == requests


@each_way
@pytest.mark.parametrize("spare", ["openai/gpt-4o", "ollama_chat/spare"])
def test_fallbacks(provider, stream, spare):
    provider.script = [429, "From the spare."]
    fallback = spare if spare.startswith("openai") else {"model": spare, "api_base": provider.url}
    assert (
        say(model_client(provider, MODELS[0], fallbacks=[fallback]), PROMPT, stream=stream)
        == "From the spare."
    )
    assert provider.requests[-1]["model"] == spare.partition("/")[2]


@each_model
def test_structured_output(provider, model):
    provider.script = ['{"city": "Turin"}']
    schema = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
    assert model_client(provider, model).structured("Which city?", schema) == {"city": "Turin"}


@pytest.mark.parametrize("model", ["openai/llama-3-local", "ollama_chat/llama-2-local:7b"])
def test_a_model_with_no_price_or_tokenizer_fetches_neither(provider, model):
    speaker = model_client(provider, model)
    with speaker.tally() as usage:
        assert say(speaker, PROMPT, stream=True) == "Hello there."
    assert usage.output_tokens == 7


def test_an_ollama_encoder_calls_only_its_own_address(provider):
    assert load_encoder("ollama/tiny-embed", provider.url).encode("oars") == pytest.approx([0.6, 0.8])


def answered(speaker, stream, prompt=PROMPT):
    pieces = []
    return speaker.answer(prompt, TOOLS, on_text=pieces.append if stream else None), pieces


def with_results(answer):
    calls = [
        {
            "id": it.id,
            "type": "function",
            "function": {"name": it.name, "arguments": json.dumps(it.arguments)},
        }
        for it in answer.calls
    ]
    data = json.loads(json.dumps(answer.provider_data))
    said = {"role": "assistant", "content": answer.text, "tool_calls": calls, "provider_data": data}
    return [
        *PROMPT,
        said,
        *({"role": "tool", "tool_call_id": it.id, "content": "hail"} for it in answer.calls),
    ]


@each_model
@each_way
@pytest.mark.parametrize("preamble", ["", "Let me look.\n\n"])
def test_calls_and_the_round_trip_of_their_results(provider, model, stream, preamble):
    calls = [call("weather", city="Turin"), call("weather", city="Oslo"), call("weather")]
    provider.script = [[preamble, *calls], "It hails. Stay in."]
    speaker = model_client(provider, model)
    with speaker.tally() as usage:
        answer, pieces = answered(speaker, stream)
    assert (answer.text, pieces, usage.output_tokens) == (preamble.strip(), [], 7)
    assert [call(it.name, **it.arguments) for it in answer.calls if not it.fault] == calls
    assert len({it.id for it in answer.calls if it.id}) == 3
    prompt = with_results(answer)
    reply, pieces = answered(speaker, stream, prompt)
    assert (reply.text, reply.calls) == ("It hails. Stay in.", [])
    assert pieces == ["It hails.", " Stay in."] * stream
    assert prompt == with_results(answer), "the caller's messages are not changed"
    assert all("Look." in json.dumps(it["tools"]) and "format" not in it for it in provider.requests)
    sent = json.dumps(provider.requests[1])
    assert (sent.count("hail"), sent.count("Turin"), sent.count("provider_data")) == (3, 1, 0)
    assert ("c2lnbmVk" in sent) == (model != MODELS[3]), "signed thoughts go back"


@each_model
def test_no_tools_are_sent_when_none_are_given(provider, model):
    provider.script = [call("weather", city="Turin"), "Hail."]
    speaker = model_client(provider, model)
    assert speaker.answer(with_results(speaker.answer(PROMPT, TOOLS))).text == "Hail."
    # litellm adds a dummy for Anthropic, which needs some tool beside earlier calls.
    names = [it["name"] for it in provider.requests[1].get("tools", [])]
    assert names == (["dummy_tool"] if model == MODELS[1] else [])


@pytest.mark.parametrize("model", MODELS[1:3])
def test_a_fallback_gets_neither_the_thoughts_nor_the_marks_of_another_model(provider, model):
    provider.script = [call("weather"), 500, "Hail."]
    speaker = model_client(provider, model, fallbacks=[{"model": MODELS[0], "api_base": provider.url}])
    assert speaker.answer(with_results(speaker.answer(PROMPT, TOOLS)), TOOLS).text == "Hail."
    assert not any(it in json.dumps(provider.requests[2]) for it in ("c2lnbmVk", "cache_control"))


@each_way
@pytest.mark.parametrize("arguments", ['{"city": "Tur', "[1]", '{"city": NaN}'])
def test_arguments_that_are_no_object_are_a_fault_of_the_call(provider, stream, arguments):
    provider.script = [ScriptedCall("weather", arguments)]
    [made] = answered(model_client(provider, MODELS[0]), stream)[0].calls
    assert (made.name, made.arguments, "JSON object" in made.fault) == ("weather", {}, True)


@pytest.mark.parametrize("model", MODELS[:2])  # The other two never send a part of a call.
@each_way
def test_a_call_that_was_cut_off_is_an_error(provider, model, stream):
    provider.script = [["One. Two. ", call("weather"), "✂"]]
    with pytest.raises(ModelError, match="max_tokens"):
        answered(model_client(provider, model), stream)


@each_model
def test_a_connection_that_drops_among_calls_is_an_error(provider, model):
    provider.script = [
        ["Well. ", call("weather", city="Oslo"), ScriptedCall("weather", json.dumps({"city": "↯"}))]
    ]
    with pytest.raises(ModelError, match="broke off"):
        answered(model_client(provider, model), stream=True)


@each_model
@each_way
def test_words_that_were_cut_off_end_at_a_sentence_but_code_does_not(provider, model, stream):
    provider.script = ["It is 3.5 km. Go left! Then take the✂", "So.\n```python\nsend(1)\nsend(✂"]
    answer, pieces = answered(model_client(provider, model), stream)
    assert (answer.text, pieces) == ("It is 3.5 km. Go left!", ["It is 3.5 km.", " Go left!"] * stream)
    with pytest.raises(ModelError, match="max_tokens"):
        answered(model_client(provider, model), stream)


@each_way
@pytest.mark.parametrize(
    ("model", "refusal"),
    [
        ("ollama_chat/tiny", "registry.ollama.ai/library/tiny:latest does not support tools"),
        ("openai/tiny", '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser'),
        ("openai/tiny", "tools param requires --jinja flag"),
        ("perplexity/tiny", "litellm refuses this one itself"),
    ],
)
def test_a_refusal_of_tools_is_quiet_and_remembered(provider, model, refusal, stream, caplog):
    provider.script = [ValueError(refusal)]
    speaker = model_client(provider, model, retries=1)
    assert speaker.calls_tools
    for _ in range(2):
        with pytest.raises(NoToolCallingError):
            answered(speaker, stream)
    assert not speaker.calls_tools
    assert len(provider.requests) <= 1
    assert not [record for record in caplog.records if record.levelname != "INFO"]


def test_an_error_that_quotes_the_user_is_no_refusal_of_tools(provider):
    provider.script = [400]
    speaker = model_client(provider, MODELS[0])
    with pytest.raises(ModelError, match="BadRequestError"):
        speaker.answer([{"role": "user", "content": "My shed does not support tools."}], TOOLS)
    assert speaker.calls_tools


def test_what_is_known_of_tool_calling_needs_no_request(provider, monkeypatch):
    entry = {"litellm_provider": "openai", "supports_function_calling": False}
    monkeypatch.setitem(import_litellm().model_cost, "plain", entry)
    for model in [*MODELS, "openai/smollm3", "hosted_vllm/plain"]:
        assert model_client(provider, model).calls_tools
    for model in ["ollama/tiny", "plain", "openai/plain"]:
        assert not model_client(provider, model).calls_tools
    assert provider.requests == []


@each_model
def test_only_anthropic_gets_marks_for_its_cache(provider, model):
    provider.script = [call("weather")]
    speaker = model_client(provider, model)
    system, *turn = with_results(speaker.answer(PROMPT, TOOLS))
    history = [{"role": "user", "content": "Hi."}, {"role": "assistant", "content": "Hello."}]
    speaker.answer([system, *history, *turn], TOOLS)
    sent = provider.requests[1]
    assert json.dumps(sent).count("cache_control") == (4 if model == MODELS[1] else 0)
    if model == MODELS[1]:
        ends = [
            sent["tools"],
            sent["system"],
            sent["messages"][1]["content"],
            sent["messages"][-1]["content"],
        ]
        assert all("cache_control" in blocks[-1] for blocks in ends)


def test_ollama_gets_a_context_that_holds_the_prompt_and_never_shrinks(provider):
    speaker = model_client(provider, MODELS[3])
    for words in (1, 6000, 1):
        speaker.answer([{"role": "user", "content": "word " * words}], TOOLS)
    assert [it["options"]["num_ctx"] for it in provider.requests] == [4096, 16384, 16384]


def test_a_prompt_that_is_too_long_gets_advice(provider):
    provider.script = [ValueError("This model's maximum context length is 8192 tokens.")]
    with pytest.raises(ModelError, match="lower prompt_chars"):
        model_client(provider, MODELS[0]).answer(PROMPT)


@each_model
@each_way
def test_langchains_callbacks_get_each_call_with_its_tokens(provider, model, stream):
    with get_usage_metadata_callback() as heard:
        say(model_client(provider, model), PROMPT, stream=stream)
    assert heard.usage_metadata == {model: {"input_tokens": 11, "output_tokens": 7, "total_tokens": 18}}


def test_model_options_reach_ollama_and_override_the_context_size(provider):
    say(model_client(provider, "ollama_chat/tiny", model_options={"num_ctx": 16384, "think": False}), PROMPT)
    assert provider.requests[0]["options"]["num_ctx"] == 16384 and provider.requests[0]["think"] is False


def test_a_reasoning_model_that_takes_no_temperature_gives_a_clear_error(provider):
    with pytest.raises(ModelError, match="a reasoning model takes no temperature"):
        say(model_client(provider, "openai/o3", temperature=0.2), PROMPT)


@each_model
def test_a_picture_reaches_the_provider(provider, model, open_universe):
    Image.new("RGB", (2, 2)).save(picture := BytesIO(), "PNG")
    leo = open_universe(model=model, api_base=provider.url, api_key="test")["Leo"]
    assert leo.ask("what is this?", images=[picture.getvalue()]).text == "Hello there."
    assert b64encode(picture.getvalue()).decode() in json.dumps(provider.requests[-1])


def test_a_model_is_spared_pictures_only_if_it_is_known_to_take_none(provider):
    takes = [model_client(provider, it).takes_pictures for it in ("openai/gpt-3.5-turbo", "openai/unlisted")]
    assert takes == [False, True]
