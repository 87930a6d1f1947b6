"""The reader's network in numpy. `fitting/reader.py` has the same layers in PyTorch, and fits them."""

from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from kaiverse.language.encoder import Vector, unit

DATA = Path(__file__).parent / "data"
REACHES = (1, 2, 4)
"""Each layer mixes a piece with the two that stand this far before and after it."""
VECTOR_LENGTH = 8.0
"""Vectors are scaled to this length, so that they weigh about as much as the wording."""

Span = tuple[int, int]
Chances = dict[str, dict[str, float]]
"""For each head, the chance of each of its classes."""


class Weights:
    """A fitted network's file, with the two kinds of layer that both networks are made of."""

    def __init__(self, path: Path) -> None:
        with path.open("rb") as file, np.load(file) as archive:
            self._arrays = dict(archive)
        self._layers = {
            name.removesuffix(".weight"): np.ascontiguousarray(array.T, dtype=np.float32)
            for name, array in self._arrays.items()
            if name.endswith(".weight")
        }
        self._biases = {name: self._arrays[f"{name}.bias"].astype(np.float32) for name in self._layers}
        self._rows = {feature: row for row, feature in enumerate(self.lines("features"))}

    def lines(self, name: str) -> list[str]:
        """A list of strings that was saved with the weights."""
        return str(self._arrays[name].tobytes().decode()).split("\n")

    def layer(self, name: str, inputs: Vector) -> Vector:
        outputs: Vector = inputs @ self._layers[name] + self._biases[name]
        return outputs

    def wording(self, features: Iterable[Sequence[str]]) -> Vector:
        """For each list of features, the sum of the rows of those that the network knows."""
        rows: list[int] = []
        starts: list[int] = []
        for listed in features:
            starts.append(len(rows))
            rows += [0, *filter(None, map(self._rows.get, listed))]  # Row 0 is all zeros.
        summed = np.add.reduceat(self._arrays["wording"][rows].astype(np.float32), starts)
        return np.asarray(summed * self._arrays["step"], dtype=np.float32)


@cache
def shipped(name: str) -> Weights:
    return Weights(DATA / f"{name}.npz")


def relu(values: Vector) -> Vector:
    return np.maximum(values, 0)


def with_neighbours(states: Vector, reach: int) -> Vector:
    """Each row, between the rows that stand `reach` before and after it."""
    count, width = states.shape
    joined = np.zeros((count, 3, width), dtype=np.float32)
    joined[reach:, 0], joined[:, 1], joined[:-reach, 2] = states[:-reach], states, states[reach:]
    return joined.reshape(count, -1)


@cache
def _classes(weights: Weights) -> dict[str, list[str]]:
    return {head: classes for head, *classes in map(str.split, weights.lines("heads"))}


class Pass:
    """The network's state for each piece of one text, from which any span of pieces can be judged."""

    def __init__(self, weights: Weights, features: Iterable[Sequence[str]], vectors: Vector) -> None:
        self._weights, self._vectors, self._wording = weights, vectors, weights.wording(features)
        inputs = np.concatenate([self._wording, unit(vectors) * VECTOR_LENGTH], axis=1)
        self._states = relu(weights.layer("piece", inputs))
        for number, reach in enumerate(REACHES):
            self._states += relu(weights.layer(f"mixing.{number}", with_neighbours(self._states, reach)))

    def begins_clause(self) -> NDArray[np.bool_]:
        return self._weights.layer("boundary", self._states)[:, 0] > 0

    def chances(self, span: Span) -> Chances:
        start, end = span
        states, count = self._states[start:end], end - start
        pooled = [
            states[0],
            states.sum(axis=0) / count,
            states.max(axis=0),
            self._wording[start:end].sum(axis=0) / count**0.5,
            unit(self._vectors[start:end].sum(axis=0)) * VECTOR_LENGTH,
        ]
        scores = self._weights.layer("heads", relu(self._weights.layer("span", np.concatenate(pooled))))
        raised, chances = np.exp(scores.astype(float).clip(-300, 300)).tolist(), {}
        for head, classes in _classes(self._weights).items():
            own, raised = raised[: len(classes)], raised[len(classes) :]
            total = sum(own)
            chances[head] = {name: it / total for name, it in zip(classes, own, strict=True)}
        return chances
