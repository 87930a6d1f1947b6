"""The notes for one turn: what is retrieved for its message. They are not stored."""

import json
from collections.abc import Sequence
from datetime import timedelta

from kaiverse.base.transcript import ANONYMOUS, Turn
from kaiverse.conversation.context import ResidentContext
from kaiverse.conversation.episodes import told_for_prompt
from kaiverse.conversation.lore import lore_for
from kaiverse.conversation.sections import Section, texts
from kaiverse.language.dates import written_day
from kaiverse.memory.episodes.profile import facts_of
from kaiverse.storage.cells.cell import Cell, by_ids
from kaiverse.world.society import how_well, regard_in_words

MEMORIES, PASSAGES, PROFILE_FACTS = 5, 3, 40
BEARS = 0.25
"""A passage less like the message than this is left out."""
MAX_ITEM_CHARS, MAX_QUOTED_CHARS = 2_000, 600
A_PAUSE = timedelta(hours=1)
CARE_TURNS, REGARDED = 3, 8


def retrieved(
    context: ResidentContext, message: str, user: str | None, talk: Sequence[Turn]
) -> tuple[list[Section], list[str]]:
    """The notes, and the ids of the cells in them. `talk` is the part of the transcript that is in view."""
    who, said = context.character, [text for turn in talk for text in (turn.message, turn.reply) if text]
    lore = lore_for(who, context.store.encoder, [*said, message], context.prompt_chars // 10)
    sections = [
        Section(context.life.acquaintance.confided(who, user), "secrets", 0.1),
        Section(lore, "lore", 0.4, who.trusted),
    ]
    if not message:
        return sections, []
    sections += [Section(_passages(context, message), "passages", 0.3, trusted=False)]
    memories = _memories(context, message, user)
    sections += _by_trust([(it.text[:MAX_ITEM_CHARS], it.trusted) for it in memories], "memories", 0.15)
    own, cells = _of_the_user(context, message, user, talk) if user else ([], [])
    return sections + own, [*cells, *(it.id for it in memories)]


def situation(context: ResidentContext, user: str | None, talk: Sequence[Turn], *, familiar: bool) -> Section:
    now, notes = context.now(), texts()["notes"]
    lines = [notes["time"].format(now=f"{now:%A %Y-%m-%d %H:%M}", zone=context.character.timezone)]
    if user and user != ANONYMOUS:
        lines.append(notes["user"].format(json.dumps(user, ensure_ascii=False)[1:-1]))
        zone, language = context.store.users.preferences(user)
        if zone and zone != context.character.timezone:
            theirs = now.astimezone(context.zone_of(user))
            lines.append(notes["their_time"].format(now=f"{theirs:%A %Y-%m-%d %H:%M}", zone=zone))
        if language:
            lines.append(notes["language"].format(language))
        if familiar:
            well = how_well(context.life.acquaintance.with_user(context.name, user))
            lines.append(texts()["knows_user"].format(well))
    if talk and now - talk[-1].at > A_PAUSE:
        lines.append(notes["last_message"].format(f"{talk[-1].at.astimezone(now.tzinfo):%A %Y-%m-%d %H:%M}"))
    if any(turn.data.get("care") for turn in talk[-CARE_TURNS:]):
        lines.append(notes["care"])
    for colleague, regard in list(context.life.acquaintance.regard.of(context.name, user).items())[:REGARDED]:
        if feeling := regard_in_words(regard.level):
            reason = f" ({regard.reason})" if regard.reason else ""
            lines.append(
                notes["regard"].format(feeling=feeling, whom=colleague or "this user", reason=reason)
            )
    if closed := context.life.closed_worlds:
        lines.append(notes["closed"].format(", ".join(sorted(closed))))
    return Section([" ".join(lines)])


def _by_trust(items: Sequence[tuple[str, bool]], heading: str, share: float) -> list[Section]:
    return [
        Section(list(dict.fromkeys(text for text, it in items if it == trusted)), heading, share, trusted)
        for trusted in (True, False)
    ]


def _of_the_user(
    context: ResidentContext, message: str, user: str, talk: Sequence[Turn]
) -> tuple[list[Section], list[str]]:
    """What the user said today in this very talk is in view already."""
    today = context.now().astimezone(context.zone_of(user)).date()
    in_view = "\n".join(turn.message for turn in talk)
    facts = facts_of(context.episodes(user), PROFILE_FACTS)
    found = told_for_prompt(context, user, message)
    cells = [*(it.cell for it in facts), *(it.cell.id for it in found)]
    facts = [it for it in facts if it.at.date() != today or it.source not in in_view]
    untrusted = {cell.id for cell in by_ids(context.store.db, [it.cell for it in facts]) if not cell.trusted}
    profile = [
        (f"({written_day(it.at)}) {it.text[:MAX_QUOTED_CHARS]}", it.cell not in untrusted) for it in facts
    ]
    episodes: dict[bool, list[tuple[str, bool]]] = {False: [], True: []}
    for it in found:
        if it.at.date() != today or it.cell.text not in in_view:
            episodes[it.pasted].append(
                (f"({written_day(it.at)}) {it.text[:MAX_QUOTED_CHARS]}", it.cell.trusted)
            )
    return [
        *_by_trust(profile, "profile", 0.2),
        *_by_trust([it for it in episodes[False] if it not in profile], "told", 0.4),
        *_by_trust(episodes[True], "pasted", 0.2),
    ], cells


def _memories(context: ResidentContext, message: str, user: str | None) -> list[Cell]:
    """The open facts that bear on the message. The user's own come with their dates, among what they told."""
    found = context.lattice.search(message, user, "facts").spread(MEMORIES, context.clock.now().timestamp())
    return [cell for cell, _ in found if cell.user is None and "news" not in cell.data]


def _passages(context: ResidentContext, message: str) -> list[str]:
    library = context.documents()
    hits = library.nearest(message, PASSAGES) if library else []
    return [f"{cell.source}: {cell.text[:MAX_ITEM_CHARS]}" for cell, likeness in hits if likeness >= BEARS]
