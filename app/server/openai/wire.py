"""The parts of OpenAI's chat protocol that a resident uses. Other fields of a request are ignored."""

from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, Field

from kaiverse.base.errors import InputError
from kaiverse.language.text import checked
from kaiverse.server.fields import WHO, Name
from kaiverse.server.openai.chat import Chat, ChatLine

MAX_CHOICES = 128
NameOrBlank = Annotated[Name | None, BeforeValidator(lambda given: None if given == "" else given)]
"""Clients send an empty text for a field that was not filled in."""


class ContentPart(BaseModel):
    type: str
    text: str | None = None


class ChatMessage(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: str | list[ContentPart] | None = None

    @property
    def text(self) -> str:
        """The message's text. Pictures, sound and files are left out."""
        parts = [part.text for part in self.content] if isinstance(self.content, list) else [self.content]
        text = "\n".join(filter(None, parts))
        return checked(text, f"{self.role} message", len(text)) if text.strip() else ""


class StreamOptions(BaseModel):
    include_usage: bool | None = None


class ChatRequest(BaseModel):
    model: Name = Field(description="A resident's name.", examples=["Leo"])
    messages: list[ChatMessage] = Field(
        min_length=1,
        description="The last user message is answered. A model also sees the system text and earlier turns.",
        examples=[[{"role": "user", "content": "what are you doing?"}]],
    )
    stream: bool | None = Field(None, description="Whether to answer in chunks, as server-sent events.")
    stream_options: StreamOptions | None = None
    n: int | None = Field(
        None, ge=1, le=MAX_CHOICES, description="A message is answered once, so all are alike."
    )
    user: NameOrBlank = Field(None, description=WHO)
    safety_identifier: NameOrBlank = Field(None, description="Read as `user`, if that is not given.")

    def chat(self, resident: str) -> Chat:
        chat = Chat.read([ChatLine(message.role, message.text) for message in self.messages], resident)
        if not ((chat.is_answered or chat.talk[-1].text) if chat.talk else chat.nudge.strip()):
            raise InputError("There is no user message, or the last holds no text. Residents read text only.")
        return chat


class Tokens(BaseModel):
    prompt_tokens: int
    completion_tokens: int
    total_tokens: int


class Said(BaseModel):
    role: Literal["assistant"] = "assistant"
    content: str
    refusal: None = None


class Choice(BaseModel):
    index: int = 0
    message: Said
    finish_reason: Literal["stop"] = "stop"
    logprobs: None = None


class Completion(BaseModel):
    id: str
    object: Literal["chat.completion"] = "chat.completion"
    created: int
    model: str
    choices: list[Choice]
    usage: Tokens = Field(description="The tokens of the resident's own model; 0 with none.")


class Model(BaseModel):
    id: str = Field(description="The resident's name.")
    object: Literal["model"] = "model"
    created: int = 0
    owned_by: str = "kaiverse"


class Models(BaseModel):
    object: Literal["list"] = "list"
    data: list[Model]
