"""Passing results on. A result enters a later clause only as a number or a value, never as words to obey."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from kaiverse.language.quoting import PATH
from kaiverse.tools import phrases

MARK = "\ue002"
LAST_TURN = 999
"""In the place of a subtask's index, for the result of the user's last turn."""
_MARKER = re.compile(rf"{MARK}(\d+){MARK}")
_FIGURES = 9_137_000
STAND_IN = re.compile(r'"?earlierresult(?P<text>\d+)"?|\b9137(?P<numbers>\d{3})\b(?:, 9137(?P=numbers))?')


@dataclass(frozen=True)
class Subtask:
    text: str
    """As it was said."""
    template: str
    """The same, with a marker wherever it speaks of an earlier result."""
    column: str = ""
    """The column that it names, where such a result is a table."""


def marker(index: int) -> str:
    return f"{MARK}{index}{MARK}"


def stand_in(index: int) -> str:
    """A word that argument filling can place, and that the plan's code then swaps for the result."""
    return f"earlierresult{index}"


def figure(index: int) -> int:
    """The same for the result's numbers."""
    return _FIGURES + index


def as_figures(template: str, figures: str = "7") -> str:
    """The template with some number for each result, to see whether it would be a sum."""
    return _MARKER.sub(figures, template)


def as_words(template: str) -> str:
    return _MARKER.sub("it", template)


def referred(subtask: Subtask) -> list[int]:
    return [int(index) for index in _MARKER.findall(subtask.template)]


def pointing(text: str, one: str, several: str) -> str:
    """Put markers where the text speaks of one result or of several, if it does."""
    for rule, meant in (("plural", several), ("result", one), ("pronoun", one)):
        for found in phrases.find_all(rule, text):
            rest = text[found.end() :].strip(".?! ")
            # "the sum of 2 and 3" and "it is raining" speak of no result.
            if not rest or phrases.opening("after_pronoun", rest):
                return f"{text[: found.start()]}{meant} {text[found.end() :]}".strip()
    return text


def refer_back(text: str, earlier: Sequence[Subtask]) -> str:
    """Mark where the text speaks of the last result, or of all unused ones, or leaves the last unsaid."""
    index, used = len(earlier) - 1, {at for subtask in earlier for at in referred(subtask)}
    unused = " and ".join(marker(at) for at in range(len(earlier)) if at not in used)
    if (marked := pointing(text, marker(index), unused)) != text:
        return marked
    request = phrases.bare(text)
    if slots := phrases.match("unsaid", text):
        return f"{slots['before']} {marker(index)}{request[len(slots['before']) :]}"
    for intent, word in (("unsaid_to", "to"), ("unsaid_from", "from")):
        if phrases.match(intent, text):
            return f"{request} {word} {marker(index)}"
    return text


def readings(subtask: Subtask, paths: Mapping[int, str]) -> list[str]:
    """The subtask with each result as a value, as one number, as several, and as the file it was about."""
    indexes = referred(subtask)
    if not indexes:
        return [subtask.template]
    named = [] if re.search(PATH, subtask.text) else indexes  # "it" is a file only where none is named.
    ways = [
        {at: f'"{stand_in(at)}"' for at in indexes},
        {at: str(figure(at)) for at in indexes},
        {at: f"{figure(at)}, {figure(at)}" for at in indexes},
        {at: f'"{paths[at]}"' for at in named if at in paths},
    ]
    return [_filled(subtask.template, forms) for forms in ways if forms.keys() == set(indexes)]


def _filled(template: str, forms: Mapping[int, str]) -> str:
    return _MARKER.sub(lambda marked: forms[int(marked[1])], template)
