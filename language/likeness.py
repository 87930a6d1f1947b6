"""Label a short text by the examples that it is most like. This needs no fitting, and suits any encoder."""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np

from kaiverse.language.encoder import Encoder, Vector

NEAREST = 2


class LabelledExamples:
    """Example texts by label. Each label's examples are given in one string, separated by "|"."""

    def __init__(self, examples: Mapping[str, str]) -> None:
        self.texts = {label: [it.strip() for it in text.split("|")] for label, text in examples.items()}

    def nearest(self, text: str, encoder: Encoder) -> tuple[str, float]:
        """Return the best label, and the text's mean likeness to that label's nearest examples."""
        vector = encoder.encode(text)
        scores = {
            label: encoder.likeness(float(np.sort(vectors @ vector)[-NEAREST:].mean()))
            for label, vectors in _vectors(self, encoder).items()
        }
        return max(scores.items(), key=lambda it: it[1])


@lru_cache(maxsize=16)
def _vectors(examples: LabelledExamples, encoder: Encoder) -> dict[str, Vector]:
    return {label: encoder.encode_many(texts) for label, texts in examples.texts.items()}
