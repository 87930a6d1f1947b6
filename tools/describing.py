"""Describe a tool call in plain words, with the names that go with its ids, and ask for missing arguments."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from kaiverse.language.plain import in_line, spaced
from kaiverse.language.text import STOP_WORDS, stem
from kaiverse.tools.schema import name_words, plain
from kaiverse.tools.tool import Arguments, Tool

MAX_OPTIONS = 8

APPROVAL_REQUEST = "I need approval to"
MAX_NAME_CHARS = 60
LONG_ID_CHARS = 6
"""Ids of at least this length are unlikely to be shared by two kinds of record."""
ID_WORDS = {"id", "ids", "uuid", "uuids", "guid", "sku", "skus"}
NAME_FIELDS = ("name", "full name", "display name", "title", "subject", "label", "summary", "description")
CONTAINERS = {"data", "result", "results", "items", "rows", "records", "entries", "matches", "hits", "value"}
"""Generic keys, which do not say what kind of record they hold."""


@dataclass(frozen=True)
class NamedRecord:
    id: str
    kind: str
    """What it is, such as "order". Empty when the result does not say."""
    name: str
    fields: frozenset[str]


def call_in_words(tool: Tool, arguments: Arguments, results: Iterable[Any] = ()) -> str:
    """The whole call, such as: cancel order (order id: “B-802” [Blue kettle]). It can follow "shall I".

    `results` are the values of earlier results, latest first. They give the names beside ids.
    """
    if not arguments:
        return tool.title.lower()
    records = [list(named_records(result)) for result in results]
    # In cancel_order, a bare "id" is an order's. A longer name may speak of several things.
    words = tool.title.split()
    return (
        f"{tool.title.lower()} {_value_in_words(arguments, words[1] if len(words) == 2 else '', '', records)}"
    )


def approval_request(tool: Tool, arguments: Arguments, results: Iterable[Any] = ()) -> str:
    return f"{APPROVAL_REQUEST} {call_in_words(tool, arguments, results)}."


def _value_in_words(value: Any, key: str, parent: str, records: list[list[NamedRecord]]) -> str:
    """Describe a value. `key` is the name of its field, and `parent` is the name of the enclosing one."""
    if isinstance(value, dict) and value:
        fields = (f"{_label(name)}: {_value_in_words(it, name, key, records)}" for name, it in value.items())
        return f"({', '.join(fields)})"
    if isinstance(value, list) and value:
        items = ((it, _value_in_words(it, key, parent, records)) for it in value)
        return ", ".join(f"({text})" if isinstance(it, list) else text for it, text in items)
    text = _quoted(value) if isinstance(value, str) else in_line(value)
    return f"{text} [{name}]" if (name := name_for(value, key, parent, records)) else text


def _label(key: str) -> str:
    return spaced(key) if key.isidentifier() and key.isprintable() else _quoted(key)


def _quoted(text: str) -> str:
    """Quote a text with escapes, so that no character in it is hidden or can end the quotation."""
    escaped = (it if it.isprintable() and it != "\\" else it.encode("unicode_escape").decode() for it in text)
    return "“" + "".join(escaped).replace("”", "\\”") + "”"


def question_for(tool: Tool, missing: Sequence[str]) -> str:
    """Return the question that asks the user for the missing required arguments."""
    things = [_wanted(tool, name) for name in missing]
    wanted = " and ".join(filter(None, [", ".join(things[:-1]), things[-1]]))
    return f"For “{tool.title.lower()}” I need {wanted}. What {'is it' if len(missing) == 1 else 'are they'}?"


def _wanted(tool: Tool, name: str) -> str:
    field = plain(tool.schema.get("properties", {}).get(name), tool.schema)
    about = _mid_sentence(str(field.get("description") or "").rstrip("."))
    hint = " or ".join(map(str, field.get("enum", [])[:MAX_OPTIONS])) or about
    word = spaced(name).lower()
    thing = f"what to put for “{word}”" if word in STOP_WORDS else f"the {word}"
    thing = f"a yes or a no for “{word}”" if field.get("type") == "boolean" else thing
    return f"{thing} ({hint})" if hint else thing


def _mid_sentence(text: str) -> str:
    """Lower the first letter, unless it begins an acronym such as "ISO"."""
    return text[0].lower() + text[1:] if text[1:2].islower() or text[1:2] == " " else text


def _is_id(key: str) -> bool:
    return not ID_WORDS.isdisjoint(name_words(key)[-1:])


def _kind(key: str) -> str:
    """Return the kind of record that a key names: "order" for order_id, orderIds and open_orders."""
    words = [word for word in name_words(key) if word not in ID_WORDS]
    return stem(words[-1]) if words and key.lower() not in CONTAINERS else ""


def _name(record: dict[str, Any], prefix: str = "") -> str:
    texts = {" ".join(name_words(key)): it for key, it in record.items() if isinstance(it, str)}
    whole = " ".join(texts.get(f"{prefix}{part} name", "") for part in ("first", "last")).strip()
    first, *others = (texts.get(prefix + field) for field in NAME_FIELDS)
    return next(filter(None, [first, whole, *others]), "")


def named_records(value: Any, kind: str = "", key: str = "") -> Iterator[NamedRecord]:
    """Yield the ids and names in a value. `key` is its own key, and `kind` is what outer keys call it."""
    if isinstance(value, list):
        for item in value:
            yield from named_records(item, _kind_under(key, kind))
    elif isinstance(value, dict):
        name, fields = _name(value), frozenset(value)
        if name and key:
            yield NamedRecord(key, kind, name, fields)
        kind = _kind_under(key, kind)
        ids = {field: it for field, it in value.items() if _is_id(field) and type(it) in (str, int)}
        for field, it in ids.items():
            # In a hotel booking, guest_id is another record's id, and only guest_name goes with it.
            thing, prefix = _kind(field), "".join(f"{word} " for word in name_words(field)[:-1])
            own = not thing or (thing == kind if kind else len(ids) == 1)
            if found := (_name(value, prefix) if thing else "") or (name if own else ""):
                yield NamedRecord(str(it), thing or kind, found, fields)
        for field, it in value.items():
            # The parts of a record are not of the record's own kind.
            yield from named_records(it, "" if name or ids else kind, field)


def _kind_under(key: str, above: str) -> str:
    """Return the kind that a key such as "guests" names, or `above` for a key such as "7" or "data"."""
    return (_kind(key) if key.replace("_", "").isalpha() else "") or above


def name_for(value: Any, key: str, parent: str, records: list[list[NamedRecord]]) -> str:
    """Return the name that goes with an id, or "" in any doubt. `records` has a list for each result."""
    if type(value) not in (str, int):
        return ""
    text, is_id = str(value), _is_id(key)
    kind = _kind(key) or _kind(parent)
    has_letter, has_digit = (any(map(test, text)) for test in (str.isalpha, str.isdigit))
    if not has_letter and not is_id:
        return ""
    # "B-802" names one thing. A 7 may be any order, guest or room, so both sides must say which.
    unique = (has_letter and has_digit) or (is_id and len(text) >= LONG_ID_CHARS)

    def fits(record: NamedRecord) -> bool:
        if record.id != text:
            return False
        if kind and record.kind == kind:
            return True
        return unique and not (is_id and _kind(key) and record.kind)

    found = [matches for result in records if (matches := list(filter(fits, result)))]
    if not found:
        return ""
    latest = found[0][0]
    # An older name for the same kind of record is just out of date. Any other conflict means no name.
    older = (it for matches in found[1:] for it in matches)
    rivals = [*found[0], *(it for it in older if (it.kind or it.fields) != (latest.kind or latest.fields))]
    return _sanitised(latest.name) if all(it.name == latest.name for it in rivals) else ""


def _sanitised(name: str) -> str:
    """Reduce a name to one short line without brackets, colons or quotes, so it can't pose as an argument."""
    kept = (it if unicodedata.category(it)[0] in "LMN" or it in ".,'’&-/#+@!?%$€£" else " " for it in name)
    line = re.sub(r" +", " ", "".join(kept)).strip()
    return line if len(line) <= MAX_NAME_CHARS else f"{line[: MAX_NAME_CHARS - 1]}…"
