"""What a schema says about each argument: its kind, its unit and its examples."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from kaiverse.language.quoting import quotations
from kaiverse.language.text import STOP_WORDS, stem, terms
from kaiverse.tools.arguments.lexicon import Unit, lexicon, phrase
from kaiverse.tools.arguments.schema import Schema, name_words, plain

_FORMAT_KINDS = {"email": "email", "uri": "url", "date": "date", "date-time": "time", "time": "time"}
_FORMAT_KINDS |= dict.fromkeys(("path", "file-path", "directory-path"), "path")
_SAMPLES = re.compile(
    r"(?:e\.g\.?|i\.e\.?|such as|for example|like|options(?: are| include)?|can be|either)[:, ]+([^.;()]+)",
    re.I,
)
_MAX_NESTING = 3


@dataclass(eq=False)
class Slot:
    """One argument, or one field of an argument that is an object."""

    path: tuple[str, ...]
    schema: Schema
    item: Schema
    """The schema of a list's items; of a single value, its own."""
    required: bool

    def __post_init__(self) -> None:
        self.words = name_words(self.path[-1])
        self.stems = {stem(word) for word in self.words}
        self.description = str(self.schema.get("description") or "")
        self.many = self.schema.get("type") == "array"
        self.type = str(self.item.get("type", "any"))
        self.numeric = self.type in ("integer", "number")
        self.nested = self.type in ("object", "array")
        self.enum: list[Any] = [option for option in self.item.get("enum", ()) if option is not None]
        self.role = next((name for name, names in lexicon().roles.items() if names & set(self.words)), "")
        self.kind = self._kind()
        self.unit = self._unit()
        measures = {name for name, names in lexicon().measures.items() if names & self.stems}
        self.measures = {self.unit.measure} if self.unit else measures
        self.samples = self._samples()

    def _kind(self) -> str:
        if self.numeric:
            is_year = "year" in self.words or self.description.lower().startswith(("the year ", "year "))
            return "year" if is_year and "per" not in self.words else "number"
        if self.item.get("format") in _FORMAT_KINDS:
            return _FORMAT_KINDS[self.item["format"]]
        if (
            self.words[-1:] in (["type"], ["category"], ["status"], ["level"], ["format"], ["method"])
            and len(self.words) > 1
        ):
            return "other"
        if "email address" in self.description.lower() and "name" not in self.words:
            return "email"
        named = [word for word in reversed(self.words) if word != "to" or len(self.words) == 1]
        opening = [word for word in name_words(self.description) if word not in STOP_WORDS][:2]
        said = [word for word in opening if word not in ("number", "description", "string", "query", "key")]
        for word in (*named, *said):
            for kind, names in lexicon().kinds.items():
                if word in names or (self.many and word.removesuffix("s") in names):
                    return kind
        return "other"

    def _unit(self) -> Unit | None:
        """The unit that the name gives (`minutes`, `weight_kg`), or the description ("in metres")."""
        units = lexicon().units
        words = [word for word in self.words if word not in ("min", "second", "s")]
        named = [phrase(word) for word in words if len(word) > 1 or len(self.words) > 1]
        if self.kind == "year" or not self.numeric:
            return None
        said = [
            phrase(words) for words in re.findall(r"\b(?:in|of) (?=(\S+(?: \S+){0,3}))", self.description)
        ]
        described = [words[:size] for words in said for size in range(len(words), 0, -1)]
        return next((units[words] for words in (*reversed(named), *described) if words in units), None)

    def _samples(self) -> list[str]:
        """The values that the description or the schema gives as examples."""
        if self.enum or self.type not in ("string", "any"):
            return []
        quoted = [self.description[start + 1 : end - 1] for start, end in quotations(self.description)]
        listed = [
            part
            for found in _SAMPLES.findall(self.description)
            for part in re.split(r",|\bor\b|\band\b", found)
        ]
        given = [
            value
            for value in (*self.schema.get("examples", ()), self.schema.get("default"))
            if isinstance(value, str)
        ]
        samples = (sample.strip(" '\"") for sample in (*(quoted or listed), *given))
        return [sample for sample in dict.fromkeys(samples) if sample.lower() not in STOP_WORDS | {"", "etc"}]

    @property
    def lists_currencies(self) -> bool:
        return any(code in self.enum for code in lexicon().currencies.values())


class Form:
    """All that is known of a tool before any text is read."""

    def __init__(self, schema: Schema, tool: str, description: str) -> None:
        self.schema = schema
        self.required: list[str] = list(schema.get("required") or ())
        self.slots = list(_slots(plain(schema, schema), schema, (), True))
        self.words = name_words(tool)
        self.tool_stems = {stem(word) for word in self.words}
        self.own_stems = self.tool_stems | set(terms(_SAMPLES.split(description)[0]))
        self.own_stems |= {term for slot in self.slots for term in slot.stems}
        self.has_unit = any(slot.kind == "unit" for slot in self.slots)
        self.has_currency = any(slot.kind == "currency" or slot.lists_currencies for slot in self.slots)


def _slots(node: Schema, root: Schema, path: tuple[str, ...], required: bool) -> Iterator[Slot]:
    for name, child in (node.get("properties") or {}).items():
        schema = plain(child, root)
        needed = required and name in (node.get("required") or ())
        if schema.get("properties") and len(path) < _MAX_NESTING:
            yield from _slots(schema, root, (*path, name), needed)
        elif schema.get("type") == "array":
            items = schema.get("items") or (schema.get("prefixItems") or [{}])[0]
            yield Slot((*path, name), schema, plain(items, root), needed)
        else:
            yield Slot((*path, name), schema, schema, needed)
