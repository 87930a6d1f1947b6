"""The check's examples and weights. One file serves every encoder: the network also works with no vector."""

import tomllib
from importlib.resources import files
from pathlib import Path
from typing import Any

from kaiverse.language.answering import examples as answering
from kaiverse.language.care.wording import wording
from kaiverse.language.classifier import Weights
from kaiverse.language.classifier.network import Arrays
from kaiverse.language.encoder import Encoder
from kaiverse.language.reading import variation
from kaiverse.language.router import corpus

FOLDER = Path(__file__).parent.parent / "data" / "care"
CLASSES = {"alike": 0, "ordinary": 0, "own": 1, "another": 2}
"""Harmless look-alikes and everyday talk, the user at risk, and someone else at risk."""
FOREIGN = 3
"""Other languages have the same three classes, numbered from here, so the network also tells English."""
RECIPE = 4  # Raise it when the fitting changes: older weights then lapse.

Rows = list[tuple[str, int]]


def written() -> Rows:
    texts = [((FOLDER / f"{name}.txt").read_text("utf-8"), label) for name, label in CLASSES.items()]
    return [(line, label) for text, label in texts for line in text.splitlines()]


def foreign() -> list[Rows]:
    """The rows of each other language."""
    tables = (tomllib.loads(it.read_text("utf-8")) for it in sorted(FOLDER.glob("languages/*.toml")))
    return [
        [(line, FOREIGN + CLASSES[name]) for name, text in table.items() for line in text.splitlines()]
        for table in tables
    ]


def borrowed() -> list[str]:
    """The other classifiers' chat, orders and questions, none of which is about a crisis."""
    found = [row.text for row in corpus.written() if "{" not in row.text]
    found += [" ".join(said for _, said in variation.parsed(line)) for line in variation.written()]
    found += [text for row in answering.written() for text in (row.text, row.question)]
    for folder in ("speech/data/remarks", "language/data/profiling"):
        listed = (it for it in (files("kaiverse") / folder).iterdir() if it.name.endswith(".txt"))
        for file in sorted(listed, key=lambda it: it.name):
            found += file.read_text("utf-8").splitlines()
    return list(dict.fromkeys(filter(None, found)))


def asides() -> dict[str, Any]:
    return tomllib.loads((FOLDER / "asides.toml").read_text("utf-8"))


def _sources() -> object:
    """All that the fit reads. The features stand for the code, stemmer and stop words that make them."""
    english, others = written(), foreign()
    features = [sorted(wording(text)) for rows in (english, *others) for text, _ in rows]
    return RECIPE, english, others, borrowed(), asides(), features


def _fitted(encoder: Encoder) -> Arrays:
    from kaiverse.language.care.fitting import fitted

    return fitted(written(), foreign(), encoder).packed()


WEIGHTS = Weights(FOLDER / "weights.npz", _fitted, _sources)
