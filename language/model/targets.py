"""The models to try in turn, each with the address and the key that are its own."""

from typing import Any

from kaiverse.language.model.settings import ModelSettings
from kaiverse.language.provider import import_litellm, missing_keys

Target = dict[str, Any]
"""litellm's arguments: `model`, and perhaps `api_base`, `api_key` and others."""

NO_KEY = "none"
"""A dummy key. Given none, litellm would send the key from the provider's environment variable."""


def targets(model: str, settings: ModelSettings) -> list[Target]:
    """List the model and its fallbacks. litellm's own fallbacks would leak the key to other addresses."""
    first = {
        "model": model,
        "api_base": settings.api_base,
        "api_key": settings.api_key and settings.api_key.get_secret_value(),
    }
    spares = [{"model": it} if isinstance(it, str) else {"model": model} | it for it in settings.fallbacks]
    found = [first, *(_spare(it, first) for it in spares)]
    return [{key: value for key, value in it.items() if value is not None} for it in found]


def _spare(spare: Target, first: Target) -> Target:
    same_provider = provider_of(spare["model"]) == provider_of(first["model"])
    if same_provider and spare.get("api_base", first["api_base"]) == first["api_base"]:
        return first | spare
    if "api_base" in spare and (same_provider or missing_keys(spare["model"])):
        return {"api_key": NO_KEY} | spare
    return spare


def provider_of(model: str) -> str:
    if "/" in model:
        return model.partition("/")[0]
    litellm = import_litellm()
    try:
        return str(litellm.get_llm_provider(model)[1])
    except litellm.BadRequestError:  # The call itself will say so.
        return model
