"""Find the name that goes with an id in earlier results. When in doubt, give none rather than mislead."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from kaiverse.language.text import stem
from kaiverse.tools.arguments.schema import name_words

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
    """Return the name for the value of argument `key`, or "".

    `records` has one list per result, latest first.
    """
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
