"""Fit a network with scikit-learn. Import this only to fit: it is slow to load."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix, hstack
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

from kaiverse.language.classifier.network import Example, Network
from kaiverse.language.encoder import Encoder, Vector

BATCH = 384
RATE = 0.006
DROPOUT = 0.4
CHUNK = 960  # A remote encoder's vectors arrive as Python floats, at eight times the size.


def fit(
    examples: Sequence[Example],
    encoder: Encoder,
    *,
    epochs: int = 12,
    hidden: int = 96,
    spread: float = 2.0,
    unencoded: float = 0.0,
    temperature: float = 1.0,
    members: int = 1,
    max_features: int = 12_000,
) -> Network:
    """Each epoch hides a part of the inputs, so that no single word decides.

    `spread`: the length of a centred vector, beside the wording's 1.
    `unencoded`: the share of examples shown with no vector, for a network that must also work without one.
    An example with an empty text never has one. `temperature`: above 1, the chances are less extreme.
    `members`: how many networks are averaged, so that less depends on the luck of one fit.
    """
    vocabulary, wording = _wording(examples, max_features)
    centre, meaning = _meaning([example.text for example in examples], encoder)
    stretch = spread / max(float(np.linalg.norm(meaning[meaning.any(axis=1)], axis=1).mean()), 0.01)
    labels = np.array([example.label for example in examples])

    def weights(seed: int) -> list[Vector]:
        random, late = np.random.default_rng(seed), []
        model = MLPClassifier(
            (hidden,), batch_size=min(BATCH, len(labels)), learning_rate_init=RATE, random_state=seed
        )
        for epoch in range(epochs):
            shown = (random.random((len(labels), 1)) >= unencoded).astype(np.float32)
            inputs = hstack([wording, csr_matrix(meaning * shown * stretch)], format="csr")
            inputs.data *= (random.random(inputs.nnz, dtype=np.float32) > DROPOUT) / np.float32(1 - DROPOUT)
            inputs.eliminate_zeros()
            model.partial_fit(inputs, labels, classes=np.unique(labels))
            if epoch >= epochs // 2:  # The mean of the later epochs is steadier than the last.
                late.append([each.copy() for each in (*model.coefs_, *model.intercepts_)])
        return [np.mean(each, axis=0) for each in zip(*late, strict=True)]

    with threadpool_limits(1):  # On matrices this small, more threads only spin.
        firsts, outputs, hidden_biases, output_biases = zip(*map(weights, range(members)), strict=True)
    # Side by side, the members are one wider network that gives the mean of their scores.
    first, hidden_bias = np.hstack(firsts), np.hstack(hidden_biases)
    output, output_bias = np.vstack(outputs) / members, np.mean(output_biases, axis=0)
    if len(output_bias) == 1:  # For two classes, scikit-learn keeps only the second's score.
        output, output_bias = np.pad(output, ((0, 0), (1, 0))), np.pad(output_bias, (1, 0))
    by_wording, by_meaning = np.split(first, [len(vocabulary)])
    return Network(
        vocabulary,
        by_wording,
        centre,
        by_meaning * stretch,
        hidden_bias,
        output / temperature,
        output_bias / temperature,
    )


def _wording(examples: Sequence[Example], max_features: int) -> tuple[dict[str, int], Any]:
    """The commonest features, and a sparse matrix of the examples that hold them."""
    found = [sorted(example.features) for example in examples]
    common = Counter(feature for each in found for feature in each).most_common(max_features)
    vocabulary = {feature: column for column, (feature, _) in enumerate(common)}
    held = CountVectorizer(analyzer=list, vocabulary=vocabulary, dtype=np.float32).transform(found)
    scale = np.array([[max(len(each), 1) ** -0.5] for each in found], dtype=np.float32)
    return vocabulary, held.multiply(scale).tocsr()


def _meaning(texts: Sequence[str], encoder: Encoder) -> tuple[Vector, Vector]:
    """The mean vector, and how far each text's is from it."""
    distinct = list(dict.fromkeys(filter(None, texts)))
    chunks = (distinct[at : at + CHUNK] for at in range(0, len(distinct), CHUNK))
    vectors = np.concatenate([encoder.encode_many(chunk) for chunk in chunks])
    centre = vectors.mean(axis=0)
    by_text = dict(zip(distinct, vectors, strict=True))
    return centre, np.array([by_text.get(text, centre) for text in texts]) - centre
