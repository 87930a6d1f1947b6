"""Work out the timetable that the pieces of a time mean."""

import re
from calendar import day_abbr, month_abbr
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, timezone
from functools import cache
from zoneinfo import available_timezones

from dateutil.relativedelta import relativedelta
from text_to_num import text2num

from kaiverse.base.errors import InputError
from kaiverse.planning.later.rules import by_rule
from kaiverse.planning.later.time_words import LENGTH, MONTH, WEEKDAY, Pieces, leading
from kaiverse.planning.later.timetable import Timetable, Unit, instant, written, zone_named

MAX_YEARS = 10
HOURS = {"morning": 9, "afternoon": 15, "evening": 18, "night": 21}
_SPANS = {"morning": (0, 12), "afternoon": (12, 19), "evening": (16, 24), "night": (17, 29)}
_UNITS: tuple[Unit, ...] = ("minute", "hour", "day", "week", "month", "year")
_AMOUNTS = {"half": 0.5, "quarter": 0.25, "couple": 2, "other": 2, "a": 1, "an": 1}
_PAST = {"half past": 30, "quarter past": 15, "quarter to": -15}
_ADVERBS = {"everyday": "day", "nightly": "day", "daily": "day", "annually": "year"}
_RULE = re.compile(r"[\s,;]+(?:RRULE[:=] ?)?(?=FREQ=)", re.IGNORECASE)
_ISO = re.compile(
    r"(\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.]*(?:Z|[+-][\d:]+)?)(?:[ \[(]+(UTC|\w+/[\w/-]+)[\])]?)?"
)


@dataclass(frozen=True)
class Meant:
    timetable: Timetable
    sure: bool
    """False where the words left the hour or the day open, and the likeliest was taken."""


def is_a_time(pieces: Pieces) -> bool:
    """Whether the pieces make one time, in which each of them counts."""
    if not pieces.keys() - {"zone"} or {"day", "delay"} <= pieces.keys() or not _hour_fits(pieces):
        return False
    if "repeat" in pieces:
        return _repeat_fits(pieces)
    if "delay" in pieces and pieces.keys() & {"clock", "part"}:
        lengths = re.findall(LENGTH, pieces["delay"][0], re.IGNORECASE)
        if any(
            _unit(it[2])[0] in ("minute", "hour") or re.search(r"half|quarter|\.", "".join(it))
            for it in lengths
        ):
            return False
    return "end" not in pieces and not ("day" in pieces and pieces["day"]["start"])


def _hour_fits(pieces: Pieces) -> bool:
    """Whether the hour and day agree with the part of the day. "9am in the evening" does not."""
    if not (part := pieces.get("part")):
        return True
    if part["today"] and pieces.keys() & {"day", "delay", "repeat"}:
        return False
    first, last = _SPANS[part["part"].lower()]
    return first <= _hours(pieces)[0][0] / timedelta(hours=1) <= last


def _repeat_fits(pieces: Pieces) -> bool:
    """Whether the other pieces suit the repeat. A day must be its start, or pick a day in each period."""
    unit, count, weekdays = _period(pieces)
    said, day, end = pieces["repeat"][0].lower(), pieces.get("day"), pieces.get("end")
    if "delay" in pieces or (weekdays[1:] and count > 1 and re.search("week ?day|work", said)):
        return False
    if re.search(" to | through ", said) and len(re.findall(WEEKDAY, said, re.IGNORECASE)) > 2:
        return False
    if end and not end["day"]:  # "Every day for 30 minutes" tells how long the thing itself takes.
        lasts = _unit(re.findall(LENGTH, end[0], re.IGNORECASE)[0][2])[0]
        if _UNITS.index(lasts) < _UNITS.index(unit):
            return False
    if unit in ("minute", "hour"):
        return bool(day["start"]) if day else not pieces.keys() & {"clock", "part"}
    if (weekdays or (day and unit != "day")) and _hours(pieces)[0][0] >= timedelta(1):
        return False  # The small hours of "every Friday night" are on another day.
    if not day or day["start"]:
        return True
    picks = {"week": WEEKDAY, "month": r"the \d+\w\w", "year": rf"(?!.*\d{{4}}).*\b{MONTH}\b.*"}
    return not weekdays and unit in picks and bool(re.fullmatch(picks[unit], day["day"], re.IGNORECASE))


