"""Answer a client's chat in its thread, without repeating a side effect or claiming one falsely."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from secrets import token_hex

from kaiverse.base.errors import BusyError, InputError
from kaiverse.base.transcript import ANONYMOUS, Reply
from kaiverse.conversation.prompt import Asked, build_prompt
from kaiverse.conversation.sections import Section
from kaiverse.conversation.voice import Stream, spoken
from kaiverse.language.model import Messages
from kaiverse.language.text import MAX_MESSAGE_CHARS, checked, words
from kaiverse.nodes.conversation.state import Request
from kaiverse.planning.recording import FORGETTING
from kaiverse.planning.waiting import waiting_run
from kaiverse.resident import Resident
from kaiverse.server.idempotency import Key, Once, Say
from kaiverse.server.openai.aligning import UNNAMED, Alignment, Place, candidates, place_among
from kaiverse.server.openai.chat import SYSTEM, Chat, ChatLine, joined, wording
from kaiverse.server.openai.reconciling import Reconciler, has_effect
from kaiverse.storage.chats import EFFECT, NO_EFFECT, UNFINISHED, ChatStore, Line
from kaiverse.tools.phrases import is_only

MAX_LINES = 1_000
"""Only this many of a request's latest lines are matched. Older ones count as dropped."""
LONE_MESSAGE_LASTS = timedelta(hours=12)
"""After this long, a repeated message with no history counts as new, as from a daily script."""
TASK_FOLLOWS = timedelta(minutes=2)
QUOTED_TURNS = 100


