"""The routes under /v1, and the parts of OpenAI's chat protocol that they use. Other fields are ignored."""

import json
import time
from collections.abc import AsyncIterator, Callable
from datetime import datetime
from functools import partial
from secrets import token_hex
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Header
from fastapi.sse import EventSourceResponse, format_sse_event
from pydantic import BaseModel, BeforeValidator, Field

from kaiverse.base.errors import InputError, KaiverseError, NotFoundError
from kaiverse.base.transcript import Line, Reply
from kaiverse.conversation.pictures import MAX_PICTURES, checked_pictures
from kaiverse.language.model import Usage
from kaiverse.language.text import checked
from kaiverse.nodes.conversation.state import Request
from kaiverse.server.dependencies import WHO, Calling, Name, Named, Serving
from kaiverse.server.idempotency import Keyed, Say
from kaiverse.server.openai.answering import ChatAnswer
from kaiverse.server.openai.chat import Chat, ChatLine, wording
from kaiverse.server.openai.groups import answer_group, is_group
from kaiverse.server.problems import openai_problem, status_of
from kaiverse.server.workers import Pending

MAX_CHOICES = 128
NameOrBlank = Annotated[Name | None, BeforeValidator(lambda given: None if given == "" else given)]
"""Clients send an empty text for a field that was not filled in."""


class ImageUrl(BaseModel):
    url: str


class ContentPart(BaseModel):
    type: str
    text: str | None = None
    image_url: ImageUrl | None = None


class JsonSchema(BaseModel):
    wanted: dict[str, Any] = Field({"type": "object"}, alias="schema")


class ResponseFormat(BaseModel):
    type: Literal["text", "json_object", "json_schema"]
    json_schema: JsonSchema = Field(default_factory=lambda: JsonSchema.model_validate({}))


