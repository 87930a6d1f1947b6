"""Read an RFC 5545 recurrence rule, with which a model can express any repeat."""

import re
from datetime import datetime, timedelta
from itertools import islice

from dateutil.parser import isoparse

from kaiverse.base.errors import InputError
from kaiverse.planning.later.timetable import FREQUENCIES, Timetable, instant, zone_named

MAX_COUNT = 1_000
_PART = re.compile(
    r"FREQ=\w+|(?:INTERVAL|COUNT)=[1-9]\d{0,3}|UNTIL=[\dTZ:+-]+|WKST=\w\w"
    r"|BY(?:DAY|MONTH|MONTHDAY|YEARDAY|WEEKNO|SETPOS|HOUR|MINUTE)=[\w,+-]{1,100}"
)
_LAST_CYCLE = 7_600
"""Years to add when testing a rule. The calendar repeats every 400, and dateutil searches up to 9999."""


def by_rule(rule: str, wall: datetime, zone: str, now: datetime) -> Timetable:
    """Build the timetable of a rule that starts at the local time `wall` in the zone."""
    parts = _parts(rule)
    frequency, count, until = parts.pop("FREQ"), int(parts.pop("COUNT", 0)), parts.pop("UNTIL", "")
    if not (unit := next((it for it, name in FREQUENCIES.items() if name == frequency), None)):
        raise InputError(f"FREQ must be one of {', '.join(FREQUENCIES.values())}.")
    if count > MAX_COUNT:
        raise InputError(f"COUNT can be {MAX_COUNT} at most. Use UNTIL.")
    table = Timetable(first=now, zone=zone, unit=unit, wall=wall, interval=int(parts.pop("INTERVAL", 1)))
    table.limits = ";".join(map("=".join, parts.items()))
    try:
        if next(iter(table.rule(wall.replace(year=wall.year + _LAST_CYCLE))), None) is None:
            raise ValueError("no date fits it")
        if count:
            table.until = instant(list(islice(table.rule(wall), count))[-1], zone_named(zone))
        elif until:
            last = isoparse(until) + timedelta(hours=23, minutes=59) * ("T" not in until)
            table.until = last if last.tzinfo else instant(last, zone_named(zone))
    except (ValueError, IndexError, TypeError) as error:
        raise InputError(f"I cannot use the rule “{rule}”: {error}.") from None
    table.first = table.repeat_after(now) or now
    return table


def _parts(rule: str) -> dict[str, str]:
    said = [it for it in rule.upper().split(";") if it and it != "BYSECOND=0"]
    if wrong := [it for it in said if not _PART.fullmatch(it)]:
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
