"""Where a value comes from: the request's words, in some style, or the schema."""

import re
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Any

from kaiverse.tools.arguments.dates import formatted
from kaiverse.tools.arguments.mentions import CALENDAR, NUMBERS, Passage
from kaiverse.tools.arguments.schema import Schema

Place = tuple[int, int]
"""A range of tokens, as the start and stop of a slice."""

SPELLINGS: dict[str, Callable[[str], str]] = {
    "same": str,
    "lower": str.lower,
    "upper": str.upper,
    "title": str.title,
}
DATES = ("%Y-%m-%d", "%H:%M", "%Y-%m-%dT%H:%M:%S", "%Y-%m-%dT%H:%M", "%Y-%m-%d %H:%M")
STYLES = (*SPELLINGS, "number", *DATES)
"""The ways to turn words into a value, the simplest first."""


def value_at(passage: Passage, place: Place, style: str, now: datetime) -> Any:
    """Return the value of the words at `place` in the given style, or None."""
    if style in SPELLINGS:
        return SPELLINGS[style](passage.span(*place))
    kinds = NUMBERS if style == "number" else CALENDAR
    for mention in passage.mentions:
        if (mention.first, mention.stop) == place and mention.kind in kinds:
            if style != "number":
                return formatted(mention.value, mention.kind, style, now)
            return int(mention.value) if mention.value.denominator == 1 else float(mention.value)
    return None


def places_of(value: Any, passage: Passage, now: datetime) -> Iterator[tuple[Place, list[str]]]:
    """Each place that the value may have come from, with the styles that give it there."""
    places = [(it.first, it.stop) for it in passage.mentions if it.kind in (*NUMBERS, *CALENDAR)]
    if isinstance(value, str) and value.strip():
        spelled = re.finditer(rf"(?<!\w){re.escape(value)}(?!\w)", passage.text, re.IGNORECASE)
        found = sorted(spelled, key=lambda match: match[0] != value)
        places = [passage.between(*match.span()) for match in found] + places * bool(re.match(r"\d\d", value))
    elif type(value) not in (int, float):
        return
    for place in dict.fromkeys(places):
        styles = [
            it
            for it in _styles_for(value)
            if place[0] < place[1] and value_at(passage, place, it, now) == value
        ]
        if styles:
            yield place, styles


def _styles_for(value: Any) -> tuple[str, ...]:
    if not isinstance(value, str):
        return ("number",)
    return (*SPELLINGS, *DATES) if re.match(r"\d{4}-|\d\d:", value) else tuple(SPELLINGS)


def is_choice(field: Schema) -> bool:
    return "enum" in field or field.get("type") == "boolean"


def is_in_schema(value: Any, field: Schema) -> bool:
    """Whether the schema itself offers the value, so that it is not private to any user."""
    named = type(value) in (str, int, float) and re.search(
        rf"(?<![\w.-]){re.escape(str(value))}(?![\w-]|\.\d)", str(field.get("description", ""))
    )
    return is_choice(field) or bool(named and str(value).strip())
