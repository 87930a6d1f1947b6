"""The exact grammar of a time, such as "in 2 hours" or "every Monday at 7am". It reads all or nothing."""

import re
from calendar import day_name, month_name
from collections.abc import Iterator
from functools import cache

from kaiverse.language.quoting import mask

Pieces = dict[str, re.Match[str]]
"""The matched parts of a time, by kind ("day", "clock" and so on). No kind occurs twice."""

MAX_CHARS = 120

_ONES = "one|two|three|four|five|six|seven|eight|nine"
_HOURS = f"{_ONES}|ten|eleven|twelve"
NUMBER = (
    rf"(?:\d{{1,4}}(?:\.\d\d?)?|(?:twen|thir|for|fif|six|seven|eigh|nine)ty(?:[ -](?:{_ONES}))?"
    rf"|(?:thir|four|fif|six|seven|eigh|nine)teen|{_HOURS})"
)
_UNIT = r"(?:sec(?:ond)?s?|min(?:ute)?s?|h(?:ou)?rs?|days?|weeks?|fortnights?|months?|years?|[hm](?![a-z]))"
LENGTH = (
    rf"(?:(half an?|(?:a )?quarter of an|a couple(?: of)?|an?(?= )|{NUMBER})( and a half)? ?({_UNIT})"
    r"( and a half)?)"
)
_LENGTHS = rf"{LENGTH}(?:,? ?(?:and )?{LENGTH}){{0,2}}"
WEEKDAY = rf"(?:{'|'.join(day_name)}|mon|tues?|weds?|thu(?:rs?)?|fri|sat|sun)"
_WEEKDAYS = rf"{WEEKDAY}s?(?:(?:,? and |, ?| ?[&/] ?| to | through ){WEEKDAY}s?){{0,6}}"
MONTH = rf"(?:{'|'.join(month_name[1:])}|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)"
_NTH = r"(?:st|nd|rd|th)"
_DATE = (
    rf"(?:\d{{4}}-\d\d-\d\dT?|(?:{WEEKDAY},? )?(?:(?:the )?\d\d?{_NTH}? (?:of )?{MONTH}"
    rf"|{MONTH} (?:the )?\d\d?{_NTH}?)(?![\w:])(?:,? 20\d\d)?|the \d\d?{_NTH})"
)
_DAY = rf"(?:(?:the )?day after tomorrow|tomorrow|tmrw?|today|{_DATE}|(?:(?:this|next|coming) )?{WEEKDAY})"
_PART = r"(?:morning|afternoon|evening|night)"
_MERIDIEM = r"[ap]\.?m\b\.?"
_GRAMMAR = {
    "repeat": (
        rf"(?:(?:every|each|once an?) (?:(?P<interval>other|{NUMBER}|half(?: an)?) ?)?"
        rf"(?P<unit>week ?days?|work(?:ing)? ?days?|weekends?|{_WEEKDAYS}|{_UNIT}|(?={_PART}))"
        rf"|(?:on )?(?P<days>weekdays|weekends|(?={WEEKDAY}s\b){_WEEKDAYS})"
        r"|(?P<adverb>everyday|hourly|daily|nightly|weekly|fortnightly|monthly|yearly|annually))"
    ),
    "delay": rf"(?:(?:in|after) (?:about )?{_LENGTHS}(?:'?s? time| from now)?|{_LENGTHS} from now|next week)",
    "day": rf"(?P<start>(?:starting|from) )?(?:on )?(?P<day>{_DAY})(?: of(?= (?:every|each) month))?",
    "clock": (
        rf"(?:(?:at |@ ?|around )|(?=noon|midday|midnight|\d\d?:\d\d"
        rf"|(?:\d\d?(?:\.\d\d)?|{_HOURS}) ?(?:{_MERIDIEM}|o'?clock)))"
        r"(?:(?P<named>(?:12 )?(?:noon|midday|midnight))|(?:(?P<past>half past|(?:a )?quarter (?:past|to)) )?"
        rf"(?P<hour>[01]?\d|2[0-3]|{_HOURS})(?:[:.](?P<minute>[0-5]\d)(?::00)?"
        r"| (?P<spelt>fifteen|thirty|forty[ -]five))?"
        rf"(?: ?o'?clock)?(?: ?(?P<meridiem>{_MERIDIEM}))?)"
    ),
    "part": rf"(?:(?P<today>this |to(?=night))|in the |at )?(?P<part>{_PART})",
    "end": rf"(?:for (?:the next )?{_LENGTHS}|(?:until|till) (?P<day>{_DAY}))",
    "zone": (
        r"(?:in )?\(?(?P<zone>(?:UTC|GMT)(?: ?[+-]\d\d?(?::?[0-5]\d)?)?|[CEMPB][SD]T|CES?T|[A-Z]+/[A-Z_/]+"
        r"|(?:(?:new|los|hong) )?[A-Z]+(?= time))(?: time)?\)?"
    ),
}
_HINT = re.compile(
    r"\d|day|night|noon|morning|evening|morrow|tmr|min|hour|week|month|year|ly\b|every|each|at "
)
_GAP = re.compile(r"[ ,]*")


@cache
def _patterns() -> dict[str, re.Pattern[str]]:
    end = r"(?:(?<=\dT)|(?![\w'/%°-]|[.:]\w)|(?<= )(?=\w))"
    return {kind: re.compile(f"(?:{rule}){end}", re.IGNORECASE) for kind, rule in _GRAMMAR.items()}


def leading(text: str, start: int = 0) -> tuple[Pieces, int]:
    """The pieces that follow each other from this place, and where they end."""
    masked, pieces, end = mask(text).replace("’", "'"), Pieces(), start
    while True:
        at = end + len(_GAP.findall(masked, end)[0])
        found = ((kind, it.match(masked, at)) for kind, it in _patterns().items() if kind not in pieces)
        kind, piece = next(((kind, piece) for kind, piece in found if piece), ("", None))
        if piece is None:
            return pieces, end
        pieces[kind], end = piece, piece.end()


def trailing(text: str) -> Iterator[tuple[Pieces, int]]:
    """Each run of pieces that ends the text, with where it starts. The longest is first."""
    near = max(len(text) - MAX_CHARS, 0)
    if not _HINT.search(text[near:].lower()):
        return
    for gap in re.finditer(r"[ ,]+", text[near:]):
        pieces, end = leading(text, near + gap.end())
        if pieces and end == len(text):
            yield pieces, near + gap.start()
