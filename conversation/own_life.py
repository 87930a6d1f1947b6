"""What a prompt says of the resident's own life: all that bears on a SELF message, and else little."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import groupby

from kaiverse.base.life import ASLEEP, Activity, SelfState
from kaiverse.base.transcript import Turn
from kaiverse.conversation.sections import Section, texts
from kaiverse.language.text import terms, words
from kaiverse.speech.answers import news
from kaiverse.speech.answers.question import named
from kaiverse.speech.context import SpeechContext
from kaiverse.speech.listening.times import moment_name, read_time
from kaiverse.speech.phrases import particular
from kaiverse.world.society import how_well

SEARCHED = timedelta(days=7)
LATELY = timedelta(hours=12)
DOZES_OFF = timedelta(minutes=10)
ENTRIES, BY_WORDS = 12, 4
NEWS, ACQUAINTANCES = 4, 8
OF_A_KIND = {"dream": "dream", "reading": "reading", "sleep": "sleep", "company": "meeting"}
"""The topics that ask for the latest entry of a kind."""


def on_self(context: SpeechContext, message: str, now: SelfState) -> list[Section]:
    who, life, notes = context.character, context.life, texts()["notes"]
    topic = context.router.topic(message, context.name)
    more = [notes["musing"].format(life.musing(who.name))] * (topic == "musing")
    hours = {"bedtime": f"{who.bedtime:%H:%M}", "wake_time": f"{who.wake_time:%H:%M}"}
    more += [notes["sleep"].format(**hours)] * (topic in ("sleep", "plans"))
    last_hour = life.history(who.name, context.clock.now() - timedelta(hours=1))
    return [
        Section(_acquaintances(context) if topic in ("relationship", "company") else [], "familiarity", 0.05),
        _news(context, message, every=True),
        _log(context, message, topic),
        Section([life.prompt_block(who.name), *more], trusted=_is_trusted(context, last_hour)),
        Section([notes["own_life"]]),
    ]


def is_woken(context: SpeechContext, now: SelfState, talk: Sequence[Turn]) -> bool:
    """Whether this message wakes it. One that soon follows another finds it awake."""
    since = context.clock.now() - DOZES_OFF
    return now.status in ASLEEP and not any(turn.data.get("woken") and turn.at > since for turn in talk)


def on_world(context: SpeechContext, message: str, now: SelfState) -> list[Section]:
    """A small model recites whatever stands before the message, so the state is one line."""
    if not context.character.flags.live_self_in_prompt:
        return []
    topic, notes = context.router.topic(message, context.name), texts()["notes"]
    personal = context.router.route(message, context.name, context.colleagues).confidence < 0.99
    personal |= context.router.route(message, context.name, context.colleagues).label == "SELF"
    lines = [notes["state"].format(**_in_brief(context, context.name, now))]
    if found := named(context, words(message)):
        other = _in_brief(context, found[0], context.life.state(found[0]))
        lines.append(notes["colleague"].format(name=found[0], **other))
    return [
        _news(context, message, every=personal and topic == "news"),
        *([_log(context, message, topic)] if personal and topic in ("past", *OF_A_KIND) else []),
        Section(lines, trusted=context.character.trusted),
    ]


def _in_brief(context: SpeechContext, name: str, state: SelfState) -> dict[str, str]:
    """What it reads may quote a document, which would cost every effect of the talk a check."""
    entry = context.life.history(name, context.clock.now())[-1:]
    activity = "reading" if _quotes_a_document(context, entry) else state.activity
    return {"place": state.location, "activity": activity, "mood": state.mood}


def _quotes_a_document(context: SpeechContext, entries: Sequence[Activity]) -> bool:
    reads = any(entry.kind in ("reading", "day") for entry in entries)
    return reads and context.library is not None and context.library.has_files()


def _is_trusted(context: SpeechContext, entries: Sequence[Activity]) -> bool:
    """A card's interests become activities."""
    return context.character.trusted and not _quotes_a_document(context, entries)


def _log(context: SpeechContext, message: str, topic: str) -> Section:
    """The entries of the time that the message names, of the kind that it asks for, or with its words."""
    now = context.clock.now().astimezone(context.character.zone)
    window = read_time(message.lower(), now)
    if window and window.start <= now:
        log = context.life.history(context.name, window.start)
        timed = [it for it in log if it.started <= window.end]
    else:
        timed = context.life.history(context.name, now - LATELY) if topic == "past" else []
    asked = set(terms(" ".join(particular(words(message)))))
    week = context.life.history(context.name, now - SEARCHED) if asked or topic in OF_A_KIND else []
    worded = [it for it in week if not asked.isdisjoint(terms(f"{it.activity} {it.location}"))]
    of_a_kind = [it for it in week if it.kind == OF_A_KIND.get(topic)]
    longest = sorted(timed, key=lambda it: it.started - (it.ended or now))[:ENTRIES]
    found = sorted({it.started: it for it in [*longest, *worded[-BY_WORDS:], *of_a_kind[-2:]]}.items())
    entries = [entry for _, entry in found]
    lines = [_entry(it, now) for it in entries]
    nothing = [texts()["notes"]["nothing_logged"]] * bool(window and window.start <= now and not timed)
    return Section(lines + nothing, "log", 0.3, _is_trusted(context, entries))


def _entry(entry: Activity, now: datetime) -> str:
    began = moment_name(entry.started, now).removeprefix("at ")
    until = f"{entry.ended.astimezone(now.tzinfo):%H:%M}" if entry.ended else "now"
    day = began[6:] or "today"
    return f"{day}, {began[:5]} to {until}, in {entry.location}: {entry.activity}"


def _news(context: SpeechContext, message: str, *, every: bool) -> Section:
    asked = set(terms(message))
    items = sorted(news.known(context), key=lambda it: asked.isdisjoint(terms(it.text)))
    items = [it for it in items if every or not asked.isdisjoint(terms(it.text))]
    return Section([news.told(context, [it]).text for it in items[:NEWS]], "news", 0.1)


def _acquaintances(context: SpeechContext) -> list[str]:
    known = list(context.life.acquaintance.with_colleagues(context.name).items())[:ACQUAINTANCES]
    levels = groupby(known, lambda pair: how_well(pair[1]))
    return [
        texts()["knows_others"].format(", ".join(name for name, _ in pairs), well) for well, pairs in levels
    ]
