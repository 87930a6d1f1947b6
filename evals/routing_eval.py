"""The routing evaluation: check each message's route, and that a SELF question calls no tool."""

from collections.abc import Callable, Sequence
from statistics import median
from time import perf_counter
from typing import Any, NamedTuple

from kaiverse import Reply, Resident
from kaiverse.evals.bench import NAME, NO_MODEL, Bench, Home, progress
from kaiverse.evals.results import Figure, Result, Table, average, count, share, wilson
from kaiverse.evals.rows import Data, source, title
from kaiverse.language.encoder import Encoder
from kaiverse.language.examples import Labelled, read_examples
from kaiverse.language.text import words

LABELS = ("SELF", "WORLD")
SECOND_PERSON = {"you", "your", "yours", "yourself", "you're", "u", "ur"}
BASELINES: dict[str, Callable[[str], str]] = {
    '"you" rule': lambda text: "SELF" if SECOND_PERSON.intersection(words(text)) else "WORLD",
    "no router": lambda _: "WORLD",
}


class Routed(NamedTuple):
    row: Labelled
    label: str
    confidence: float = 1.0

    @property
    def right(self) -> bool:
        return self.label == self.row.label


def routing(data: Data = None, *, home: Home = None, **settings: Any) -> Result:
    """Check the route of each message, then ask the SELF ones and count tool calls. No model is used.

    Args:
        data: The path of a JSON or JSON Lines file of rows. None uses the bundled set.
        home: The home whose encoder, model and related settings are used. The evaluation itself runs in
            temporary homes.
        **settings: Overrides for those settings, such as `encoder`.
    """
    rows = read_examples(source(data, "routing.jsonl"))
    bench = Bench(home, settings | NO_MODEL)
    with bench.universe() as universe:
        routed, speed = _route(universe[NAME], bench.encoder, rows)
        questions = [row.text for row in rows if row.label == "SELF"]
        # Each question has its own user, so that none is read as a follow-up to the one before.
        replies = [universe[NAME].ask(text, f"u{n}") for n, text in enumerate(progress(questions, "Asking"))]
    figures = _quality(routed)
    for name, rule in BASELINES.items():
        for key, figure in _quality([Routed(row, rule(row.text)) for row in rows]).items():
            if key in figures:
                figures[key].baselines[name] = figure.value
    figures |= _tool_calls(replies) | speed | _overlap(rows, bench)
    tables = {"confusion": _confusion(routed), "sources": _by_source(routed), "misses": _misses(routed)}
    return bench.result("routing", title(data), figures, tables)


def _route(
    resident: Resident, encoder: Encoder, rows: list[Labelled]
) -> tuple[list[Routed], dict[str, Figure]]:
    """Routes and encodings are timed in turn, so that a busy machine slows both alike."""
    resident.route("warming up")
    routed, routes, encodings = [], [], []
    for row in progress(rows, "Routing"):
        start = perf_counter()
        route = resident.route(row.text)
        middle = perf_counter()
        encoder.clear_cache()
        encoder.encode_many([row.text])
        routes.append(middle - start)
        encodings.append(perf_counter() - middle)
        routed.append(Routed(row, route.label, route.confidence))
    slow = sorted(routes)[int(0.95 * len(routes))]
    return routed, {
        "latency": Figure(label="Median time of a route", value=1000 * median(routes), unit="ms"),
        "latency_p95": Figure(label="95th percentile", value=1000 * slow, unit="ms"),
        "encodings": Figure(
            label="Median, in encodings", value=median(routes) / median(encodings), unit="ratio"
        ),
    }


def _quality(routed: list[Routed]) -> dict[str, Figure]:
    recalls = {label: _recall(label, groups) for label in LABELS if (groups := _sources(routed, label))}
    lower = min(recalls.values(), key=lambda figure: figure.value)
    figures = {"lower_recall": lower.model_copy(update={"label": "The lower recall"}, deep=True)}
    figures |= {f"{label.lower()}_recall": figure for label, figure in recalls.items()}
    for label in LABELS:
        if given := [it.right for it in routed if it.label == label]:
            figures[f"{label.lower()}_precision"] = share(f"{label} precision", given)
    return figures | {"accuracy": share("Accuracy over all rows", (it.right for it in routed))}


def _sources(routed: list[Routed], label: str) -> dict[str, list[bool]]:
    groups: dict[str, list[bool]] = {}
    for it in routed:
        if it.row.label == label:
            groups.setdefault(it.row.source, []).append(it.right)
    return groups


def _recall(label: str, groups: dict[str, list[bool]]) -> Figure:
    """Average the recall over sources with equal weights.

    The interval uses Kish's effective sample size, so small sources widen it.
    """
    rate = average(average(scores) for scores in groups.values())
    effective = len(groups) ** 2 / sum(1 / len(scores) for scores in groups.values())
    return Figure(
        label=f"{label} recall, mean over sources",
        value=rate,
        interval=wilson(rate, effective),
        n=sum(map(len, groups.values())),
    )


def _tool_calls(replies: list[Reply]) -> dict[str, Figure]:
    on_route = (len(it.tools_used) for it in replies if it.route == "SELF")
    return {
        "tool_calls": count("Tool calls on SELF questions", (len(it.tools_used) for it in replies)),
        "self_route_tool_calls": count("Tool calls on the SELF route", on_route),
    }


def _overlap(rows: Sequence[Labelled], bench: Bench) -> dict[str, Figure]:
    """Count the rows that are also routing examples, because they inflate the router's score."""
    if not bench.settings["routing_examples"]:
        return {}
    taught = {tuple(words(row.text)) for row in read_examples(bench.settings["routing_examples"])}
    return {
        "seen": count("Rows also in routing_examples", (tuple(words(row.text)) in taught for row in rows))
    }


def _confusion(routed: list[Routed]) -> Table:
    pairs: list[tuple[str, str]] = [(it.row.label, it.label) for it in routed]
    return Table(
        title="Confusion matrix",
        columns=["Label", *(f"Routed {label}" for label in LABELS)],
        rows=[[true, *(pairs.count((true, given)) for given in LABELS)] for true in LABELS],
    )


def _by_source(routed: list[Routed]) -> Table:
    return Table(
        title="By source",
        columns=["Source", "Label", "Rows", "Recall", "From", "To"],
        rows=[
            [name, label, len(scores), average(scores), *wilson(average(scores), len(scores))]
            for label in LABELS
            for name, scores in sorted(_sources(routed, label).items())
        ],
    )


def _misses(routed: list[Routed]) -> Table:
    missed = sorted((it for it in routed if not it.right), key=lambda it: -it.confidence)
    return Table(
        title="Misses, the most confident first",
        columns=["Text", "Label", "Routed", "Confidence", "Source"],
        rows=[[it.row.text, it.row.label, it.label, it.confidence, it.row.source] for it in missed],
    )
