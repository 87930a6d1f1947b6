"""Answer a chat so that no effect is repeated when a client resends, regenerates or continues it."""

import json
from dataclasses import dataclass
from datetime import timedelta

from kaiverse.base.replies import Reply
from kaiverse.nodes.conversation.state import Request
from kaiverse.resident import Resident
from kaiverse.server.once import KEY_LASTS, Key, KeyReusedError, Once, Say
from kaiverse.server.openai.asides import do_task, go_on
from kaiverse.server.openai.chat import Chat, wording

TAIL = 7
"""The turns that tell a place in a chat. Not all do, as clients drop the oldest when the chat grows long."""
NAMED_CHAT_LASTS = timedelta(days=30)
LONE_LASTS = timedelta(minutes=30)
FRESH = timedelta(minutes=5)


@dataclass(frozen=True)
class ChatAnswer:
    resident: Resident
    user: str | None
    chat: Chat
    chat_id: str | None
    key: Key | None
    """From the client's Idempotency-Key."""
    is_retry: bool
    """Whether the client says that it is sending the request again."""

    def __call__(self, say: Say | None) -> Reply:
        return Once(self.resident, self.user).reply(self.key, self._answer, say)

    def _answer(self, say: Say | None) -> Reply:
        resident, chat = self.resident, self.chat
        if chat.is_answered:
            return go_on(resident, chat, self.user, say)
        turns = resident._transcript(self.user, None).recent(50) if len(chat.talk) == 1 else []
        carried_out = (it.message for it in turns if it.calls)
        if chat.is_task or chat.quotes_any(carried_out, resident.name):
            return do_task(resident, chat, say)
        *history, last = chat.talk
        request: Request = {
            "message": last.text,
            "user": self.user,
            "instructions": chat.instructions,
            "history": [(role, text) for role, text in history],
        }
        once, place = Once(resident, self.user), self._place()
        if place and place.series and not self.is_retry:
            once.free_if_overtaken(place)
        try:
            return once.reply(
                place, lambda to: resident._converse(request, to), say, self._acted, self._again
            )
        except KeyReusedError:  # The same message with a new system text after it, as for a summary.
            return go_on(resident, chat, self.user, say)

    def _place(self) -> Key | None:
        """The message's place in its chat: the turns that led to it, and how often they did before."""
        talk, name = list(self.chat.talk), self.resident.name
        tail = talk[-TAIL:]
        before = sum(talk[at : at + len(tail)] == tail for at in range(len(talk) - len(tail)))
        text = json.dumps([name, self.chat_id, tail, before])
        if self.chat_id or len(talk) > 1:
            return Key(text, self.chat.nudge, NAMED_CHAT_LASTS if self.chat_id else KEY_LASTS)
        # A client that keeps no history sends "lights on", "lights off", "lights on", and means all three.
        return None if self.key else Key(text, self.chat.nudge, LONE_LASTS, series="lone")

    def _acted(self, reply: Reply) -> bool:
        """Whether answering anew could repeat an effect. If not, regenerating gives a new reply."""
        context, run = self.resident._conversation, reply.run
        if run is None:
            return reply.route == "WORLD" and bool(context.extensions.nodes)
        harmless = {tool.name for _, tool in context.called(run) if tool.options.read_only}
        waits = run.status in ("needs_input", "needs_approval")
        return waits or any(step.tool and step.tool not in harmless for step in run.steps)

    def _again(self, reply: Reply) -> Reply:
        """The first reply, brought up to date. Where it might pass for a new deed, it says so."""
        if reply.run is None:
            return reply
        text, latest = reply.text, self.resident._kit.runs.recent(self.user, 1)
        is_latest = bool(latest) and latest[0].run.id == reply.run.id
        if is_latest and latest[0].run.status != reply.run.status:
            text = latest[0].run.outcome
        if not is_latest or latest[0].started < (self.resident._core.clock.now() - FRESH).timestamp():
            text = f"{text}\n\n{wording()['replies']['not_again']}"
        return reply.model_copy(update={"text": text})
