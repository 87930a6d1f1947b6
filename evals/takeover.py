"""How much of a log the apprentice takes over from the model, and how often it is wrong."""

import json
from collections.abc import Callable, Mapping
from itertools import pairwise
from typing import Any

import numpy as np

from kaiverse.evals.bench import Bench, Home, progress
from kaiverse.evals.caches import cosine_cache, exact_cache
from kaiverse.evals.log_rows import Logged, bundled_log, read_log
from kaiverse.evals.replay import Served, replaying
from kaiverse.evals.results import Curve, Figure, Result, Table, average, share
from kaiverse.evals.rows import Data, source, title

POINTS = 15


def apprentice(data: Data = None, *, home: Home = None, **settings: Any) -> Result:
    """Replay a log of requests, and measure how many the apprentice serves without the model.

    The requests are spread over 50 users. A scripted model makes the calls that the log records.

    Args:
        data: The path of a JSON or JSON Lines file of rows. None uses the bundled set.
        home: The home whose encoder, model and related settings are used. The evaluation itself runs in
            temporary homes.
        **settings: Overrides for those settings, such as `encoder`.
    """
    log = bundled_log() if data is None else read_log(source(data, ""))
    bench, served = Bench(home, settings), list[Served]()
    with replaying(bench, log.tools) as replay:
        for row in progress(log.requests, "Replaying"):
            served.append(replay.serve(row))
            replay.settle()
    budget = bench.settings["error_budget"]
    caches = {
        "exact cache": exact_cache(log.requests),
        "cosine cache": cosine_cache(log.requests, bench.encoder, budget)[0],
    }
    tables = {"tools": _by_tool(log.requests, served), "misses": _misses(log.requests, served)}
    result = bench.result(
        "apprentice",
        f"{title(data)} at an error budget of {budget:g}",
        figures(served, caches),
        tables,
        curve({"Kaiverse": served} | caches),
    )
    return result.model_copy(update={"model": "a scripted teacher"})


def figures(served: list[Served], baselines: Mapping[str, list[Served]]) -> dict[str, Figure]:
    def figure(label: str, flags: Callable[[list[Served]], list[bool]]) -> Figure:
        return share(label, flags(served), {name: average(flags(it)) for name, it in baselines.items()})

    return {
        "alone": figure(
            "Alone, in the last third", lambda its: [it.alone for it in its[len(its) * 2 // 3 :]]
        ),
        "wrong": figure("Wrong, among all", lambda its: [it.wrong for it in its]),
        "wrong_alone": figure("Wrong, among those alone", lambda its: [it.wrong for it in its if it.alone]),
    }


def curve(methods: Mapping[str, list[Served]]) -> Curve:
    """Build the learning curve. Each point covers only the requests since the previous point."""
    total = len(next(iter(methods.values())))
    ends = np.unique(np.linspace(0, total, POINTS + 1).round().astype(int)).tolist()
    return Curve(
        title="Share served with no model",
        x_label="requests",
        x=ends[1:],
        series={
            name: [average(it.alone for it in its[first:end]) for first, end in pairwise(ends)]
            for name, its in methods.items()
        },
    )


def _by_tool(requests: list[Logged], served: list[Served]) -> Table:
    tools: dict[str, list[Served]] = {}
    for row, it in zip(requests, served, strict=True):
        tools.setdefault(row.tool or "(no call)", []).append(it)
    return Table(
        title="By tool",
        columns=["Tool", "Rows", "Alone, last third", "Wrong, all", "Wrong, alone"],
        rows=[
            [tool, len(its), *(it.value for it in figures(its, {}).values())] for tool, its in tools.items()
        ],
    )


def _misses(requests: list[Logged], served: list[Served]) -> Table:
    return Table(
        title="Misses",
        columns=["Row", "Request", "Called", "Wanted"],
        rows=[
            [
                number,
                row.goal,
                "; ".join(_written(*call) for call in it.calls),
                _written(row.tool, row.arguments) if row.tool else "",
            ]
            for number, (row, it) in enumerate(zip(requests, served, strict=True), 1)
            if it.wrong
        ],
    )


def _written(tool: str, arguments: dict[str, Any]) -> str:
    return f"{tool} {json.dumps(arguments, ensure_ascii=False)}"
