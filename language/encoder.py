"""What every encoder offers: unit vectors, and cosines on one common scale."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from kaiverse.language.text import bundled

Vector = NDArray[np.float32]
Cosines = TypeVar("Cosines", float, Vector)

# MiniLM's mean cosines on the pairs in probes.toml. Every likeness threshold is written on this scale.
UNRELATED, RELATED = 0.05, 0.65


def unit(vectors: Vector) -> Vector:
    """Scale a vector, or each row of a matrix, to length one."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-9), dtype=np.float32)


class Encoder(ABC):
    """Turns text into unit vectors. Safe to share between threads."""

    name: str
    """Recorded in the home, so that vectors of two encoders are never mixed."""

    def __init__(self) -> None:
        # Routing, recall and selection all ask for the same message.
        self.encode = lru_cache(maxsize=256)(self._encode)

    @abstractmethod
    def _embed(self, texts: Sequence[str]) -> Vector:
        """Return one vector for each text. The vectors need not have unit length."""

    def _encode(self, text: str) -> Vector:
        vector: Vector = self.encode_many([text])[0]
        vector.flags.writeable = False
        return vector

    def clear_cache(self) -> None:
        self.encode.cache_clear()

    def encode_many(self, texts: Sequence[str]) -> Vector:
        return unit(self._embed(texts))

    @cached_property
    def scale(self) -> tuple[float, float]:
        """This encoder's typical cosine between unrelated texts, and between related ones."""
        pairs = bundled("kaiverse.language", "probes.toml")["pairs"]
        left, right = (self.encode_many(side) for side in zip(*pairs, strict=True))
        cosines = left @ right.T
        return float(cosines[~np.eye(len(pairs), dtype=bool)].mean()), float(cosines.diagonal().mean())

    def likeness(self, cosine: Cosines) -> Cosines:
        """Map this encoder's cosines to the scale that thresholds are written on."""
        low, high = self.scale
        stretch = (RELATED - UNRELATED) / max(high - low, 1e-6)
        return UNRELATED + (cosine - low) * stretch  # type: ignore[return-value]
