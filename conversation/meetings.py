"""Tell a logged meeting as a dialogue. It is written when somebody first asks for it, and then kept."""

import threading
from datetime import datetime

from kaiverse.base.errors import NotFoundError
from kaiverse.base.transcript import Line
from kaiverse.conversation.context import ResidentContext
from kaiverse.conversation.diary import LATELY, worth_telling
from kaiverse.conversation.local_replier import LocalReplier
from kaiverse.conversation.sections import texts
from kaiverse.conversation.wording import as_sentence
from kaiverse.storage.feeds import EventStore
from kaiverse.storage.scenes import SceneStore, StoredLine

SAME_MOMENT = 1.0
MAX_LINES, MAX_SHEET_CHARS = 12, 600
_writing = threading.Lock()


def dialogue(context: ResidentContext, replier: LocalReplier, at: datetime) -> list[Line]:
    names, place, news, at = _meeting_at(context, at)
    store, scene = SceneStore(context.store.db), f"meeting {at.timestamp():.0f} {sorted(names)}"
    with _writing:
        if not store.lines(scene):
            steps = [
                (name, entry.text)
                for name in names
                for entry in worth_telling(
                    [it for it in context.life.diary(name) if it.project and at - LATELY < it.at <= at], 1
                )
            ]
            said = replier.meeting_lines(names, [*news, *steps])
            trusted = all(context.colleagues[name.lower()].trusted for name in names)
            said = _in_their_voices(context, names, place, said) or said
            store.replace(
                scene,
                [
                    StoredLine(scene=scene, speaker=who, text=text, at=at, trusted=trusted)
                    for who, text in said
                ],
                names,
            )
    return [it.public() for it in store.lines(scene)]


def _meeting_at(
    context: ResidentContext, at: datetime
) -> tuple[list[str], str, list[tuple[str, str]], datetime]:
    """Return the two who met, the place, the announcements that each told, and the exact time."""
    moment = at.timestamp()
    for event in EventStore(context.store.db).between("meeting", moment - SAME_MOMENT, moment + SAME_MOMENT):
        names = [event.resident, event.data["with"]]
        if context.name in names and all(it.lower() in context.colleagues for it in names):
            told = [it for it in event.data.get("told", ()) if it["id"] in event.data["news"]]
            return (
                names,
                event.data["location"],
                [(it["by"], as_sentence(it["text"])) for it in told],
                event.at,
            )
    # Only the latest events are kept, and the log reaches further back.
    for entry in context.life.history(context.name, at)[:2]:
        other = context.colleague_in(entry.activity)
        if entry.kind == "meeting" and other and entry.started.timestamp() <= moment + SAME_MOMENT:
            return [context.name, other.name], entry.location, [], entry.started
    raise NotFoundError(
        f"{context.name} has no logged meeting at that time with anyone who still lives here."
    )


def _in_their_voices(
    context: ResidentContext, names: list[str], place: str, said: list[tuple[str, str]]
) -> list[tuple[str, str]]:
    if context.model_client is None:
        return []
    cast = [context.colleagues[name.lower()] for name in names]
    sheets = [
        " ".join(
            filter(
                None,
                [
                    f"{who.name}, {who.role}.",
                    who.style,
                    f"Likes: {', '.join(who.interests)}.",
                    who.description,
                ],
            )
        )
        for who in cast
    ]
    request = texts()["meeting"].format(
        sheets="\n".join(it[:MAX_SHEET_CHARS] for it in sheets),
        place=place,
        talk="\n".join(f"{speaker}: {text}" for speaker, text in said),
    )
    fields = {"speaker": {"type": "string", "enum": names}, "text": {"type": "string", "minLength": 1}}
    lines = {"type": "array", "items": {"type": "object", "properties": fields, "required": list(fields)}}
    answer = context.model_client.structured(
        request, {"type": "object", "properties": {"lines": lines}, "required": ["lines"]}
    )
    return [(it["speaker"], it["text"]) for it in answer["lines"][:MAX_LINES]] if answer else []
