"""Which language model a resident uses, and with which settings."""

from typing import Any

from kaiverse.language.model import ModelClient, ModelSettings
from kaiverse.settings import Settings
from kaiverse.world.characters.character import Character


def model_settings(settings: Settings, sheet: Character) -> ModelSettings:
    values = settings.model_dump(include=set(ModelSettings.model_fields))
    elsewhere = sheet.model and settings.model and _provider(sheet.model) != _provider(settings.model)
    if sheet.api_base or elsewhere:  # One provider's key must not be sent to another's address.
        values |= {"api_base": sheet.api_base, "api_key": None}
    return ModelSettings(**values)


def model_client_for(settings: Settings, sheet: Character, given: Any) -> ModelClient | None:
    """Use the character sheet's model, or else `given` (a LangChain model), or else the settings' model."""
    model = sheet.model or given or settings.model
    return ModelClient(model, model_settings(settings, sheet)) if model else None


def _provider(model: str) -> str:
    return model.partition("/")[0]
