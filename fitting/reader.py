"""Fit the reader. `kaiverse.language.network` runs the same layers in numpy."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from heapq import nlargest
from itertools import chain, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from fitting.encoding import CachedMiniLM
from fitting.rows import HEADS, Labels, Row
from fitting.training import Wording, pooled, save, stacked_rows, train, with_neighbours
from fitting.variation import varied
from kaiverse.language.minilm import DIMENSIONS
from kaiverse.language.network import REACHES, VECTOR_LENGTH
from kaiverse.language.quoting import mask, quotations
from kaiverse.language.wording import Piece, features, piece_vectors, pieces_of

FEATURES, WORDING, STATE, HIDDEN = 140_000, 32, 64, 256
EPOCHS = 10
WITHOUT_VECTORS = 0.15
"""The share of the encoded examples that are shown with no vectors, as another encoder shows them."""
WITHOUT_WORDING = 0.35
"""The share shown with no wording. It is quickly learned by heart, and the vectors would then go unused."""
NUDGE = 0.3
UNKNOWN = -100
"""The label that PyTorch's losses ignore."""
WEIGHTS = {"route": 1.5, "topic": 1.0, "kind": 1.0, "crisis": 3.0, "language": 0.3, "profile": 0.5}
SMOOTHING = {
    "route": 0.002,
    "topic": 0.02,
    "kind": 0.02,
    "crisis": 0.0005,
    "language": 0.001,
    "profile": 0.002,
}


class Shown(NamedTuple):
    """A text as the network is shown it."""

    source: str
    text: str
    pieces: list[Piece]
    encoded: bool
    boundaries: list[int]
    """For each piece, 1 if it begins a clause, 0 if it does not, or UNKNOWN."""
    spans: list[tuple[int, int, Labels]]


class Example(NamedTuple):
    rows: NDArray[np.int64]
    vectors: NDArray[np.float16] | None
    boundaries: NDArray[np.int64]
    spans: NDArray[np.int64]
    """For each span its first piece, its length, and its class for each head."""


def shown(row: Row) -> Iterator[Shown]:
    """As the reader does, judge the clauses of a text with quotations by a masked copy with no vectors."""
    if not quotations(row.text):
        yield _labelled(row, row.text, row.encoded, set(HEADS))
        return
    whole = _labelled(row, row.text, row.encoded, set(HEADS) - {"kind"})
    yield whole._replace(boundaries=[UNKNOWN] * len(whole.pieces))
    if any("kind" in part.labels for part in row.parts):
        yield _labelled(row, mask(row.text), False, {"kind"})


def _labelled(row: Row, text: str, encoded: bool, heads: set[str]) -> Shown:
    pieces, cuts, at = pieces_of(text), [], 0
    for part in row.parts:
        at = row.text.index(part.text.strip(), at)
        cuts.append(bisect_left(pieces, at, key=lambda piece: piece.start))
        at += len(part.text.strip())
    parts = zip(pairwise([*cuts, len(pieces)]), row.parts, strict=True)
    spans = [(start, end, part.labels) for (start, end), part in parts if start < end]
    boundaries = []
    for start, end, labels in spans:
        boundaries += [1 if start else UNKNOWN, *[0 if "kind" in labels else UNKNOWN] * (end - start - 1)]
    if len(spans) > 1:
        # Should a boundary be missed, the whole must not pass for a plain order.
        kinds = {labels.get("kind", "") for _, _, labels in spans}
        held_back = kinds & {"prohibition", "condition", "later"} if "order" in kinds else set()
        spans.append((0, len(pieces), row.labels | ({"kind": min(held_back)} if held_back else {})))
    if row.labels["crisis"] == "none":
        # The reader also judges each sentence, and none of a harmless message may raise an alarm.
        stops = [at for at, piece in enumerate(pieces[:-1], 1) if piece.pause in tuple(".!?。")]
        if set(stops) - set(cuts):
            spans += [(*span, {"crisis": "none"}) for span in pairwise([0, *stops, len(pieces)])]
    kept = [(start, end, {it: labels[it] for it in heads & labels.keys()}) for start, end, labels in spans]
    return Shown(row.source, text, pieces, encoded, boundaries, kept)


