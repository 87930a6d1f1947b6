"""What the two fits share: the table of wording features, the training loop and the weight file."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from random import Random
from typing import TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

Example = TypeVar("Example")

AVERAGING, AVERAGE_EVERY = 0.96, 10
LEVELS = 31
"""The table's numbers are rounded to this many steps on each side of zero, so that the file is small."""


class Wording(nn.Module):
    """A row of numbers for each common feature. Row 0 is all zeros, and stands for every other feature."""

    def __init__(self, features: Iterable[str], width: int, dropout: float) -> None:
        super().__init__()
        self.features = ["", *sorted(filter(None, features))]
        self._rows, self._dropout = {feature: row for row, feature in enumerate(self.features)}, dropout
        self.table = nn.Parameter(torch.zeros(len(self.features), width))

    def rows(self, features: Iterable[Sequence[str]]) -> NDArray[np.int64]:
        """The row of each known feature, above the number of the list that holds it."""
        found = [(self._rows.get(it, 0), at) for at, listed in enumerate(features) for it in listed]
        rows = np.array(found, dtype=np.int64).reshape(-1, 2).T
        return rows[:, rows[0] > 0]

    def forward(self, rows: Tensor, count: int) -> Tensor:
        """Sum the rows of each of `count` lists. Some are left out, so that no single word decides."""
        rows = rows[:, torch.rand(rows.shape[1]) >= self._dropout]
        summed = torch.zeros(count, self.table.shape[1]).index_add(
            0, rows[1], self.table.index_select(0, rows[0])
        )
        return summed / (1 - self._dropout)


def stacked_rows(rows: Sequence[NDArray[np.int64]], counts: Sequence[int]) -> Tensor:
    """Join what `Wording.rows` gave for several examples, which have these numbers of lists."""
    joined = np.concatenate(rows, axis=1)
    joined[1] += np.repeat(np.cumsum([0, *counts[:-1]]), [it.shape[1] for it in rows])
    return torch.from_numpy(joined)


def with_neighbours(states: Tensor, owners: Tensor, reach: int) -> Tensor:
    """As in `kaiverse.language.network`, for the rows of many texts. `owners` tells whose each row is."""
    before, after = (states.roll(by, 0) * (owners.roll(by) == owners)[:, None] for by in (reach, -reach))
    return torch.cat([before, states, after], dim=1)


def pooled(states: Tensor, owners: Tensor, count: int, how: str) -> Tensor:
    """The `sum` or the `amax` of each owner's rows, which must not be negative for `amax`."""
    empty = torch.zeros(count, states.shape[1])
    if how == "sum":
        return empty.index_add(0, owners, states)
    return empty.scatter_reduce(0, owners[:, None].expand_as(states), states, how)


def train(
    network: nn.Module,
    examples: Sequence[Example],
    loss: Callable[[list[Example]], Tensor],
    *,
    epochs: int,
    batch: int,
    rate: float,
    decay: float,
) -> None:
    order, random = list(examples), Random(0)
    starts = range(0, len(order), batch)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=decay, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, rate, total_steps=epochs * len(starts), pct_start=0.1, cycle_momentum=False
    )
    # The mean of the last steps' weights depends less on chance than any one of them.
    averaged = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(AVERAGING))
    torch.set_float32_matmul_precision("medium")  # Twice as quick, on a processor with bfloat16.
    torch.set_flush_denormal(True)  # The optimiser's averages for rare features fade into slow numbers.
    for epoch in range(1, epochs + 1):
        random.shuffle(order)
        total = 0.0
        for start in starts:
            optimiser.zero_grad()
            (value := loss(order[start : start + batch])).backward()
            optimiser.step()
            schedule.step()
            total += value.item()
            if start // batch % AVERAGE_EVERY == 0:
                averaged.update_parameters(network)
        print(f"Epoch {epoch} of {epochs}: loss {total / len(starts):.3f}", flush=True)
    network.load_state_dict(averaged.module.state_dict())


def save(path: Path, network: nn.Module, lists: Mapping[str, Sequence[str]]) -> None:
    """Write the file that `kaiverse.language.network.Weights` reads, with some lists of strings."""
    arrays = {name: it.numpy().astype(np.float16) for name, it in network.state_dict().items()}
    table = arrays.pop("wording.table").astype(np.float32)
    step = np.abs(table).max() / LEVELS
    arrays |= {"wording": np.round(table / step).astype(np.int8), "step": step}
    for name, listed in {"features": network.wording.features, **lists}.items():
        arrays[name] = np.frombuffer("\n".join(listed).encode(), dtype=np.uint8)
    np.savez_compressed(path, allow_pickle=False, **arrays)
