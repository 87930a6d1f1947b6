"""A resident's fixed hours: its weekly shifts, and its events on one date."""

import datetime as dt
import re
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime, time, timedelta
from functools import lru_cache
from heapq import merge
from itertools import combinations
from typing import Annotated, Literal, NamedTuple, Self
from zoneinfo import ZoneInfo

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator

from kaiverse.base.life import Status
from kaiverse.world.wording import fill, phrases

DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
GROUPS = {"weekdays": DAYS[:5], "weekends": DAYS[5:], "weekend": DAYS[5:], "daily": DAYS}
DAY_MINUTES = 24 * 60
MAX_SHIFTS = 100
MARGIN_MINUTES = 30
"""The minimum gap between a shift and a night's sleep that is fitted around the schedule."""


def _clock_time(given: object) -> object:
    if isinstance(given, int | float):  # Pydantic would read a number as seconds.
        if given not in range(25):
            raise ValueError("give a whole hour from 0 to 24, or a time such as '23:30'")
        return time(int(given) % 24)
    if not isinstance(given, str):
        return given
    try:
        return time.fromisoformat(re.sub(r"^24:00$", "00:00", re.sub(r"^(?=\d:)", "0", given.strip())))
    except ValueError:
        raise ValueError(f"{given[:40]!r} is no time; give one from '00:00' to '24:00'") from None


ClockTime = Annotated[time, BeforeValidator(_clock_time)]


class Post(NamedTuple):
    """A period of duty: a shift, an event, a direction, a reaction or a promise. Times are epoch seconds."""

    start: float
    end: float
    activity: str
    world: str | None
    status: Status
    reason: str
    place_reason: str
    kind: Literal["shift", "event", "direction", "reaction", "promise"] = "direction"


class Shift(BaseModel):
    """An entry of a schedule. One that runs past midnight belongs to the day on which it starts."""

    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True, populate_by_name=True)

    start: ClockTime = Field(alias="from", description="When it begins, by the resident's clock.")
    end: ClockTime = Field(alias="to", description="When it ends.")
    activity: str = Field(min_length=1, max_length=200, description='A phrase that can follow "I\'m".')
    world: str | None = Field(None, description="Where; None for wherever the resident is.")
    days: tuple[str, ...] = Field(DAYS, min_length=1, description='Such as ["sat", "sun"] or "mon-fri".')
    date: dt.date | None = Field(None, description="In place of days: the one day on which it happens.")
    status: Literal["Working", "Socializing", "Idle"] = Field("Working", description="Shown meanwhile.")
    reason: str | None = Field(None, max_length=200, description='Follows "because"; default: the hours.')

    @field_validator("days", mode="before")
    @classmethod
    def _by_name(cls, given: object) -> object:
        listed = given if isinstance(given, list | tuple | set) else [] if given is None else [given]
        named = {day for item in listed for part in str(item).split(",") for day in _days(part)}
        return DAYS if given is None else tuple(day for day in DAYS if day in named)

    @field_validator("date", mode="before")
    @classmethod
    def _no_number(cls, given: object) -> object:
        if isinstance(given, int | float):  # Pydantic would read a number as seconds.
            raise ValueError("give a date such as '2027-03-12'")
        return given

    @model_validator(mode="after")
    def _lasts(self) -> Self:
        if self.date and (self.days != DAYS or not 1971 <= self.date.year <= 9000):
            raise ValueError("date: give a day from the years 1971 to 9000, and no days beside it")
        if self.start.tzinfo or self.end.tzinfo:
            raise ValueError("from and to take no offset; set the resident's timezone")
        if self.start == self.end != time(0):
            raise ValueError("from and to must differ; a whole day is from '00:00' to '24:00'")
        return self

    @property
    def hours(self) -> dict[str, str]:
        return {"start": f"{self.start:%H:%M}", "end": f"{self.end:%H:%M}"}

    @property
    def minutes(self) -> range:
        """The minutes that the shift covers, counted from the midnight before it starts."""
        start, end = minute_of(self.start), minute_of(self.end)
        return range(start, end + DAY_MINUTES * (end <= start))


def _days(text: str) -> Sequence[str]:
    name = text.strip().lower()
    if name in GROUPS:
        return GROUPS[name]
    first, *rest = (_day(part.strip()) for part in re.split("[-–]| to ", name, maxsplit=1))
    return (DAYS * 2)[first : first + ((rest or [first])[0] - first) % 7 + 1]


