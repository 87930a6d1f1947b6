"""semantic-router, which needs the environment that `make bench` makes."""

from collections.abc import Callable
from typing import Any

from semantic_router import IndexedRouter, Route
from semantic_router.encoders.base import DenseEncoder

from fitting.rows import written
from kaiverse.language.encoders import load_encoder

ENCODER = load_encoder("minilm")


class SameEncoder(DenseEncoder):
    name: str = "minilm"

    def __call__(self, docs: list[Any]) -> list[list[float]]:
        return ENCODER.encode_many(docs).tolist()


def semantic_router() -> Callable[[str], str]:
    """With the rows that our classifier was fitted on, and its default settings."""
    texts: dict[str, list[str]] = {"SELF": [], "WORLD": []}
    for row in written():
        if row.source == "routes" and "route" in row.labels:
            texts[row.labels["route"]].append(row.text.replace("{me}", "Leo").replace("{other}", "Groq"))
    router = IndexedRouter(
        SameEncoder(), [Route(name=label, utterances=rows) for label, rows in texts.items()]
    )
    return lambda text: router(text).name
