"""The bundled training rows: a file for each SELF topic, and for each kind of WORLD message."""

import re
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from kaiverse.language.router.labels import TOPICS
from kaiverse.language.text import bundled

FOLDER = Path(__file__).resolve().parents[2] / "fitting" / "corpus"
RECIPE = 3  # Raise it when the features, the variations or the fitting change: older weights then lapse.
WORLD = len(TOPICS)  # The class after the topics.


class Sample(NamedTuple):
    text: str
    kind: int
    """An index into TOPICS, or WORLD."""
    others: tuple[str, ...] = ()
    """The names in the text that are other residents'."""


def _files() -> list[Path]:
    return sorted([*FOLDER.glob("topics/self/*.txt"), *FOLDER.glob("routes/world/*.txt")], key=Path.as_posix)


def written() -> list[Sample]:
    """The rows as they stand in the files, with `{me}` and `{other}` for names."""
    kinds: dict[str, int] = {topic: kind for kind, topic in enumerate(TOPICS)}
    return [
        Sample(line, kinds[path.stem] if path.parent.name == "self" else WORLD)
        for path in _files()
        if path.parent.name != "self" or path.stem in kinds
        for line in path.read_text("utf-8").splitlines()
        if line.strip()
    ]


@cache
def word_lists() -> dict[str, Any]:
    return bundled("kaiverse.language", "routing/words.toml")


@cache
def ordinary_words() -> frozenset[str]:
    """What the rows spell in lower case. A resident may be named Will, Hope or X."""
    return frozenset(re.findall(r"\w+", " ".join(path.read_text("utf-8") for path in _files())))
