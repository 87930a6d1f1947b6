"""Describe a tool call in plain words, and ask for its missing arguments."""

from collections.abc import Iterable, Sequence
from typing import Any

from kaiverse.language.plain import in_line, spaced
from kaiverse.language.text import STOP_WORDS
from kaiverse.tools.arguments.schema import plain
from kaiverse.tools.record_names import NamedRecord, name_for, named_records
from kaiverse.tools.tool import Arguments, Tool

MAX_OPTIONS = 8

APPROVAL_REQUEST = "I need approval to"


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