@dataclass(frozen=True)
class ChatAnswer:
    resident: Resident
    user: str | None
    chat: Chat
    chat_id: str | None
    key: Key | None
    """From the client's Idempotency-Key."""
    is_retry: bool
    extras: Request

    def __call__(self, say: Say | None) -> Reply:
        return Once(self.resident, self.user).reply(self.key, self._answer, say)

    @cached_property
    def _store(self) -> ChatStore:
        return ChatStore(self.resident._core.store.db, self.resident.name, self.user)

    @property
    def _now(self) -> float:
        return self.resident._core.clock.now().timestamp()

    def _answer(self, say: Say | None) -> Reply:
        if self.chat.is_answered:
            return _continue_chat(self.resident, self.chat, self.user, say)
        if self.chat.is_task or self.chat.quotes_any(self._quotable(), self.resident.name):
            return _answer_clients_task(self.resident, self.chat, self.user, say)
        with self._locked_place() as (place, thread):
            again = place.alignment.again
            if again and self._is_clients_task(place, again):
                return _continue_chat(self.resident, self.chat, self.user, say)
            if again and again.effect:
                return self._report_earlier(place, again, say)
            return self._converse(place, thread, say)

    def _quotable(self) -> Iterator[str]:
        """Yield the stored messages that a client's automatic request, such as for a title, might quote."""
        if len(self.chat.talk) == 1:
            transcript = self.resident._transcript(self.user, self.chat_id)
            yield from (it.message for it in transcript.recent_in_any_thread(QUOTED_TURNS) if it.calls)
            for turn in transcript.recent(QUOTED_TURNS) if self.chat_id else ():
                yield from (turn.message, turn.reply)

    @contextmanager
    def _locked_place(self) -> Iterator[tuple[Place, str]]:
        """Yield the chat's place and thread, while locking out requests for the same message or thread."""
        once, name = Once(self.resident, self.user), self.resident.name
        new = self.chat_id or f"{UNNAMED}{token_hex(8)}"

        def needed(place: Place) -> str:
            aligned = place.alignment
            is_under_way = any(aligned.stored[at].effect == UNFINISHED for at in aligned.pairs.values())
            return aligned.thread if not self.chat_id and (place.joins or is_under_way) else new

        with once.alone(f"{name} {self.chat_id or self.chat.talk[-1].digest}"), once.alone(f"{name}: {new}"):
            place = self._place()
            while (held := needed(place)) != new:
                with once.alone(f"{name}: {held}"):
                    if needed(place := self._place()) == held:
                        yield place, held if place.joins else new
                        return
            yield place, new

    def _place(self) -> Place:
        talk = self.chat.talk[-MAX_LINES:]
        if (thread := self._awaiting_yes()) is not None:
            stored = self._store.lines(thread)
            return Place(Alignment(talk, thread, stored, shows_history=False), joins=True, is_sure=True)
        if self.chat_id and (stored := self._store.lines(self.chat_id)):
            return Place(Alignment(talk, self.chat_id, stored), joins=True, is_sure=True)
        found = candidates(self._store, talk)
        if self.chat_id:  # A new id is a new chat, but it may be a copy of an old one.
            return Place(next((it for it in found if it.exchanges), Alignment(talk)))
        if len(talk) == 1:
            found = [it for it in found if not (self.key or self._is_lone_and_old(it))]
        return place_among(found, is_shared=self.user == ANONYMOUS) if found else Place(Alignment(talk))

    def _awaiting_yes(self) -> str | None:
        """If the chat is only a "yes" with no history, return the thread that has a run waiting for it."""
        first, *more = self.chat.talk
        if more or (self.user == ANONYMOUS and not self.chat_id):
            return None
        if not is_only("assent", " ".join(words(first.text))):
            return None
        thread = self.chat_id or self.resident._transcript(self.user, None).latest_thread()
        is_chat = self.chat_id or thread.startswith(UNNAMED)
        return thread if is_chat and waiting_run(self.resident._deps, self.user, thread) else None

    def _is_lone_and_old(self, aligned: Alignment) -> bool:
        """Whether a stored one-message chat is too old, or superseded, for this message to be a repeat.

        A script sends no history, so its "on", "off" and "on" must count as three separate requests.
        """
        first, *rest = aligned.stored
        if len(rest) > 1 or self.is_retry:
            return False
        return self._now - first.said > LONE_MESSAGE_LASTS.total_seconds() or self._store.has_order_after(
            first.turn
        )

    def _is_clients_task(self, place: Place, again: Line) -> bool:
        """Whether an answered message has come with other system text, as for a title or a summary."""
        opening, nudge = self.chat.framing
        if again.origin == "client":
            return False
        if again.effect and not place.is_sure:  # A new chat must be told that nothing was done.
            return bool(self.chat.nudge) and nudge != again.nudge
        follows = self.user != ANONYMOUS and self._now - again.said < TASK_FOLLOWS.total_seconds()
        return (opening, nudge) != (again.opening, again.nudge) and (place.is_sure or follows)

    def _report_earlier(self, place: Place, again: Line, say: Say | None) -> Reply:
        """Report the earlier outcome of a repeated message. Later turns stay until the client drops them."""
        aligned = place.alignment
        if place.joins:
            end = next(at for at, line in enumerate(aligned.stored) if line.turn == again.turn)
            shown = min(here for here, there in aligned.pairs.items() if there >= end)
            lines = Reconciler(self.resident, self.user, aligned.thread).revise(aligned, shown, end)
            self._store.put(aligned.thread, lines)
        reply = Reply(text=self._earlier_outcome(place, again), route="WORLD")
        if say:
            say(reply.text)
        return reply

    def _earlier_outcome(self, place: Place, line: Line) -> str:
        texts, aligned = wording()["replies"], place.alignment
        when = datetime.fromtimestamp(line.said, self.resident.character.zone)
        note = texts["cut_off" if line.effect == UNFINISHED else "not_again"]
        note = f"{texts['note_opens']} {note.format(f'{when:%Y-%m-%d %H:%M %Z}')}"
        if self.user == ANONYMOUS and not (place.joins or aligned.is_whole):
            return note  # The reply may tell of what another visitor said before.
        turns = self.resident._transcript(self.user, aligned.thread).turns(line.turn - 1)
        # An offer or a request for approval is decided in a later turn of the same run.
        turn = next((it for it in reversed(turns) if it.id == line.turn or it.run_id == line.run), None)
        stand_ins = FORGETTING["reply"], wording()["retracted"]["reply"]
        if not turn or turn.data.get("from_client") or turn.reply in stand_ins:
            return note
        waits = any(call.status == "needs_approval" for call in turn.calls)
        return turn.reply if waits else f"{turn.reply}\n\n{note}"

    def _converse(self, place: Place, thread: str, say: Say | None) -> Reply:
        aligned, transcript = place.alignment, self.resident._transcript(self.user, thread)
        first, done = aligned.unanswered
        asked = aligned.talk[first:]
        message = checked(joined(asked), "message")
        reconciler = Reconciler(self.resident, self.user, thread)
        if not aligned.shows_history:
            lines = list(aligned.stored)
        elif place.joins:
            lines = reconciler.revise(aligned, first, len(aligned.stored))
        else:
            lines = reconciler.begin(aligned, first)
        # Until its end is known, the message counts as having had an effect, in case the process dies.
        mark = Line("user", 0, transcript.next_id(), self._now, "served", UNFINISHED, "", *self.chat.framing)
        self._store.put(thread, [*lines, *(mark._replace(digest=it.digest) for it in asked)])
        request: Request = {"message": message, "user": self.user, "thread": thread}
        try:
            reply = self.resident._converse(
                request | self.extras | {"instructions": self.chat.instructions}, say
            )
        except (InputError, BusyError):  # It was refused before anything was done.
            self._store.put(thread, lines)
            raise
        # The previous message matched an old one and was not run, so tell the user.
        if done and not place.is_sure:
            reply.text += (
                more := f"\n\n“{aligned.talk[first - 1].text}”: {self._earlier_outcome(place, done)}"
            )
            if say:
                say(more)
        if not self._store.lines(thread):  # The user was erased meanwhile.
            return reply
        turn = next((it for it in transcript.turns(mark.turn) if it.kind == "talk" and it.message), None)
        effect = EFFECT if self._had_effect(reply) else NO_EFFECT
        mark = mark._replace(turn=(turn.id if turn else mark.turn), run=reply.run.id if reply.run else "")
        if effect and mark.run:  # The message that led to an offer has now had its effect too.
            lines = [it._replace(effect=effect) if it.run == mark.run else it for it in lines]
        lines += [mark._replace(digest=it.digest, effect=effect) for it in asked]
        answer = Line("assistant", ChatLine("assistant", reply.text).digest, mark.turn, mark.said, "served")
        self._store.put(thread, [*lines, answer])
        return reply

    def _had_effect(self, reply: Reply) -> bool:
        if (run := reply.run) is None:
            return reply.route == "WORLD" and bool(self.resident._conversation.extensions.nodes)
        called = (step.tool for step in run.steps if step.tool)
        return run.status == "needs_approval" or any(has_effect(self.resident._deps, it) for it in called)


def _answer_clients_task(resident: Resident, chat: Chat, user: str | None, say: Say | None) -> Reply:
    """Answer a client's automatic request, such as for a title, by passing it straight to the model."""
    messages = [
        {"role": "system" if role in SYSTEM else role, "content": text}
        for role, text in chat.lines
        if text and role in (*SYSTEM, "user", "assistant")
    ]
    return _spoken(resident, user, messages, wording()["replies"]["no_suggestion"], say)


def _continue_chat(resident: Resident, chat: Chat, user: str | None, say: Say | None) -> Reply:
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
    return _spoken(resident, user, messages, texts["replies"]["no_more" if has_spoken else "listening"], say)


def _spoken(
    resident: Resident, user: str | None, messages: Messages, otherwise: str, say: Say | None
) -> Reply:
    """Reply with the model's words, or else with `otherwise`. No tool runs and nothing is stored."""
    reply, stream = Reply(text="", route="WORLD"), Stream(say)
    if model_client := resident._deps.model_client:
        resident._deps.meter.admit(user, uses_a_model=True)
        with model_client.tally(user) as reply.usage:
            reply.text = spoken(model_client, messages, stream)
    reply.text = stream.finish(reply.text or otherwise)
    return reply
