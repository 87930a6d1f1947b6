"""Work out when a reminder or task falls due. A time is understood whole, or not at all."""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

from dateutil.relativedelta import relativedelta

from kaiverse.base.errors import InputError
from kaiverse.language.dates import grammar
from kaiverse.language.dates.grammar import MONTH, WEEKDAY, TimePhrase
from kaiverse.language.dates.timetable import (
    UNITS,
    Timetable,
    Unit,
    to_utc,
    written_moment,
    zone_named,
    zone_said,
)

MAX_YEARS = 10
_USUAL_HOUR = {"morning": 9, "afternoon": 15, "evening": 18, "night": 21}
_POSSIBLE_HOURS = {"morning": (0, 12), "afternoon": (12, 19), "evening": (16, 24), "night": (17, 29)}
_ADVERBS = {"everyday": "day", "nightly": "day", "daily": "day", "annually": "year"}
_RULE = re.compile(r"[\s,;]+(?:RRULE[:=] ?)?(?=FREQ=)", re.IGNORECASE)
_ISO = re.compile(
    r"(\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.]*(?:Z|[+-][\d:]+)?)(?:[ \[(]+(UTC|\w+/[\w/-]+)[\])]?)?"
)


@dataclass(frozen=True)
class DueTime:
    timetable: Timetable
    certain: bool
    """False where the words left the hour or the day open, and the likeliest was taken."""


def due_time(text: str, now: datetime, zone: str) -> DueTime | None:
    """Read a whole text as a time to come, in words or as ISO 8601 with an optional zone and RRULE.

    `zone` applies unless the text names another. Returns None if any word was not understood. Raises
    InputError, in words for the user, if the time has passed, does not exist or is too far off.
    """
    text, *rule = _RULE.split(text.strip().rstrip(".!"), maxsplit=1)
    phrase = grammar.time_at(text)
    try:
        if exact := _ISO.fullmatch(text):
            due = DueTime(_from_iso(exact[1], exact[2], "".join(rule), now, zone), certain=True)
        elif phrase and phrase.end == len(text) and not rule and _is_consistent(phrase):
            zone = zone_said(phrase.pieces["zone"]["zone"], zone) if phrase.has("zone") else zone
            due = _PhraseReader(phrase, now, zone).read()
        else:
            return None
        _check_in_reach(due.timetable, now)
    except (ValueError, OverflowError) as error:
        raise error if isinstance(error, InputError) else InputError("There is no such date.") from None
    return due


def _from_iso(iso: str, named_zone: str | None, rule: str, now: datetime, own_zone: str) -> Timetable:
    start = datetime.fromisoformat(iso)
    zone = zone_said(named_zone or start.tzname() or "local", own_zone)
    wall = start.replace(tzinfo=None)
    if start.tzinfo and start.astimezone(zone_named(zone)).utcoffset() != start.utcoffset():
        raise InputError(f"The offset of {iso} is not that of {zone} on that day. Give only one of them.")
    if rule:
        return Timetable.from_rule(rule, wall, zone, now)
    return Timetable(first=start if start.tzinfo else to_utc(wall, zone_named(zone)), zone=zone)


def _check_in_reach(table: Timetable, now: datetime) -> None:
    if table.until and now < table.until < table.first:
        raise InputError(f"It would end before its first time, {written_moment(table.first, table.zone)}.")
    if table.after(now) is None:
        raise InputError(f"{written_moment(table.until or table.first, table.zone)} has passed.")
    if table.first > now + relativedelta(years=MAX_YEARS):
        raise InputError(f"I can plan {MAX_YEARS} years ahead at most.")


def _times_of_day(phrase: TimePhrase) -> list[timedelta]:
    return phrase.times_of_day() or [timedelta(hours=_USUAL_HOUR[phrase.part_of_day or "morning"])]


def _is_consistent(phrase: TimePhrase) -> bool:
    """Return whether the pieces make one time to come, in which each of them counts."""
    if phrase.has("recent", "calendar") or phrase.word("delay", "ago") or phrase.word("part", "last"):
        return False
    if phrase.word("part", "today") and phrase.has("day", "delay", "repeat"):
        return False
    earliest, latest = _POSSIBLE_HOURS[phrase.part_of_day] if phrase.has("part") else (0, 48)
    if not earliest <= _times_of_day(phrase)[0] / timedelta(hours=1) <= latest:
        return False  # As in "9am in the evening".
    if phrase.has("delay"):
        takes_an_hour = grammar.is_whole_days(phrase.word("delay"))
        return not phrase.has("day", "repeat") and (takes_an_hour or not phrase.has("clock", "part"))
    return _suits_the_repeat(phrase) if phrase.has("repeat") else not phrase.word("day", "start")


