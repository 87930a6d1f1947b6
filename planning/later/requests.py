"""Split a request for later into what to do and when."""

import re
from dataclasses import dataclass
from functools import lru_cache

from kaiverse.language.quoting import is_quoted, mask, unquote
from kaiverse.planning.later.leftovers import opens_like_a_time
from kaiverse.planning.later.time_words import MAX_CHARS, NUMBER, Pieces, leading, trailing
from kaiverse.planning.later.times import is_a_time
from kaiverse.tools import phrases

_REMINDER = re.compile(
    r"(?:remind me|(?:set|add|create|make|give|send|schedule)(?: up)?(?: me)? an? "
    r"(?:(?=\w+ly )|reminder(?: for me)?)|i (?:need|want) a reminder|reminder(?=:| to| for| in| at)"
    r"|(?:don't|do not) let me forget)\b(?: for\b)?",
    re.IGNORECASE,
)
_JOINT = re.compile(r"[\s,:-]*(?:reminder\b ?)?(?P<word>(?:to|that|about|of|for)\b)?[\s:]*", re.IGNORECASE)
_LATER_JOINT = re.compile(r" (?:to|that|about) (?!\d)|: ", re.IGNORECASE)
_ANOTHER_CLAUSE = re.compile(r"(?:\b(?:and|then|not|never)|n['’]t|[.?!])[ ,]*$", re.IGNORECASE)


@dataclass(frozen=True)
class Deferred:
    what: str
    pieces: Pieces
    """Empty for a reminder that names no time."""
    reminder: bool
    leads: bool
    """Whether the time comes first, and so holds for all that follows."""
    time_after: str = ""
    """The part of the time that comes last."""
    quoted: bool = False
    """Whether the text was in quotes, so that none of it is about the time."""
    unread: str = ""
    """The words where a reminder's time should be, if they could not all be read."""
    runs_on: bool = False
    """Whether a leading time runs into the text, with no word or mark to show where it ends."""

    @property
    def when(self) -> str:
        return " ".join(piece[0].strip() for piece in self.pieces.values())


@lru_cache(maxsize=64)
def deferred(goal: str) -> Deferred | None:
    """Split a reminder request, or any text that begins or ends with a time. Return None for the rest."""
    whole = phrases.bare(goal)
    pieces, end = leading(whole)
    text = phrases.bare(whole[end:].lstrip(",: "))
    if not is_a_time(pieces):
        pieces, text = {}, whole
    if asked := _REMINDER.match(_masked(text)):
        return _reminder(goal, asked[0].lower(), text[asked.end() :], pieces)
    if opens_like_a_time(whole) and (asked := _REMINDER.search(_masked(whole), 0, MAX_CHARS)):
        before = whole[: asked.start()]
        if not _ANOTHER_CLAUSE.search(before) and (rest := deferred(whole[asked.start() :])):
            return Deferred(rest.what, {}, True, True, unread=f"{before.strip(', ')} {rest.when}".strip())
    what, every = _with_trailing(text, pieces)
    if not (every and what):
        return None
    return Deferred(what, every, False, bool(pieces), text[len(what) :].lstrip(", "), runs_on=bool(pieces))


def _masked(text: str) -> str:
    return mask(text).replace("’", "'")


def _reminder(goal: str, opening: str, said: str, pieces: Pieces) -> Deferred | None:
    # In "set a reminder for 5", read the bare number as "at 5".
    text = said = re.sub(r"^ (?=\d\d?\b(?!:| ?[a-z]{3}| ?[ap]\.?m))", " at ", said)
    more, end = leading(text)
    if not more.keys() & pieces.keys() and is_a_time(more) and is_a_time(pieces | more):
        pieces, text = pieces | more, text[end:]
    joint = _JOINT.match(text)
    assert joint is not None
    if opening.endswith((" a ", " an ")) and "reminder" not in joint[0]:
        return None
    word, text = (joint["word"] or "").lower(), text[joint.end() :]
    joined = word in ("to", "that", "about") or ":" in joint[0] or "reminder" in joint[0]
    # Everything before the word that introduces the reminder's text is its time, read whole or not at all.
    later = _LATER_JOINT.search(mask(text), 0, MAX_CHARS)
    timely = not phrases.opening("wh", text) and opens_like_a_time(text)
    if later and not joined and (timely or (pieces and not word)):
        unread = said[: len(said) - len(text) + later.start()].strip(", ")
        return Deferred(unquote(text[later.end() :]), {}, True, True, unread=unread)
    leads = bool(pieces)
    what, pieces = _with_trailing(text, pieces)
    # "Remind me what I said on Monday" asks to be told now, and "don't let me forget that" to keep a fact.
    only_for_later = "remind me" not in opening and not phrases.match("remember", goal)
    if not leads and (phrases.opening("wh", what) or not (word == "to" or pieces or only_for_later)):
        return None
    # The "to" of "at ten to five" does not begin the text.
    figure = word == "to" and re.match(rf"{NUMBER}\b", what, re.IGNORECASE)
    runs_on = leads and bool(figure or not (joined or word))
    return Deferred(
        unquote(what), pieces, True, leads, text[len(what) :].lstrip(", "), is_quoted(what), runs_on=runs_on
    )


def _with_trailing(text: str, pieces: Pieces) -> tuple[str, Pieces]:
    """Split a trailing time off the text. If the hour is already known, a second time stays in the text."""
    settled = pieces.keys() & {"clock", "delay"}
    for more, start in trailing(text):
        adds = not more.keys() & pieces.keys() and is_a_time(pieces | more)
        if adds and not (settled and more.keys() - {"repeat", "end", "zone"}):
            return text[:start], pieces | more
    return text, pieces
