"""The grammar of dates and times, and the days, hours and lengths that its words stand for."""

import re
from calendar import day_abbr, day_name, month_abbr, month_name
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache

from dateutil.relativedelta import relativedelta
from text_to_num import text2num

from kaiverse.base.errors import InputError
from kaiverse.language.dates.timetable import UNITS, Unit
from kaiverse.language.text import STOP_WORDS

_ONES = "one|two|three|four|five|six|seven|eight|nine"
_HOURS = f"{_ONES}|ten|eleven|twelve"
NUMBER = (
    rf"(?:\d{{1,4}}(?:\.\d\d?)?|(?:twen|thir|for|fif|six|seven|eigh|nine)ty(?:[ -](?:{_ONES}))?"
    rf"|(?:thir|four|fif|six|seven|eigh|nine)teen|{_HOURS})"
)
_UNIT = r"(?:sec(?:ond)?s?|min(?:ute)?s?|h(?:ou)?rs?|days?|weeks?|fortnights?|months?|years?|[hm](?![a-z]))"
_LENGTH = (
    rf"(?:(half an?|(?:a )?quarter of an|(?:a )?couple(?: of)?|(?:a )?few|an?(?= )|{NUMBER})( and a half)?"
    rf" ?({_UNIT})( and a half)?)"
)
_LENGTHS = rf"{_LENGTH}(?:,? ?(?:and )?{_LENGTH}){{0,2}}"
WEEKDAY = rf"(?:{'|'.join(day_name)}|mon|tues?|weds?|thu(?:rs?)?|fri|sat|sun)"
_WEEKDAYS = rf"{WEEKDAY}s?(?:(?:,? and |, ?| ?[&/] ?| to | through ){WEEKDAY}s?){{0,6}}"
MONTH = rf"(?:{'|'.join(month_name[1:])}|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)"
_NTH = r"(?:st|nd|rd|th)"
_DATE = (
    rf"(?:\d{{4}}[-/]\d\d?[-/]\d\d?T?|\d\d?[-/.]\d\d?[-/.]\d{{4}}"
    rf"|(?:{WEEKDAY},? )?(?:(?:the )?\d\d?{_NTH}? (?:of )?{MONTH}|{MONTH}\.? (?:the )?\d\d?{_NTH}?)"
    rf"(?![\w:])(?:,? (?:1[5-9]|2[01])\d\d)?|the \d\d?{_NTH})"
)
_DAY = (
    r"(?:(?:the )?day (?:after tomorrow|before yesterday)|yesterday|today|tom+or+ow|tmrw?"
    rf"|{_DATE}|(?:(?:this|next|coming|last) )?{WEEKDAY})"
)
_PART = r"(?:morning|afternoon|evening|night)"
_MERIDIEM = r"[ap](?:\.m\.?|m\b)"
_GRAMMAR = {
    "repeat": (
        rf"(?:(?:every|each|once an?) (?:(?P<interval>other|{NUMBER}|half(?: an)?) ?)?"
        rf"(?P<unit>week ?days?|work(?:ing)? ?days?|weekends?|{_WEEKDAYS}|{_UNIT}|(?={_PART}))"
        rf"|(?:on )?(?P<days>weekdays|weekends|(?={WEEKDAY}s\b){_WEEKDAYS})"
        r"|(?P<adverb>everyday|hourly|daily|nightly|weekly|fortnightly|monthly|yearly|annually))"
    ),
    "delay": (
        rf"(?:(?:in|after) (?:about )?{_LENGTHS}(?:['’]?s? time| from now)?"
        rf"|{_LENGTHS} (?:from now|(?P<ago>ago|back|earlier)))"
    ),
    "recent": rf"(?:(?:the last|(?:the )?past) (?:{_LENGTHS}|{_UNIT})|last (?:{_LENGTHS}|hour))",
    "calendar": r"(?:(?P<which>this|next|last) |the (?=weekend))(?P<unit>weekend|week|month|year)",
    "day": rf"(?P<start>(?:starting|from) )?(?:on )?(?P<day>{_DAY})(?: of(?= (?:every|each) month))?",
    "clock": (
        rf"(?:(?:at |@ ?|around )|(?=noon|midday|midnight|\d\d?:\d\d"
        rf"|(?:\d\d?(?:\.\d\d)?|{_HOURS}) ?(?:{_MERIDIEM}|o['’]?clock)))"
        r"(?:(?P<named>(?:12 )?(?:noon|midday|midnight))|(?:(?P<past>half past|(?:a )?quarter (?:past|to)) )?"
        rf"(?P<hour>[01]?\d|2[0-3]|{_HOURS})(?:[:.](?P<minute>[0-5]\d)(?::00)?"
        r"| (?P<spelt>fifteen|thirty|forty[ -]five))?"
        rf"(?P<sharp> ?o['’]?clock)?(?: ?(?P<meridiem>{_MERIDIEM}))?)"
    ),
    "part": (
        rf"(?:(?P<today>this |to(?=night))|(?P<last>(?:last |over)(?=night))|in the |at )?(?P<part>{_PART})"
    ),
    "end": rf"(?:for (?:the next )?{_LENGTHS}|(?:until|till) (?P<day>{_DAY}))",
    "zone": (
        r"(?:in )?\(?(?P<zone>(?:UTC|GMT)(?: ?[+-]\d\d?(?::?[0-5]\d)?)?|[CEMPB][SD]T|CES?T|[A-Z]+/[A-Z_/]+"
        r"|(?<=:\d\d)(?:Z|\+\d\d:\d\d)|(?:(?:new|los|hong) )?[A-Z]+(?= time))(?: time)?\)?"
    ),
}
_WORD_END = r"(?:(?<=\dT)|(?![\w/%°-]|['’](?!s\b)|[.:]\w)|(?<=:\d\d)(?=Z\b)|(?<= )(?=\w))"
_WORD_START = re.compile(r"(?<![\w/.:$£€-])[\w@]")
_GAP = re.compile(r"[ ,]*")
_AMOUNTS = {"half": 0.5, "quarter": 0.25, "couple": 2, "few": 3, "other": 2, "a": 1, "an": 1}
_MINUTES_PAST = {"half past": 30, "quarter past": 15, "quarter to": -15}


