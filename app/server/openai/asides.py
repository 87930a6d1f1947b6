"""Answer requests that have no new user message. No tool runs and nothing is stored."""

from kaiverse.base.transcript import Reply
from kaiverse.conversation.prompt import Asked, build_prompt
from kaiverse.conversation.sections import Section
from kaiverse.conversation.voice import Stream, spoken
from kaiverse.language.model import Messages
from kaiverse.language.text import MAX_MESSAGE_CHARS
from kaiverse.resident import Resident
from kaiverse.server.once import Say
from kaiverse.server.openai.chat import SYSTEM, Chat, wording


def do_task(resident: Resident, chat: Chat, say: Say | None) -> Reply:
    """Answer a client's automatic request, such as for a title, by passing it straight to the model."""
    messages = [
        {"role": "system" if role in SYSTEM else role, "content": text}
        for role, text in chat.lines
        if text and role in (*SYSTEM, "user", "assistant")
    ]
    return _spoken(resident, messages, wording()["replies"]["no_suggestion"], say)


def go_on(resident: Resident, chat: Chat, user: str | None, say: Say | None) -> Reply:
    """Continue a chat that has no unanswered message. The model also gets the resident's character sheet."""
    texts, messages = wording(), []
    if resident._deps.model_client:
        nudge = chat.nudge[:MAX_MESSAGE_CHARS] or texts["for_model"]["go_on"]
        asked = Asked(
            message=nudge, user=user, instructions=chat.instructions.replace(nudge, ""), history=chat.talk
        )
        facts, deps = [Section([texts["for_model"]["no_action"]])], resident._deps
        messages = build_prompt(resident._conversation, deps, asked, "speak", facts=facts).messages(
            deps, "words"
        )
    has_spoken = any(line.role == "user" for line in chat.talk)
    return _spoken(resident, messages, texts["replies"]["no_more" if has_spoken else "listening"], say)


def _spoken(resident: Resident, messages: Messages, otherwise: str, say: Say | None) -> Reply:
    reply, stream = Reply(text="", route="WORLD"), Stream(say)
    if model_client := resident._deps.model_client:
        with model_client.tally() as reply.usage:
            reply.text = spoken(model_client, messages, stream)
    reply.text = stream.finish(reply.text or otherwise)
    return reply
