"""Baselines that avoid a model call by repeating the tool call of an identical or similar request."""

import numpy as np

from kaiverse.evals.log_rows import Logged
from kaiverse.evals.replay import Served
from kaiverse.language.encoder import Encoder

THRESHOLDS = np.append(np.linspace(0.5, 0.995, 100), np.inf)
ASKED = Served(alone=False, wrong=False, calls=[])


def exact_cache(requests: list[Logged]) -> list[Served]:
    """Repeat the call of an earlier request with the same text, ignoring letter case and spacing."""
    kept: dict[str, Logged] = {}
    found = [kept.setdefault(" ".join(row.goal.casefold().split()), row) for row in requests]
    return [ASKED if it is row else _repeated(it, row) for it, row in zip(found, requests, strict=True)]


def cosine_cache(requests: list[Logged], encoder: Encoder, budget: float) -> tuple[list[Served], float]:
    """Repeat the call of the most similar cached request.

    Returns the results and the similarity threshold. The threshold is chosen with hindsight, to give the most
    hits while at most `budget` of the hits are wrong.
    """
    vectors = np.asarray(encoder.encode_many([row.goal for row in requests]))
    # For each threshold and request, the index of the request whose call is repeated, or -1 for a miss.
    sources = np.full((len(THRESHOLDS), len(requests)), -1)
    for at, vector in enumerate(vectors):
        cosines = vectors[:at] @ vector
        if (near := np.flatnonzero(cosines >= THRESHOLDS[0])).size:
            cached = np.where(sources[:, near] < 0, cosines[near], -1)
            sources[:, at] = np.where(cached.max(1) >= THRESHOLDS, near[cached.argmax(1)], -1)
    trials = (
        (
            [
                ASKED if it < 0 else _repeated(requests[it], row)
                for it, row in zip(its, requests, strict=True)
            ],
            at,
        )
        for its, at in zip(sources.tolist(), THRESHOLDS.tolist(), strict=True)
    )
    within = (it for it in trials if sum(one.wrong for one in it[0]) <= budget * _hits(it[0]))
    return max(within, key=lambda it: _hits(it[0]))


def _hits(served: list[Served]) -> int:
    return sum(it.alone for it in served)


def _repeated(kept: Logged, row: Logged) -> Served:
    return Served(True, (kept.tool, kept.arguments) != (row.tool, row.arguments), [])
