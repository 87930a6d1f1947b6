"""Classify a short text by its nearest examples in `data/later.toml`."""

from functools import cache, lru_cache

import numpy as np

from kaiverse.language.encoder import Encoder, Vector
from kaiverse.language.text import bundled, stem, words

NEAREST = 2


@cache
def examples(group: str) -> dict[str, list[str]]:
    kinds = bundled("kaiverse.planning", "later.toml")[group]
    return {kind: [it.strip() for it in text.split("|")] for kind, text in kinds.items()}


@lru_cache(maxsize=8)
def _vectors(encoder: Encoder, group: str) -> dict[str, Vector]:
    return {kind: encoder.encode_many(texts) for kind, texts in examples(group).items()}


def most_like(encoder: Encoder, group: str, text: str) -> tuple[str, float]:
    """Return the best kind in the group, and the text's likeness to that kind's nearest examples."""
    vector = encoder.encode(text)
    scores = {
        kind: encoder.likeness(float(np.sort(vectors @ vector)[-NEAREST:].mean()))
        for kind, vectors in _vectors(encoder, group).items()
    }
    return max(scores.items(), key=lambda it: it[1])


@cache
def vocabulary(group: str, kind: str) -> frozenset[str]:
    return frozenset(stem(word) for text in examples(group)[kind] for word in words(text))
