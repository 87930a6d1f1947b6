"""Choose one of a few classes for a text: logistic regression on its vector and its words."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self
from zlib import crc32

import numpy as np

from kaiverse.language.encoder import Vector

BUCKETS = 2_048
STRENGTH, MEANING = 30.0, 2.0


def hashed(word: str) -> int:
    """Hash a word, so that it is not stored as written. All words with a digit get the same hash."""
    return crc32(("9" if any(map(str.isdigit, word)) else word).encode())


def features(words: Sequence[str], vector: Vector) -> Vector:
    codes = [hashed(word) for word in ["^", *words]]
    buckets = {
        code % BUCKETS for code in [*codes, *(31 * first + second for first, second in pairwise(codes))]
    }
    wording = np.zeros(BUCKETS, np.float32)
    wording[list(buckets)] = len(buckets) ** -0.25
    return np.concatenate([MEANING * vector, wording])


@dataclass(frozen=True)
class Chooser:
    classes: list[Any]
    weights: Vector
    """A column for each class. The last row is the bias."""

    @classmethod
    def fitted(cls, rows: Sequence[Vector], answers: Sequence[Any]) -> Self:
        classes = list(dict.fromkeys(answers))
        weights = np.zeros((len(rows[0]) + 1, len(classes)), np.float32)
        if len(classes) > 1:
            from scipy.sparse import csr_matrix
            from sklearn.linear_model import LogisticRegression

            model = LogisticRegression(C=STRENGTH, max_iter=300, tol=1e-3)
            model.fit(csr_matrix(np.array(rows)), [classes.index(answer) for answer in answers])
            # For two classes there is one column: the log odds of the second.
            weights[:, -len(model.coef_) :] = np.vstack([model.coef_.T, model.intercept_])
        return cls(classes, weights)

    def best(self, row: Vector) -> tuple[Any, float]:
        scores = row @ self.weights[:-1] + self.weights[-1]
        return self.classes[int(scores.argmax())], float(1 / np.exp(scores - scores.max()).sum())
