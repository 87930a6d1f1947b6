"""The mouth: the optional language model."""

from kaiverse.base.replies import Usage
from kaiverse.language.mouth.exchange import Messages, ModelAnswer, ModelError, NoToolCallingError, ToolCall
from kaiverse.language.mouth.settings import ModelSettings
from kaiverse.language.mouth.speaking import Mouth

__all__ = [
    "Messages",
    "ModelAnswer",
    "ModelError",
    "ModelSettings",
    "Mouth",
    "NoToolCallingError",
    "ToolCall",
    "Usage",
]
