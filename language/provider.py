"""litellm, imported on first use and kept from calling any host but the user's."""

import logging
import os
import warnings
from functools import cache
from typing import Any

# Without these, litellm fetches lists from GitHub and loads whatever `.env` it finds.
_ENVIRONMENT = {
    "LITELLM_MODE": "PRODUCTION",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
}


@cache
def import_litellm() -> Any:
    """The litellm module. Its import takes seconds, so call this only where a model is used."""
    for name, value in _ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    # Its types make pydantic warn at the first call, about nothing that a user can mend.
    warnings.filterwarnings("ignore", ".*`ReadOnly` qualifier", UserWarning)
    import litellm

    litellm.suppress_debug_info = True  # It prints help links to stdout on every error.
    litellm.disable_hf_tokenizer_download = True
    if "LITELLM_LOG" not in os.environ:
        # Its log quotes providers' errors, which may quote the user.
        logging.getLogger("LiteLLM").setLevel(logging.CRITICAL)
    return litellm


@cache
def declare(model: str) -> None:
    """Put an Ollama model on litellm's price list, or litellm looks it up at Ollama's default address."""
    provider = model.partition("/")[0]
    if provider in ("ollama", "ollama_chat"):
        free = {"input_cost_per_token": 0.0, "output_cost_per_token": 0.0}
        # Not register_model(), which begins with that very look-up.
        import_litellm().model_cost.setdefault(model, {"litellm_provider": provider, "mode": "chat", **free})


def lacks_tool_calling(model: str) -> bool:
    """Whether the model is known to lack tool calling. litellm's own check says so of any unlisted model."""
    return model.startswith("ollama/") or _listing(model).get("supports_function_calling") is False


def lacks_vision(model: str) -> bool:
    """Whether the model is known to take no pictures. An entry that lists its abilities omits that one."""
    entry = _listing(model)
    return bool(entry.get("supports_function_calling")) and not entry.get("supports_vision")


def _listing(model: str) -> dict[str, Any]:
    """Return the model's entry in litellm's list, which is empty if it has none."""
    provider, _, name = model.partition("/")
    listed = import_litellm().model_cost
    entry: dict[str, Any] = listed.get(model) or listed.get(name, {})
    return entry if model in listed or entry.get("litellm_provider") == provider else {}


def needs_cache_marks(model: str) -> bool:
    """Whether the model is Claude, which caches only what is marked. Other models may refuse a mark."""
    resold = model.startswith(("bedrock/", "vertex_ai/", "azure_ai/", "openrouter/")) and "claude" in model
    return model.startswith(("anthropic/", "claude-")) or (
        resold and import_litellm().utils.supports_prompt_caching(model)
    )


def missing_keys(model: str) -> list[str]:
    """The variables that litellm would read this model's API key from, if none of them is set."""
    return [
        it for it in import_litellm().validate_environment(model)["missing_keys"] if it.endswith("_API_KEY")
    ]
