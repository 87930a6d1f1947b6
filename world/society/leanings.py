"""Whether an announcement is good or bad news, and whether a relationship is warm or cold."""

from functools import lru_cache
from typing import Literal

import numpy as np

from kaiverse.language.encoder import Encoder, Vector
from kaiverse.language.text import bundled

Subject = Literal["announcements", "relationships"]

IN_DOUBT: dict[Subject, str] = {"announcements": "neutral", "relationships": "warm"}
LEAD = 0.1
"""The margin by which the best label must beat the next, or `IN_DOUBT` is used.

Cheering at a death is far worse than not reacting.
"""


@lru_cache(maxsize=4096)
def leaning(subject: Subject, text: str, encoder: Encoder) -> str:
    """Classify a text as one of the labels that `leanings.toml` lists for the subject."""
    kinds, weights = _fitted(subject, encoder)
    scores = encoder.encode_many([text])[0] @ weights
    second, best = np.argsort(scores)[-2:]
    return kinds[best] if scores[best] - scores[second] >= LEAD else IN_DOUBT[subject]


@lru_cache(maxsize=8)
def _fitted(subject: Subject, encoder: Encoder) -> tuple[list[str], Vector]:
    """A ridge regression, solved here because importing scikit-learn would stall a tick for a second."""
    kinds = bundled("kaiverse.world", "leanings.toml")[subject]
    rows = [(line, at) for at, examples in enumerate(kinds.values()) for line in examples.splitlines()]
    vectors = encoder.encode_many([line for line, _ in rows])
    wanted = np.eye(len(kinds))[[at for _, at in rows]]
    return list(kinds), vectors.T @ np.linalg.solve(vectors @ vectors.T + np.eye(len(rows)), wanted)
