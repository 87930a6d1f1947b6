"""What a tool's schema says about each of its parameters, and how a mention becomes a value for one."""

import json
import re
from dataclasses import dataclass
from datetime import datetime
from fractions import Fraction
from functools import cache, lru_cache
from typing import Any

from kaiverse.language.dates import ISO, formatted
from kaiverse.language.mentions import NUMBERS, Mention, Passage, Unit, as_number, opening_unit
from kaiverse.language.numerals import tokenize
from kaiverse.language.quoting import quotations
from kaiverse.language.text import STOP_WORDS, bundled, stem, terms, words
from kaiverse.tools.schema import Schema, faults, name_words, plain
from kaiverse.tools.tool import Tool

_KINDS_BY_FORMAT = {"email": "email", "uri": "url", "path": "path", "file-path": "path"}
_TIME_FORMATS = {"date": "%Y-%m-%d", "time": "%H:%M:%S", "date-time": ISO}
_SPELT_FORMAT = re.compile(
    r"\b(?:yyyy|yy|mm|dd)(?:[-/.](?:yyyy|yy|mm|dd)){1,2}(?!y)(?: hh:mm(?::ss)?)?|hh:mm(?::ss)?"
)
_EXAMPLES = re.compile(r"(?:e\.g\.?|such as|for example|like|can be|either)[:, ]+([^.;()]+)", re.IGNORECASE)


@cache
def table(name: str) -> dict[str, frozenset[str]]:
    """Return one table of `words.toml`, with each of its rows as a set."""
    rows = bundled("kaiverse.offline.planner", "words.toml")[name]
    return {key: frozenset(row.split()) for key, row in rows.items()}


def listed(name: str) -> frozenset[str]:
    return table("words")[name]