def read_time(text: str, now: datetime, zone: str) -> Meant | None:
    """Read a whole text as a time, in words or as ISO 8601 with an optional zone and RRULE. Else None."""
    text, *rule = _RULE.split(text.strip().rstrip(".!"), maxsplit=1)
    if exact := _ISO.fullmatch(text):
        with _real_dates():
            return _checked(Meant(_exact(exact[1], exact[2], "".join(rule), now, zone), sure=True), now)
    pieces, end = leading(text)
    return meaning(pieces, now, zone) if end == len(text) and is_a_time(pieces) and not rule else None


def _exact(iso: str, named: str | None, rule: str, now: datetime, own: str) -> Timetable:
    start = datetime.fromisoformat(iso)
    zone = _zone(named or start.tzname() or "local", own)
    wall = start.replace(tzinfo=None)
    if start.tzinfo and start.astimezone(zone_named(zone)).utcoffset() != start.utcoffset():
        raise InputError(f"The offset of {iso} is not that of {zone} on that day. Give only one of them.")
    if rule:
        return by_rule(rule, wall, zone, now)
    return Timetable(first=start if start.tzinfo else instant(wall, zone_named(zone)), zone=zone)


def meaning(pieces: Pieces, now: datetime, zone: str) -> Meant:
    """Raises InputError for a time that has passed, does not exist or is too far off."""
    with _real_dates():
        zone = _zone(pieces["zone"]["zone"], zone) if "zone" in pieces else zone
        return _checked(_Reader(pieces, now, zone).meant(), now)


@contextmanager
def _real_dates() -> Iterator[None]:
    try:
        yield
    except (ValueError, OverflowError) as error:
        raise error if isinstance(error, InputError) else InputError("There is no such date.") from None


def _checked(meant: Meant, now: datetime) -> Meant:
    table = meant.timetable
    if table.until and now < table.until < table.first:
        raise InputError(f"It would end before its first time, {written(table.first, table.zone)}.")
    if table.after(now) is None:
        raise InputError(f"{written(table.until or table.first, table.zone)} has passed.")
    if table.first > now + relativedelta(years=MAX_YEARS):
        raise InputError(f"I can plan {MAX_YEARS} years ahead at most.")
    return meant


@cache
def _zones() -> dict[str, str]:
    """Map names and cities to zones. "EST" is left out, as people say it in summer too."""
    names = sorted(name for name in available_timezones() if "/" in name and not name.startswith("Etc"))
    cities = {name.rpartition("/")[2].replace("_", " ").lower(): name for name in names}
    return cities | {name.lower(): name for name in names} | {"utc": "UTC", "gmt": "UTC"}


def _zone(said: str, own: str) -> str:
    if offset := re.fullmatch(r"(?:UTC|GMT) ?([+-])(\d\d??):?(\d\d)?", said, re.IGNORECASE):
        ahead = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return str(timezone(ahead if offset[1] == "+" else -ahead))
    if said.lower() in ("local", "your"):
        return own
    if said.lower() not in _zones():
        raise InputError(f"I do not know the time zone “{said}”. Name a city, as in “New York time”.")
    return _zones()[said.lower()]


def _number(said: str) -> float:
    named = [_AMOUNTS[word] for word in _AMOUNTS if word in said.lower().split()]
    return named[0] if named else float(said if said[0].isdigit() else text2num(said.lower(), "en"))


def _unit(said: str) -> tuple[Unit, float]:
    said = said.lower()
    if said[0] in "sf":
        return ("minute", 1 / 60) if said[0] == "s" else ("week", 2)
    return next(it for it in _UNITS if it.startswith(said[:2] if said[:2] == "mo" else said[0])), 1


