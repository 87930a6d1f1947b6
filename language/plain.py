"""Data in plain words, for people."""

import re
from functools import lru_cache
from typing import Any


def spaced(name: str) -> str:
    """A name as words: `getWeather_v2` gives `get Weather v2`."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|[_.-]+", " ", name).strip()


def in_words(value: Any) -> str:
    """Text stays as it is. A list of records or of sentences takes a line for each."""
    if isinstance(value, list) and any(isinstance(it, dict | list) or " " in str(it) for it in value):
        return "\n".join(in_line(item) for item in value)
    if isinstance(value, dict) and any(isinstance(it, dict | list) for it in value.values()):
        return "\n".join(in_line({key: item}) for key, item in value.items())
    return in_line(value)


def in_line(value: Any) -> str:
    match value:
        case bool():
            return "yes" if value else "no"
        case dict() if value:
            return ", ".join(f"{_label(key)}: {_nested(item)}" for key, item in value.items())
        case list() if value:
            return ", ".join(map(_nested, value))
        case None | dict() | list():
            return "none"
    return str(value)


@lru_cache(maxsize=1024)  # The rows of a long result all have the same keys.
def _label(key: str) -> str:
    """A key such as "A-12" or "a.txt" is data, and keeps its spelling."""
    return spaced(key) if key.isidentifier() else key


def _nested(value: Any) -> str:
    return f"({in_line(value)})" if isinstance(value, dict) and value else in_line(value)
