"""Split a request for later into what to do and when, and find the words that put the time in doubt."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache, lru_cache

from kaiverse.base.errors import InputError
from kaiverse.language.dates import due_time, find_times, time_at
from kaiverse.language.dates.grammar import MONTH, NUMBER, WEEKDAY
from kaiverse.language.quoting import mask, unquote
from kaiverse.language.text import bundled
from kaiverse.tools import phrases

MAX_TIME_CHARS = 120
_REMIND = re.compile(
    r"\b(?:remind me|(?:(?:set|add|create|make|give|send|schedule)(?: up)?(?: me)?|i (?:need|want)) an? "
    r"reminder(?: for me)?|^reminder(?=:| to| for| in| at)"
    r"|(?:don['’]t|do not) let me forget(?= to))\b(?: for\b)?",
    re.IGNORECASE,
)
_JOINT = re.compile(r"[\s,-]*(?:(?P<word>to|that|about|of)\b(?! \d)|:(?!\d))[\s:]*", re.IGNORECASE)
_ANOTHER_CLAUSE = re.compile(r"(?:\b(?:and|then|not|never)|n['’]t|[.?!])[ ,]*$", re.IGNORECASE)
_WORD = re.compile(r"\w+(?:[:/.'’+-]\w+)*|,(?!.{0,200} and )|[;(]|[.!?–—-](?= )")
_CALENDAR_NAME = re.compile(
    rf"(?:{WEEKDAY}|{MONTH})s?|\d+(?:st|nd|rd|th|h|x)|[\d:.-]+[ap]\.?m|\d+[:/-]\d[\d:/-]*|20\d\d"
    r"|(?:utc|gmt).*|(?-i:[A-Z]{1,3}T)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class LaterRequest:
    what: str
    when: str
    """The words where the time stands. They may be missing, or impossible to read."""
    is_reminder: bool
    time_leads: bool
    doubtful: str = ""
    """The end of `what`, from the first word that may really be part of the time."""


@cache
def _listed(name: str) -> frozenset[str]:
    return frozenset(bundled("kaiverse.offline.later", "later.toml")["doubtful_words"][name].split())


def is_readable(when: str) -> bool:
    """Return whether every word is understood as a time, even one that has passed or does not exist."""
    try:
        return due_time(when, datetime.now(UTC), "UTC") is not None
    except InputError:
        return True


@lru_cache(maxsize=64)
def later_request(goal: str) -> LaterRequest | None:
    """Split a request for a reminder, or any text that begins or ends with a time. None for the rest."""
    text = phrases.bare(goal)
    if opening := _REMIND.search(mask(text), 0, MAX_TIME_CHARS):
        before = text[: opening.start()]
        if not before or (_opens_like_a_time(before) and not _ANOTHER_CLAUSE.search(before)):
            return _reminder(before.strip(", "), text[opening.end() :].strip())
    if (leading := time_at(mask(text))) and is_readable(leading.text):
        return split_off_time(phrases.bare(text[leading.end :].lstrip(",: ")), leading.text)
    request = split_off_time(text, "")
    return request if request.when else None


def _reminder(when: str, rest: str) -> LaterRequest | None:
    """Everything before the word that introduces a reminder's text is its time, read whole or not at all."""
    rest = f"at {rest}" if re.match(r"\d\d?(?: to |$)", rest) else rest  # As in "a reminder for 5".
    leading = time_at(mask(rest))
    joint = _JOINT.match(rest, leading.end if leading else 0)
    if not joint and (leading or _opens_like_a_time(rest)) and not phrases.opening("wh", rest):
        joint = next((it for it in _JOINT.finditer(mask(rest)) if it[0][0] in " ,:"), None)
    if joint:
        when, what = f"{when} {rest[: joint.start()]}".strip(), rest[joint.end() :]
    elif not rest or (leading and leading.end == len(rest)):
        when, what = f"{when} {rest}".strip(), ""
    else:
        return None  # "Remind me what I said on Monday" asks to be told now.
    request = split_off_time(what, when, is_reminder=True)
    asks_to_be_told = joint and (joint["word"] or "to").lower() != "to" and not request.when
    return None if asks_to_be_told or (not when and phrases.opening("wh", what)) else request


def split_off_time(text: str, leading: str, *, is_reminder: bool = False) -> LaterRequest:
    """Add the time that ends a text to the one that led it, unless that has already settled the hour."""
    offset = max(len(text) - MAX_TIME_CHARS, 0)
    first, last = time_at(leading), next(reversed(find_times(mask(text)[offset:])), None)
    what, when, trailing = text, leading, ""
    if last and last.start and offset + last.end == len(text):
        settled = first and first.has("clock", "delay") and not last.has("repeat")
        if not settled and is_readable(both := f"{leading} {last.text}".strip()):
            what, when, trailing = text[: offset + last.start].rstrip(", "), both, last.text
    return LaterRequest(unquote(what), when, is_reminder, bool(leading), _doubtful(what, trailing))


def _is_about_time(word: str) -> bool:
    parts = {it.removesuffix("s") for it in re.split("['’-]", word.lower())} | {word.lower()}
    return bool(_CALENDAR_NAME.fullmatch(word) or parts & (_listed("calendar") | _listed("qualifiers")))


def _opens_like_a_time(text: str) -> bool:
    said = _WORD.findall(text)[:3]
    return bool(said) and (said[0].lower() in _listed("prepositions") or any(map(_is_about_time, said)))


def _doubtful(what: str, trailing: str) -> str:
    """Find words that may change the time, without trying to understand them.

    English attaches a qualifier by one of a closed set of small words, or names the calendar outright.
    """
    found = list(_WORD.finditer(mask(what)))
    if re.match(rf"{NUMBER}\b", what, re.IGNORECASE):
        return what  # The "to" of "at ten to five" does not begin the text.
    # With no "on" or "at" to begin the time, the word before may be part of it, as in "Good Friday".
    is_bare = re.match(rf"\d|{WEEKDAY}|{MONTH}|week", trailing, re.IGNORECASE)
    for word, following in zip(found, [*found[1:], None], strict=False):
        said = word[0].lower()
        leads_on = following and said in _listed("prepositions")
        if (
            leads_on
            and following
            and (_is_about_time(following[0]) or (trailing and said not in ("for", "from")))
        ):
            return what[word.start() :]  # Only their meaning tells "on payday" from "on the stove".
        cut_off = trailing and not following and (is_bare or said in _listed("unfinished"))
        if cut_off or _is_about_time(word[0]) or not said[0].isalnum():
            return what[word.start() :].lstrip(",;.!?–—- ") or word[0]
    return ""