def _length(said: str) -> tuple[relativedelta, bool]:
    """Return a duration, and whether it is in whole days, which keep the local time across clock changes."""
    total, in_days = relativedelta(), True
    for amount, half, name, half_after in re.findall(LENGTH, said, re.IGNORECASE) or [("1", "", "week", "")]:
        unit, size = _unit(name)
        count = (_number(amount) + 0.5 * bool(half or half_after)) * size
        in_days &= unit not in ("minute", "hour") and count == int(count)
        total += relativedelta(**{f"{unit}s": count})  # type: ignore[arg-type]
    return total, in_days


def _weekdays(said: str) -> list[int]:
    said = said.lower()
    if said.startswith("w") and not said.startswith("wed"):
        return [5, 6] if "end" in said else [0, 1, 2, 3, 4]
    days = [list(day_abbr).index(it[:3].title()) for it in re.findall(WEEKDAY, said, re.IGNORECASE)]
    if re.search(" to | through ", said):
        days = [(days[0] + step) % 7 for step in range((days[-1] - days[0]) % 7 + 1)]
    return sorted(set(days))


def _hours(pieces: Pieces, soonest: bool = False) -> tuple[list[timedelta], bool]:
    """Return the possible times of day, and whether they are certain.

    With `soonest`, "at 7" gives both 7:00 and 19:00, so that the caller can take the next.
    """
    nightly = "repeat" in pieces and pieces["repeat"][0].lower() == "nightly"
    part, sure = pieces["part"]["part"].lower() if "part" in pieces else "night" * nightly, True
    if not (clock := pieces.get("clock")):
        return [timedelta(hours=HOURS[part or "morning"])], False
    if named := clock["named"]:
        return [timedelta(hours=24 if "night" in named.lower() else 12)], True
    hour, past = int(_number(clock["hour"])), (clock["past"] or "").lower().removeprefix("a ")
    minutes = _number(clock["minute"] or clock["spelt"] or "0") + _PAST.get(past, 0)
    if meridiem := clock["meridiem"]:
        hours = [hour % 12 + 12 * (meridiem[0].lower() == "p" or hour > 12)]
        hours = [hours[0] + 24] if part == "night" and hours[0] < 5 else hours
    elif hour > 12 or clock["hour"][0] == "0":
        hours = [hour]
    elif part:
        late = part == "night" and hour % 12 < 5
        hours = [hour % 12 + (24 if late else 0 if part == "morning" else 12)]
    else:
        sure = hour >= 10 and bool(clock["minute"]) and not soonest
        hours = [hour + 12] if hour < 7 else [hour, hour + 12] if soonest and hour < 12 else [hour]
    return [timedelta(hours=it, minutes=minutes) for it in hours], sure


def _period(pieces: Pieces) -> tuple[Unit, float, list[int]]:
    """A repeat's unit, how many of them, and its weekdays."""
    repeat = pieces["repeat"]
    adverb = (repeat["adverb"] or "").lower()
    said = repeat["unit"] or repeat["days"] or _ADVERBS.get(adverb, adverb) or "day"
    by_day = re.match(rf"week ?day|work|weekend|{WEEKDAY}s?\b", said, re.IGNORECASE)
    unit, size = _unit("week" if by_day else said)
    return unit, _number(repeat["interval"] or "1") * size, _weekdays(said) if by_day else []


