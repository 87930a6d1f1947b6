"""When a job falls due: once, or repeatedly by the clock of one time zone."""

import re
from calendar import day_name
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Literal, cast
from zoneinfo import ZoneInfo

from dateutil import rrule
from pydantic import AwareDatetime, BaseModel, NaiveDatetime

Unit = Literal["minute", "hour", "day", "week", "month", "year"]
FREQUENCIES: dict[Unit, str] = {
    "minute": "MINUTELY",
    "hour": "HOURLY",
    "day": "DAILY",
    "week": "WEEKLY",
    "month": "MONTHLY",
    "year": "YEARLY",
}
_PLACES = {"": "", "-1": "the last ", "1": "the 1st ", "2": "the 2nd ", "3": "the 3rd ", "4": "the 4th "}


def zone_named(name: str) -> tzinfo:
    """Return the zone for an IANA name, or for an offset such as "UTC+02:00"."""
    offset = datetime.strptime(name, "UTC%z").tzinfo if name.startswith(("UTC+", "UTC-")) else None
    return offset or ZoneInfo(name)


def instant(wall: datetime, zone: tzinfo) -> datetime:
    """Convert a local time to UTC. A skipped time moves an hour later, and a repeated one occurs once."""
    return wall.replace(tzinfo=zone, fold=0).astimezone(UTC)


def written(moment: datetime, zone: str) -> str:
    local = moment.astimezone(zone_named(zone))
    return f"{local:%A} {local.day} {local:%B %Y} at {local:%H:%M} ({zone})"


class Timetable(BaseModel):
    first: AwareDatetime
    zone: str
    unit: Unit | None = None
    interval: int = 1
    wall: NaiveDatetime | None = None
    """For a calendar repeat, the local date and time from which it counts."""
    weekdays: list[int] = []
    monthday: int | None = None
    limits: str = ""
    """The BY parts of an RFC 5545 rule, such as "BYDAY=-1FR"."""
    until: AwareDatetime | None = None

    def after(self, moment: datetime) -> datetime | None:
        """Return the first due time after the moment, or None if there is none."""
        following = self.first if moment < self.first else self.repeat_after(moment)
        return following if following and not (self.until and following > self.until) else None

    def repeat_after(self, moment: datetime) -> datetime | None:
        if self.unit is None:
            return None
        if self.wall is None:  # Minutes and hours are lengths of time, whatever the clocks do.
            period = timedelta(**{f"{self.unit}s": self.interval})
            return self.first + ((moment - self.first) // period + 1) * period
        zone = zone_named(self.zone)
        start, near = self.wall, moment.astimezone(zone).replace(tzinfo=None) - timedelta(hours=2)
        if self.unit in ("minute", "hour", "day"):  # A rule is walked from its start, which may be years ago.
            period = timedelta(**{f"{self.unit}s": self.interval})
            start += max((near - start) // period - 1, 0) * period
        walls = self.rule(start).xafter(near)
        return next((at for wall in walls if (at := instant(wall, zone)) > moment), None)

    def rule(self, start: datetime) -> rrule.rrule:
        assert self.unit is not None
        parts = [f"FREQ={FREQUENCIES[self.unit]}", f"INTERVAL={self.interval}", self.limits]
        if self.weekdays:
            parts.append(f"BYDAY={','.join(day_name[it][:2] for it in self.weekdays)}")
        if self.monthday:  # The 31st of a shorter month is its last day.
            parts.append(f"BYMONTHDAY={self.monthday},-1;BYSETPOS=1")
        return cast(rrule.rrule, rrule.rrulestr(";".join(filter(None, parts)), dtstart=start))

    @property
    def repeats(self) -> str | None:
        if self.unit is None:
            return None
        every = f"every {self.unit}" if self.interval == 1 else f"every {self.interval} {self.unit}s"
        if self.weekdays:
            named = " and ".join(day_name[it] for it in self.weekdays)
            days = "weekday" if self.weekdays == [0, 1, 2, 3, 4] else named
            every = f"every {days}" if self.interval == 1 else f"{every} on {days}"
        every += f" on day {self.monthday}" if self.monthday else ""
        if self.wall and self.unit == "year" and not self.limits:
            every += f" on {self.wall.day} {self.wall:%B}"
        every += "".join(map(_limit_in_words, self.limits.split(";"))) if self.limits else ""
        if self.wall and self.unit not in ("minute", "hour") and not re.search("HOUR|MINUTE", self.limits):
            every += f" at {self.wall:%H:%M}"
        last = self.until.astimezone(zone_named(self.zone)) if self.until else None
        return every + (f" until {last.day} {last:%B %Y %H:%M}" if last else "")

    @property
    def in_words(self) -> str:
        first = f"on {written(self.first, self.zone)}"
        if self.limits and (second := self.after(self.first)):
            first += f", then on {written(second, self.zone)}"
        return f"{self.repeats}, first {first}" if self.repeats else first


def _limit_in_words(limit: str) -> str:
    """Put one BY part of a rule in words, or show it as written if it has no plain wording."""
    name, _, values = limit.partition("=")
    if name == "BYDAY" and all(found := [re.fullmatch(r"(-1|[1-4]|)(\w\w)", it) for it in values.split(",")]):
        days = {day[:2].upper(): day for day in day_name}
        return " on " + " and ".join(_PLACES[it[1]] + days[it[2]] for it in found if it)
    lead = {"BYMONTH": "in month", "BYMONTHDAY": "on day", "BYHOUR": "in hour", "BYMINUTE": "at minute"}
    return f" {lead[name]} {values}" if name in lead and "-" not in values else f" ({limit})"
