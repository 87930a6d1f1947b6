"""The routes under /v1."""

import json
import time
from collections.abc import AsyncIterator
from secrets import token_hex
from typing import Annotated, Any

from fastapi import APIRouter, Header
from fastapi.sse import EventSourceResponse, format_sse_event

from kaiverse.base.errors import KaiverseError
from kaiverse.base.transcript import Reply
from kaiverse.language.model import Usage
from kaiverse.server.access import Calling
from kaiverse.server.fields import Name
from kaiverse.server.once import Keyed
from kaiverse.server.openai.answering import ChatAnswer
from kaiverse.server.openai.wire import (
    ChatRequest,
    Choice,
    Completion,
    Model,
    Models,
    NameOrBlank,
    Said,
    Tokens,
)
from kaiverse.server.problems import openai_problem, status_of
from kaiverse.server.service import Named, Serving
from kaiverse.server.workers import Pending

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
    answer = ChatAnswer(resident, user, chat, chat_id, key, is_retry=x_stainless_retry_count != "0")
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