class _Reader:
    def __init__(self, pieces: Pieces, now: datetime, zone: str) -> None:
        self._pieces, self._now, self._zone = pieces, now.astimezone(UTC), zone_named(zone)
        self._wall = now.astimezone(self._zone).replace(tzinfo=None, fold=0)
        self._sure = True

    def meant(self) -> Meant:
        table = self._repeating() if "repeat" in self._pieces else self._table(self._once())
        return Meant(table, self._sure)

    def _table(self, first: datetime) -> Timetable:
        return Timetable(first=first, zone=str(self._zone))

    def _once(self) -> datetime:
        pieces = self._pieces
        if "delay" in pieces:
            length, in_days = _length(pieces["delay"][0])
            self._sure &= "next" not in pieces["delay"][0].lower()
            if not in_days:
                return self._now + length
            if not pieces.keys() & {"clock", "part"}:
                return instant(self._wall + length, self._zone)
            days = [(self._wall + length).date()]
        elif "day" in pieces:
            days = self._days(pieces["day"]["day"])
        else:
            today = "part" in pieces and pieces["part"]["today"]
            days = [self._wall.date() + timedelta(ahead) for ahead in range(1 if today else 2)]
        times = self._times(soonest=days[0] == self._wall.date())
        moments = [instant(datetime.combine(day, time()) + at, self._zone) for day in days for at in times]
        return next((it for it in moments if it > self._now), moments[-1])

    def _days(self, said: str) -> list[date]:
        """The days that the words may name, the nearest first."""
        said, today = said.lower(), self._wall.date()
        weekday = re.search(rf"\b{WEEKDAY}\b", said, re.IGNORECASE)
        if "-" in said:
            return [date.fromisoformat(said[:10])]
        if numbers := [int(it) for it in re.findall(r"\d+", said)]:
            if month := re.search(rf"\b{MONTH}\b", said, re.IGNORECASE):
                number, days = list(month_abbr).index(month[0][:3].title()), []
                for year in numbers[1:] or range(today.year, today.year + 9):
                    with suppress(ValueError):  # 29 February may be eight years away.
                        days.append(date(year, number, numbers[0]))
                if not days:
                    raise InputError("There is no such date.")
                nearest = next((it for it in days if it >= today), days[-1])
                if weekday and nearest.weekday() != _weekdays(weekday[0])[0]:
                    raise InputError(
                        f"{nearest.day} {nearest:%B %Y} is a {nearest:%A}. Which day do you mean?"
                    )
                return days
            ahead = (today + timedelta(offset) for offset in range(63))
            return [day for day in ahead if day.day == numbers[0]] or [today.replace(day=numbers[0])]
        if not weekday:
            return [today + timedelta(0 if said == "today" else 2 if "after" in said else 1)]
        offset = (_weekdays(weekday[0])[0] - today.weekday()) % 7
        self._sure &= "next" not in said and (offset > 0 or "this" in said)
        return [today + timedelta(it) for it in (offset, offset + 7) if it or "next" not in said]

    def _times(self, soonest: bool = False) -> list[timedelta]:
        times, sure = _hours(self._pieces, soonest)
        self._sure &= sure
        return times

    def _repeating(self) -> Timetable:
        unit, count, weekdays = _period(self._pieces)
        if unit == "hour" and count != int(count):
            unit, count = "minute", count * 60
        if count < 1 or count != int(count):
            raise InputError("I can repeat something every minute at most, and only in whole units.")
        if unit in ("minute", "hour"):
            starts = "day" in self._pieces
            table = self._table(self._once() if starts else self._now + timedelta(**{f"{unit}s": count}))
        else:
            table = self._on_the_calendar(unit, weekdays)
        table.unit, table.interval = unit, int(count)
        table.until = self._end(table.first)
        return table

    def _on_the_calendar(self, unit: Unit, weekdays: list[int]) -> Timetable:
        pieces, day = self._pieces, self._wall.date()
        if "day" in pieces:
            days = self._days(pieces["day"]["day"])
            day = next((it for it in days if it >= day), days[-1])
        table = self._table(self._now)
        table.unit, table.weekdays = unit, weekdays or [day.weekday()] * (unit == "week")
        table.wall = datetime.combine(day, time()) + self._times()[0] % timedelta(1)
        table.monthday = day.day if unit == "month" else None
        table.first = table.repeat_after(self._now) or self._now
        # An interval counts from the first time.
        table.wall = datetime.combine(table.first.astimezone(self._zone).date(), table.wall.time())
        return table

    def _end(self, first: datetime) -> datetime | None:
        if not (end := self._pieces.get("end")):
            return None
        if not end["day"]:
            return first + _length(end[0])[0] - timedelta(minutes=1)
        start = first.astimezone(self._zone).date()
        days = self._days(end["day"])
        last = next((it for it in days if it >= start), days[-1])
        return instant(datetime.combine(last, time(23, 59)), self._zone)
