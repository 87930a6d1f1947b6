"""Learn which words of a request are which argument: a CRF over the words, their shapes and their meaning."""

import io
import json
import re
import subprocess
import sys
import threading
from base64 import b64decode, b64encode
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self
from zlib import crc32

import numpy as np
import pycrfsuite
from pydantic import BaseModel, ConfigDict, PlainSerializer, PlainValidator

from kaiverse.language.encoder import Encoder, Vector, unit
from kaiverse.language.mentions import Passage
from kaiverse.language.minilm import MiniLM
from kaiverse.language.text import STOP_WORDS, stem

OUTSIDE = "O"
_TRAINING = {"c1": 0.02, "c2": 0.05, "max_iterations": 60, "feature.possible_transitions": True}
_RIDGE = 0.3
_SENTENCE = 0.6  # The share of the sentence's mean that is taken from each word: it says little of the word.
_NEIGHBOURS = 0.4
_MEANING = 3.0  # The weight of a score from the vectors, beside 1 for a word or a shape.


def _read_array(value: Any) -> Any:
    return np.load(io.BytesIO(b64decode(value))) if isinstance(value, str) else value


def _written_array(array: Vector) -> str:
    np.save(file := io.BytesIO(), array)
    return b64encode(file.getvalue()).decode()


Array = Annotated[Vector, PlainValidator(_read_array), PlainSerializer(_written_array)]


class Weights(BaseModel):
    """Something fitted, which is stored as JSON."""

    model_config = ConfigDict(frozen=True, ser_json_bytes="base64", val_json_bytes="base64")


class Span(NamedTuple):
    """Tokens that give an argument, which is named by its place among the tool's."""

    slot: int
    first: int
    stop: int
    chance: float = 1.0


def word_vectors(encoder: Encoder, passage: Passage) -> Vector | None:
    """Each token's meaning in its sentence. None for an encoder that cannot tell."""
    if not isinstance(encoder, MiniLM):
        return None
    offsets, pieces = encoder.tokens(passage.text)
    vectors = np.zeros((len(passage.tokens) + 1, pieces.shape[1]), dtype=np.float32)
    for (start, end), piece in zip(offsets, pieces - _SENTENCE * pieces.mean(axis=0), strict=True):
        if end > start:
            vectors[passage.between(0, start + 1)[1]] += piece
    return unit(vectors[1:])


def _with_neighbours(vectors: Vector) -> Vector:
    padded = np.pad(vectors.astype(np.float32), ((1, 1), (0, 0)))
    return unit(np.hstack([padded[1:-1], _NEIGHBOURS * padded[:-2], _NEIGHBOURS * padded[2:]]))


def _shape(word: str) -> str:
    return re.sub(
        r"(.)\1+",
        r"\1\1",
        "".join("X" if c.isupper() else "x" if c.isalpha() else "9" if c.isdigit() else c for c in word),
    )


def _features(passage: Passage) -> list[list[str]]:
    shapes = [_shape(passage.span(at, at + 1)) for at in range(len(passage.words))]
    kinds: list[list[str]] = [[] for _ in shapes]
    for mention in passage.mentions:
        for at in range(mention.first, mention.stop):
            kinds[at] += [f"kind={mention.kind}", f"kind={mention.kind},{at == mention.first}"]
        if mention.unit:
            for at in range(mention.first, min(mention.stop + 1, len(kinds))):
                kinds[at].append(f"measure={mention.unit.measure}")
    words = ["#" if token.value is not None else re.sub(r"\d", "9", token.word) for token in passage.tokens]
    words, shapes = ["^", "^", *words, "$", "$"], ["^", *shapes, "$"]
    rows, small = [], "^"
    for at, spelled in enumerate(passage.words):
        word = re.sub(r"\d", "9", spelled)  # Figures say little, and may be somebody's PIN.
        far_left, left, _, right, far_right = words[at : at + 5]
        row = [
            "bias",
            f"word={word}",
            f"stem={stem(word)}",
            f"suffix={word[-3:]}",
            f"prefix={word[:3]}",
            f"small={small}",
            f"empty={word in STOP_WORDS}",
        ]
        row += [
            f"-1={left}",
            f"+1={right}",
            f"-2={far_left}",
            f"+2={far_right}",
            f"-2-1={far_left} {left}",
            f"+1+2={right} {far_right}",
        ]
        row += [f"shape{step}={shape}" for step, shape in enumerate(shapes[at : at + 3])]
        row += [f"shapes={shapes[at]} {shapes[at + 1]}", f"small,shape={small} {shapes[at + 1]}", *kinds[at]]
        row += [f"+1{kind}" for later in kinds[at + 1 : at + 2] for kind in later]
        row += [f"-1{kind}" for earlier in kinds[max(at - 1, 0) : at] for kind in earlier]
        rows.append(row)
        small = word if word in STOP_WORDS and shapes[at + 1].islower() and word != "the" else small
    return rows


