"""The owner's ways to make something happen: direct, announce, close a world, and move a regard."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import cast, get_args

from kaiverse.base.errors import InputError, NotFoundError
from kaiverse.base.life import Announcement, Tone
from kaiverse.language.encoder import Encoder
from kaiverse.language.text import checked
from kaiverse.world.characters.character import Character
from kaiverse.world.characters.schedule import Post
from kaiverse.world.places import world_named
from kaiverse.world.simulation.cues import Cue, Directed, Witnessed, cue_as_note, reaction_post
from kaiverse.world.simulation.life import Life
from kaiverse.world.simulation.resident_state import MINUTE
from kaiverse.world.simulation.tick import apply_notes
from kaiverse.world.society import leaning, new_item
from kaiverse.world.wording import phrases

MAX_ACTIVITY_CHARS, MAX_ANNOUNCEMENT_CHARS = 200, 500
MAX_MINUTES = 7 * 24 * 60


def direct(life: Life, who: Character, activity: str, world: str | None, minutes: float) -> None:
    activity = _one_line(checked(activity, "activity", MAX_ACTIVITY_CHARS))
    if isinstance(minutes, bool) or not isinstance(minutes, int | float) or not 0 < minutes <= MAX_MINUTES:
        raise InputError(
            f"minutes must be above 0 and at most {MAX_MINUTES:,} (a week), not {minutes!r:.40}."
        )
    if world is not None:
        world = world_named(life.worlds, world, f"Directing {who.name}: world")
        if not who.flags.world_presence:
            raise InputError(f"{who.name} has world_presence off, so it cannot be sent to {world}.")
        if world in life.closed_worlds:
            raise InputError(f"{world} is closed, so {who.name} cannot be sent there.")
    now = life.engine.now()
    why, why_here = (phrases(part)["direction"][0] for part in ("reasons", "places"))
    assign(life, who.name, Post(now, now + minutes * MINUTE, activity, world, "Working", why, why_here))


def assign(life: Life, name: str, post: Post) -> None:
    """Have a resident take up a post at once."""
    _send_cue(life, [name], Directed(post=post), post.start)


def announce(life: Life, encoder: Encoder, text: str, where: str | None, tone: Tone | None) -> Announcement:
    text = _one_line(checked(text, "announcement", MAX_ANNOUNCEMENT_CHARS))
    if tone not in (None, *get_args(Tone)):
        raise InputError(f"tone must be good, bad or neutral, not {tone!r:.40}.")
    where = None if where is None else world_named(life.worlds, where, "Announcement: where")
    tone = tone or cast(Tone, leaning("announcements", text, encoder))
    there = None if where is None else set(life.present(where))
    witnesses = [who for who in life.cast.values() if there is None or who.name in there]
    item, names = new_item(text, where, life.engine.now()), [who.name for who in witnesses]
    for who in witnesses:
        life.news.learn(who, item)
    _send_cue(life, names, Witnessed(id=item.id, text=text, where=where, tone=tone), item.happened)
    for who in witnesses:
        if post := reaction_post(who, text, item.happened, encoder):
            assign(life, who.name, post)
    at = datetime.fromtimestamp(item.happened, UTC)
    return Announcement(id=item.id, at=at, text=text, where=where, tone=tone, witnesses=names)


def set_closed(life: Life, name: str, closed: bool) -> None:
    world, engine = world_named(life.worlds, name, "Closing" if closed else "Opening"), life.engine
    if closed == (world in life.closed_worlds):
        return
    if closed and len(life.closed_worlds) + 1 == len(life.worlds):
        raise InputError(f"{world} is the last open world, and the residents must be somewhere.")
    (engine.changes.add if closed else engine.changes.drop)("closed", world)
    text = f"{world} has {'closed' if closed else 'opened again'}."
    engine.saver.events.publish(
        "setting", "", text, {"world": world, "closed": closed}, at=engine.clock.now()
    )
    engine.follow_the_setting(changed_here=True)


def change_regard(
    life: Life, name: str, by: float, user: str | None, colleague: str | None, because: str
) -> float:
    if isinstance(by, bool) or not isinstance(by, int | float) or not -2 <= by <= 2:
        raise InputError(f"Regard runs from -1 to 1, so it moves by a number from -2 to 2, not {by!r:.40}.")
    if (user is None) == (colleague is None):
        raise InputError("Give either a user or a colleague.")
    other = life.cast.get(str(colleague).strip().lower())
    if colleague is not None and (other is None or other.name == name):
        raise NotFoundError(f"{name} has no colleague named {colleague!r:.80}.")
    reason = because and _one_line(checked(because, "reason", MAX_ACTIVITY_CHARS))
    level = life.acquaintance.regard.change(
        name, user or "", other.name if other and not user else "", by, reason
    )
    if colleague is not None:
        life.engine.changes.mark_changed()
        life.engine.follow_the_setting(changed_here=True)
    return level


def _send_cue(life: Life, names: Sequence[str], cue: Cue, now: float) -> None:
    """Send a cue through the inbox, so that it is not lost if another process turns out to be the leader."""
    engine = life.engine
    with engine.turn:
        engine.saver.inbox.send_to_all(names, cue_as_note(cue), now)
        if engine.leading:
            engine.follow_the_clock()
            apply_notes(engine, now)
            engine.save()


def _one_line(text: str) -> str:
    return " ".join(text.split())
