"""A scene's lines as one resident's prompt shows them, and what it remembers of its other scenes."""

from collections.abc import Sequence
from datetime import timedelta

from kaiverse.base.transcript import Line, Turn
from kaiverse.conversation.context import ResidentContext
from kaiverse.conversation.sections import Section, texts
from kaiverse.language.dates import moment_name
from kaiverse.language.text import terms
from kaiverse.storage.scenes import SceneStore, StoredLine

IN_VIEW, SEARCHED = 200, 500
BY_WORDS, LATEST = 5, 6
JUST_NOW = timedelta(hours=1)
MAX_QUOTED_CHARS = 600


def quoted(line: Line) -> str:
    """Put a line on one line with its speaker, so that its text cannot pose as another speaker's."""
    return f"{line.speaker}{' (a user)' * line.by_user}: {' '.join(line.text.split())}"


def _is_trusted(line: StoredLine, user: str | None) -> bool:
    return line.trusted and line.user in (None, user)


def as_turns(
    context: ResidentContext, scene: str, user: str | None, message: str, own: Sequence[Turn]
) -> list[Turn]:
    """Return the lines that the resident heard in a scene. `own` are its turns there with this user.

    Only those add calls, since a result is for the user whose message led to it.
    """
    lines = SceneStore(context.store.db).heard(context.name, IN_VIEW, scene)
    if lines and lines[-1].by_user and lines[-1].text == message:
        lines.pop()
    stored, turns = {turn.reply: turn for turn in own}, [turn for turn in own if turn.kind != "talk"]
    for line in lines:
        turn = Turn(id=line.id, at=line.at, trusted=_is_trusted(line, user))
        if line.by_user or line.speaker != context.name:
            turn.message, turn.data = quoted(line), {"overheard": True}
        else:
            turn.reply, turn.data = line.text, {"answers_a_scene": True}
            turn.calls = stored[line.text].calls if line.text in stored and line.user == user else []
        turns.append(turn)
    return sorted(turns, key=lambda turn: turn.id)


def repeatable(context: ResidentContext, user: str | None, scene: str | None) -> list[StoredLine]:
    """Return what the resident has heard and may repeat here, oldest first.

    A user's line was public only to those in its scene, so all who listen now must have been in that one.
    """
    lines = SceneStore(context.store.db).heard(context.name, SEARCHED)
    users: dict[str, set[str | None]] = {}
    for line in lines:
        users.setdefault(line.scene, set()).update(filter(None, [line.user]))
    listeners = users.get(scene or "", set()) | {user}
    return [it for it in lines if it.user is None or it.scene == scene or listeners <= users[it.scene]]


def remembered_sections(
    context: ResidentContext, message: str, user: str | None, scene: str | None
) -> list[Section]:
    lines, now = [it for it in repeatable(context, user, scene) if it.scene != scene], context.now()
    asked = set(terms(message)) - set(terms(context.name)) if lines else set()
    worded = [it for it in lines if asked.intersection(terms(it.text))][-BY_WORDS:]
    chosen = [it for it in lines if it in worded or (it in lines[-LATEST:] and now - it.at < JUST_NOW)]
    items = [f"({moment_name(it.at, now)}) {quoted(it)[:MAX_QUOTED_CHARS]}" for it in chosen]
    return [Section(items, "overheard", 0.2, all(_is_trusted(it, user) for it in chosen))]


def play_cue(others: str, subject: str) -> str:
    """Return what stands in for a message when the residents talk among themselves."""
    return str(texts()["notes"]["play"].format(others=others, subject=subject))
