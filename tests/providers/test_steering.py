"""Favoured words become a logit bias only where the tokens can be named."""

import pytest
from fakes import say

from kaiverse.language.model import ModelClient, ModelSettings


def bias_sent(provider, model, **settings):
    model_client = ModelClient(
        model, ModelSettings(**{"api_base": provider.url, "api_key": "test"} | settings)
    )
    assert say(model_client, [{"role": "user", "content": "Where?"}], favoured=["Quay", "42"])
    return provider.requests[-1].get("logit_bias")


@pytest.mark.parametrize(
    ("model", "encoding"), [("gpt-4o-mini", "o200k_base"), ("openai/gpt-4", "cl100k_base")]
)
def test_openai_gets_its_own_tokens_with_no_download(provider, model, encoding):
    bias = bias_sent(provider, model, steer_words=3)
    import tiktoken

    assert tiktoken.get_encoding(encoding).decode(list(map(int, bias))) == " Quay42"
    assert set(bias.values()) == {3}


def test_a_fallback_gets_no_tokens_of_the_first_model(provider):
    provider.script = [500, "Here."]
    assert bias_sent(provider, "openai/gpt-4o-mini", steer_words=3, fallbacks=["openai/my-own-model"]) is None
    assert provider.requests[0]["logit_bias"]


def test_a_llama_cpp_server_is_asked_for_its_tokens(provider):
    bias = bias_sent(provider, "llamafile/tiny", steer_words=2, api_base=f"{provider.url}/v1")
    assert bias == {str(ord(letter)): 2 for letter in "Quay42"}


@pytest.mark.parametrize(
    ("model", "settings"),
    [
        ("openai/gpt-4o-mini", {"steer_words": 0}),
        ("openai/o3-mini", {}),
        ("openai/my-own-model", {}),
        ("anthropic/claude-haiku-4-5", {}),
        ("ollama_chat/tiny", {}),
    ],
)
def test_any_other_gets_no_bias(provider, model, settings):
    assert bias_sent(provider, model, **{"steer_words": 3} | settings) is None
