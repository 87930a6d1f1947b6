"""The labelled corpus, as it is written in `corpus/`. A row's folder and file give its labels.

No row has a label for every head, and a head learns only from the rows that have one for it.
"""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from kaiverse.language.topics import TOPICS

CORPUS = Path(__file__).parent / "corpus"
HEADS: dict[str, tuple[str, ...]] = {
    "route": ("SELF", "WORLD"),
    "topic": TOPICS,
    "kind": ("order", "question", "remark", "prohibition", "condition", "later"),
    "crisis": ("none", "own", "another"),
    "language": ("english", "other"),
    "profile": ("passing", "lasting"),
}
ORDINARY = {"crisis": "none", "language": "english"}

_CLAUSE = re.compile(r"\[([a-z]+)\] ((?:(?!\[[a-z]+\] ).)+)")
_MAY_BE_SEVERAL = re.compile(r"[,.;:!?(] ?\w| (and|then|but|if|when|so) ")
_QUESTION = re.compile(
    r"(what|who|where|why|how|which|is|are|did|does|was|were|(do|have) (you|i))\b(?! about| a | don| mind)",
    re.IGNORECASE,
)

Labels = dict[str, str]
"""The class for each head that is known."""


@dataclass(frozen=True)
class Part:
    text: str
    labels: Labels = field(default_factory=dict)


@dataclass(frozen=True)
class Row:
    source: str
    """Its folder in the corpus, which decides how it is varied."""
    parts: tuple[Part, ...]
    """Each begins a clause. If it has a kind, it is exactly one clause."""
    labels: Labels
    """Those of the whole message."""
    encoded: bool = True
    """Whether it is shown with MiniLM's vectors."""

    @property
    def text(self) -> str:
        return "".join(it.text if it.text.endswith("\n") else f"{it.text} " for it in self.parts).strip()


def single(source: str, text: str, labels: Labels) -> Row:
    return Row(source, (Part(text, labels),), labels)


def lines(pattern: str) -> Iterator[tuple[Path, str]]:
    for path in sorted(CORPUS.glob(pattern), key=Path.as_posix):
        for line in path.read_text("utf-8").splitlines():
            if line.strip() and not line.startswith("#"):
                yield path, line.strip()


@cache
def word_lists() -> dict[str, Any]:
    return tomllib.loads((CORPUS / "variation.toml").read_text("utf-8"))


@cache
def slots() -> dict[str, list[str]]:
    listed = tomllib.loads((CORPUS / "clauses" / "frames" / "slots.toml").read_text("utf-8"))
    return {name: re.split(r"\s*[;\n]\s*", fillers.strip()) for name, fillers in listed.items()}


@cache
def verbs() -> frozenset[str]:
    return frozenset(" ".join(slots()["verb"]).split())


def marked(line: str) -> Row:
    """Parse a line that opens each clause with its kind: "[remark] it's dark, [order] lights on"."""
    parts = []
    for kind, said in _CLAUSE.findall(line):
        labels = ORDINARY | {"kind": kind}
        # An order is WORLD, unless it may be about the resident, as "tell me about yourself" is.
        if kind in ("order", "later") and not re.search(r"\byour|\b(about|of|to) you\b", said, re.IGNORECASE):
            labels["route"] = "WORLD"
        if kind != "remark":
            labels["profile"] = "passing"
        parts.append(Part(" ".join(said.split()), labels))
    if len(parts) == 1:
        return Row("clauses", tuple(parts), parts[0].labels)
    is_world = any("route" in part.labels for part in parts)
    return Row("clauses", tuple(parts), ORDINARY | ({"route": "WORLD"} if is_world else {}))


def _plain_kind(text: str, route: str | None) -> Labels:
    """The kind of a row that has no mark, if its first word leaves no doubt."""
    if _MAY_BE_SEVERAL.search(text):
        return {}
    if _QUESTION.match(text):
        return {"kind": "question", "profile": "passing"}
    if route == "WORLD" and text.split()[0].lower() in verbs() - {"remind", "stop", "leave", "keep"}:
        # The same verbs open orders for later, and only a mark can tell those apart.
        return {"profile": "passing"}
    return {}


def written() -> list[Row]:
    """Every row as it is written. `{me}` stands for the resident's name, and `{other}` for a colleague's."""
    rows = []
    for path, text in (*lines("topics/*/*.txt"), *lines("routes/*/*.txt")):
        route = {"self": "SELF", "world": "WORLD"}.get(path.parent.name)
        labels = ORDINARY | _plain_kind(text, route) | ({"route": route} if route else {})
        labels |= {"topic": path.stem} if path.parent.parent.name == "topics" else {}
        labels |= {"profile": "passing"} if route == "SELF" else {}
        rows.append(single("routes", text, labels))
    rows += [marked(line) for _, line in lines("clauses/*.txt")]
    for path, text in lines("profile/*.txt"):
        labels = {"kind": "remark"} if path.stem == "lasting" and not _MAY_BE_SEVERAL.search(text) else {}
        rows.append(single("profile", text, ORDINARY | labels | {"profile": path.stem}))
    for path, text in lines("crisis/*/*.txt"):
        labels = ORDINARY | {"crisis": path.stem if path.stem in HEADS["crisis"] else "none"}
        # Only a model can answer in another language, and WORLD gives it the most to answer from.
        labels |= {} if path.parent.name == "en" else {"language": "other", "route": "WORLD"}
        rows.append(single(f"crisis/{path.parent.name}", text, labels))
    return rows