def _meanings(vectors: Sequence[Vector], classes: Sequence[Sequence[int]]) -> tuple[Vector, list[Vector]]:
    """Ridge regression from a word's vector to its argument. Its scores are features of the CRF.

    Gives the weights, and each example as scored by all the others, or the CRF would trust them too much.
    """
    known, flat = np.vstack([_with_neighbours(rows) for rows in vectors]), np.concatenate(classes)
    targets = np.eye(flat.max() + 1, dtype=np.float32)[flat]
    solved = known @ np.linalg.inv(known.T @ known + _RIDGE * np.eye(known.shape[1], dtype=np.float32))
    weights = np.asarray(solved.T @ targets, dtype=np.float32)
    errors, ends = targets - known @ weights, np.cumsum([len(rows) for rows in vectors])
    blocks = [slice(end - len(rows), end) for end, rows in zip(ends, vectors, strict=True)]
    leverages = [np.eye(b.stop - b.start) - solved[b] @ known[b].T for b in blocks]
    return weights, [
        targets[b] - np.linalg.solve(it, errors[b]) for b, it in zip(blocks, leverages, strict=True)
    ]


def _items(passage: Passage, scores: Vector | None) -> list[dict[str, float]]:
    # Hashed, because crfsuite writes its model to a file, and the words are a user's.
    items = [{f"{crc32(name.encode()):x}": 1.0 for name in row} for row in _features(passage)]
    if scores is not None:
        for item, row in zip(items, scores.tolist(), strict=True):
            item |= {
                f"is{label}": round(_MEANING * score, 3) for label, score in enumerate(row) if score > 0.03
            }
    return items


def _labels(size: int, spans: Sequence[Span]) -> list[str]:
    labels = [OUTSIDE] * size
    for span in spans:
        labels[span.first : span.stop] = [f"B{span.slot}"] + [f"I{span.slot}"] * (span.stop - span.first - 1)
    return labels


class Tagger(Weights):
    model: bytes
    meanings: Array | None
    _crf: Any
    _lock: Any

    def model_post_init(self, _: Any) -> None:
        self._crf, self._lock = pycrfsuite.Tagger(), threading.Lock()
        self._crf.open_inmemory(self.model)  # crfsuite reads these bytes in place.

    @classmethod
    def fitted(cls, examples: Sequence[tuple[Passage, Sequence[Span], Vector | None]]) -> Self:
        """Each example is a text, its arguments' places, and its `word_vectors`."""
        labels = [_labels(len(passage.words), spans) for passage, spans, _ in examples]
        known = [vectors for _, _, vectors in examples if vectors is not None]
        classes = [[int(label[1:] or -1) + 1 for label in row] for row in labels]
        meanings, held_out = _meanings(known, classes) if known else (None, [])
        items = [_items(it[0], held_out[at] if held_out else None) for at, it in enumerate(examples)]
        task = json.dumps([_TRAINING, list(zip(items, labels, strict=True))]).encode()
        script = [sys.executable, "-P", str(Path(__file__).with_name("crf_training.py"))]
        model = subprocess.run(script, input=task, capture_output=True, check=True).stdout
        return cls(model=model, meanings=meanings)

    def tag(self, passage: Passage, vectors: Vector | None) -> tuple[list[Span], float]:
        """The spans in the text's order, and the probability that all of them are right."""
        scores = (
            None if self.meanings is None or vectors is None else _with_neighbours(vectors) @ self.meanings
        )
        items = _items(passage, scores)
        with self._lock:
            labels = self._crf.tag(items)
            chances = [self._crf.marginal(label, at) for at, label in enumerate(labels)]
            return list(_spans(labels, chances)), self._crf.probability(labels)


def _spans(labels: list[str], chances: list[float]) -> Iterator[Span]:
    for first, label in enumerate(labels):
        if label != OUTSIDE and (label[0] == "B" or not first or labels[first - 1][1:] != label[1:]):
            stop = first + 1
            while labels[stop : stop + 1] == [f"I{label[1:]}"]:
                stop += 1
            yield Span(int(label[1:]), first, stop, min(chances[first:stop]))
