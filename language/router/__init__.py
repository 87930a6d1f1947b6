"""Decide whether a message is about the resident itself (SELF) or about anything else (WORLD).

The reader gives the route. What the owner and then the user taught pulls on it, with no refit.
"""

import logging
import math
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import lru_cache
from hashlib import sha256

import numpy as np
from platformdirs import user_cache_path
from pydantic import BaseModel, Field

from kaiverse.base.errors import InputError
from kaiverse.base.transcript import Label
from kaiverse.language.encoder import Encoder, Vector
from kaiverse.language.reading import Reading, read
from kaiverse.language.router.names import addressed, is_a_word
from kaiverse.language.text import words
from kaiverse.language.topics import Topic

__all__ = ["Label", "Route", "Router", "Topic", "addressed", "as_label"]

NEAR, SAME = 0.55, 0.75
"""From the first likeness a taught route tips a doubtful message, and from the second it overrules any."""
OTHER_PERSON = 0.12
"""This is taken off the likeness of "where are you?" and "where am I?", which have nearly the same vector."""
SUREST = 6.0
NAMES_A_COLLEAGUE = 2.0
"""These two are log odds of WORLD."""
FEW_EXAMPLES = 20
"""No more than this are quicker to encode than to keep on disk."""

_YOU = {"you", "your", "yours", "yourself", "you're", "u", "ur", "ya"}
_I = {"i", "my", "myself", "i'm"}
_log = logging.getLogger("kaiverse")

Rows = tuple[tuple[str, str], ...]


class Route(BaseModel):
    """Where a message goes."""

    label: Label = Field(description="SELF is answered from the resident's state, WORLD by the agent graph.")
    confidence: float = Field(description="How likely the label is, from 0.5 to 1.")


def as_label(value: object, where: str) -> Label:
    """A label in any letter case. `where` names its source in the error."""
    match str(value).strip().upper():
        case "SELF":
            return "SELF"
        case "WORLD":
            return "WORLD"
    raise InputError(f"{where}: the label must be SELF or WORLD, not {str(value)[:40]!r}.")


class Router:
    """Routes messages for any number of residents. `examples` are the owner's (text, label) rows."""

    def __init__(self, encoder: Encoder, examples: Sequence[tuple[str, str]] = ()) -> None:
        self._encoder = encoder
        self._examples = tuple((text, as_label(label, "A routing example")) for text, label, *_ in examples)
        self._examples_for = lru_cache(maxsize=1024)(self._address_examples)
        self._taught_examples = lru_cache(maxsize=16)(self._encode_examples)
        self._taught_corrections = lru_cache(maxsize=128)(self._encode_corrections)
        # The encoder's own cache is small, and is for the messages in flight.
        self._vector = lru_cache(maxsize=4096)(lambda text: encoder.encode_many([text])[0])

    def read(self, text: str, name: str) -> Reading:
        """The reading of a message to the resident `name`, which has that name taken out."""
        return read(addressed(text, name), self._encoder)

    def route(
        self,
        text: str,
        name: str,
        others: Collection[str] = (),
        corrections: Sequence[tuple[str, str]] = (),
        least_odds: float = -math.inf,
    ) -> Route:
        """Route a message to the resident `name`.

        `others` are the residents' names, in lower case. `corrections` are (text, label) rows, oldest first.
        `least_odds` are the log odds of WORLD by other evidence, which taught routes still overrule.
        """
        reading = self.read(text, name)
        odds = math.log((reading.world + 1e-9) / (1 - reading.world + 1e-9))
        odds = max(odds + NAMES_A_COLLEAGUE * _is_about_any(reading.text, others), least_odds)
        if self._examples:
            odds = self._examples_for(name).applied(odds, reading.text)
        if corrections:
            odds = self._taught_corrections(tuple(map(tuple, corrections)), name).applied(odds, reading.text)
        return Route(label="WORLD" if odds > 0 else "SELF", confidence=1 / (1 + math.exp(-abs(odds))))

    def topic(self, text: str, name: str) -> Topic:
        """What a message to the resident `name` is about."""
        return self.read(text, name).topic

    def _address_examples(self, name: str) -> "TaughtRoutes":
        """All the residents whom no example names share one set of vectors."""
        return self._taught_examples(tuple((addressed(text, name), label) for text, label in self._examples))

    def _encode_examples(self, rows: Rows) -> "TaughtRoutes":
        texts = [text for text, _ in rows]
        vectors = _cached(self._encoder, texts) if texts[FEW_EXAMPLES:] else self._encoder.encode_many(texts)
        return TaughtRoutes(self._encoder, rows, vectors)

    def _encode_corrections(self, corrections: Rows, name: str) -> "TaughtRoutes":
        """These are a user's words, so they are never cached on disk."""
        rows = [(addressed(text, name), as_label(label, "A correction")) for text, label in corrections]
        return TaughtRoutes(self._encoder, rows, np.array([self._vector(text) for text, _ in rows]))


class TaughtRoutes:
    def __init__(self, encoder: Encoder, rows: Sequence[tuple[str, str]], vectors: Vector) -> None:
        self._encoder, self._vectors = encoder, vectors
        self._signs = [1 if label == "WORLD" else -1 for _, label in rows]
        self._persons = np.array([_persons(text) for text, _ in rows])
        # Of two rows with the same words, the later is in force.
        self._by_words = {tuple(words(text) or text): row for row, (text, _) in enumerate(rows)}
        self._in_force = np.array(list(self._by_words.values()))

    def applied(self, odds: float, text: str) -> float:
        """The log odds of WORLD, after the pull of the nearest row."""
        row, likeness = self._nearest(text)
        if likeness <= NEAR:
            return odds
        pull = SUREST * (likeness - NEAR) / (SAME - NEAR)
        return min(max(odds, -SUREST), SUREST) + self._signs[row] * pull

    def _nearest(self, text: str) -> tuple[int, float]:
        if (row := self._by_words.get(tuple(words(text) or text))) is not None:
            return row, 1.0
        likeness = self._encoder.likeness(self._vectors @ self._encoder.encode(text))
        likeness -= OTHER_PERSON * (self._persons != _persons(text)).sum(axis=1)
        row = int(self._in_force[likeness[self._in_force].argmax()])
        return row, min(float(likeness[row]), 1.0)


def _persons(text: str) -> list[bool]:
    said = words(text)
    return [not pronouns.isdisjoint(said) for pronouns in (_YOU, _I)]


def _is_about_any(text: str, names: Collection[str]) -> bool:
    """Whether a text has one of the names and no "you". A name that is also a word needs its capital."""
    said = [word.removesuffix("'s") for word in words(text)] if names else []
    named = (word for word in said if word in names and (not is_a_word(word) or f" {word.title()}" in text))
    return _YOU.isdisjoint(said) and any(named)


def _cached(encoder: Encoder, texts: list[str]) -> Vector:
    """The vectors of the owner's examples, which are kept in their cache folder between starts."""
    size = len(encoder.encode("hello"))  # Some models give vectors of several sizes under one name.
    key = sha256(f"{encoder.name}\n{size}\n{texts!r}".encode()).hexdigest()[:24]
    path = user_cache_path("kaiverse") / "routing" / f"{key}.vectors"
    with suppress(OSError, ValueError):  # A file that is missing or cut short is written again.
        return np.fromfile(path, dtype=np.float32).reshape(len(texts), size)
    vectors = encoder.encode_many(texts)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        vectors.tofile(path)
    except OSError as error:
        _log.warning("Could not cache the routing examples, so the next start encodes them again: %s", error)
    return vectors
