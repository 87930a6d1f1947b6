"""Turn a lesson into a training example, by finding where each of its values stands in the request."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from kaiverse.language.mentions import NUMBERS, SPELLINGS, Passage
from kaiverse.tools.schema import Schema, plain
from kaiverse.tools.tool import Arguments

DECLINE, MODELS_OWN = "", "?"
"""The two labels that are not a tool or a procedure: no call, and a plan that only the model can write."""
MAX_TOKENS = 80
"""Nothing is learned from a longer request, and no guess is made for one."""

DATE_STYLES = {
    "%Y-%m-%d": r"\d{4}-\d\d-\d\d",
    "%H:%M": r"\d\d:\d\d",
    "%Y-%m-%dT%H:%M:%S": r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d",
    "%Y-%m-%dT%H:%M": r"\d{4}-\d\d-\d\dT\d\d:\d\d",
    "%Y-%m-%d %H:%M": r"\d{4}-\d\d-\d\d \d\d:\d\d",
}
STYLES = (*SPELLINGS, "number", *DATE_STYLES)
"""The ways to turn words into a value, the simplest first."""


class Place(NamedTuple):
    """The tokens that give a value, and the styles in which they give it."""

    first: int
    stop: int
    styles: list[str]
    argument: str = ""


@dataclass
class Example:
    passage: Passage
    places: list[Place] = field(default_factory=list)
    chosen: Arguments = field(default_factory=dict)
    """The values that came from the schema, such as an option of an enum."""
    unplaced: Arguments = field(default_factory=dict)
    """The values that are in neither the request nor the schema."""

    @property
    def wording(self) -> list[str]:
        """The request's words outside its values."""
        inside = {at for place in self.places for at in range(place.first, place.stop)}
        return [word for at, word in enumerate(self.passage.words) if at not in inside and word[0].isalnum()]


def without_defaults(arguments: Arguments, schema: Schema) -> Arguments:
    """Drop the optional arguments that equal their default, since the call is the same without them."""
    fields, required = schema.get("properties") or {}, schema.get("required") or []
    return {
        name: value
        for name, value in arguments.items()
        if name in required or value != plain(fields.get(name), schema).get("default")
    }


def example_of(passage: Passage, arguments: Arguments, schema: Schema, now: datetime) -> Example:
    example, given = Example(passage), without_defaults(arguments, schema)
    for name in sorted(given, key=lambda name: -len(str(given[name]))):
        value, wanted = given[name], plain((schema.get("properties") or {}).get(name), schema)
        items = value if isinstance(value, list) and wanted.get("type") == "array" else [value]
        if _is_choice(wanted) or not _place_all(example, name, items, now):
            (example.chosen if is_in_schema(value, wanted) else example.unplaced)[name] = value
    example.places.sort()
    return example


def _place_all(example: Example, name: str, items: list[Any], now: datetime) -> bool:
    """Give each item some tokens that no other value has. Return whether they all got some."""
    places = list(example.places)
    for item in items:
        free = (
            place
            for place in places_of(item, example.passage, now)
            if all(place.stop <= it.first or it.stop <= place.first for it in places)
        )
        if (place := next(free, None)) is None:
            return False
        places.append(place._replace(argument=name))
    example.places = places
    return bool(items)


def places_of(value: Any, passage: Passage, now: datetime) -> Iterator[Place]:
    """Yield each place that the value may have come from, the likeliest first."""
    if type(value) in (int, float):
        numbers = (it for it in passage.mentions if it.kind in NUMBERS)
        for it in numbers:
            if passage.value(it.first, it.stop, "number", now) == value:
                yield Place(it.first, it.stop, ["number"])
    elif isinstance(value, str) and value.strip():
        dated = [style for style, shape in DATE_STYLES.items() if re.fullmatch(shape, value)]
        spelled = re.finditer(rf"(?<!\w){re.escape(value)}(?!\w)", passage.text, re.IGNORECASE)
        for match in sorted(spelled, key=lambda match: match[0] != value):
            first, stop = passage.between(*match.span())
            possible = (*SPELLINGS, *dated) if first < stop else ()
            if styles := [it for it in possible if passage.value(first, stop, it, now) == value]:
                yield Place(first, stop, styles)
        yield from _times(value, dated[0], passage, now) if dated else ()


def _times(value: str, style: str, passage: Passage, now: datetime) -> list[Place]:
    """Any time that can be written in the style will do, as "tomorrow" was another day when it was said."""
    times = [(it.first, it.stop) for it in passage.mentions if it.kind == "time"]
    written = {place: text for place in times if (text := passage.value(*place, style, now))}
    return [Place(*place, [style]) for place in sorted(written, key=lambda place: written[place] != value)]


def _is_choice(wanted: Schema) -> bool:
    return "enum" in wanted or wanted.get("type") == "boolean"


def is_in_schema(value: Any, wanted: Schema) -> bool:
    """Check whether the schema itself offers the value, so that it is not private to any user."""
    is_named = type(value) in (str, int, float) and re.search(
        rf"(?<![\w.-]){re.escape(str(value))}(?![\w-]|\.\d)", str(wanted.get("description", ""))
    )
    return _is_choice(wanted) or bool(is_named and str(value).strip())


def arguments_at(places: list[Place], passage: Passage, schema: Schema, now: datetime) -> Arguments | None:
    """Read each place in its first style. Return None if one gives no value, or a second for an argument."""
    arguments: Arguments = {}
    for first, stop, styles, name in places:
        value = passage.value(first, stop, styles[0], now)
        is_list = plain((schema.get("properties") or {}).get(name), schema).get("type") == "array"
        if value is None or (name in arguments and not is_list):
            return None
        arguments[name] = [*arguments.get(name, []), value] if is_list else value
    return arguments