@dataclass(frozen=True)
class TimePhrase:
    """A run of words that names a time. `text` includes its preposition, as in "on Friday at 9am"."""

    text: str
    start: int
    end: int
    pieces: dict[str, re.Match[str]]
    """Its matched pieces by kind, such as "day", "clock" or "repeat". No kind occurs twice."""

    def has(self, *kinds: str) -> bool:
        """Return whether it has a piece of any of these kinds."""
        return not self.pieces.keys().isdisjoint(kinds)

    def word(self, kind: str, group: str | int = 0) -> str:
        """Return one group of a piece in lower case, or "" if either is absent."""
        return (self.pieces[kind][group] or "").lower() if kind in self.pieces else ""

    @property
    def part_of_day(self) -> str:
        return self.word("part", "part") or ("night" if self.word("repeat") == "nightly" else "")

    def times_of_day(self) -> list[timedelta]:
        """Return what the clock time may mean, the likeliest first. "At 5" gives 17:00 and 05:00.

        Each is counted from midnight, so one o'clock at night is 25 hours.
        """
        if not (clock := self.pieces.get("clock")):
            return []
        if clock["named"]:
            return [timedelta(hours=24 if "night" in clock["named"].lower() else 12)]
        hour, part = int(number(clock["hour"])), self.part_of_day
        minutes = number(clock["minute"] or clock["spelt"] or "0")
        minutes += _MINUTES_PAST.get(self.word("clock", "past").removeprefix("a "), 0)
        if meridiem := self.word("clock", "meridiem"):
            hour = hour % 12 + (12 if meridiem[0] == "p" or hour > 12 else 0)
            hours = [hour + 24 if part == "night" and hour < 5 else hour]
        elif hour > 12 or clock["hour"][0] == "0":
            hours = [hour]
        elif part:
            small_hours = part == "night" and hour % 12 < 5
            hours = [hour % 12 + (24 if small_hours else 0 if part == "morning" else 12)]
        else:
            hours = [hour + 12, hour] if hour < 7 else [hour, hour + 12]
        return [timedelta(hours=it, minutes=minutes) for it in hours]

    @property
    def hour_is_certain(self) -> bool:
        """Whether the clock time has one meaning. "10:30" is taken to be on the 24-hour clock."""
        times = self.times_of_day()
        return len(times) == 1 or bool(self.word("clock", "minute") and min(times) >= timedelta(hours=10))


