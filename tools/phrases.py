"""A small grammar for the ways that people word a request. The common phrases are in `data/phrases.toml`.

A phrase is words, `(this|that)`, `[optional]`, `<rule>` and `{slot}` or `{slot:kind}`. A word's
trailing `*` takes any ending. Matching ignores letter case, and commas and colons between words.
"""

import re
from functools import cache, lru_cache
from typing import Any

from kaiverse.language.quoting import MASK, PATH, PATH_MASK, QUOTED, mask
from kaiverse.language.text import bundled, words

END_CHARS = 400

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


class Grammar:
    """A set of rules, of intents that are lists of phrases, and of vocabularies."""

    def __init__(self, data: dict[str, Any]) -> None:
        self.data = data
        self._pattern = cache(self._compile)
        self.bare = lru_cache(maxsize=64)(self._bare)
        """Return the request without the courtesies around it."""

    def extended(self, more: dict[str, Any]) -> "Grammar":
        return Grammar(more | {table: rows | more.get(table, {}) for table, rows in self.data.items()})

    def opening(self, rule: str, text: str) -> int:
        """Return the length of the rule's words at the start of the text, or 0 if they are not there."""
        found = self._pattern(f"<{rule}>").match(_masked(text).rstrip(".?! "))
        return found.end() if found else 0

    def is_only(self, rule: str, text: str) -> bool:
        """Check whether the text is the rule's words and no more."""
        return self._pattern(f"<{rule}>").fullmatch(_masked(text).strip(".?! \n")) is not None

    def find_all(self, rule: str, text: str) -> list[re.Match[str]]:
        """Find each match of the rule outside quotes. The text is masked, so use only the positions."""
        return list(self._pattern(f"<{rule}>", r"(?<![\w.'/-])").finditer(_masked(text).rstrip(".?! ")))

    def match(self, intent: str, text: str) -> dict[str, str] | None:
        """Return the slots of the intent's first phrase that matches the whole request."""
        found = (self.slots(phrase, text) for phrase in self.data["intents"][intent])
        return next((slots for slots in found if slots is not None), None)

    def slots(self, phrase: str, text: str) -> dict[str, str] | None:
        """Return the phrase's slots as they were typed, or None unless it matches the whole request."""
        request = self.bare(text)
        if not (found := self._pattern(phrase).fullmatch(_ends_only(request))):
            return None
        return {name: request[slice(*found.span(name))] for name, it in found.groupdict().items() if it}

    def loosely(self, intent: str, text: str) -> tuple[list[str], list[str]] | None:
        """Return a request's paths and quotations if all its other words belong to the intent."""
        request, vocabulary = self.bare(text), self.data["vocabulary"]
        masked, keys = _masked(request), vocabulary[intent]["key"].split()
        said = set(words(_LITERAL.sub(" ", masked)))
        if said.isdisjoint(keys) or said.difference(
            keys, f"{vocabulary[intent]['other']} {vocabulary['plain']}".split()
        ):
            return None
        found = [(literal["path"], request[slice(*literal.span())]) for literal in _LITERAL.finditer(masked)]
        return [it for is_path, it in found if is_path], [it for is_path, it in found if not is_path]

    def _bare(self, text: str) -> str:
        masked, start = _masked(text).rstrip(".?! "), 0
        while (courtesy := self._pattern("<courtesy>").match(masked, start)) and courtesy.end() < len(masked):
            if self._pattern("<no_courtesy>").match(masked, start):
                break
            start = courtesy.end()
        gerund = _GERUND.match(text, start)  # As in "would you mind saving it" and "after saving it".
        if gerund and (gerund[1] or "mind" in words(text[:start])):
            forms = (gerund[2], f"{gerund[2]}e", gerund[2][:-1])
            if verb := next((it for it in forms if self.opening("verb", f"{it} out")), None):
                text, start = verb + text[gerund.end() :], 0
        text = text[start:].strip().rstrip(".?! ")
        for sign_off in reversed(self.find_all("sign_off", text)):
            if sign_off.start() and sign_off.end() >= len(text):
                text = text[: sign_off.start()].rstrip(",.?! ")
        return text

    def _compile(self, phrase: str, lead: str = "") -> re.Pattern[str]:
        return re.compile(lead + self._translate(phrase), re.IGNORECASE | re.DOTALL)

    def _translate(self, phrase: str) -> str:
        def token(found: re.Match[str]) -> str:
            rule, slot, kind = found.groups()
            if rule:
                return f"(?:{self._translate(self.data['rules'][rule])})"
            if slot:
                return f"(?P<{slot}>{_SLOTS[kind]}){_GAP}"
            word = re.sub(r"(?<=\w)\\\*$", r"\\w*", re.escape(found[0]))  # A lone * is itself.
            return _PUNCTUATION.get(found[0]) or word + _GAP

        return "".join(token(found) for found in _TOKEN.finditer(phrase))


COMMON = Grammar(bundled("kaiverse.tools", "phrases.toml"))
bare, opening, is_only, find_all = COMMON.bare, COMMON.opening, COMMON.is_only, COMMON.find_all
match, loosely = COMMON.match, COMMON.loosely
