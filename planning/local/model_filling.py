"""With `planning="local"`, the model fills the arguments that the local planner is unsure of."""

import re
from itertools import pairwise
from typing import Any

from text_to_num import alpha2digit

from kaiverse.language.quoting import PATH, mask
from kaiverse.language.text import STOP_WORDS, terms, words
from kaiverse.planning.deps import PlanningDeps, prompts
from kaiverse.tools.arguments import faults
from kaiverse.tools.arguments.schema import plain
from kaiverse.tools.option import Option
from kaiverse.tools.tool import Arguments, Tool

_LITERAL = re.compile(rf"{PATH}|\d+(?:\.\d+)?")
COVERED = 0.5
"""The share of a value's words that the text must hold."""


def _listed(name: str) -> set[str]:
    return set(prompts()[name].split())


def _literals(text: str) -> set[str]:
    return set(_LITERAL.findall(alpha2digit(text, "en", threshold=0).replace(",", "")))


def _is_stated(value: Any, schema: dict[str, Any], text: str) -> bool:
    """Whether the text could have given this value, or the model made it up."""
    if isinstance(value, dict | list):
        items = list(value.values()) if isinstance(value, dict) else value
        return bool(items) and all(_is_stated(item, schema.get("items", schema), text) for item in items)
    said = set(words(text))
    if isinstance(value, bool) or value in schema.get("enum", []):
        return True
    if isinstance(value, int | float):
        numbers = {float(found) for found in _literals(text) if found.replace(".", "", 1).isdigit()}
        return abs(value) in numbers or bool(said & _listed("quantities"))
    is_date = bool(re.match(r"\d{4}-\d\d-\d\d|\d\d?:\d\d", str(value)))
    if is_date and (said & _listed("times") or _literals(text)):
        return True
    stated = terms(str(value)) or words(str(value))
    return bool(stated) and sum(term in {*terms(text), *said} for term in stated) >= COVERED * len(stated)


def is_unsure(option: Option, text: str) -> bool:
    """A value is missing, or two texts run together with no small word or mark to show where they part."""
    if not option.filling or option.filling.missing:
        return True
    fields, masked = option.tool.schema.get("properties", {}), mask(text)
    spans = sorted(
        (start, start + len(value))
        for name, value in option.filling.arguments.items()
        if isinstance(value, str)
        and "enum" not in plain(fields.get(name), option.tool.schema)
        and (start := masked.find(value)) >= 0
    )
    gaps = [text[before[1] : after[0]] for before, after in pairwise(spans)]
    known = STOP_WORDS.union(words(option.tool.wording))
    return any(re.fullmatch(r"[\w ]+", gap) and known.isdisjoint(words(gap)) for gap in gaps)


def fill_with_model(deps: PlanningDeps, tool: Tool, text: str) -> Arguments:
    """The arguments that the model finds in the text, less any that it guessed or got wrong."""
    if not deps.model_client:
        return {}
    schema = {**tool.schema, "required": []}  # Otherwise the model must make something up.
    today = f"{deps.ranker.now():%A %Y-%m-%d}"
    prompt = prompts()["fill"].format(tool=tool.name, description=tool.description, today=today, text=text)
    found = deps.model_client.structured(prompt, schema) or {}
    properties = schema.get("properties", {})
    return {
        name: value
        for name, value in found.items()
        if name in properties
        and value is not None
        and _is_stated(value, plain(properties[name], schema), text)
        and not faults(schema, {name: value})
    }