@dataclass(eq=False)
class Parameter:
    name: str
    schema: Schema
    item: Schema
    """The schema of a list's items, or of a single value."""
    required: bool
    tool_words: list[str]

    def __post_init__(self) -> None:
        self.words = name_words(self.name)
        self.stems = {stem(word) for word in self.words if not word.isdigit()}
        self.description = str(self.schema.get("description") or "")
        self.described = set(terms(_EXAMPLES.split(self.description)[0].partition(". ")[0]))
        self.is_list = self.schema.get("type") == "array"
        self.type = str(self.item.get("type", "any"))
        self.options: list[Any] = [option for option in self.item.get("enum", ()) if option is not None]
        self.kind = self._kind()
        self.unit = self._unit() if self.kind == "number" else None
        named = {it for it, names in table("measures").items() if {it, *names} & set(self.words)}
        self.measures = {self.unit.measure} if self.unit else named

    def _kind(self) -> str:
        if self.options or self.type in ("boolean", "object", "array"):
            return "option" if self.options else "switch" if self.type == "boolean" else "json"
        if self.type in ("integer", "number"):
            return "year" if "year" in self.words and "per" not in self.words else "number"
        if (written := self.item.get("format")) in _KINDS_BY_FORMAT | _TIME_FORMATS:
            return _KINDS_BY_FORMAT.get(written, "time")
        is_recipient = self.name in ("to", "recipient", "address") and "email" in self.tool_words
        if is_recipient or ("email address" in self.description.lower() and "name" not in self.words):
            return "email"
        if self.words[-1:] in (
            ["type"],
            ["category"],
            ["status"],
            ["level"],
            ["format"],
            ["zone"],
            ["frame"],
        ):
            return "other"
        if "phone" in self.words:
            return "phone"
        named = [word for word in reversed(self.words) if word != "to" or len(self.words) == 1]
        opening = [word for word in words(self.description) if word not in STOP_WORDS][:2]
        for word in (
            *named,
            *(it for it in opening if it not in ("number", "description", "string", "time")),
        ):
            for kind, names in table("kinds").items():
                if word in names or (self.is_list and word.removesuffix("s") in names):
                    return kind
        return "other"

    def _unit(self) -> Unit | None:
        """Find the unit in the name, as in `weight_kg`, or in the description, as in "in metres"."""
        named = [[word] for word in self.words if word not in ("min", "second") and len(word) > 1]
        said = [token.word for token in tokenize(self.description)]
        described = [said[at + 1 :] for at, word in enumerate(said) if word in ("in", "of", ",")]
        return next((unit for it in (*reversed(named), *described) if (unit := opening_unit(it)[0])), None)

    @property
    def examples(self) -> list[str]:
        """The values that the description gives as examples."""
        quoted = [self.description[start + 1 : end - 1] for start, end in quotations(self.description)]
        parts = re.split(r",|\bor\b|\band\b", ",".join(_EXAMPLES.findall(self.description)))
        return [it for part in quoted or parts if (it := part.strip(" '\"")).lower() not in {*STOP_WORDS, ""}]

    @property
    def time_format(self) -> str | None:
        """The `strftime` pattern that it asks for, or None if the user's own words will do."""
        description = self.description.lower()
        if self.item.get("format") in _TIME_FORMATS:
            return _TIME_FORMATS[self.item["format"]]
        if spelt := _SPELT_FORMAT.search(description):
            parts = table("formats")
            return re.sub("|".join(parts), lambda part: min(parts[part[0]]), spelt[0])
        if re.search(r"\biso\b|rfc ?3339|\b\d{4}-\d\d-\d\d\b", description):
            return ISO if "time" in f"{self.name} {description}" else "%Y-%m-%d"
        return None

    def value(self, mention: Mention, passage: Passage, now: datetime, *, converts: bool = True) -> Any:
        """Turn a mention into a valid value, or return None. `converts` allows a change of unit."""
        if mention.kind == "list":
            value: Any = [self._one(it, passage, now, converts) for it in mention.value]
            if None in value:
                return None
        elif (value := self._one(mention, passage, now, converts)) is None:
            return None
        elif self.is_list and mention.kind != "json":
            value = [value]
        return None if self.kind != "json" and faults(self.schema | self._plain_items, value) else value

    @property
    def _plain_items(self) -> Schema:
        return {"items": self.item} if self.is_list else {}

    def _one(self, mention: Mention, passage: Passage, now: datetime, converts: bool) -> Any:
        if mention.kind in NUMBERS:
            is_text = self.type == "string"
            return passage.span(mention.first, mention.stop) if is_text else self._number(mention, converts)
        if self.kind == "time" and (pattern := self.time_format):
            return formatted(mention.value, pattern, now)
        if mention.kind in ("name", "words") and self.kind not in ("title", "text"):
            owns = passage.word(mention.stop).isalpha() and passage.word(mention.stop) not in STOP_WORDS
            return re.sub("['’]s$", "", mention.value) if owns else mention.value  # "Ana's age" is of Ana.
        return mention.value

    def _number(self, mention: Mention, converts: bool) -> int | float | None:
        value: Fraction = mention.value
        has, wants = mention.unit, self.unit
        if has and has.measure == "share" and self._takes_a_fraction():
            value /= 100
        elif has and wants and has.size and wants.size:
            if has.measure != wants.measure:
                return None
            value *= has.size / wants.size if converts else 1
        return as_number(value)

    def _takes_a_fraction(self) -> bool:
        """Check whether 5% is 0.05 to this parameter, and not 5."""
        said = {*self.words, *words(self.description)}
        if self.type == "integer" or "maximum" in self.item:
            return self.type != "integer" and self.item["maximum"] <= 1
        if said & {"decimal", "fraction"} or re.search(r"\b0\.\d|0 (?:and|to) 1\b", self.description):
            return True
        is_percent = said & {"percent", "percentage", "pct"} or "%" in self.description
        return not is_percent and bool(said & listed("fractions"))


def parameters_of(tool: Tool) -> list[Parameter]:
    return _parameters(json.dumps(tool.schema, default=str), tool.title)


@lru_cache(maxsize=1024)
def _parameters(schema: str, title: str) -> list[Parameter]:
    root = json.loads(schema)
    top, found = plain(root, root), []
    for name, child in (top.get("properties") or {}).items():
        field = item = plain(child, root)
        if field.get("type") == "array":
            item = plain(field.get("items") or (field.get("prefixItems") or [{}])[0], root)
        found.append(Parameter(name, field, item, name in (top.get("required") or ()), words(title)))
    return found
