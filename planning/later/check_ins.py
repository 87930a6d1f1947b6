"""Reaching out: the day after something that a user said was coming, ask how it went."""

import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from kaiverse.base.errors import InputError
from kaiverse.language.encoder import Encoder
from kaiverse.planning.later.agenda import Agenda, Order
from kaiverse.planning.later.likeness import most_like
from kaiverse.planning.later.time_words import leading
from kaiverse.planning.later.times import is_a_time, meaning
from kaiverse.planning.later.timetable import Timetable, instant
from kaiverse.storage.later.outreach import note_outreach, outreach_to

EARLIEST, LATEST = time(10), time(19)
NIGHT_FALLS = time(20)
STALE = timedelta(days=3)
MAX_CHARS = 300


def note(agenda: Agenda, encoder: Encoder, user: str, thread: str | None, sentence: str) -> None:
    """Plan a check-in, if the sentence tells of an occasion on a day to come."""
    if len(sentence) > MAX_CHARS or not (day := _day_in(agenda, sentence)):
        return
    stopped = outreach_to(agenda.job_store.db, agenda.job_store.resident, user).stopped
    if stopped or most_like(encoder, "occasions", sentence)[0] != "occasion":
        return
    zone = ZoneInfo(agenda.zone)
    said = agenda.now().astimezone(zone)
    # The user's zone is not known, but they were awake at this hour.
    at = datetime.combine(day + timedelta(1), min(max(said.time(), EARLIEST), LATEST))
    text = f"On {said:%A} you told me: “{sentence}” How did it go?"
    if not outreach_to(agenda.job_store.db, agenda.job_store.resident, user).reached:
        text += " (Say “stop” if you'd rather I didn't check in.)"
    timetable = Timetable(first=instant(at, zone), zone=agenda.zone)
    with suppress(InputError):  # A full agenda should not fail the conversation.
        agenda.add(user, "check_in", Order(text=text, timetable=timetable, thread=thread, trusted=True))


def _day_in(agenda: Agenda, sentence: str) -> date | None:
    for word in re.finditer(r"\b\w", sentence):
        pieces, _ = leading(sentence, word.start())
        if "repeat" in pieces or sentence[: word.start()].lower().endswith("last "):
            return None
        if is_a_time(pieces) and (
            pieces.keys() & {"day", "delay"} or pieces.get("part", {"today": ""})["today"]
        ):
            pieces.pop("zone", None)
            with suppress(InputError):  # From the start of the day, as "today" has no hour.
                start = agenda.now().astimezone(ZoneInfo(agenda.zone))
                start = start if "delay" in pieces else start.replace(hour=0, minute=0)
                return meaning(pieces, start, agenda.zone).timetable.first.astimezone(start.tzinfo).date()
    return None


def next_chance(agenda: Agenda, user: str, order: Order) -> datetime | None:
    """Return the next daytime moment at least a day after the last check-in, or None to drop this one."""
    outreach, zone = outreach_to(agenda.job_store.db, agenda.job_store.resident, user), ZoneInfo(agenda.zone)
    soonest = max(agenda.now(), datetime.fromtimestamp(outreach.reached, zone) + timedelta(1)).astimezone(
        zone
    )
    if not EARLIEST <= soonest.time() < NIGHT_FALLS:
        day = soonest.date() + timedelta(soonest.time() > EARLIEST)
        soonest = instant(datetime.combine(day, EARLIEST), zone)
    wanted = agenda.reaches_out and not outreach.stopped and soonest - order.timetable.first <= STALE
    return soonest if wanted else None


def allow(agenda: Agenda, user: str, allowed: bool) -> None:
    db, name = agenda.job_store.db, agenda.job_store.resident
    with db.transaction():
        note_outreach(db, name, user, outreach_to(db, name, user)._replace(stopped=not allowed))
        for row in [] if allowed else agenda.job_store.of(user, ["check_in"]):
            agenda.job_store.remove(user, row.id)
