"""Relative dates in what someone said, pinned to the day on which they said it."""

import re
from calendar import day_name, month_name
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from functools import lru_cache

_MAY_HOLD_ONE = re.compile(r"day|week|month|year|morrow|night|this (?:morn|aftern|even)", re.IGNORECASE)
"""A quick test that spares most sentences the date parser, which takes 10 ms."""
NAMED_DAY = re.compile(
    r"\b(?:(?:day (?P<beyond>before|after) )?(?P<near>yesterday|today|tomorrow)"
    rf"|(?:(?P<which>next|this|last) )?(?P<name>{'|'.join(day_name)}|weekend))\b",
    re.IGNORECASE,
)
_TOMORROW = re.compile(r"\b(?:tmrw?|tmrow|tomoz|2moro|tom+or+ow)\b", re.IGNORECASE)
_AFTER_A_FIGURE = re.compile(r"\b(\d[\w:]*) (yesterday|today|tomorrow)\b(?!['’])", re.IGNORECASE)
"""The parser takes the figure of "she turned 4 yesterday" for part of the date, and then finds none."""
_OFFSETS = {"yesterday": -1, "today": 0, "tomorrow": 1}
_MONTHS = "|".join(month_name[1:])
_CALENDAR = re.compile(
    rf"\b(?:\d\d?(?:st|nd|rd|th)? (?:of )?(?:{_MONTHS})|(?:{_MONTHS}) \d\d?(?:st|nd|rd|th)?\b)"
    rf"(?:,? \d{{4}})?",
    re.IGNORECASE,
)


def written(day: date) -> str:
    return f"{day.day} {day:%B} {day.year}"


@lru_cache(maxsize=2048)
def pinned(text: str, said_on: date) -> str:
    """Replace relative dates: "tomorrow" becomes "Tuesday 2 March 2027". Ambiguous ones are left alone."""
    text = _TOMORROW.sub("tomorrow", text)
    if not _MAY_HOLD_ONE.search(text):
        return text
    text = _AFTER_A_FIGURE.sub(
        lambda found: f"{found[1]} on {_full(said_on + timedelta(_OFFSETS[found[2].casefold()]))}", text
    )
    for words, day in dict(_relative(text, said_on)).items():
        text = _pin(text, words, day)

    def put(found: re.Match[str]) -> str:
        day = day_meant(found, said_on)
        return f"{found[0]} ({written(day)})" if found["name"].lower() == "weekend" else _full(day)

    return NAMED_DAY.sub(lambda found: put(found) if found["which"] else found[0], text)


def day_meant(found: re.Match[str], today: date, *, past: bool = False) -> date:
    """Return the date of a `NAMED_DAY` match. "Friday", or "this Friday" with `past`, is the latest one."""
    if found["near"]:
        return today + timedelta(_OFFSETS[found["near"].lower()] * (2 if found["beyond"] else 1))
    which, name = (found["which"] or "").lower(), found["name"].title()
    if name == "Weekend":  # Use its Saturday. On a Sunday, "this weekend" is the one that is ending.
        today, name = today - timedelta(today.weekday() == 6), "Saturday"
        today += timedelta((5 - today.weekday()) * (which == "next"))
    first = {"last": -7, "this": -6 if past else 0, "next": 1}.get(which, -6)
    days = (today + timedelta(first + offset) for offset in range(7))
    return next(day for day in days if day_name[day.weekday()] == name)


def day_named(text: str, today: date) -> tuple[str, date] | None:
    """The words and the day of a past calendar date, such as "3 May"."""
    found = _CALENDAR.search(text)
    day = _parsed(found[0], today + timedelta(1), "past") if found else None
    return (found[0], day) if found and day else None


def _relative(text: str, said_on: date) -> Iterator[tuple[str, date]]:
    from dateparser.search import search_dates

    base = datetime.combine(said_on, time(12))
    found = search_dates(text, ["en"], {"RELATIVE_BASE": base, "PARSERS": ["relative-time"]})
    for words, *_ in found or ():
        # A plain duration, as in "35 years old", parses differently for past and future, so it is skipped.
        day = _parsed(words, said_on, "past")
        if day and day == _parsed(words, said_on, "future") and _MAY_HOLD_ONE.search(words):
            yield re.sub(r"(?i) at \d.*|,? and$", "", words).strip(" ,."), day


def _parsed(words: str, today: date, towards: str) -> date | None:
    import dateparser

    settings = {"RELATIVE_BASE": datetime.combine(today, time()), "PREFER_DATES_FROM": towards}
    moment = dateparser.parse(words, languages=["en"], settings=settings)
    return moment.date() if moment else None


def _pin(text: str, words: str, day: date) -> str:
    """Replace a word such as "tomorrow" with the date. After any other wording, add the date in brackets."""
    units = {"year": f"{day.year}", "month": f"{day:%B} {day.year}", "week": f"around {written(day)}"}
    note = next((said for unit, said in units.items() if unit in words.lower()), written(day))

    def put(found: re.Match[str]) -> str:
        alone = words.isalpha() and words.lower().endswith(("day", "morrow")) and not found[1]
        return _full(day) if alone else f"{found[0]} ({note})"

    return re.sub(rf"\b{re.escape(words)}\b(['’]s)?", put, text)


def _full(day: date) -> str:
    return f"{day:%A} {written(day)}"
