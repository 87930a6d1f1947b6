"""Find words that were not read as part of a time, and yet may change it.

This does not try to understand them. English attaches a qualifier by one of a closed set of small words, or
names the calendar outright, and either is a reason to ask. The words are in `data/later.toml`.
"""

import re
from difflib import get_close_matches
from functools import cache

from kaiverse.language.encoder import Encoder
from kaiverse.language.quoting import mask
from kaiverse.language.text import STOP_WORDS, bundled
from kaiverse.planning.later.likeness import most_like
from kaiverse.planning.later.time_words import MONTH, NUMBER, WEEKDAY

MAX_PHRASES = 12
_WORD = re.compile(r"\w+(?:[:/.'’+-]\w+)*|,(?!.{0,200} and )|[;(]|[.!?–—-](?= )")
_NAMES_A_TIME = re.compile(
    rf"(?:{WEEKDAY}|{MONTH})s?|\d+(?:st|nd|rd|th|h|x)|[\d:.-]+[ap]\.?m|\d+[:/-]\d[\d:/-]*|20\d\d"
    r"|(?:utc|gmt).*|[PECM][SD]?T|BST|CES?T|(?-i:[A-Z]{1,3}[SD]T)",
    re.IGNORECASE,
)


@cache
def _listed(name: str) -> frozenset[str]:
    return frozenset(bundled("kaiverse.planning", "later.toml")["leftovers"][name].split())


def _is_of_time(word: str) -> bool:
    """Whether a word is about time, even if it is misspelt or part of a compound such as "bi-weekly"."""
    lower, calendar = word.lower(), _listed("calendar")
    parts = {it.removesuffix("s") for it in re.split("['’-]", lower)} | {lower}
    if _NAMES_A_TIME.fullmatch(word) or parts & (calendar | _listed("qualifiers")):
        return True
    return len(word) > 5 and bool(get_close_matches(lower, calendar, 1, 0.85))


def opens_like_a_time(text: str) -> bool:
    said = _WORD.findall(text)[:3]
    return bool(said) and (said[0].lower() in _listed("prepositions") or any(map(_is_of_time, said)))


def leftover(encoder: Encoder, text: str, time_after: str) -> str:
    """The end of the text, from the first word that may bear on the time. Empty if there is none."""
    found = list(_WORD.finditer(mask(text)))
    said, phrases = [it[0].lower() for it in found], 0
    # With no "on" or "at" to begin the time, the word before may be part of it, as in "Good Friday".
    is_bare = re.match(rf"\d|{WEEKDAY}|{MONTH}|week", time_after, re.IGNORECASE)
    for at, word in enumerate(found):
        is_last, following = at == len(found) - 1, said[at + 1 : at + 4]
        # A text that stops mid-phrase, as "the meeting is" does, had its end wrongly read as the time.
        dangles = said[at] in (STOP_WORDS | _listed("prepositions")) - _listed("endings")
        cut_off = is_last and time_after and (dangles or is_bare or re.fullmatch(NUMBER, said[at]))
        if cut_off or _is_of_time(word[0]) or not word[0][0].isalnum():
            return text[word.start() :].lstrip(",;.!?–—- ") or word[0]
        if is_last or (following and said[at] in _listed("prepositions")):
            # "On payday" and "on the stove" differ only in what they mean.
            phrase, phrases = " ".join([said[at], *following]), phrases + 1
            figure = following and said[at] != "for" and re.fullmatch(NUMBER, following[0])
            if figure or phrases > MAX_PHRASES or most_like(encoder, "phrases", phrase)[0] == "time":
                return text[word.start() :]
    return ""
