"""Time several pieces of work in alternating rounds, so that all of them meet the same load."""

import statistics
import time
from collections.abc import Callable, Mapping
from itertools import count
from typing import NamedTuple, TypedDict

from langgraph.graph import START, StateGraph

Work = Callable[[int], object]
"""Takes a number that it has not had before, so that no cache answers for it."""


class Size(NamedTuple):
    cells: int = 100_000
    lessons: int = 30_000
    residents: int = 1_000
    rounds: int = 7
    calls: int = 64


TINY = Size(cells=100, lessons=40, residents=10, rounds=1, calls=2)
"""Shows only that the scripts run."""


class Line(NamedTuple):
    work: str
    cost: str
    beside: str
    their_cost: str
    ratio: str
    target: str = ""
    holds: bool | None = None


def at_most(work: str, ours: float, beside: str, theirs: float, limit: float) -> Line:
    ratio = ours / theirs
    costs = f"{ours:,.2f} ms", beside, f"{theirs:,.2f} ms"
    return Line(work, *costs, f"{ratio:.2f} times", f"at most {limit:g}", ratio <= limit)


def faster(work: str, ours: float, beside: str, theirs: float, least: float | None = None) -> Line:
    ratio = theirs / ours
    costs = f"{ours:,.2f} ms", beside, f"{theirs:,.2f} ms"
    told = f"{ratio:,.1f} times faster" if ratio >= 1 else f"{1 / ratio:.2f} times slower"
    return Line(work, *costs, told, *((f"at least {least:g}", ratio >= least) if least else ()))


def milliseconds(
    works: Mapping[str, Work], rounds: int = 7, calls: int = 64, warm_up: int = 1
) -> dict[str, float]:
    """Wall time of one call: the median over rounds of each round's mean, so that batched work counts."""
    numbers = count(1)
    means: dict[str, list[float]] = {name: [] for name in works}
    for _ in range(warm_up + rounds):
        for name, work in works.items():
            started = time.perf_counter()
            for _ in range(calls):
                work(next(numbers))
            means[name].append((time.perf_counter() - started) / calls * 1000)
    return {name: statistics.median(taken[warm_up:]) for name, taken in means.items()}


class Count(TypedDict):
    count: int


def bare_graph(nodes: int) -> Callable[[], object]:
    """One call of a graph whose nodes each add one to a number."""
    graph = StateGraph(Count)
    graph.add_sequence([(f"n{at}", lambda state: {"count": state["count"] + 1}) for at in range(nodes)])
    compiled = graph.add_edge(START, "n0").compile()
    return lambda: compiled.invoke({"count": 0})
