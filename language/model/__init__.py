"""The client of the optional language model."""

from kaiverse.base.transcript import Usage
from kaiverse.language.model.client import ModelClient
from kaiverse.language.model.exchange import Messages, ModelAnswer, ModelError, NoToolCallingError, ToolCall
from kaiverse.language.model.settings import ModelSettings

__all__ = [
    "Messages",
    "ModelAnswer",
    "ModelClient",
    "ModelError",
    "ModelSettings",
    "NoToolCallingError",
    "ToolCall",
    "Usage",
]
