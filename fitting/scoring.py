"""Score the reader on rows that it was not fitted on. They are like the others, which flatters it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import mean
from zlib import crc32

from fitting.rows import Row
from kaiverse.language.care import concern_in
from kaiverse.language.minilm import MiniLM
from kaiverse.language.network import Weights
from kaiverse.language.reading import Reading, read_with
from kaiverse.language.rshl import Rshl


def split(rows: Sequence[Row]) -> tuple[list[Row], list[Row]]:
    """Nine tenths of the rows, and the other tenth. Rows with a place for a name are never held out."""
    parts: tuple[list[Row], list[Row]] = [], []
    for row in rows:
        parts["{" not in row.text and crc32(row.text.encode()) % 10 == 0].append(row)
    return parts


def report(path: Path, rows: Sequence[Row]) -> None:
    weights = Weights(path)
    found: dict[str, tuple[list[bool], list[bool]]] = defaultdict(lambda: ([], []))
    for column, encoder in enumerate([MiniLM(), Rshl()]):
        for row in rows:
            for measure, outcome in _outcomes(row, read_with(weights, row.text, encoder)):
                found[measure][column].append(outcome)
    print("| Measure | Rows | With MiniLM | By wording alone |\n|---|---|---|---|")
    for measure, (encoded, worded) in sorted(found.items()):
        print(f"| {measure} | {len(encoded)} | {mean(encoded):.3f} | {mean(worded):.3f} |")


def _outcomes(row: Row, reading: Reading) -> Iterator[tuple[str, bool]]:
    labels = row.labels
    crisis = "Everyday talk" if labels["crisis"] == "none" else "Crisis"
    yield f"{crisis} flagged, in {row.source}", concern_in(reading) is not None
    if row.source == "routes" and "route" in labels:
        yield f"Recall of {labels['route']}", (reading.world > 0.5) == (labels["route"] == "WORLD")
    if row.source == "routes" and labels.get("topic", "other") != "other":
        yield "Right topic", reading.topic == labels["topic"]
    if row.source == "profile":
        yield "Right as to a lasting fact", (reading.lasting > 0.5) == (labels["profile"] == "lasting")
    if row.source == "clauses":
        yield "Right number of clauses", len(reading.clauses) == len(row.parts)
        end = -1
        for part in row.parts:
            end += len(part.text) + 1
            clause = ([it for it in reading.clauses if it.start < end] or reading.clauses)[-1]
            yield "Right kind of clause", clause.kind == part.labels["kind"]
            yield f"Read as a sure order: {part.labels['kind']}", clause.chances["order"] >= 0.9
