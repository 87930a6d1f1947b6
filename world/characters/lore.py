"""Lore entries, and the matching of their keys against a conversation."""

import math
import re
from collections.abc import Callable
from functools import lru_cache

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator
from pydantic_core import SchemaError, SchemaValidator, core_schema

from kaiverse.language.text import MAX_MESSAGE_CHARS, as_typed

MAX_ENTRIES = 5_000
MAX_KEY_CHARS = 500
MAX_PATTERN_WEIGHT = 10_000
"""The limit on the total `weight` of all patterns in one file."""
SCAN_DEPTH = 4
MAX_REPLIES = 50
"""The limit on `after_replies`. A transcript keeps no more replies than this."""

_PATTERN = re.compile(r"/(.+)/([dgimsuvy]*)", re.DOTALL)
# These classes are ASCII, as in JavaScript, for which cards are written. Unicode ones are also far slower.
_ASCII = {r"\w": "[[:word:]]", r"\W": "[[:^word:]]", r"\d": "[0-9]", r"\D": "[^0-9]"}
_UNICODE_CLASS_WEIGHT = 100
_typed = lru_cache(maxsize=16)(as_typed)  # Thousands of entries search the same text.


class Lore(BaseModel):
    """Something that a character knows, and recalls only when it is relevant to the conversation."""

    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)

    text: str = Field(min_length=1, description="What it knows.")
    keys: tuple[str, ...] = Field((), description="Words, or /patterns/, any of which calls it up.")
    secondary_keys: tuple[str, ...] = Field((), description="If given, one of these must be said as well.")
    exclude_keys: tuple[str, ...] = Field((), description="Any of these keeps it out.")
    every_key: bool = Field(False, description="Those two lists count only when all of a list is said.")
    constant: bool = Field(False, description="It needs no key.")
    case_sensitive: bool = Field(False, description="Keys must be written in the same case.")
    order: float = Field(100, allow_inf_nan=False, description="The lower comes earlier in the prompt.")
    priority: float = Field(100, allow_inf_nan=False, description="The lower is left out first.")
    scan_depth: int = Field(SCAN_DEPTH, ge=0, description="How many recent messages are searched for keys.")
    recursive: bool = Field(False, description="Keys in other entries that were called up count too.")
    hidden_keys: tuple[str, ...] = Field((), description="Words that only recursive entries see in it.")
    after_replies: int = Field(0, ge=0, le=MAX_REPLIES, description="It waits for so many replies.")

    @model_validator(mode="before")
    @classmethod
    def _plain_text(cls, given: object) -> object:
        return {"text": given} if isinstance(given, str) else given

    @field_validator("keys", "secondary_keys", "exclude_keys", mode="before")
    @classmethod
    def _one_key(cls, given: object) -> object:
        return [given] if isinstance(given, str) else given

    @field_validator("keys", "secondary_keys", "exclude_keys")
    @classmethod
    def _usable(cls, keys: tuple[str, ...]) -> tuple[str, ...]:
        for key in keys:
            check_key(key)
        return tuple(key if is_pattern(key) else as_typed(key) or key for key in keys)

    def called_by(self, text: str) -> bool:
        also = self.secondary_keys
        return self._named(self.keys, text) and (not also or self._named(also, text, self.every_key))

    def barred_by(self, text: str) -> bool:
        return self._named(self.exclude_keys, text, self.every_key)

    def _named(self, keys: tuple[str, ...], text: str, every: bool = False) -> bool:
        if not keys:
            return False
        text = text if text.isascii() else _typed(text)
        folded = text if self.case_sensitive else text.casefold()
        return (all if every else any)(
            _matcher(key)(text[-MAX_MESSAGE_CHARS:])
            if is_pattern(key)
            else _contains_key(folded, key, self.case_sensitive)
            for key in keys
        )


def is_pattern(key: str) -> bool:
    return bool(_PATTERN.fullmatch(key))


def weight(key: str) -> int:
    """Estimate a pattern's cost in time and memory: a bound on its size with counted repeats expanded."""
    if len(key) > MAX_KEY_CHARS or not is_pattern(key):
        return 0
    repeats = (max([1, *map(int, re.findall(r"\d+", counts))]) for counts in re.findall("{[^{}]*}", key))
    return (len(key) + _UNICODE_CLASS_WEIGHT * key.lower().count(r"\p")) * math.prod(repeats)


def check_key(key: str) -> None:
    if not 0 < len(key) <= MAX_KEY_CHARS:
        raise ValueError(f"a key has 1 to {MAX_KEY_CHARS} characters")
    if is_pattern(key):
        _matcher(key)


@lru_cache(maxsize=4096)
def _matcher(key: str) -> Callable[[str], bool]:
    """Compile an untrusted pattern with pydantic's Rust engine, which never backtracks."""
    pattern, _, flags = key[1:].rpartition("/")
    pattern = re.sub(r"\\.", lambda found: _ASCII.get(found[0], found[0]), pattern)
    inline = "".join(f"(?{flag})" for flag in "ims" if flag in flags)
    try:
        schema = core_schema.str_schema(pattern=inline + pattern, regex_engine="rust-regex")
        return SchemaValidator(schema).isinstance_python
    except SchemaError:
        raise ValueError(f"the pattern {key} is invalid, too large, or looks ahead or back") from None


def _contains_key(text: str, key: str, case_sensitive: bool) -> bool:
    key = key if case_sensitive else key.casefold()
    if key not in text:
        return False
    # Scripts without capitals mostly have no spaces. In the others, "cat" must not match "catch".
    joined = key.lower() == key.upper() and not key.isascii()
    return joined or bool(re.search(rf"(?<!\w){re.escape(key)}(?:e?s)?(?!\w)", text))
