"""An example: a request, its right call, and where in the request each value stood."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field

from kaiverse.planning.apprentice.values import is_choice, is_in_schema, places_of
from kaiverse.tools.arguments.mentions import Passage
from kaiverse.tools.arguments.schema import Schema, plain
from kaiverse.tools.tool import Arguments

DECLINE, MODELS_OWN = "", "?"
"""The two labels that are not a tool or a procedure: no call, and a plan that only the model can write."""
MAX_TOKENS = 80


class Placed(BaseModel):
    argument: str
    first: int
    stop: int
    styles: list[str]


class Demonstration(BaseModel):
    text: str
    label: str
    placed: list[Placed] = []
    chosen: dict[str, Any] = Field({}, description="The values that came from the schema.")
    by_user: bool = Field(False, description="A user taught or confirmed it, and no model checked it.")
    user: str = Field("", exclude=True, description="Its row's owner, filled in for a fit.")


def without_defaults(arguments: Arguments, schema: Schema) -> Arguments:
    """Drop the optional arguments that equal their default, since the call is the same without them."""
    fields, required = schema.get("properties") or {}, schema.get("required") or []
    return {
        name: value
        for name, value in arguments.items()
        if name in required or value != plain(fields.get(name), schema).get("default")
    }


def example_of(text: str, label: str, arguments: Arguments, schema: Schema, now: datetime) -> Demonstration:
    """Build an example. It is labelled MODELS_OWN if a value is in neither the text nor the schema."""
    passage, example = Passage(text), Demonstration(text=text, label=label)
    given = without_defaults(arguments, schema)
    for name in sorted(given, key=lambda name: -len(str(given[name]))):
        value, field = given[name], plain((schema.get("properties") or {}).get(name), schema)
        items = value if isinstance(value, list) and field.get("type") == "array" else [value]
        if is_choice(field) or not _place_all(example, name, items, passage, now):
            if not is_in_schema(value, field):
                return Demonstration(text=text, label=MODELS_OWN)
            example.chosen[name] = value
    example.placed.sort(key=lambda it: it.first)
    return example


def _place_all(example: Demonstration, name: str, items: list[Any], passage: Passage, now: datetime) -> bool:
    for item in items:
        free = (
            Placed(argument=name, first=first, stop=stop, styles=styles)
            for (first, stop), styles in places_of(item, passage, now)
            if all(stop <= it.first or it.stop <= first for it in example.placed)
        )
        if (placed := next(free, None)) is None:
            return False
        example.placed.append(placed)
    return bool(items)
