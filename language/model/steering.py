"""Turn favoured words into a `logit_bias`, for the providers whose tokens can be named."""

from collections.abc import Sequence
from importlib import import_module
from typing import Any

from kaiverse.language.provider import import_litellm

MAX_WORDS = 24
MAX_TOKENS = 300  # OpenAI refuses more.
LLAMA_CPP = "llamafile/"
"""litellm's prefix for llama.cpp's server, which llamafile wraps."""
SHIPPED = ("cl100k_base", "o200k_base")
"""The tokenizers that come with litellm. tiktoken would download any other."""


def logit_bias(request: dict[str, Any], strength: float, favoured: Sequence[str]) -> dict[str, float]:
    """Return the bias for llama.cpp or OpenAI. It is empty for providers whose token ids are unknown."""
    # Within a sentence, a word's first token holds the space before it.
    text = "".join(f" {word.strip()}" for word in favoured[:MAX_WORDS])
    if not (text and strength):
        return {}
    model = request["model"]
    tokens = _served_tokens(request, text) if model.startswith(LLAMA_CPP) else _openai_tokens(model, text)
    return dict.fromkeys(map(str, tokens[:MAX_TOKENS]), strength)


def _served_tokens(request: dict[str, Any], text: str) -> list[int]:
    """Ask the server to tokenize. Its bias also takes words, but would read "42" as token number 42."""
    import httpx

    if "api_base" not in request:
        return []
    response = httpx.post(
        f"{request['api_base'].rstrip('/').removesuffix('/v1')}/tokenize",
        json={"content": text, "with_pieces": True},
        headers={"Authorization": f"Bearer {request['api_key']}"} if "api_key" in request else {},
        timeout=request["timeout"],
    )
    tokens = response.raise_for_status().json()["tokens"]
    # A piece that is no whole character comes as a list of bytes.
    return [token["id"] for token in tokens if str(token["piece"]).strip()]


def _openai_tokens(model: str, text: str) -> list[int]:
    litellm, name = import_litellm(), model.removeprefix("openai/")
    # Reasoning models refuse the parameter, and behind "openai/" there may be any server.
    if name not in litellm.open_ai_chat_completion_models or litellm.supports_reasoning(name, "openai"):
        return []
    import_module("litellm.litellm_core_utils.default_encoding")  # Points tiktoken at the shipped files.
    import tiktoken

    try:
        encoding = tiktoken.encoding_name_for_model(name)
    except KeyError:
        return []
    if encoding not in SHIPPED:
        return []
    tokenizer = tiktoken.get_encoding(encoding)
    return [token for token in tokenizer.encode_ordinary(text) if tokenizer.decode([token]).strip()]
