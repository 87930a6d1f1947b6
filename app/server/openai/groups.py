"""Answer a client's group chat, in which each message has its speaker's name, as a scene."""

from collections.abc import Sequence
from itertools import pairwise

from kaiverse.base.transcript import ANONYMOUS, Line, Reply
from kaiverse.conversation.scenes import IN_VIEW
from kaiverse.resident import Resident
from kaiverse.server.idempotency import Once, Say
from kaiverse.server.openai.chat import wording
from kaiverse.storage.database import digest
from kaiverse.storage.scenes import StoredLine
from kaiverse.universe import Universe


def is_group(said: Sequence[Line], resident: str) -> bool:
    """Whether two users have spoken, or a character other than this resident."""
    users, characters = (
        {it.speaker.casefold() for it in said if it.by_user == of_users} for of_users in (True, False)
    )
    return len(users - {""}) > 1 or bool(characters - {"", resident.casefold()})


def answer_group(
    universe: Universe,
    resident: Resident,
    user: str | None,
    chat_id: str | None,
    said: Sequence[Line],
    instructions: str,
    say: Say | None,
) -> Reply:
    """Make the scene match the client's history, and answer the last user's line in it.

    The tools act for the request's user. If it names none, they act for the speaker.
    """
    said = [
        it.model_copy(update={"speaker": it.speaker or (ANONYMOUS if it.by_user else resident.name)})
        for it in said
    ]
    at = max((at for at, it in enumerate(said) if it.by_user), default=len(said) - 1)
    asked, earlier = said[at], [*said[:at], *said[at + 1 :]][-IN_VIEW:]
    is_named = user not in (None, ANONYMOUS)
    acting = user if is_named or not asked.by_user else asked.speaker
    scene = universe.scene(
        [resident.name], name=f"/v1 {digest(resident.name, user, chat_id or said[0].text)}"
    )
    store, scene_id = scene._context.store, scene._context.id
    with Once(resident, acting).alone(scene_id):
        stored = store.lines(scene_id)
        if done := _done_already(stored, asked, said[at - 1] if at else None):
            texts = wording()["replies"]
            note = f"{texts['note_opens']} {texts['not_again'].format(f'{done.at:%Y-%m-%d %H:%M %Z}')}"
            reply = Reply(text=f"{done.text}\n\n{note}", route="WORLD")
            if say:
                say(reply.text)
            return reply
        known, lines = {(it.speaker, it.text.strip()): it for it in stored}, list[StoredLine]()
        for line in earlier:
            whose = (
                user if is_named else line.speaker if line.by_user else lines[-1].user if lines else acting
            )
            kept = known.get((line.speaker, line.text.strip())) or StoredLine(
                **dict(line), scene=scene_id, user=whose
            )
            # One account may speak under several names, and to each of them the others are strangers.
            lines.append(kept.model_copy(update={"trusted": line.by_user and line.speaker == asked.speaker}))
        store.replace(scene_id, lines, [resident.name])
        with resident._deps.tally(acting) as usage:
            answers = scene._go(
                {"text": asked.text, "user": acting, "name": asked.speaker, "instructions": instructions},
                (lambda _, piece: say(piece)) if say else None,
            )
    return Reply(text="".join(it.text for it in answers), route="WORLD", usage=usage)


def _done_already(stored: Sequence[StoredLine], asked: Line, before: Line | None) -> StoredLine | None:
    """Return the reply that this very line has had, if it had an effect. `before` is the line it follows."""
    for at, (line, reply) in enumerate(pairwise(stored)):
        if reply.had_effect and (line.speaker, line.text) == (asked.speaker, asked.text.strip()):
            # Said again after that reply, it is a new order.
            is_later = before and any(
                before.text.strip().startswith(it.text.strip()) for it in stored[at + 1 :]
            )
            is_same = not before or any(before.text.strip() == it.text.strip() for it in stored[:at])
            if is_same and not is_later:
                return reply
    return None