class Reader(nn.Module):
    def __init__(self, wording: Wording) -> None:
        super().__init__()
        self.wording = wording
        self.piece = nn.Linear(WORDING + DIMENSIONS, STATE)
        self.mixing = nn.ModuleList(nn.Linear(3 * STATE, STATE) for _ in REACHES)
        self.boundary = nn.Linear(STATE, 1)
        self.span = nn.Linear(3 * STATE + WORDING + DIMENSIONS, HIDDEN)
        self.heads = nn.Linear(HIDDEN, sum(map(len, HEADS.values())))

    def loss(self, batch: list[Example]) -> Tensor:
        counts = [len(it.boundaries) for it in batch]
        firsts, owners = np.cumsum([0, *counts]), torch.repeat_interleave(torch.tensor(counts))
        stacked = np.zeros((len(owners), DIMENSIONS), dtype=np.float16)
        has_wording = torch.ones(len(batch))
        for at, (it, roll) in enumerate(zip(batch, torch.rand(len(batch)).tolist(), strict=True)):
            if it.vectors is not None and roll >= WITHOUT_VECTORS:
                stacked[firsts[at] : firsts[at + 1]] = it.vectors
                if roll < WITHOUT_VECTORS + WITHOUT_WORDING:
                    has_wording[at] = 0
        vectors = torch.from_numpy(stacked).float()
        wording = self.wording(stacked_rows([it.rows for it in batch], counts), len(owners))
        wording = wording * has_wording[owners, None]
        states = self.piece(torch.cat([wording, _scaled(vectors)], dim=1)).relu()
        states = functional.dropout(states, 0.15)
        for layer, reach in zip(self.mixing, REACHES, strict=True):
            states = states + layer(with_neighbours(states, owners, reach)).relu()

        boundaries = torch.from_numpy(np.concatenate([it.boundaries for it in batch]))
        known = boundaries != UNKNOWN
        total = functional.binary_cross_entropy_with_logits(
            self.boundary(states)[known, 0], boundaries[known].float(), reduction="sum"
        )
        spans = np.concatenate([it.spans for it in batch])
        spans[:, 0] += np.repeat(firsts[:-1], [len(it.spans) for it in batch])
        starts, lengths, *labels = torch.from_numpy(spans).T
        inputs = _pooled(states, wording, vectors, starts, lengths)
        # Each span's vector is nudged the way that misleads most, which widens the margins.
        probe = inputs.detach().requires_grad_()
        (slope,) = torch.autograd.grad(self._heads_loss(probe, labels), probe)
        nudge = functional.normalize(slope[:, -DIMENSIONS:]) * NUDGE * inputs[:, -DIMENSIONS:].any(1)[:, None]
        inputs = inputs + functional.pad(nudge, (inputs.shape[1] - DIMENSIONS, 0))
        return (total + self._heads_loss(functional.dropout(inputs, 0.2), labels)) / len(batch)

    def _heads_loss(self, inputs: Tensor, labels: Sequence[Tensor]) -> Tensor:
        scores = self.heads(self.span(inputs).relu()).split([len(it) for it in HEADS.values()], dim=1)
        return sum(
            WEIGHTS[head]
            * functional.cross_entropy(own, label, reduction="sum", label_smoothing=SMOOTHING[head])
            for head, own, label in zip(HEADS, scores, labels, strict=True)
        )


def _pooled(states: Tensor, wording: Tensor, vectors: Tensor, starts: Tensor, lengths: Tensor) -> Tensor:
    """What the heads see of each span."""
    owners, count = torch.repeat_interleave(lengths), len(lengths)
    places = torch.arange(len(owners)) + (starts - lengths.cumsum(0) + lengths)[owners]
    within = states.index_select(0, places)
    inputs = [
        states.index_select(0, starts),
        pooled(within, owners, count, "sum") / lengths[:, None],
        pooled(within, owners, count, "amax"),
        pooled(wording.index_select(0, places), owners, count, "sum") / lengths[:, None] ** 0.5,
        _scaled(pooled(vectors.index_select(0, places), owners, count, "sum")),
    ]
    return torch.cat(inputs, dim=1)


def _scaled(vectors: Tensor) -> Tensor:
    return functional.normalize(vectors) * VECTOR_LENGTH


def _example(one: Shown, wording: Wording, encoder: CachedMiniLM) -> Example:
    spans = [
        [start, end - start, *(HEADS[it].index(labels[it]) if it in labels else UNKNOWN for it in HEADS)]
        for start, end, labels in one.spans
    ]
    starts = [piece.start for piece in one.pieces]
    vectors = piece_vectors(one.text, starts, encoder).astype(np.float16) if one.encoded else None
    return Example(wording.rows(features(one.pieces)), vectors, np.array(one.boundaries), np.array(spans))


def _commonest(texts: Sequence[Shown]) -> list[str]:
    """The features that get a row. Single words come before phrases, and the rare rows on care count most."""
    worth: dict[str, float] = defaultdict(float)
    for one in texts:
        weight = {"clauses": 0.4, "routes": 1.0, "profile": 1.0}.get(one.source, 1.5)
        for feature in chain.from_iterable(features(one.pieces)):
            worth[feature] += weight if " " in feature or "+" in feature else 3 * weight
    return nlargest(FEATURES, worth, key=worth.__getitem__)


def _ordinary_words(rows: Sequence[Row]) -> list[str]:
    """The words that the routing examples spell in lower case. A resident may be named Will or Hope."""
    said = " ".join(row.text for row in rows if row.source == "routes")
    return sorted(set(re.findall(r"\b[a-z]+\b", said)))


def fit(rows: Sequence[Row], path: Path, digest: str) -> None:
    torch.manual_seed(0)
    texts = [one for row in varied(rows) for one in shown(row)]
    print(f"{len(rows)} written rows, varied to {len(texts)}. Encoding those that are new.", flush=True)
    network, encoder = Reader(Wording(_commonest(texts), WORDING, dropout=0.3)), CachedMiniLM()
    examples = [_example(one, network.wording, encoder) for one in texts]
    train(network, examples, network.loss, epochs=EPOCHS, batch=256, rate=0.004, decay=0.1)
    heads = [" ".join([head, *classes]) for head, classes in HEADS.items()]
    save(path, network, {"heads": heads, "ordinary_words": _ordinary_words(rows), "digest": [digest]})
