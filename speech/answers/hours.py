"""The resident's clock: the time, its sleep, its plans, and time spent offline."""

from datetime import datetime, timedelta
from itertools import dropwhile, takewhile

from kaiverse.base.life import ASLEEP, Activity
from kaiverse.speech.answers import past
from kaiverse.speech.answers.lookup import on_sheet, roots
from kaiverse.speech.answers.question import SelfQuestion, where
from kaiverse.speech.listening.times import Window, moment_name
from kaiverse.speech.parts import Answer, Subject
from kaiverse.speech.phrases import Voice, cue, duration, heard, listed, sentence
from kaiverse.world.characters.schedule import DAYS, Post, Shift, posts

MOST_TOLD = 3
JUST_WOKEN = timedelta(minutes=45)
NIGHTS = timedelta(days=2)  # How far back the last sleep is looked for.


def clock(question: SelfQuestion) -> Answer:
    time = f"{question.now:%H:%M}"
    values = {"time": time, "day": f"{question.now:%A}", "zone": question.character.timezone}
    return Answer(question.say("clock.now", **values), (time,))


def sleep(question: SelfQuestion) -> Answer:
    who = question.character
    hours = {"bedtime": f"{who.bedtime:%H:%M}", "wake": f"{who.wake_time:%H:%M}"}
    if question.asleep:
        told = Answer(question.say("sleep.asleep" if question.woken else "sleep.sleeping", **hours))
        return question.decide(not question.has("awake"), told) if _asks_if_asleep(question) else told
    if question.tokens[:2] in (["did", "you"], ["have", "you"]) and question.has("waking"):
        night, told = _last_sleep(question), woke(question)
        lately = night is not None and question.now - night[1] <= JUST_WOKEN
        return question.decide(lately, told) if "just" in heard(question.part.text) else told
    if _asks_if_asleep(question):
        return question.decide(question.has("awake"), Answer(question.say("sleep.awake")))
    if question.has("past_tense"):
        return woke(question)
    return Answer(question.say("sleep.hours", **hours), (hours["bedtime"],))


def _asks_if_asleep(question: SelfQuestion) -> bool:
    habit = question.tokens[:1] in (["do"], ["can"], ["will"], ["should"]) or question.has("future")
    last_night = question.tokens[:1] in (["did"], ["have"]) and "wake" not in question.tokens
    return question.closed and not habit and not last_night


def woke(question: SelfQuestion) -> Answer:
    if night := _last_sleep(question):
        start, end = night
        values = {"span": duration(end - start), "woke": moment_name(end, question.now)}
        return Answer(question.say("sleep.slept", **values), at=start.timestamp())
    was_offline = any(entry.status == "Offline" for entry in question.log(question.now - NIGHTS))
    return Answer(question.say("sleep.offline" if was_offline else "sleep.never"), verdict=False)


def _last_sleep(question: SelfQuestion) -> tuple[datetime, datetime] | None:
    """The start and end of the latest sleep. Dreams divide one night into several entries."""
    log = reversed(question.log(question.now - NIGHTS))
    night = list(takewhile(_slept, dropwhile(lambda entry: not _slept(entry), log)))
    return (night[-1].started, night[0].ended or question.now) if night else None


def _slept(entry: Activity) -> bool:
    return entry.status in ASLEEP


def plans(question: SelfQuestion) -> Answer:
    """Apart from a schedule, only sleep is planned: all else follows the drives."""
    start, end = question.character.night(question.now.timestamp())
    moment = datetime.fromtimestamp(end if question.asleep else start, question.now.tzinfo)
    key = "plans.asleep" if question.asleep else "plans.awake"
    return Answer(question.say(key, when=moment_name(moment, question.now)))


def scheduled(question: SelfQuestion, topic: Subject | None) -> Answer | None:
    """The schedule's answer to a question about what is to come, or about when it does something."""
    who, window = question.character, question.window
    if topic not in cue("of_the_schedule") or question.has("past_tense") or question.part.at is not None:
        return None
    asked = roots(" ".join(question.content))
    named = [it for it in who.schedule if asked & roots(it.activity)]
    asks_when = "when" in question.tokens or "time" in question.tokens
    if named and not window and (asks_when or topic == "plans"):
        return Answer(" ".join(shift_in_words(question.context.voice, it) for it in named[:MOST_TOLD]))
    ahead = window is not None and (window.start > question.now or topic == "plans")
    if not (ahead or topic == "plans" or (asks_when and topic == "job")):
        return None
    found = on_sheet(question.context, who, question.part.text) if asked and not (named or window) else None
    if found and found.shared:  # "When are you open?" is for the sheet, where that gives the opening hours.
        return found.answer
    now, directed = question.now.timestamp(), question.context.life.direction(who.name)
    shifts = posts(who.schedule if who.flags.lifeloop else [], who.zone, directed.end if directed else now)
    if not (coming := [*([directed] if directed else []), *shifts]):
        return None
    if window is None:
        return _posts(question, coming[: max(1, sum(it.start < now + 86_400 for it in coming[:MOST_TOLD]))])
    start, end = window.start, window.end
    if end < question.now:  # Times are read as the latest that has passed, but this one is the next.
        later = timedelta(days=1 if question.now - start < timedelta(days=1) and start == end else 7)
        start, end = (it.astimezone(who.zone) + later for it in (start, end))
    if then := [
        it for it in coming if it.start < end.timestamp() + (start == end) and it.end > start.timestamp()
    ]:
        return _posts(question, then[:MOST_TOLD])
    bedtime, morning = who.night(start.timestamp())
    asleep = bedtime <= start.timestamp() and end.timestamp() < morning
    return Answer(question.say("plans.asleep_then" if asleep else "plans.free_then"))


def _posts(question: SelfQuestion, coming: list[Post]) -> Answer:
    said = []
    for post in coming:
        start, end = (datetime.fromtimestamp(at, question.now.tzinfo) for at in (post.start, post.end))
        values = {"activity": post.activity, "where": where(post.activity, post.world) if post.world else ""}
        key = "plans.on_post" if start <= question.now else "plans.post"
        when = moment_name(start, question.now)
        said.append(sentence(question.say(key, when=when, until=f"{end:%H:%M}", **values)))
    return Answer(" ".join(said), (coming[0].activity,))


def shift_in_words(voice: Voice, shift: Shift) -> str:
    first, days = DAYS.index(shift.days[0]), f"on {listed(f'{day.title()}s' for day in shift.days)}"
    if len(shift.days) > 2 and shift.days == DAYS[first : first + len(shift.days)]:
        days = (
            "every day" if shift.days == DAYS else f"on {shift.days[0].title()} to {shift.days[-1].title()}"
        )
    place = where(shift.activity, shift.world) if shift.world else ""
    return voice("plans.shift", activity=shift.activity, where=place, days=days, **shift.hours)


def absence(question: SelfQuestion) -> Answer:
    """The last time that no process ran."""
    window = question.window or Window(question.now - past.RECENT, question.now, "lately")
    gaps = [entry for entry in past.within(question, window) if entry.status == "Offline"]
    if not gaps:
        told = Answer(question.say("past.never_offline", when=window.label), verdict=False)
    else:
        start, end = gaps[-1].started, gaps[-1].ended or question.now
        values = {"span": duration(end - start), "ended": moment_name(end, question.now).removeprefix("at ")}
        told = Answer(sentence(question.say("past.gap", **values)), ("offline",), at=start.timestamp())
    return question.decide(bool(gaps), told) if question.closed else told
