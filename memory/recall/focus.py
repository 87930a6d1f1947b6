"""Encode a query with more weight on its rare words."""

from collections.abc import Mapping

import numpy as np

from kaiverse.language.encoder import Encoder, Vector, unit
from kaiverse.language.minilm import MiniLM
from kaiverse.language.text import stem, tokenise, words

SMALL_WORD = 0.3
"""The weight of a word that is not a keyword, relative to the rarest keyword."""


def focused(query: str, weights: Mapping[str, float], encoder: Encoder) -> Vector:
    """Weight the query's tokens by rarity, so that a name found in many cells does not dominate.

    This needs token vectors, so any encoder but MiniLM encodes the query as usual.
    """
    if not isinstance(encoder, MiniLM) or not weights:
        return encoder.encode(query)
    rarest, by_character = max(weights.values()), np.zeros(len(query) + 1, dtype=np.float32)
    for token in tokenise(query):
        term = stem("".join(words(token.text)))
        by_character[token.start : token.end] = weights.get(term, SMALL_WORD * rarest)
    spans, vectors = encoder.tokens(query)
    shares = np.array([by_character[start] * (end > start) for start, end in spans], dtype=np.float32)
    return unit(shares @ vectors) if shares.any() else encoder.encode(query)
