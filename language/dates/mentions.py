"""Read the times that are mentioned in passing: in a question, in a stored fact, or as a tool's argument."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from functools import lru_cache

from dateutil.relativedelta import relativedelta

from kaiverse.language.dates import grammar
from kaiverse.language.dates.grammar import TimePhrase, find_times
from kaiverse.language.dates.timetable import zone_named, zone_said

ISO = "iso"
"""The pattern that asks `formatted` for ISO 8601 with an offset."""
DAY = timedelta(days=1)
_HOURS_OF = {"morning": (5, 12), "afternoon": (12, 18), "evening": (18, 24), "night": (21, 30)}
_RANGE = re.compile(r"\b(?:between|from) (\S+(?: [ap]\.?m\.?)?) (?:and|to|till|until) ", re.IGNORECASE)
_TENSE = re.compile(r"\b(?:(?P<past>was|were)|is|are|be) on $", re.IGNORECASE)


@dataclass(frozen=True)
class Period:
    """A stretch of time, or a moment if its ends are equal. Both are in UTC."""

    start: datetime
    end: datetime
    label: str
    """How a reply names it, such as "at 04:00" or "last night"."""


def written_day(day: date) -> str:
    return f"{day.day} {day:%B} {day.year}"


def day_name(day: date, today: date) -> str:
    """Name a day as one would today: "yesterday", "on Monday" or "on 3 May"."""
    days_ago = (today - day).days
    if abs(days_ago) <= 1:
        return ("tomorrow", "today", "yesterday")[days_ago + 1]
    if 0 < days_ago < 7:
        return f"on {day:%A}"
    return f"on {day.day} {day:%B}" if day.year == today.year else f"on {written_day(day)}"


def moment_name(moment: datetime, now: datetime) -> str:
    """Name a moment by the zone of `now`: "at 04:00", "at 23:10 yesterday" or "at 09:30 on Monday"."""
    local = moment.astimezone(now.tzinfo)
    return f"at {local:%H:%M} {day_name(local.date(), now.date())}".removesuffix(" today")


def period_in(text: str, now: datetime, *, coming: bool = False) -> Period | None:
    """Return the moment or stretch that a question is about, by the zone of `now`.

    Words that do not say which way they point, such as "at 4" or "on Monday", mean the latest such time, or
    the next one with `coming`.
    """
    between = _RANGE.search(text)
    opening = grammar.time_at(f"at {between[1]}") if between else None
    if between and opening:
        text = f"{text[: between.start()]}at {text[between.end() :]}"
    # The pieces may stand apart, as in "yesterday, where were you at 4?".
    pieces = {kind: piece for it in reversed(find_times(text)) for kind, piece in it.pieces.items()}
    phrase = TimePhrase(text, 0, len(text), pieces)
    with suppress(ValueError, OverflowError):
        stretch = None if phrase.has("repeat") else _stretch(phrase, now, past=not coming)
        if not phrase.has("clock"):
            return stretch
        end = _moment(phrase, now, stretch, past=not coming)
        if opening and opening.has("clock"):
            start = _moment(opening, end, None, past=True)
            return _period(start, end, f"between {start:%H:%M} and {moment_name(end, now)[3:]}")
        return _period(end, end, moment_name(end, now))
    return None


def _period(start: datetime, end: datetime, label: str) -> Period:
    return Period(start.astimezone(UTC), end.astimezone(UTC), label)


def _stretch(phrase: TimePhrase, now: datetime, *, past: bool) -> Period | None:
    today, delay = now.date(), phrase.word("delay")
    if recent := phrase.word("recent"):
        start = now.astimezone(UTC) - grammar.duration(recent)
        return _period(start, now, f"over the {recent.removeprefix('the ')}")
    if delay and not grammar.is_whole_days(delay):
        moment = now.astimezone(UTC) + _offset(phrase)
        return _period(moment, moment, delay)
    day = _day(phrase, today, past=past)
    if phrase.has("calendar") and not day:
        first, last = (
            datetime.combine(it, time(), now.tzinfo) for it in _calendar_stretch(phrase, today, past)
        )
        return _period(first, last, phrase.word("calendar").replace("the ", "at the "))
    midnight = datetime.combine(day or today, time(), now.tzinfo)
    if not (part := phrase.part_of_day):
        return _period(midnight, midnight + DAY, day_name(day, today)) if day else None
    start_hour, end_hour = (18, 30) if phrase.word("part") == "tonight" else _HOURS_OF[part]
    if past and not day and now.hour < start_hour:
        midnight -= DAY  # "Your evening", asked before it, is the last one.
    label = f"{day_name(midnight.date(), today)} {part}"
    label = {"yesterday night": "last night", "today night": "tonight"}.get(
        label, label.replace("today", "this")
    )
    return _period(midnight + timedelta(hours=start_hour), midnight + timedelta(hours=end_hour), label)


def _offset(phrase: TimePhrase) -> relativedelta:
    length = grammar.duration(phrase.word("delay"))
    return -length if phrase.word("delay", "ago") else length


def _day(
    phrase: TimePhrase, today: date, *, past: bool = False, day_first: bool | None = None
) -> date | None:
    """Return the one day that the phrase names, if it names one."""
    if said := phrase.word("day", "day"):
        if phrase.word("calendar", "unit") == "week" and said.isalpha():  # As in "Friday next week".
            today, past = _calendar_stretch(phrase, today, past)[0], False
        return grammar.days_named(said, today, past=past, day_first=day_first)[0]
    if phrase.has("delay"):
        return today + _offset(phrase) if grammar.is_whole_days(phrase.word("delay")) else None
    if phrase.word("part", "last"):
        return today - DAY
    return today if phrase.word("part", "today") else None


def _calendar_stretch(phrase: TimePhrase, today: date, past: bool) -> tuple[date, date]:
    """Return the first day of a week, weekend, month or year, and the day after its last."""
    which, unit = phrase.word("calendar", "which"), phrase.word("calendar", "unit")
    step = {"last": -1, "this": 0, "next": 1}.get(which, -1 if past and today.weekday() < 5 else 0)
    if unit == "year":
        return date(today.year + step, 1, 1), date(today.year + step + 1, 1, 1)
    if unit == "month":
        first = today + relativedelta(day=1, months=step)
        return first, first + relativedelta(months=1)
    monday = today + timedelta(7 * step - today.weekday())
    return monday + timedelta(5 if unit == "weekend" else 0), monday + 7 * DAY


def _moment(phrase: TimePhrase, now: datetime, within: Period | None, *, past: bool) -> datetime:
    """Return the clock time on the day on which the stretch begins, or else the nearest one to now."""
    days = [within.start.astimezone(now.tzinfo)] if within else [now - DAY, now, now + DAY]
    moments = [datetime.combine(day, time(), now.tzinfo) + at for day in days for at in phrase.times_of_day()]
    if past:
        return max((it for it in moments if it <= now), default=moments[0])
    return min((it for it in moments if it > now), default=moments[0])


@lru_cache(maxsize=2048)
def pinned(text: str, said_on: date) -> str:
    """Make the relative dates in a text absolute, so that it stays true when it is read on a later day.

    "Tomorrow" becomes "Tuesday 2 March 2027", and "next month" gains "(April 2027)". A date that could point
    either way is left alone.
    """
    for phrase in reversed(find_times(text)):
        with suppress(ValueError, OverflowError):
            text = text if phrase.has("repeat") else _pin(text, phrase, said_on)
    return text


def _pin(text: str, phrase: TimePhrase, today: date) -> str:
    said, before = phrase.word("day", "day"), text[max(phrase.start - 40, 0) : phrase.start].lower()
    # "The last Friday", "a year earlier" and "not seen in years" do not count from today.
    counts_from_elsewhere = re.search(r"\bthe $", before) or re.search(
        "^after|earlier|back", phrase.word("delay")
    )
    is_negated = phrase.word("delay").startswith("in") and re.search(r"n['’]t\b|\bnot\b|\bnever\b", before)
    if re.search(r"\d", said) or counts_from_elsewhere or is_negated:
        return text
    day, note = _day(phrase, today), ""
    if day and said:
        start, end = phrase.pieces["day"].span("day")
        before = text[max(start - 40, 0) : start]
        if re.fullmatch(grammar.WEEKDAY, said, re.IGNORECASE):
            # Only the verb tells which Monday "on Monday" is.
            if day != today and not phrase.has("calendar") and (tense := _TENSE.search(before)):
                note = written_day(day - 7 * DAY if tense["past"] else day)
        elif text[end : end + 1] in ("'", "’"):
            return f"{text[: end + 2]} ({written_day(day)}){text[end + 2 :]}"
        else:
            on = "on " if re.search(r"\d[\w:]* $", before) else ""
            return f"{text[:start]}{on}{day:%A} {written_day(day)}{text[end:]}"
    elif phrase.word("calendar", "which"):
        unit = phrase.word("calendar", "unit")
        near = today + {"last": -7, "next": 7}.get(phrase.word("calendar", "which"), 0) * DAY
        note = _to_the_nearest(unit, near if unit == "week" else _calendar_stretch(phrase, today, False)[0])
    elif day and phrase.word("part") != "overnight":
        note = _to_the_nearest(grammar.lengths_in(phrase.word("delay") or "day")[-1][0], day)
    end = phrase.end + (2 if text[phrase.end : phrase.end + 1] in ("'", "’") else 0)
    return f"{text[:end]} ({note}){text[end:]}" if note else text


def _to_the_nearest(unit: str, day: date) -> str:
    vague = {"year": str(day.year), "month": f"{day:%B} {day.year}", "week": f"around {written_day(day)}"}
    return vague.get(unit, written_day(day))


def formatted(text: str, pattern: str, now: datetime) -> str | None:
    """Write a date or time for a tool's argument, by a `strftime` pattern or `ISO`, in the zone of `now`.

    Returns None unless the whole text is one time that settles all that the pattern shows. "Next month" gives
    no day, and "at 7" no hour.
    """
    phrase = grammar.time_at(text := text.strip())
    if not phrase or phrase.end < len(text) or phrase.has("repeat", "recent"):
        return None
    needs_time, needs_day = (pattern == ISO or bool(re.search(it, pattern)) for it in ("%[HI]", "%[dmYy]"))
    with suppress(ValueError, OverflowError):
        if phrase.has("zone"):
            now = now.astimezone(zone_named(zone_said(phrase.pieces["zone"]["zone"], "UTC")))
        if phrase.has("delay") and not grammar.is_whole_days(phrase.word("delay")):
            moment = (now.astimezone(UTC) + _offset(phrase)).astimezone(now.tzinfo)
        else:
            day = _day(phrase, now.date(), day_first=pattern.startswith("%d"))
            vague = phrase.has("calendar") and not (day and phrase.word("calendar", "unit") == "week")
            if vague or (not phrase.hour_is_certain if needs_time else not day and needs_day):
                return None
            moment = datetime.combine(day or now.date(), time(), now.tzinfo)
            moment += phrase.times_of_day()[0] if needs_time else timedelta()
            moment += DAY if not day and moment <= now else timedelta()
        return moment.isoformat(timespec="seconds") if pattern == ISO else moment.strftime(pattern)
    return None
