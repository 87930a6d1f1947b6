"""The resident's phrases and the words that it listens for, both kept in `data/`."""

from collections.abc import Iterable, Sequence
from datetime import timedelta
from functools import cache, lru_cache
from random import Random
from typing import Any

from kaiverse.language.facts.lexicon import words_of
from kaiverse.language.router.corpus import word_lists
from kaiverse.language.text import STOP_WORDS, bundled, stem, words


@cache
def data(name: str) -> dict[str, Any]:
    return bundled("kaiverse.speech", f"{name}.toml")


@cache
def cue(*names: str) -> frozenset[str]:
    """A word list, or several as one. An underscore joins the words of a phrase."""
    entries = [entry for name in names for entry in data("cues")["words"][name].split()]
    return frozenset([*entries, *(entry.replace("_", " ") for entry in entries)])


def heard(text: str) -> list[str]:
    """The words of a message, with contractions and chat spellings written out."""
    return [part for word in words(text) for part in spelt(word).split()]


@lru_cache(maxsize=4096)
def spelt(word: str) -> str:
    if word in _chat_spellings():
        return _chat_spellings()[word]
    head, _, ending = word.partition("'")
    if head in cue("wh") and ending in ("s", "d"):
        return f"{head} {'is' if ending == 's' else 'did'}"
    found = " ".join(it.text + "'s" * it.possessive for it in words_of(word))
    return found if words(word) == [word] else word


@cache
def _chat_spellings() -> dict[str, str]:
    """With those that the router's examples are varied with, where they are no words of their own."""
    slang = word_lists()["variation"]["slang"]
    pairs = ((it, word) for word, ways in slang.items() for it in ways if word.isalpha() and it not in slang)
    short = {it: word for it, word in pairs if len(it) <= len(word) and not it.isdigit()}
    return short | dict(data("cues")["spellings"])


def particular(tokens: Iterable[str]) -> list[str]:
    """The words that name something: "concert", but not "doing" or "please"."""
    return [word for word in tokens if word not in STOP_WORDS and stem(word) not in _common()]


@cache
def _common() -> frozenset[str]:
    return frozenset(map(stem, cue("general", "idle_words", "fillers")))


def holds(tokens: Sequence[str], name: str) -> bool:
    """Whether the words hold a word, or a phrase of up to three, from a list."""
    return not cue(name).isdisjoint(word_runs(tokens))


def word_runs(tokens: Sequence[str]) -> set[str]:
    return {" ".join(tokens[at : at + size]) for size in (1, 2, 3) for at in range(len(tokens))}


class Voice:
    """Picks among the ways to say a thing, and never the same way twice running."""

    def __init__(self, random: Random, builtin: bool = True) -> None:
        self._random = random
        self._instead: dict[str, list[str]] = {} if builtin else data("replies")["own_setting"]
        self._last: dict[str, str] = {}

    @classmethod
    def steady(cls, builtin: bool) -> "Voice":
        """Picks the same ways each time, for a prompt whose start must not change."""
        return cls(Random(0), builtin)

    def __call__(self, key: str, /, **values: object) -> str:
        group, _, name = key.partition(".")
        ways: list[str] = self._instead.get(key) or data("replies")[group][name]
        others = [way for way in ways if way != self._last.get(key)]
        phrase = self._last[key] = self._random.choice(others or ways)
        return phrase.format_map(values)


def listed(items: Iterable[str]) -> str:
    """Join as "a, b and c", without repeats."""
    *rest, last = dict.fromkeys(items)
    return f"{', '.join(rest)} and {last}" if rest else last


def duration(span: timedelta) -> str:
    """A span as people give it: in its largest unit, with minutes while the hours are few."""
    minutes = int(span.total_seconds() // 60)
    hours, rest = divmod(minutes, 60)
    if hours >= 48:
        return _count(round(hours / 24), "day")
    if hours >= 6:
        return f"about {_count(round(minutes / 60), 'hour')}"
    parts = [_count(number, unit) for number, unit in ((hours, "hour"), (rest, "minute")) if number]
    return " and ".join(parts) or "less than a minute"


def _count(number: int, unit: str) -> str:
    return f"{number} {unit}{'s' * (number != 1)}"


def sentence(text: str) -> str:
    """The text with a capital and a full stop."""
    text = text.strip()
    return text[:1].upper() + text[1:] + ("" if text.rstrip("\"'”)").endswith((".", "!", "?", "…")) else ".")