def _day(name: str) -> int:
    for number, day in enumerate(DAYS):
        if len(name) > 1 and f"{day}s".startswith(name):
            return number
    raise ValueError(f"{name[:40]!r} is no day; give names, such as 'sat', 'mon-fri' or 'weekends'")


def minute_of(moment: time) -> int:
    return moment.hour * 60 + moment.minute


def check_apart(schedule: Sequence[Shift]) -> None:
    """Refuse two shifts that overlap, or two events. An event may take the place of a shift."""
    weekly = [(it, DAYS.index(day), day.title()) for it in schedule if not it.date for day in it.days]
    dated = [(it, it.date.toordinal(), str(it.date)) for it in schedule if it.date]
    for entries, cycle in ((weekly, 7), (dated, dt.date.max.toordinal())):
        for pair in combinations(entries, 2):
            for (one, its_day, _), (other, day, name) in (pair, pair[::-1]):
                gap = (day - its_day) * DAY_MINUTES + other.minutes.start - one.minutes.start
                if gap % (cycle * DAY_MINUTES) < len(one.minutes):
                    raise ValueError(f"{one.activity!r} and {other.activity!r} overlap on {name}")


def events(schedule: Sequence[Shift], zone: ZoneInfo) -> list[Post]:
    """Return all the dated events, in order."""
    return sorted((_post(it, it.date, zone) for it in schedule if it.date), key=lambda it: it.start)


def posts(
    schedule: Sequence[Shift], zone: ZoneInfo, after: float, closed: Collection[str] = ()
) -> Iterator[Post]:
    """Yield the shifts of a week and a day, and all events, that end after a moment. They come in order.

    Those in a closed world are left out, and a shift gives way to an event.
    """
    schedule = [it for it in schedule if it.world not in closed]
    dated = [it for it in events(schedule, zone) if it.end > it.start]
    weekly = (part for post in _weekly(schedule, zone, after) for part in _around(post, dated))
    return (it for it in merge(weekly, dated, key=lambda it: it.start) if it.end > after)


def _weekly(schedule: Sequence[Shift], zone: ZoneInfo, after: float) -> Iterator[Post]:
    today, in_order = datetime.fromtimestamp(after, zone).date(), sorted(schedule, key=lambda it: it.start)
    for day in (today + timedelta(days=offset) for offset in range(-1, 9)):
        for shift in in_order:
            if (
                not shift.date
                and DAYS[day.weekday()] in shift.days
                and (day >= today or shift.end <= shift.start)
            ):
                yield _post(shift, day, zone)


def _around(post: Post, dated: Sequence[Post]) -> Iterator[Post]:
    """Yield what the events leave of a shift. A daylight saving change can also leave nothing of it."""
    for event in dated:
        if event.start < post.end and event.end > post.start:
            if event.start > post.start:
                yield post._replace(end=event.start)
            post = post._replace(start=event.end)
    if post.start < post.end:
        yield post


def _post(shift: Shift, day: dt.date, zone: ZoneInfo) -> Post:
    start = datetime.combine(day, shift.start, zone).timestamp()
    end = datetime.combine(day + timedelta(days=shift.end <= shift.start), shift.end, zone).timestamp()
    kind: Literal["shift", "event"] = "event" if shift.date else "shift"
    return Post(start, end, shift.activity, shift.world, shift.status, *_reasons(shift, kind), kind)


@lru_cache(maxsize=4096)
def _reasons(shift: Shift, kind: str) -> tuple[str, str]:
    why, why_here = (
        fill(phrases(part)[key][0], **shift.hours) for part, key in (("reasons", kind), ("places", "shift"))
    )
    return shift.reason or why, why_here


@lru_cache(maxsize=1024)
def night_around(schedule: tuple[Shift, ...], bedtime: time, wake_time: time) -> tuple[time, time]:
    """Return the nearest sleep times that overlap no shift, or the given ones if there is no room."""
    busy = {minute % DAY_MINUTES for shift in schedule for minute in shift.minutes}
    usual = minute_of(bedtime)
    for length in range((minute_of(wake_time) - usual) % DAY_MINUTES, 3 * 60, -60):
        for moved in sorted(range(-DAY_MINUTES // 2, DAY_MINUTES // 2, 15), key=abs):
            start = usual + moved
            needed = range(start - MARGIN_MINUTES, start + length + MARGIN_MINUTES)
            if busy.isdisjoint(minute % DAY_MINUTES for minute in needed):
                return time_of(start), time_of(start + length)
    return bedtime, wake_time


def time_of(minute: int) -> time:
    return time(*divmod(minute % DAY_MINUTES, 60))