@cache
def _patterns() -> dict[str, re.Pattern[str]]:
    return {kind: re.compile(f"(?:{rule}){_WORD_END}", re.IGNORECASE) for kind, rule in _GRAMMAR.items()}


def time_at(text: str, start: int = 0) -> TimePhrase | None:
    """Return the longest time phrase that begins exactly at this place in the text."""
    end = start
    pieces: dict[str, re.Match[str]] = {}
    while True:
        at = end + len(_GAP.findall(text[end : end + 4])[0]) if pieces else start
        # "What time" is no zone, and "for an hour" ends only a repeat.
        allowed = {"zone": bool(pieces), "end": "repeat" in pieces}
        for kind, pattern in _patterns().items():
            if kind not in pieces and allowed.get(kind, True) and (piece := pattern.match(text, at)):
                pieces[kind], end = piece, piece.end()
                break
        else:
            return TimePhrase(text[start:end], start, end, pieces) if pieces else None


def find_times(text: str) -> list[TimePhrase]:
    """Return every date and time in running text, in order."""
    found: list[TimePhrase] = []
    for word in _WORD_START.finditer(text):
        if found and word.start() < found[-1].end:
            continue
        if (phrase := time_at(text, word.start())) and not _is_ordinary_english(phrase, text):
            found.append(phrase)
    return found


def _is_ordinary_english(phrase: TimePhrase, text: str) -> bool:
    """Tell "the sun", "good night", "at one point" and "the 3rd floor" from the times that they look like."""
    if phrase.text.lower() in ("sat", "sun", "wed", "mon"):
        return True
    if (
        phrase.word("part") == phrase.text.lower()
        and text[max(phrase.start - 5, 0) : phrase.start].lower() == "good "
    ):
        return True
    following = re.match(r" ([a-z]+)", text[phrase.end : phrase.end + 20], re.IGNORECASE)
    figure = re.fullmatch(rf"(?:at|around) {NUMBER}|(?:\w+ )?the \d+{_NTH}", phrase.text, re.IGNORECASE)
    return bool(figure and following and following[1].lower() not in STOP_WORDS)


def without_times(text: str) -> str:
    """Return the text with its dates and times left out."""
    for phrase in reversed(find_times(text)):
        text = text[: phrase.start] + text[phrase.end :]
    return " ".join(text.split())


def number(said: str) -> float:
    named = [_AMOUNTS[word] for word in _AMOUNTS if word in said.lower().split()]
    return named[0] if named else float(said if said[0].isdigit() else text2num(said.lower(), "en"))


def unit_named(said: str) -> tuple[Unit, float]:
    """Return a unit and how many of it the word means: a fortnight is two weeks."""
    said = said.lower()
    if said[0] in "sf":
        return ("minute", 1 / 60) if said[0] == "s" else ("week", 2)
    return next(it for it in UNITS if it.startswith("mo" if said.startswith("mo") else said[0])), 1


