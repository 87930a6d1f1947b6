"""What a prompt says of the resident's own life: all that bears on a SELF message, and else little."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import groupby

from kaiverse.base.life import ASLEEP, Activity, SelfState
from kaiverse.base.transcript import Turn
from kaiverse.conversation.context import ResidentContext
from kaiverse.conversation.sections import Section, texts
from kaiverse.conversation.wording import news_in_words
from kaiverse.language.dates import moment_name, period_in, without_times
from kaiverse.language.text import terms
from kaiverse.world.society import how_well

SEARCHED = timedelta(days=7)
LATELY = timedelta(hours=12)
DOZES_OFF = timedelta(minutes=10)
ENTRIES, BY_WORDS = 12, 4
NEWS, ACQUAINTANCES = 4, 8
OF_A_KIND = {
    "dream": "dream", "reading": "reading", "sleep": "sleep", "awake": "sleep",
    "company": "meeting", "meetings": "meeting",
}  # fmt: skip
"""The topics that ask for the latest entry of a kind."""
OF_THE_PAST = ("past", "event", "before", "after", "when")
OF_THE_PRESENT = (
    "activity", "place", "mood", "energy", "company", "since", "reason", "place_reason", "mood_reason",
)  # fmt: skip
OF_ITS_NATURE = ("nature", "identity", "character", "origin", "age", "foreign", "other")
OF_PEOPLE = ("relationship", "company", "meetings")
NOT_OF_THE_LOG = ("greeting", "thanks", "farewell", "acknowledge", "mood", "energy", "identity", "nature")
"""For these topics, the log is not searched for the message's words."""


def on_self(context: ResidentContext, message: str, now: SelfState) -> list[Section]:
    who, life, notes = context.character, context.life, texts()["notes"]
    topic = context.read(message).topic
    more = [notes["musing"].format(life.musing(who.name))] * (topic == "musing")
    hours = {"bedtime": f"{who.bedtime:%H:%M}", "wake_time": f"{who.wake_time:%H:%M}"}
    more += [notes["sleep"].format(**hours)] * (topic in ("sleep", "awake", "plans"))
    last_hour = life.history(who.name, context.clock.now() - timedelta(hours=1))
    present = [Section([life.prompt_block(who.name), *more], trusted=_is_trusted(context, last_hour))]
    past = _past(context, message, topic)
    rules = [notes["nature"]] * (topic in OF_ITS_NATURE)
    rules += [notes["only_facts" if topic in (*OF_THE_PAST, *OF_A_KIND, *OF_THE_PRESENT) else "own_life"]]
    return [
        Section(_acquaintances(context) if topic in OF_PEOPLE else [], "familiarity", 0.05),
        _news(context, message, every=True),
        # A small model answers from what stands last.
        *(past + present if topic in OF_THE_PRESENT and not past[-1].items else present + past),
        Section(rules),
    ]


def is_woken(context: ResidentContext, now: SelfState, talk: Sequence[Turn]) -> bool:
    """Whether this message wakes it. One that soon follows another finds it awake."""
    since = context.clock.now() - DOZES_OFF
    return now.status in ASLEEP and not any(turn.data.get("woken") and turn.at > since for turn in talk)


def on_world(context: ResidentContext, message: str, now: SelfState) -> list[Section]:
    """A small model recites whatever stands before the message, so the state is one line."""
    if not context.character.flags.live_self_in_prompt:
        return []
    reading, notes = context.read(message), texts()["notes"]
    # A question about its life may stand beside a request, so each clause's topic counts.
    topics = [reading.topic] if reading.world < 0.99 else []
    topics += [clause.topic for clause in reading.clauses if clause.world < 0.99]
    of_the_log = next((it for it in topics if it in OF_THE_PAST or it in OF_A_KIND), None)
    lines = [notes["state"].format(**_in_brief(context, context.name, now))]
    if colleague := context.colleague_in(message):
        other = _in_brief(context, colleague.name, context.life.state(colleague.name))
        lines.append(notes["colleague"].format(name=colleague.name, **other))
    # The log's second section says what the answer is, which would mislead beside a request.
    return [
        _news(context, message, every="news" in topics),
        Section(lines, trusted=context.character.trusted),
        *(_past(context, message, of_the_log)[: 2 if reading.world < 0.5 else 1] if of_the_log else []),
        Section([notes["own_life"]] * (reading.world < 0.5 and reading.topic != "last_run")),
    ]


