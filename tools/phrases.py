"""A small grammar for the ways that people word a request. The phrases are in `data/phrases.toml`.

A phrase is words, `(this|that)`, `[optional]`, `<rule>` and `{slot}` or `{slot:kind}`. A word's
trailing `*` takes any ending. Matching ignores letter case, and commas and colons between words.
"""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import product, takewhile
from typing import Any

from kaiverse.language.quoting import MASK, PATH, PATH_MASK, QUOTED, mask
from kaiverse.language.text import bundled, words

END_CHARS, SPARE_WORDS = 400, 12

_GAP = r"(?:[\s,:!]++|$)"
_GERUND = re.compile(r"(after )?(\w{2,12})ing\b", re.IGNORECASE)
_TOKEN = re.compile(r"<(\w+)>|\{(\w+)(?::(\w+))?\}|[()\[\]|]|[^\s()\[\]|<{]+")
_PUNCTUATION = {"(": "(?:", ")": ")", "[": "(?:", "]": ")?", "|": "|"}
_SLOTS = {
    None: r".+?(?<![\s,:!])",
    "word": r"\S+?",
    "few": r"\S+?(?:\s\S+?){0,2}?",
    "quoted": QUOTED,
    "path": f"[\"'`“‘]{PATH_MASK}+[\"'`”’]|{PATH}",
    "name": rf"{QUOTED}|[\w./-]+",
}
_LITERAL = re.compile(f"(?P<path>{_SLOTS['path']})|{QUOTED}")


@cache
def _grammar() -> dict[str, Any]:
    return bundled("kaiverse.tools", "phrases.toml")


def _translate(phrase: str) -> str:
    def token(found: re.Match[str]) -> str:
        rule, slot, kind = found.groups()
        if rule:
            return f"(?:{_translate(_grammar()['rules'][rule])})"
        if slot:
            return f"(?P<{slot}>{_SLOTS[kind]}){_GAP}"
        return _PUNCTUATION.get(found[0]) or re.escape(found[0]).replace(r"\*", r"\w*") + _GAP

    return "".join(token(found) for found in _TOKEN.finditer(phrase))


@cache
def _pattern(phrase: str, after: str = "") -> re.Pattern[str]:
    return re.compile(after + _translate(phrase), re.IGNORECASE | re.DOTALL)


@lru_cache(maxsize=64)
def _masked(text: str) -> str:
    return mask(text).replace("’", "'")


@lru_cache(maxsize=64)
def _ends_only(text: str) -> str:
    """Mask the middle of a long request. It can only be content, and masking it keeps matching fast."""
    masked = _masked(text)
    if len(masked) <= 2 * END_CHARS:
        return masked
    return masked[:END_CHARS] + re.sub(r"\w", MASK, masked[END_CHARS:-END_CHARS]) + masked[-END_CHARS:]


def opening(rule: str, text: str) -> int:
    """The length of the rule's words at the start of the text; 0 when it does not begin with them."""
    found = _pattern(f"<{rule}>").match(_masked(text).rstrip(".?! "))
    return found.end() if found else 0


def is_only(rule: str, text: str) -> bool:
    """Whether the text is the rule's words and no more."""
    return _pattern(f"<{rule}>").fullmatch(_masked(text).strip(".?! \n")) is not None


def find_all(rule: str, text: str) -> list[re.Match[str]]:
    """Find each match of the rule outside quotes. The text is masked, so use only the positions."""
    return list(_pattern(f"<{rule}>", r"(?<![\w.'/-])").finditer(_masked(text).rstrip(".?! ")))


def _verb_of(root: str) -> str | None:
    return next((it for it in (root, f"{root}e", root[:-1]) if opening("verb", f"{it} out")), None)


@lru_cache(maxsize=64)
def bare(text: str) -> str:
    """The request without the courtesies around it."""
    masked, start = _masked(text).rstrip(".?! "), 0
    while (courtesy := _pattern("<courtesy>").match(masked, start)) and courtesy.end() < len(masked):
        if _pattern("<no_courtesy>").match(masked, start):
            break
        start = courtesy.end()
    gerund = _GERUND.match(text, start)
    if gerund and (gerund[1] or "mind" in words(text[:start])) and (verb := _verb_of(gerund[2])):
        text, start = verb + text[gerund.end() :], 0  # "would you mind saving it", "after saving it"
    text = text[start:].strip().rstrip(".?! ")
    for sign_off in reversed(find_all("sign_off", text)):
        if sign_off.start() and sign_off.end() >= len(text):
            text = text[: sign_off.start()].rstrip(",.?! ")
    return text


@cache
def _vocabulary(intent: str) -> tuple[set[str], set[str]]:
    """Return the intent's key words, and all the words that it allows."""
    rules, vocabulary = _grammar()["rules"], _grammar()["vocabulary"]
    keys, other = (
        set(words(re.sub(r"<(\w+)>", lambda rule: rules[rule[1]], vocabulary[intent][part])))
        for part in ("key", "other")
    )
    return keys, {*keys, *other, *vocabulary["plain"].split()}


def loosely(intent: str, text: str) -> tuple[list[str], list[str]] | None:
    """Return a request's paths and quotations if its other words all belong to the intent, or else None."""
    request, (keys, allowed) = bare(text), _vocabulary(intent)
    masked = _masked(request)
    said = set(words(_LITERAL.sub(" ", masked)))
    if not said & keys or said - allowed:
        return None
    found = [(literal["path"], request[slice(*literal.span())]) for literal in _LITERAL.finditer(masked)]
    return [it for is_path, it in found if is_path], [it for is_path, it in found if not is_path]


def cores(intent: str, text: str) -> Iterator[str]:
    """Yield the text with more and more of the intent's words trimmed from its ends.

    Yields nothing unless the text has a key word or ends with a question mark.
    """
    parts, (keys, allowed) = text.split(), _vocabulary(intent)
    if keys.isdisjoint(words(text)) and not text.endswith("?"):
        return
    spare = [bool(words(part)) and allowed.issuperset(words(part)) for part in parts]
    first, last = (len(list(takewhile(bool, side[:SPARE_WORDS]))) for side in (spare, spare[::-1]))
    for start, end in product(range(first + 1), range(last + 1)):
        if core := " ".join(parts[start : len(parts) - end]).rstrip(",.?!"):
            yield core


def match(intent: str, text: str) -> dict[str, str] | None:
    """The slots of the intent's first phrase that matches the whole request, verbatim."""
    request = bare(text)
    for phrase in _grammar()["intents"][intent]:
        if found := _pattern(phrase).fullmatch(_ends_only(request)):
            return {name: request[slice(*found.span(name))] for name, it in found.groupdict().items() if it}
    return None