def lengths_in(said: str) -> list[tuple[Unit, float]]:
    """Return each unit of a duration with its count. "The last hour" has no number, and counts one."""
    found = re.findall(_LENGTH, said, re.IGNORECASE) or [("1", "", said.split()[-1], "")]
    lengths = []
    for amount, half, name, half_after in found:
        unit, size = unit_named(name)
        lengths.append((unit, (number(amount) + (0.5 if half or half_after else 0)) * size))
    return lengths


def duration(said: str) -> relativedelta:
    """Return a duration. Raises ValueError for a fraction of a month or year."""
    parts = (relativedelta(**{f"{unit}s": count}) for unit, count in lengths_in(said))  # type: ignore[arg-type]
    return sum(parts, relativedelta())


def is_whole_days(said: str) -> bool:
    """Return whether a duration counts days on the calendar, which keep the hour when the clocks change."""
    return all(unit not in ("minute", "hour") and count == int(count) for unit, count in lengths_in(said))


def weekdays_in(said: str) -> list[int]:
    said = said.lower()
    if said.startswith("w") and not said.startswith("wed"):
        return [5, 6] if "end" in said else [0, 1, 2, 3, 4]
    days = [list(day_abbr).index(it[:3].title()) for it in re.findall(WEEKDAY, said, re.IGNORECASE)]
    if re.search(" to | through ", said):
        days = [(days[0] + step) % 7 for step in range((days[-1] - days[0]) % 7 + 1)]
    return sorted(set(days))


def days_named(said: str, today: date, *, past: bool = False, day_first: bool | None = None) -> list[date]:
    """Return the days that the words of a "day" piece may name, the nearest first.

    "Friday" and "3 May" are looked for from today onwards, or backwards with `past`. `day_first` says how to
    read 4/5/2027. Raises ValueError if there is no such day.
    """
    said, direction = said.lower(), -1 if past else 1
    numbers = [int(it) for it in re.findall(r"\d+", said)]
    weekday = re.search(rf"\b{WEEKDAY}\b", said, re.IGNORECASE)
    if len(numbers) == 3:
        return [_numeric_date(numbers, day_first)]
    if numbers:
        days = _calendar_days(said, numbers, today, direction)
        if weekday and days[0].weekday() != weekdays_in(weekday[0])[0]:
            raise InputError(f"{days[0].day} {days[0]:%B %Y} is a {days[0]:%A}. Which day do you mean?")
        return days
    if not weekday:
        offset = 0 if said == "today" else -1 if "yesterday" in said else 1
        return [today + timedelta(offset * 2 if " " in said else offset)]
    wanted = weekdays_in(weekday[0])[0]
    offsets = {
        "last": range(-7, 0),
        "next": range(1, 8),
        "coming": range(14),
        "this": range(-today.weekday(), 7 - today.weekday()) if past else range(14),
    }.get(said.split()[0], range(0, 14 * direction, direction))
    return [day for offset in offsets if (day := today + timedelta(offset)).weekday() == wanted]


def _numeric_date(numbers: list[int], day_first: bool | None) -> date:
    first, second, last = numbers
    if first > 31:
        return date(first, second, last)
    if day_first is None and first != second and max(first, second) <= 12:
        raise InputError(f"Which is the month in {first}/{second}/{last}? Please name it.")
    if first > 12 or (day_first and second <= 12):
        return date(last, second, first)
    return date(last, first, second)


def _calendar_days(said: str, numbers: list[int], today: date, direction: int) -> list[date]:
    days = []
    if month := re.search(rf"\b{MONTH}\b", said, re.IGNORECASE):
        # 29 February may be eight years away.
        for year in numbers[1:] or range(today.year, today.year + 9 * direction, direction):
            with suppress(ValueError):
                days.append(date(year, list(month_abbr).index(month[0][:3].title()), numbers[0]))
        days = [day for day in days if numbers[1:] or (day - today).days * direction >= 0]
    else:
        near = (today + timedelta(offset * direction) for offset in range(63))
        days = [day for day in near if day.day == numbers[0]]
    if not days:
        raise InputError("There is no such date.")
    return days