def _in_brief(context: ResidentContext, name: str, state: SelfState) -> dict[str, str]:
    """What it reads may quote a document, which would cost every effect of the talk a check."""
    entry = context.life.history(name, context.clock.now())[-1:]
    activity = "reading" if _quotes_a_document(context, entry) else state.activity
    return {"place": state.location, "activity": activity, "mood": state.mood}


def _quotes_a_document(context: ResidentContext, entries: Sequence[Activity]) -> bool:
    reads = any(entry.kind in ("reading", "day") for entry in entries)
    return reads and context.documents() is not None


def _is_trusted(context: ResidentContext, entries: Sequence[Activity]) -> bool:
    """A card's interests become activities."""
    return context.character.trusted and not _quotes_a_document(context, entries)


def _past(context: ResidentContext, message: str, topic: str) -> list[Section]:
    """The entries of the time that the message names, of the kind that it asks for, or with its words."""
    now = context.now()
    period = period_in(message, now, coming=topic == "plans")
    if period and period.start <= now:
        log = context.life.history(context.name, period.start)
        timed = [it for it in log if it.started <= period.end]
    else:
        timed = context.life.history(context.name, now - LATELY) if topic in OF_THE_PAST else []
    asked = set() if topic in NOT_OF_THE_LOG else set(terms(without_times(message)))
    week = context.life.history(context.name, now - SEARCHED) if asked or topic in OF_A_KIND else []
    worded = [it for it in week if not asked.isdisjoint(terms(f"{it.activity} {it.location}"))]
    of_a_kind = [it for it in week if it.kind == OF_A_KIND.get(topic)]
    if period and timed and period.start == period.end:  # Other entries would only distract from that moment.
        worded = of_a_kind = []
    is_unknown = topic == "event" and asked and not worded and asked.isdisjoint(_planned_or_written(context))
    longest = sorted(timed, key=lambda it: it.started - (it.ended or now))[:ENTRIES]
    found = sorted({it.started: it for it in [*longest, *worded[-BY_WORDS:], *of_a_kind[-2:]]}.items())
    entries = [entry for _, entry in found]
    lines = [_entry(it, now) for it in entries]
    notes = texts()["notes"]
    nothing = [notes["nothing_logged"]] * bool(period and period.start <= now and not timed)
    pointer = [notes["period"].format(period.label)] if period and timed else []
    return [
        Section(lines + nothing, "log", 0.3, _is_trusted(context, entries)),
        Section([notes["no_such_event"]] if is_unknown else pointer),
    ]


def _planned_or_written(context: ResidentContext) -> list[str]:
    """Return the terms of what it knows of its life beyond the log of the last week."""
    life, name = context.life, context.name
    known = [it.text for it in life.diary(name)] + [it.name for it in life.projects(name)]
    return terms(" ".join([*known, *(it.activity for it in context.character.schedule)]))


def _entry(entry: Activity, now: datetime) -> str:
    began = moment_name(entry.started, now).removeprefix("at ")
    until = f"{entry.ended.astimezone(now.tzinfo):%H:%M}" if entry.ended else "now"
    day = began[6:] or "today"
    return f"{day}, {began[:5]} to {until}, in {entry.location}: {entry.activity}"


def _news(context: ResidentContext, message: str, *, every: bool) -> Section:
    asked = set(terms(message))
    items = sorted(context.news(), key=lambda it: asked.isdisjoint(terms(it.text)))
    items = [it for it in items if every or not asked.isdisjoint(terms(it.text))]
    return Section([news_in_words(it, context.now()) for it in items[:NEWS]], "news", 0.1)


def _acquaintances(context: ResidentContext) -> list[str]:
    known = list(context.life.acquaintance.with_colleagues(context.name).items())[:ACQUAINTANCES]
    levels = groupby(known, lambda pair: how_well(pair[1]))
    return [
        texts()["knows_others"].format(", ".join(name for name, _ in pairs), well) for well, pairs in levels
    ]
