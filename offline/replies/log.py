"""Answers about what the resident did earlier. The activity log is their only source."""

from collections import Counter
from datetime import UTC, datetime, timedelta
from itertools import groupby, pairwise
from operator import itemgetter
from typing import Literal

from kaiverse.base.life import ASLEEP, Activity
from kaiverse.conversation.local_replier import Answer
from kaiverse.conversation.wording import listed
from kaiverse.language.dates import Period, moment_name
from kaiverse.language.text import stem, terms, words
from kaiverse.offline.replies.question import Question, joined
from kaiverse.world.wording import with_place

SEARCHED = timedelta(days=7)
"""How far back something with no date is looked for."""
LATELY = timedelta(hours=3)
MAX_TOLD = 3


def past(question: Question) -> Answer:
    """Tell of the moment or the stretch that the question names, or else of the last few hours."""
    now = question.now
    if not question.period and "offline" in words(question.text):
        gaps = [it for it in question.log(now - SEARCHED) if it.status == "Offline"]
        return _entry(question, gaps[-1]) if gaps else question.say("past.no_record")
    period = question.period or Period(now - LATELY, now, "lately")
    if period.start > now:
        return question.say("past.future", time=f"{now:%H:%M}")
    entries = _within(question, period)
    lived = [entry for entry in entries if entry.status != "Offline"]
    if not entries:
        log = question.log()
        began = moment_name(log[0].started, now) if log else ""
        return question.say("past.unborn" if log else "past.no_log", "fixed", began=began)
    if not lived or period.start == period.end:
        return _entry(question, entries[-1], period.label, at=max(period.start, entries[-1].started))
    told = [_summary(question, period, lived)]
    if question.period and entries[0].started > period.start:
        told.insert(0, question.say("past.began", began=moment_name(entries[0].started, now)))
    if len(lived) < len(entries):
        told.append(question.say("past.partly_offline"))
    return joined(told)


def _within(question: Question, period: Period) -> list[Activity]:
    includes_the_end = period.end in (period.start, question.now)
    log = question.log(period.start)
    return [it for it in log if it.started < period.end or (includes_the_end and it.started == period.end)]


def _summary(question: Question, period: Period, lived: list[Activity]) -> Answer:
    """Tell the activities that took longest, in their order."""
    spent, first = Counter[tuple[str, str]](), dict[tuple[str, str], datetime]()
    for entry in lived:
        # A night's dreams would crowd out the day.
        doing = ("asleep" if entry.status in ASLEEP else entry.activity, entry.location)
        start, end = max(entry.started, period.start), min(entry.ended or question.now, period.end)
        spent[doing] += int((end - start).total_seconds())
        first.setdefault(doing, start)
    longest = sorted((doing for doing, _ in spent.most_common(MAX_TOLD)), key=first.__getitem__)
    stays = []
    for place, stay in groupby(longest, itemgetter(1)):
        *earlier, last = (activity for activity, _ in stay)
        stays.append(
            f"in {place}, {', then '.join([*earlier, last])}" if earlier else with_place(last, place)
        )
    key = "past.mostly" if len(spent) > MAX_TOLD else "past.entry"
    return question.say(key, when=period.label, doing=", then ".join(stays), at=first[longest[0]])


def _entry(question: Question, entry: Activity, when: str = "", at: datetime | None = None) -> Answer:
    key = "past.offline" if entry.status == "Offline" else "past.day" if entry.kind == "day" else "past.entry"
    when, doing = when or moment_name(entry.started, question.now), with_place(entry.activity, entry.location)
    span = duration((entry.ended or question.now) - entry.started)
    return question.say(key, when=when, doing=doing, span=span, at=at or entry.started)