class ChatMessage(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: str | list[ContentPart] | None = None
    name: NameOrBlank = Field(None, description="Who said it. With several speakers, the chat is a scene.")

    @property
    def pictures(self) -> list[str]:
        parts = self.content if isinstance(self.content, list) and self.role == "user" else []
        return [part.image_url.url for part in parts if part.image_url]

    @property
    def text(self) -> str:
        """The message's text. Sound and files are left out."""
        parts = [part.text for part in self.content] if isinstance(self.content, list) else [self.content]
        text = "\n".join(filter(None, parts)) or wording()["for_model"]["picture"] * bool(self.pictures)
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
    response_format: ResponseFormat | None = Field(None, description="JSON that the reply must be.")
    user: NameOrBlank = Field(None, description=WHO)
    safety_identifier: NameOrBlank = Field(None, description="Read as `user`, if that is not given.")

    def chat(self, resident: str) -> Chat:
        chat = Chat.read([ChatLine(message.role, message.text) for message in self.messages], resident)
        if not ((chat.is_answered or chat.talk[-1].text) if chat.talk else chat.nudge.strip()):
            raise InputError("There is no user message, or the last holds neither text nor a picture.")
        return chat

    def extras(self) -> Request:
        """Return what goes to the model beside the message: the latest pictures, a name and a format."""
        texts, notes, pictures = wording()["for_model"], list[str](), list[str]()
        for url in [it for message in self.messages for it in message.pictures][-MAX_PICTURES:]:
            # A client resends its history, so one bad picture must not end the chat. The model is told.
            try:
                if not url.startswith("data:"):  # The server opens no file or address that a caller names.
                    raise InputError("A picture must be sent as a data URL.")
                pictures += checked_pictures([url])
            except InputError as error:
                notes.append(texts["bad_picture"].format(error))
        if name := self.messages[-1].name:
            notes.append(texts["name"].format(json.dumps(name, ensure_ascii=False)))
        wanted = self.response_format
        output = wanted.json_schema.wanted if wanted and wanted.type != "text" else None
        return {"images": pictures, "output": output, "context": " ".join(notes)}

    def lines(self, now: datetime) -> list[Line]:
        said = (it for it in self.messages if it.role in ("user", "assistant") and it.text)
        return [Line(speaker=it.name or "", text=it.text, at=now, by_user=it.role == "user") for it in said]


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


router = APIRouter(prefix="/v1", tags=["OpenAI-compatible"])


@router.get("/models")
async def models(service: Serving) -> Models:
    """The residents."""
    return Models(data=[Model(id=sheet.name) for sheet in service.core.cast.values()])


@router.get("/models/{resident:path}")
async def model(resident: Named) -> Model:
    """One resident."""
    return Model(id=resident.name)


@router.post(
    "/chat/completions", response_model=Completion, responses={200: {"content": {"text/event-stream": {}}}}
)
async def complete(
    body: ChatRequest,
    service: Serving,
    caller: Calling,
    header: Keyed,
    x_openwebui_user_id: Annotated[Name | None, Header(description="Read as `user`, before it.")] = None,
    x_openwebui_chat_id: Annotated[NameOrBlank, Header(description="Names the chat's thread.")] = None,
    x_stainless_retry_count: Annotated[str, Header(include_in_schema=False)] = "0",  # From OpenAI's SDKs.
) -> Completion | EventSourceResponse:
    """Answer the last user messages. Sampling parameters and the client's tools are ignored."""
    resident = service.resident(body.model)
    user = caller.acting_as(x_openwebui_user_id or body.user or body.safety_identifier)
    chat, indexes = body.chat(resident.name), range(body.n or 1)
    key = header.of("chat", resident.name, json.dumps(chat.lines))
    # Open WebUI's temporary chats all share one id, so it cannot identify a chat.
    is_temporary = (x_openwebui_chat_id or "").partition(":")[0] == "local"
    chat_id = None if is_temporary else x_openwebui_chat_id
    answer: Callable[[Say | None], Reply]
    if is_group(said := body.lines(service.core.clock.now()), resident.name):
        answer = partial(answer_group, service.universe, resident, user, chat_id, said, chat.instructions)
    else:
        answer = ChatAnswer(resident, user, chat, chat_id, key, x_stainless_retry_count != "0", body.extras())
    pending = service.workers.start(lambda say: answer(say if body.stream else None))
    head: dict[str, Any] = {"id": f"chatcmpl-{token_hex(12)}", "created": int(time.time())}
    head["model"] = resident.name
    if body.stream:
        await pending.begun()
        chunks = _chunks(
            pending, head, indexes, bool(body.stream_options and body.stream_options.include_usage)
        )
        # FastAPI frames the events itself only for a route that always streams.
        frames = (format_sse_event(data_str=chunk) async for chunk in chunks)
        return EventSourceResponse(frames, headers={"X-Accel-Buffering": "no"})
    reply = await pending.result()
    choices = [Choice(index=index, message=Said(content=reply.text)) for index in indexes]
    return Completion(**head, choices=choices, usage=_tokens(reply.usage))


@router.post("/{other:path}", include_in_schema=False)
async def unsupported(other: str) -> None:
    advice = "This server has only /v1/chat/completions and /v1/models. Set the client to Chat Completions."
    raise NotFoundError(f"There is no /v1/{other[:80]}. {advice}")


def _tokens(usage: Usage) -> Tokens:
    read, written = usage.input_tokens, usage.output_tokens
    return Tokens(prompt_tokens=read, completion_tokens=written, total_tokens=read + written)


async def _chunks(
    pending: Pending[Reply], head: dict[str, Any], indexes: range, with_usage: bool
) -> AsyncIterator[str]:
    head = head | {"object": "chat.completion.chunk"} | ({"usage": None} if with_usage else {})

    def chunk(index: int, delta: dict[str, str], finish: str | None = None) -> str:
        """Build a chunk with a single choice, since clients read only the first."""
        return json.dumps(head | {"choices": [{"index": index, "delta": delta, "finish_reason": finish}]})

    for index in indexes:
        yield chunk(index, {"role": "assistant", "content": ""})
    async for piece in pending.pieces():
        for index in indexes:
            yield chunk(index, {"content": piece})
    try:
        reply = await pending.result()
    except KaiverseError as error:
        yield json.dumps(openai_problem(status_of(error), str(error)))
        return
    for index in indexes:
        yield chunk(index, {}, "stop")
    if with_usage:
        yield json.dumps(head | {"choices": [], "usage": _tokens(reply.usage).model_dump()})
    yield "[DONE]"
