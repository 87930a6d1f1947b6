"""Reaching out: the day after something that a user said was coming, ask how it went."""

from contextlib import suppress
from datetime import date, datetime, time, timedelta

from kaiverse.base.errors import InputError
from kaiverse.language.dates import Timetable, find_times, period_in, to_utc
from kaiverse.language.dates.timetable import zone_named
from kaiverse.language.encoder import Encoder
from kaiverse.language.likeness import LabelledExamples
from kaiverse.language.text import bundled
from kaiverse.planning.jobs.agenda import Agenda, Order

EARLIEST, LATEST = time(10), time(19)
NIGHT_FALLS = time(20)
STALE = timedelta(days=3)
MAX_CHARS = 300
_OCCASIONS = LabelledExamples(bundled("kaiverse.planning", "occasions.toml"))


def note(agenda: Agenda, encoder: Encoder, user: str, thread: str | None, sentence: str) -> None:
    """Plan a check-in, if the sentence tells of an occasion on a day to come."""
    if len(sentence) > MAX_CHARS or not (day := _day_in(agenda.local_now(user), sentence)):
        return
    outreach = agenda.job_store.outreach_to(user)
    if outreach.stopped or _OCCASIONS.nearest(sentence, encoder)[0] != "occasion":
        return
    zone = zone_named(agenda.zone(user))
    said = agenda.now().astimezone(zone)
    # The user's zone may not be known, but they were awake at this hour.
    at = datetime.combine(day + timedelta(1), min(max(said.time(), EARLIEST), LATEST))
    text = f"On {said:%A} you told me: “{sentence}” How did it go?"
    if not outreach.reached:
        text += " (Say “stop” if you'd rather I didn't check in.)"
    timetable = Timetable(first=to_utc(at, zone), zone=agenda.zone(user))
    with suppress(InputError):  # A full agenda should not fail the conversation.
        agenda.add(user, "check_in", Order(text=text, timetable=timetable, thread=thread, trusted=True))


def _day_in(now: datetime, sentence: str) -> date | None:
    """Return the day on which the time that the sentence names will be over, if that is still to come."""
    phrases = find_times(sentence)
    dated = any(it.has("day", "delay", "calendar") or it.word("part", "today") for it in phrases)
    period = period_in(sentence, now, coming=True) if dated else None
    if not period or period.end <= now or period.end - period.start > timedelta(days=8):
        return None
    if any(it.word("day", "day") == f"{now:%A}".lower() for it in phrases):
        return now.date() + timedelta(7)  # Nobody calls today by its name.
    # A night runs on into the next morning, and still belongs to the day before.
    return max(period.start, period.end - timedelta(hours=7)).astimezone(now.tzinfo).date()


def next_chance(agenda: Agenda, user: str, order: Order) -> datetime | None:
    """Return the next daytime moment at least a day after the last check-in, or None to drop this one."""
    outreach, zone = agenda.job_store.outreach_to(user), zone_named(agenda.zone(user))
    soonest = max(
        agenda.now().astimezone(zone), datetime.fromtimestamp(outreach.reached, zone) + timedelta(1)
    )
    if not EARLIEST <= soonest.time() < NIGHT_FALLS:
        day = soonest.date() + timedelta(soonest.time() > EARLIEST)
        soonest = to_utc(datetime.combine(day, EARLIEST), zone)
    wanted = agenda.reaches_out and not outreach.stopped and soonest - order.timetable.first <= STALE
    return soonest if wanted else None


def allow(agenda: Agenda, user: str, allowed: bool) -> None:
    """Set whether the resident may write to this user first. A refusal also drops the planned check-ins."""
    store = agenda.job_store
    with store.db.transaction():
        store.note_outreach(user, store.outreach_to(user)._replace(stopped=not allowed))
        for row in [] if allowed else store.of(user, ["check_in"]):
            store.remove(user, row.id)