def event(question: Question) -> Answer:
    """Find what a question such as "how was the concert?" supposes, or say that the log lacks it."""
    if not question.terms:
        return past(question)
    period = question.period or Period(question.now - SEARCHED, question.now, "")
    # In "did you enjoy the match?", it is the match that is looked for.
    verbs = {stem(word) for before, word in pairwise(words(question.text)) if before == "you"}
    named = question.terms - verbs or question.terms
    for entry in reversed(_within(question, period)):
        if named.intersection(terms(f"{entry.activity} {entry.location} {entry.kind}")):
            return _entry(question, entry)
    return question.say("past.no_record")


def latest(question: Question, kind: Literal["reading", "dream"]) -> Answer:
    period = question.period
    searched = period or Period(question.now - timedelta(days=1), question.now, "")
    found = [it for it in reversed(_within(question, searched)) if it.kind == kind]
    found.sort(key=lambda it: it.status not in ASLEEP)  # A dream of the night goes before a daydream.
    entry = found[0] if found else None if period else question.context.life.last(question.context.name, kind)
    if entry is None:
        return question.say(f"past.no_{kind}", when=period.label if period else "so far")
    return _entry(question, entry) if entry.ended or question.asleep else question.say("activity.now")


def meetings(question: Question) -> Answer:
    """Tell whom it talked with. A word at its post leaves no entry in the log, so this reads its ties."""
    context, now = question.context, question.now
    period = question.period or Period(now - SEARCHED, now, "in the past week")
    other = context.colleague_in(question.text)
    last_talks = context.life.acquaintance.last_meetings(context.name).items()
    talks = [(datetime.fromtimestamp(at, UTC), name) for name, at in last_talks]
    talks = [(at, name) for at, name in talks if not other or name == other.name]
    logged = [it for it in _within(question, period) if it.kind == "meeting"]
    if other and talks:
        at = talks[0][0]
        entry = next(
            (it for it in logged if it.started <= at <= (it.ended or now) and other.name in it.activity), None
        )
        return (
            _entry(question, entry)
            if entry
            else question.say("meetings.last", other=other.name, when=moment_name(at, now))
        )
    if logged and not other:
        return joined(_entry(question, it) for it in logged[-MAX_TOLD:])
    if met := [name for at, name in talks if period.start <= at <= period.end]:
        return question.say("meetings.some", when=period.label, others=listed(met))
    return question.say("meetings.never", other=other.name) if other else question.say("meetings.none")


def _around(question: Question) -> tuple[list[Activity], list[Activity]]:
    """Split the log after the entry that the last reply spoke of, or else after the present one."""
    at = question.last.data.get("at") if question.last else None
    moment = question.now if at is None else datetime.fromtimestamp(at, UTC)
    log = question.log(moment - timedelta(days=2))
    earlier = [entry for entry in log if entry.started <= moment]
    return earlier, log[len(earlier) :]


def before(question: Question) -> Answer:
    earlier, _ = _around(question)
    return _entry(question, earlier[-2], "before that") if earlier[1:] else question.say("past.no_earlier")


def after(question: Question) -> Answer:
    _, later = _around(question)
    return _entry(question, later[0], "after that") if later else question.say("past.no_later")


def last_entry_told(question: Question) -> Answer:
    """Answer "why?" or "when?" about the entry that the last reply spoke of."""
    earlier, _ = _around(question)
    if not earlier:
        return question.say("past.no_earlier")
    entry = earlier[-1]
    return question.say(
        "past.reason" if question.topic == "why" else "past.length",
        activity=entry.activity,
        reason=entry.reason,
        began=moment_name(entry.started, question.now),
        span=duration((entry.ended or question.now) - entry.started),
        at=entry.started,
    )


def duration(span: timedelta) -> str:
    """Word a span as people do: in its largest unit, with minutes while the hours are few."""
    hours, minutes = divmod(int(span.total_seconds() // 60), 60)
    if hours >= 48:
        return f"{round(hours / 24)} days"
    if hours >= 6:
        return f"about {round(hours + minutes / 60)} hours"
    counts = [(count, unit) for count, unit in ((hours, "hour"), (minutes, "minute")) if count]
    return " and ".join(f"{n} {unit}{'' if n == 1 else 's'}" for n, unit in counts) or "less than a minute"
