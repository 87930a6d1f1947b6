"""Fit the judge of whether a text answers a question. `kaiverse.language.answering` runs it in numpy.

A linear model scores each clue, and a small network weighs each group's worst and best score.
"""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from fitting.encoding import CachedMiniLM
from fitting.pairs import Judged, training
from fitting.training import Wording, save, stacked_rows, train
from kaiverse.language.answering import Clue, Pair, Question
from kaiverse.language.encoder import Encoder, Vector
from kaiverse.language.rshl import Rshl
from kaiverse.language.text import terms

HIDDEN = 256
FOLDS = 5
"""There are this many copies of each linear model, and each is fitted without one fold of the examples."""
WITHOUT_VECTORS = 1.2
"""With no token vectors an answer is harder to see, so a missed one costs this much more than a wrong one."""


class Example(NamedTuple):
    fold: int
    measures: Vector
    answers: bool
    weight: float
    rows: dict[str, NDArray[np.int64]]
    numbers: dict[str, list[Vector]]
    marks: dict[str, list[int]]
    """For each clue, 1 if it speaks for an answer, 0 if against, and -1 if the example does not tell."""


class Judge(nn.Module):
    def __init__(self, wording: Wording, widths: dict[str, int], measures: int) -> None:
        super().__init__()
        self.wording = wording
        self.groups = nn.ModuleDict({group: nn.Linear(width, FOLDS) for group, width in widths.items()})
        self.pair = nn.Linear(measures + 3 * len(widths), HIDDEN)
        self.verdict = nn.Linear(HIDDEN, 1)

    def loss(self, batch: list[Example]) -> Tensor:
        inputs, total = [torch.from_numpy(np.array([it.measures for it in batch]))], torch.zeros(())
        folds = torch.tensor([it.fold for it in batch])
        for group, layer in self.groups.items():
            counts = [len(it.marks[group]) for it in batch]
            owners = torch.repeat_interleave(torch.tensor(counts))
            numbers = torch.from_numpy(np.array([row for it in batch for row in it.numbers[group]]))
            wording = self.wording(stacked_rows([it.rows[group] for it in batch], counts), len(owners))
            scores = wording + layer(numbers)
            marks = torch.tensor([[float(mark)] * FOLDS for it in batch for mark in it.marks[group]])
            is_held_out = functional.one_hot(folds[owners], FOLDS).bool()
            losses = functional.binary_cross_entropy_with_logits(scores, marks, reduction="none")
            total += losses[(marks >= 0) & ~is_held_out].sum() / len(batch)
            # The network is shown only the scores of the copy that has not learned from the example.
            unseen = scores.detach()[is_held_out]
            for values, how in ((unseen, "amin"), (unseen, "amax"), (functional.softplus(-unseen), "sum")):
                summary = torch.zeros(len(batch)).scatter_reduce(0, owners, values, how, include_self=False)
                inputs.append(torch.asinh(summary)[:, None])
        verdicts = self.verdict(functional.dropout(self.pair(torch.cat(inputs, dim=1)).relu(), 0.2))[:, 0]
        answers = torch.tensor([float(it.answers) for it in batch])
        weights = torch.tensor([it.weight for it in batch])
        return total + functional.binary_cross_entropy_with_logits(verdicts, answers, weights)


class _WithoutTokens(Encoder):
    """Stands for any encoder that knows meaning, and gives only one vector for a text."""

    def __init__(self, encoder: Encoder) -> None:
        super().__init__()
        self._inner = encoder

    def _embed(self, texts: Sequence[str]) -> Vector:
        return self._inner.encode_many(texts)


def _marks(group: str, count: int, judged: Judged, pair: Pair) -> list[int]:
    if group != "new":
        return [int(judged.answers)] * count
    if judged.answers and judged.answer:
        return [int(pair.text.stems[at] in terms(judged.answer)) for at in pair.new]
    return [-1 if judged.answers or pair.missing else 0] * count


def _pairs() -> list[tuple[Judged, Pair, dict[str, list[Clue]]]]:
    """Every example as MiniLM shows it, and half of them again as another encoder does."""
    examples, minilm, found = training(Random(0)), CachedMiniLM(), []
    for encoder, some in (
        (minilm, examples),
        (Rshl(), examples[::3]),
        (_WithoutTokens(minilm), examples[1::6]),
    ):
        for it in some:
            if pair := Question(it.question, encoder, addressee=it.addressee).pair(it.text, None, it.context):
                found.append((it, pair, pair.clues()))
    return found


def fit(path: Path, digest: str) -> None:
    torch.manual_seed(0)
    pairs = _pairs()
    every_clue = [(group, clue) for _, _, groups in pairs for group in groups for clue in groups[group]]
    counts = Counter(feature for _, clue in every_clue for feature in clue.features)
    wording = Wording((it for it, count in counts.items() if count > 1), FOLDS, dropout=0.45)
    examples = [
        Example(
            fold=judged.source % FOLDS,
            measures=pair.measures(),
            answers=judged.answers,
            weight=WITHOUT_VECTORS if judged.answers and not pair.text.vectors.any() else 1.0,
            rows={group: wording.rows(it.features for it in clues) for group, clues in groups.items()},
            numbers={group: [it.numbers for it in clues] for group, clues in groups.items()},
            marks={group: _marks(group, len(clues), judged, pair) for group, clues in groups.items()},
        )
        for judged, pair, groups in pairs
    ]
    widths = dict.fromkeys(pairs[0][2], 0) | {group: len(clue.numbers) for group, clue in every_clue}
    network = Judge(wording, widths, len(examples[0].measures))
    train(network, examples, network.loss, epochs=12, batch=256, rate=0.01, decay=0.1)
    save(path, network, {"digest": [digest]})
