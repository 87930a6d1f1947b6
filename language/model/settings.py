"""The settings for calling a model."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field, SecretStr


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
    steer_words: float = Field(0, ge=0, le=100, description="The logit bias toward this turn's facts.")

    def sampling(self) -> dict[str, Any]:
        return self.model_dump(include={"temperature", "top_p", "max_tokens"}, exclude_none=True)
