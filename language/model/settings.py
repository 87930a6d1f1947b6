"""The settings for calling a model, and the models to try in turn, each with its own address and key."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field, SecretStr

from kaiverse.language.provider import import_litellm, missing_keys


class ModelSettings(BaseModel):
    """How to call a model. Unset values are not sent, as providers reject parameters they don't know."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    api_base: str | None = Field(None, description="The provider's address, if not its usual one.")
    api_key: SecretStr | None = Field(None, description="Default: the provider's own variable.")
    timeout: float = Field(120.0, gt=0, description="Seconds to wait for each attempt.")
    retries: int = Field(0, ge=0, description="Further attempts after a fault.")
    fallbacks: list[str | dict[str, Any]] = Field(
        default_factory=list, description="Models to try next: names, or tables of `model` and `api_base`."
    )
    temperature: float | None = Field(None, ge=0, description="The sampling temperature.")
    top_p: float | None = Field(None, gt=0, le=1, description="The nucleus sampling cut-off.")
    max_tokens: int | None = Field(None, gt=0, description="The longest answer, in tokens.")
    model_options: dict[str, Any] = Field({}, description="They go to the provider as they are.")
    steer_words: float = Field(0, ge=0, le=100, description="The logit bias toward this turn's facts.")

    def options(self) -> dict[str, Any]:
        return (
            self.model_dump(include={"temperature", "top_p", "max_tokens"}, exclude_none=True)
            | self.model_options
        )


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
    fallbacks = [{"model": it} if isinstance(it, str) else {"model": model} | it for it in settings.fallbacks]
    found = [first, *(_fallback(it, first) for it in fallbacks)]
    return [{key: value for key, value in it.items() if value is not None} for it in found]


def _fallback(fallback: Target, first: Target) -> Target:
    """Give a fallback the first model's key only if it has the same provider and address."""
    same_provider = provider_of(fallback["model"]) == provider_of(first["model"])
    if same_provider and fallback.get("api_base", first["api_base"]) == first["api_base"]:
        return first | fallback
    if "api_base" in fallback and (same_provider or missing_keys(fallback["model"])):
        return {"api_key": NO_KEY} | fallback
    return fallback


def provider_of(model: str) -> str:
    if "/" in model:
        return model.partition("/")[0]
    litellm = import_litellm()
    try:
        return str(litellm.get_llm_provider(model)[1])
    except litellm.BadRequestError:  # The call itself will say so.
        return model