def _suits_the_repeat(phrase: TimePhrase) -> bool:
    """Check the other pieces of a repeat. A day must be its start, or pick one day in each period."""
    unit, count, weekdays = _repeat(phrase)
    said, day, starts = phrase.word("repeat"), phrase.word("day", "day"), bool(phrase.word("day", "start"))
    if count > 1 and re.search("week ?day|work", said):
        return False
    if re.search(" to | through ", said) and len(re.findall(WEEKDAY, said, re.IGNORECASE)) > 2:
        return False
    if phrase.has("end") and not phrase.word("end", "day"):
        lasts = grammar.lengths_in(phrase.word("end"))[0][0]
        if UNITS.index(lasts) < UNITS.index(unit):
            return False  # "Every day for 30 minutes" tells how long the thing itself takes.
    if unit in ("minute", "hour"):
        return starts if day else not phrase.has("clock", "part")
    if (weekdays or (day and unit != "day")) and _times_of_day(phrase)[0] >= timedelta(1):
        return False  # The small hours of "every Friday night" are on another day.
    if not day or starts:
        return True
    picks = {"week": WEEKDAY, "month": r"the \d+\w\w", "year": rf"(?!.*\d{{4}}).*\b{MONTH}\b.*"}
    return not weekdays and unit in picks and bool(re.fullmatch(picks[unit], day, re.IGNORECASE))


def _repeat(phrase: TimePhrase) -> tuple[Unit, float, list[int]]:
    """Return a repeat's unit, how many of them lie between two times, and its weekdays."""
    adverb = phrase.word("repeat", "adverb")
    said = phrase.word("repeat", "unit") or phrase.word("repeat", "days") or _ADVERBS.get(adverb, adverb)
    by_day = re.match(rf"week ?day|work|weekend|{WEEKDAY}s?\b", said, re.IGNORECASE)
    unit, size = grammar.unit_named("week" if by_day else said or "day")
    count = grammar.number(phrase.word("repeat", "interval") or "1") * size
    return unit, count, grammar.weekdays_in(said) if by_day else []


class _PhraseReader:
    """Turns one consistent phrase into a timetable, and notes whether it had to guess."""

    def __init__(self, phrase: TimePhrase, now: datetime, zone: str) -> None:
        self._phrase, self._now, self._zone = phrase, now.astimezone(UTC), zone_named(zone)
        self._wall = now.astimezone(self._zone).replace(tzinfo=None, fold=0)
        self._certain = True

    def read(self) -> DueTime:
        table = self._repeating() if self._phrase.has("repeat") else self._table(self._once())
        return DueTime(table, self._certain)

    def _table(self, first: datetime) -> Timetable:
        return Timetable(first=first, zone=str(self._zone))

    def _once(self) -> datetime:
        phrase, today = self._phrase, self._wall.date()
        if delay := phrase.word("delay"):
            self._certain &= "few" not in delay
            if not grammar.is_whole_days(delay):
                return self._now + grammar.duration(delay)
            if not phrase.has("clock", "part"):
                return to_utc(self._wall + grammar.duration(delay), self._zone)
            days = [today + grammar.duration(delay)]
        elif phrase.has("day"):
            days = self._days(phrase.word("day", "day"))
        else:
            days = [today] if phrase.word("part", "today") else [today, today + timedelta(1)]
        times = self._times(soonest=days[0] == today)
        moments = [to_utc(datetime.combine(day, time()) + at, self._zone) for day in days for at in times]
        return next((it for it in moments if it > self._now), moments[-1])

    def _days(self, said: str) -> list[date]:
        days = grammar.days_named(said, self._wall.date())
        # People disagree on "next Friday", and on "Friday" when it is said on one.
        is_todays_name = days[0] == self._wall.date() and re.fullmatch(WEEKDAY, said, re.IGNORECASE)
        self._certain &= "next" not in said and not is_todays_name
        return days

    def _times(self, soonest: bool = False) -> list[timedelta]:
        """Return the times of day to try. With `soonest`, "at 7" gives both 07:00 and 19:00."""
        times = _times_of_day(self._phrase)
        self._certain &= self._phrase.hour_is_certain and not (soonest and times[1:])
        return times if soonest and times[0] < timedelta(hours=12) else times[:1]

    def _repeating(self) -> Timetable:
        unit, count, weekdays = _repeat(self._phrase)
        if unit == "hour" and count != int(count):
            unit, count = "minute", count * 60
        if count < 1 or count != int(count):
            raise InputError("I can repeat something every minute at most, and only in whole units.")
        if unit in ("minute", "hour"):
            period = timedelta(**{f"{unit}s": count})
            table = self._table(self._once() if self._phrase.has("day") else self._now + period)
        else:
            table = self._on_the_calendar(unit, weekdays)
        table.unit, table.interval = unit, int(count)
        table.until = self._end(table.first)
        return table

    def _on_the_calendar(self, unit: Unit, weekdays: list[int]) -> Timetable:
        day = self._days(self._phrase.word("day", "day") or "today")[0]
        table = self._table(self._now)
        table.unit, table.weekdays = unit, weekdays or ([day.weekday()] if unit == "week" else [])
        table.wall = datetime.combine(day, time()) + self._times()[0] % timedelta(1)
        table.monthday = day.day if unit == "month" else None
        table.first = table.repeat_after(self._now) or self._now
        # An interval counts from the first time.
        table.wall = datetime.combine(table.first.astimezone(self._zone).date(), table.wall.time())
        return table

    def _end(self, first: datetime) -> datetime | None:
        if not self._phrase.has("end"):
            return None
        if not (said := self._phrase.word("end", "day")):
            return first + grammar.duration(self._phrase.word("end")) - timedelta(minutes=1)
        days = self._days(said)
        last = next((it for it in days if it >= first.astimezone(self._zone).date()), days[-1])
        return to_utc(datetime.combine(last, time(23, 59)), self._zone)
