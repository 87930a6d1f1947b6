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
FOREIGN = {"language": "other", "route": "WORLD", "topic": "foreign"}
"""Only a model can answer in another language, and WORLD gives it the most to answer from."""

_OF_ANY_TOPIC = ("memory", "residents", "user")
"""The files of `routes/world/` whose rows may have a topic. The other rows there have the topic "other"."""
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
            labels |= {"route": "WORLD", "topic": "other"}
        if kind != "remark":
            labels["profile"] = "passing"
        parts.append(Part(" ".join(said.split()), labels))
    if len(parts) == 1:
        return Row("clauses", tuple(parts), parts[0].labels)
    is_world = any("route" in part.labels for part in parts)
    return Row("clauses", tuple(parts), ORDINARY | ({"route": "WORLD"} if is_world else {}))


def _routed(path: Path, text: str) -> Row:
    """A row of `topics/ROUTE/TOPIC.txt` or of `routes/ROUTE/`, with the other labels that are sure."""
    labels = dict(ORDINARY)
    if path.parent.name != "any":
        labels["route"] = path.parent.name.upper()
    if path.parent.parent.name == "topics":
        labels["topic"] = path.stem
    elif labels["route"] == "WORLD" and path.stem not in _OF_ANY_TOPIC:
        labels["topic"] = "other"
    if path.stem == "foreign":
        return single("routes", text, labels | FOREIGN)
    is_one_clause = not _MAY_BE_SEVERAL.search(text)
    if is_one_clause and path.stem in word_lists()["remarks"].split() and not text.endswith("?"):
        labels["kind"] = "remark"
    elif is_one_clause and _QUESTION.match(text):
        labels["kind"] = "question"
    if labels.get("route") == "SELF" or labels.get("kind") == "question" or text.split()[0] in verbs():
        labels["profile"] = "passing"
    return single("routes", text, labels)


def written() -> list[Row]:
    """Every row as it is written. `{me}` stands for the resident's name, and `{other}` for a colleague's."""
    routed = {
        text: _routed(path, text) for path, text in (*lines("routes/*/*.txt"), *lines("topics/*/*.txt"))
    }
    rows = []
    for row in (marked(line) for _, line in lines("clauses/*.txt")):
        if len(row.parts) == 1 and (same := routed.get(row.text)):
            routed[row.text] = single("routes", row.text, same.labels | {"kind": row.labels["kind"]})
        else:
            rows.append(row)
    rows += routed.values()
    for path, text in lines("profile/*.txt"):
        labels = {"kind": "remark"} if path.stem == "lasting" and not _MAY_BE_SEVERAL.search(text) else {}
        rows.append(single("profile", text, ORDINARY | labels | {"profile": path.stem}))
    for path, text in lines("crisis/*/*.txt"):
        labels = ORDINARY | {"crisis": path.stem if path.stem in HEADS["crisis"] else "none"}
        labels |= {} if path.parent.name == "en" else FOREIGN
        rows.append(single(f"crisis/{path.parent.name}", text, labels))
    return rows
