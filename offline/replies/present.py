"""Answers from the resident's present state, its clock and its schedule."""

from datetime import datetime, timedelta
from itertools import takewhile

from kaiverse.conversation.local_replier import Answer
from kaiverse.conversation.wording import listed, shift_in_words
from kaiverse.language.dates import moment_name
from kaiverse.language.text import terms, words
from kaiverse.offline.replies.log import MAX_TOLD, SEARCHED, duration
from kaiverse.offline.replies.question import Question, joined
from kaiverse.world.characters.schedule import Post
from kaiverse.world.wording import with_place

MAX_NAMED = 8


def activity(question: Question) -> Answer:
    if question.world:
        return question.say("activity.placed")
    return question.say("activity.woken" if question.asleep else "activity.now")


def place(question: Question) -> Answer:
    if not question.world:
        return question.say("place.now")
    return question.say("place.yes" if question.world.name == question.state.location else "place.no")


def scenery(question: Question) -> Answer:
    here = (it.description for it in question.context.life.worlds if it.name == question.state.location)
    return question.say("place.scenery", description=next(here, ""))


def reason(question: Question) -> Answer:
    return question.say("reason.activity")


def place_reason(question: Question) -> Answer:
    is_elsewhere = question.world and question.world.name != question.state.location
    why = question.context.life.place_reason(question.context.name)
    return question.say("reason.not_there" if is_elsewhere else "reason.place", reason=why)


def mood_reason(question: Question) -> Answer:
    """Only an announcement or a step of a project is a known cause of a mood."""
    impression = question.context.life.impression(question.context.name)
    return question.say("reason.news", text=impression.cause) if impression else question.say("reason.mood")


def since(question: Question) -> Answer:
    state = question.state
    log = reversed(question.log(question.now - SEARCHED))
    stay = list(takewhile(lambda entry: entry.location == state.location and entry.status != "Offline", log))
    busy = timedelta(milliseconds=state.since_ms)
    here = max(busy, question.now - stay[-1].started) if stay else busy
    key = "since.same" if duration(busy) == duration(here) else "since.both"
    return question.say(key, busy=duration(busy), here=duration(here))


def company(question: Question) -> Answer:
    others = question.context.life.company(question.context.name)
    return question.say("company.some", others=some_of(others)) if others else question.say("company.none")


def some_of(names: list[str]) -> str:
    more = len(names) - MAX_NAMED
    return listed([*names[:MAX_NAMED], f"{more:,} more"] if more > 0 else names)


def musing(question: Question) -> Answer:
    return question.say("mood.musing", thought=question.context.life.musing(question.context.name))


def clock(question: Question) -> Answer:
    now, zone = question.now, question.context.character.timezone
    return question.say("clock.now", time=f"{now:%H:%M}", day=f"{now:%A} {now.day} {now:%B %Y}", zone=zone)


def awake(question: Question) -> Answer:
    """Say yes or no only to a question that has the very word for one of the two states."""
    actual, opposite = ("asleep", "awake") if question.asleep else ("awake", "asleep")
    said = words(question.text)
    verdict = "Yes, " if actual in said else "No, " if opposite in said else ""
    return question.say(f"sleep.{actual}", verdict=verdict)


def sleep(question: Question) -> Answer:
    who = question.context.character
    hours = question.say("sleep.hours", bedtime=f"{who.bedtime:%H:%M}", wake_time=f"{who.wake_time:%H:%M}")
    if question.asleep:
        return joined([question.say("sleep.asleep", verdict=""), hours])
    night = question.context.life.last(who.name, "sleep")
    if not (night and night.ended):
        return joined([hours, question.say("sleep.never")])
    span, woke = duration(night.ended - night.started), moment_name(night.ended, question.now)
    return joined([question.say("sleep.slept", span=span, woke=woke, at=night.started), hours])


def plans(question: Question) -> Answer:
    """Tell what the schedule holds. With none, only sleep is planned, since all else follows the drives."""
    who, now, period = question.context.character, question.now.timestamp(), question.period
    kept = [it for it in who.schedule if not it.date and it.world not in question.context.life.closed_worlds]
    named = [it for it in kept if question.terms.intersection(terms(it.activity))]
    if named and not period:
        return Answer(" ".join(map(shift_in_words, named[:MAX_TOLD])))
    coming = question.context.life.posts(who.name, now)
    if period:
        coming = [
            it for it in coming if it.start <= period.end.timestamp() and it.end > period.start.timestamp()
        ]
    else:
        coming = [it for it in coming if it.start < now + 86_400] or coming[:1]
    if coming:
        return joined(_post(question, it) for it in coming[:MAX_TOLD])
    bedtime, morning = (datetime.fromtimestamp(it, who.zone) for it in who.night(now))
    if question.asleep:
        return question.say("plans.asleep", when=moment_name(morning, question.now))
    if period:
        return question.say("plans.free", when=period.label)
    return question.say("plans.awake", when=moment_name(bedtime, question.now))


def _post(question: Question, post: Post) -> Answer:
    start, end = (datetime.fromtimestamp(at, question.now.tzinfo) for at in (post.start, post.end))
    return question.say(
        "plans.under_way" if start <= question.now else "plans.coming",
        when=moment_name(start, question.now),
        doing=with_place(post.activity, post.world),
        until=f"{end:%H:%M}",
    )
