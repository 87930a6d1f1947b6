"""Routing and a model-free SELF reply: beside one encoding, and beside semantic-router."""

import tempfile
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path
from statistics import mean

from benchmarks.speed.timing import TINY, Line, Size, at_most, faster, milliseconds
from kaiverse import Universe
from kaiverse.language.encoders import load_encoder
from kaiverse.language.examples import Labelled, read_examples
from kaiverse.language.reading import read

ENCODER = load_encoder("minilm")


def accuracy(route: Callable[[str], str], rows: list[Labelled]) -> float:
    """The mean of the two classes' recalls."""
    return mean(
        mean(route(row.text) == label for row in rows if row.label == label) for label in ("SELF", "WORLD")
    )


def peer_router(size: Size) -> Callable[[str], str]:
    if size == TINY:  # The tests' environment cannot hold the peer.
        return lambda _: "WORLD"
    from benchmarks.speed.peer_router import semantic_router

    return semantic_router()


def lines(size: Size, data: Path | None) -> list[Line]:
    rows = read_examples(data or str(files("kaiverse.evals") / "data" / "routing.jsonl"))
    rows, peer = rows[:: 10 if size == TINY else 1], peer_router(size)
    with tempfile.TemporaryDirectory() as home, Universe(home) as universe:
        leo = universe["Leo"]
        own = [row.text for row in rows if row.label == leo.route(row.text).label == "SELF"]

        def uncached(work: Callable[[str], object], texts: list[str]) -> Callable[[int], object]:
            return lambda number: (
                ENCODER.clear_cache(),
                read.cache_clear(),
                work(texts[number % len(texts)]),
            )

        every = [row.text for row in rows]
        works = {"route": leo.route, "peer": peer, "encode": ENCODER.encode}
        cost = milliseconds(
            {name: uncached(work, every) for name, work in works.items()}, size.rounds, len(every)
        )
        reply = milliseconds(
            {"ask": uncached(leo.ask, own), "encode": uncached(ENCODER.encode, own)}, size.rounds, len(own)
        )
        ours, theirs = accuracy(lambda text: leo.route(text).label, rows), accuracy(peer, rows)
    beside = "always WORLD" if size == TINY else "semantic-router"
    return [
        at_most("route", cost["route"], "one encoding", cost["encode"], 1.5),
        faster("route", cost["route"], beside, cost["peer"], 3),
        Line(
            "route, mean recall",
            f"{ours:.3f}",
            beside,
            f"{theirs:.3f}",
            "",
            "higher",
            ours > theirs,
        ),
        at_most("A model-free SELF reply", reply["ask"], "one encoding", reply["encode"], 3),
    ]
