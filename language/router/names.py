"""Take a resident's name out of a message, so that one reader serves every resident."""

import re
from functools import cache, lru_cache

from kaiverse.language.network import shipped
from kaiverse.language.text import words

LONGEST_NAME = 3  # words

_HAILS = {
    "hey", "hi", "hello", "hiya", "heya", "yo", "oi", "ok", "okay", "oh", "um", "uh", "erm", "dear",
    "morning", "evening", "thanks", "thx", "ty", "cheers", "bye", "sup", "howdy", "gm", "gn",
}  # fmt: skip
"""A name after one of these is a form of address: "hey Leo"."""
_DETERMINERS = {"a", "an", "the", "my", "our", "his", "their", "your", "any", "some", "every", "another"}
"""A name after one of these is an ordinary word: "a researcher"."""
_GOVERNORS = {
    "about", "is", "was", "who's", "where's", "how's", "what's", "whos", "wheres", "hows",
    "made", "created", "built", "describe",
}  # fmt: skip
"""A name after one of these is spoken of, and not to: "tell me about Leo"."""
_PAUSES = ",:;!?.-–—…"
_CHAT_MENTION = re.compile(r"<@[!&]?\d+>")
_LOOSE_PUNCTUATION = re.compile(r",? (?=[,!?.]|$)|,$")


def addressed(text: str, name: str) -> str:
    """The message as it would be put to a resident with no name. It is unchanged if it holds none."""
    return without_name(text, name, is_a_word=is_a_word(name))


def is_a_word(name: str) -> bool:
    """Whether a name is also an ordinary word, as Will, Hope and X are."""
    return len(name) == 1 or name.casefold() in _ordinary_words()


@cache
def _ordinary_words() -> frozenset[str]:
    return frozenset(shipped("reader").lines("ordinary_words"))


def without_name(text: str, name: str, *, is_a_word: bool) -> str:
    plain = _CHAT_MENTION.sub("", text)
    if name.strip():
        plain = _pattern(name).sub(lambda found: _stand_in(found, is_a_word), plain)
    if plain == text:
        return text
    plain = _LOOSE_PUNCTUATION.sub("", " ".join(plain.split())).lstrip(_PAUSES + " ")
    return plain or "hello"  # A name alone is a call.


@lru_cache(maxsize=1024)
def _pattern(name: str) -> re.Pattern[str]:
    """The name as a word of its own, and not as a part of `leo.txt`, `x-ray` or `a/leo`."""
    spelt = r"[ _]?".join(re.escape(part) for part in name.split())
    return re.compile(rf"(?<![\w/\\@-])(?<!\w\.)(@?){spelt}(['’]s)?(?![\w/\\]|[.'’-]\w)", re.IGNORECASE)


def _stand_in(found: re.Match[str], is_a_word: bool) -> str:
    """Nothing for a form of address, "you" for a reference, and the word itself where it is no name."""
    word, mention, possessive = found[0], found[1], found[2]
    before = found.string[max(found.start() - 40, 0) : found.start()].rstrip()
    after = found.string[found.end() : found.end() + 40].lstrip()
    previous = "" if not before or before[-1] in _PAUSES else "".join(words(before)[-1:])
    closes = not words(after) or after[0] in _PAUSES
    if previous in _DETERMINERS and not mention:
        return word
    if possessive:
        return "your"
    if previous in _GOVERNORS and closes:
        return "you"
    if mention or previous in _HAILS or (closes and not previous):
        return ""
    if is_a_word and (word.islower() or not previous):  # "3 x 4", "Will it rain?"
        return word
    if closes or not previous:
        return ""
    return word if after[0].isupper() else "you"  # "Leo Tolstoy" is someone else.
