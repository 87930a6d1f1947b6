"""Time zones, and the timetable of something that happens once or repeats by the clock of one zone."""

import re
from calendar import day_name
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache
from itertools import islice
from typing import Literal, Self, cast
from zoneinfo import ZoneInfo, available_timezones

from dateutil import rrule
from dateutil.parser import isoparse
from pydantic import AwareDatetime, BaseModel, NaiveDatetime

from kaiverse.base.errors import InputError

Unit = Literal["minute", "hour", "day", "week", "month", "year"]
FREQUENCIES: dict[Unit, str] = {
    "minute": "MINUTELY",
    "hour": "HOURLY",
    "day": "DAILY",
    "week": "WEEKLY",
    "month": "MONTHLY",
    "year": "YEARLY",
}
UNITS = list(FREQUENCIES)
MAX_COUNT = 1_000
_RULE_PART = re.compile(
    r"FREQ=\w+|(?:INTERVAL|COUNT)=[1-9]\d{0,3}|UNTIL=[\dTZ:+-]+|WKST=\w\w"
    r"|BY(?:DAY|MONTH|MONTHDAY|YEARDAY|WEEKNO|SETPOS|HOUR|MINUTE)=[\w,+-]{1,100}"
)
_LAST_CYCLE = 7_600
"""Years to add when testing a rule. The calendar repeats every 400, and dateutil searches up to 9999."""
_PLACES = {"": "", "-1": "the last ", "1": "the 1st ", "2": "the 2nd ", "3": "the 3rd ", "4": "the 4th "}


def zone_named(name: str) -> tzinfo:
    """Return the zone for an IANA name, or for an offset such as "UTC+02:00"."""
    offset = datetime.strptime(name, "UTC%z").tzinfo if name.startswith(("UTC+", "UTC-")) else None
    return offset or ZoneInfo(name)


@cache
def _zones() -> dict[str, str]:
    """Map names and cities to zones. "EST" is left out, as people say it in summer too."""
    names = sorted(name for name in available_timezones() if "/" in name and not name.startswith("Etc"))
    cities = {name.rpartition("/")[2].replace("_", " ").lower(): name for name in names}
    return cities | {name.lower(): name for name in names} | {"utc": "UTC", "gmt": "UTC", "z": "UTC"}


def zone_said(said: str, own_zone: str) -> str:
    """Return the name of the zone that a user means by a city, an IANA name, an offset or "local"."""
    if offset := re.fullmatch(r"(?:UTC|GMT)? ?([+-])(\d\d??):?(\d\d)?", said, re.IGNORECASE):
        ahead = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return str(timezone(ahead if offset[1] == "+" else -ahead))
    if said.lower() in ("local", "your"):
        return own_zone
    if said.lower() not in _zones():
        raise InputError(f"I do not know the time zone “{said}”. Name a city, as in “New York time”.")
    return _zones()[said.lower()]


def to_utc(wall: datetime, zone: tzinfo) -> datetime:
    """Convert a local time to UTC. A skipped time moves an hour later, and a repeated one occurs once."""
    return wall.replace(tzinfo=zone, fold=0).astimezone(UTC)


def written_moment(moment: datetime, zone: str) -> str:
    local = moment.astimezone(zone_named(zone))
    return f"{local:%A} {local.day} {local:%B %Y} at {local:%H:%M} ({zone})"


class Timetable(BaseModel):
    """The times at which a job falls due. It is stored with the job, so its fields must keep their names."""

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

    @classmethod
    def from_rule(cls, rule: str, wall: datetime, zone: str, now: datetime) -> Self:
        """Build the timetable of an RFC 5545 rule that starts at the local time `wall` in the zone."""
        parts = _rule_parts(rule)
        frequency, count, until = parts.pop("FREQ"), int(parts.pop("COUNT", 0)), parts.pop("UNTIL", "")
        if not (unit := next((it for it, name in FREQUENCIES.items() if name == frequency), None)):
            raise InputError(f"FREQ must be one of {', '.join(FREQUENCIES.values())}.")
        if count > MAX_COUNT:
            raise InputError(f"COUNT can be {MAX_COUNT} at most. Use UNTIL.")
        table = cls(first=now, zone=zone, unit=unit, wall=wall, interval=int(parts.pop("INTERVAL", 1)))
        table.limits = ";".join(map("=".join, parts.items()))
        try:
            if next(iter(table.rule(wall.replace(year=wall.year + _LAST_CYCLE))), None) is None:
                raise ValueError("no date fits it")
            if count:
                table.until = to_utc(list(islice(table.rule(wall), count))[-1], zone_named(zone))
            elif until:
                last = isoparse(until) + timedelta(hours=23, minutes=59) * ("T" not in until)
                table.until = last if last.tzinfo else to_utc(last, zone_named(zone))
        except (ValueError, IndexError, TypeError) as error:
            raise InputError(f"I cannot use the rule “{rule}”: {error}.") from None
        table.first = table.repeat_after(now) or now
        return table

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
        return next((at for wall in walls if (at := to_utc(wall, zone)) > moment), None)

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
        first = f"on {written_moment(self.first, self.zone)}"
        if self.limits and (second := self.after(self.first)):
            first += f", then on {written_moment(second, self.zone)}"
        return f"{self.repeats}, first {first}" if self.repeats else first


def _rule_parts(rule: str) -> dict[str, str]:
    said = [it for it in rule.upper().split(";") if it and it != "BYSECOND=0"]
    if wrong := [it for it in said if not _RULE_PART.fullmatch(it)]:
        raise InputError(f"I cannot use “{wrong[0]}” in a rule.")
    parts = dict(it.split("=") for it in said)
    if len(parts) < len(said) or {"COUNT", "UNTIL"} <= parts.keys():
        raise InputError("A rule has each part once, and not both COUNT and UNTIL.")
    frequency = parts["FREQ"]
    # dateutil would silently drop the number in "-1FR" here, and other parts can make it search for hours.
    if frequency not in ("MONTHLY", "YEARLY") and re.search(r"\d", parts.get("BYDAY", "")):
        raise InputError("A number in BYDAY needs FREQ=MONTHLY or FREQ=YEARLY.")
    if frequency in ("MINUTELY", "HOURLY") and re.search("BY(?!DAY|HOUR|MINUTE)", " ".join(parts)):
        raise InputError(f"FREQ={frequency} takes only BYDAY, BYHOUR and BYMINUTE.")
    return parts


def _limit_in_words(limit: str) -> str:
    """Put one BY part of a rule in words, or show it as written if it has no plain wording."""
    name, _, values = limit.partition("=")
    if name == "BYDAY" and all(found := [re.fullmatch(r"(-1|[1-4]|)(\w\w)", it) for it in values.split(",")]):
        days = {day[:2].upper(): day for day in day_name}
        return " on " + " and ".join(_PLACES[it[1]] + days[it[2]] for it in found if it)
    lead = {"BYMONTH": "in month", "BYMONTHDAY": "on day", "BYHOUR": "in hour", "BYMINUTE": "at minute"}
    return f" {lead[name]} {values}" if name in lead and "-" not in values else f" ({limit})"
