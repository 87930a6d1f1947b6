"""Read a text: cut it into clauses, and say what each one is."""

from collections.abc import Sequence
from functools import cache, lru_cache
from types import MappingProxyType

from kaiverse.language.classifier import Network
from kaiverse.language.classifier.network import Arrays
from kaiverse.language.classifier.weights import load
from kaiverse.language.encoder import Encoder, Vector
from kaiverse.language.minilm import MiniLM
from kaiverse.language.quoting import quotations
from kaiverse.language.reading.boundaries import Boundaries
from kaiverse.language.reading.clause import KINDS, Clause, Kind, Reading, Span
from kaiverse.language.reading.pieces import Piece, clause_features, pieces_of, span_of
from kaiverse.language.reading.weights import WEIGHTS
from kaiverse.language.text import tokenise

MAX_ENCODED = 8  # Later clauses are judged by their wording alone.


@lru_cache(maxsize=64)
def read(text: str, encoder: Encoder) -> Reading:
    """The one reading of a text. Recent readings are kept, so every stage may ask for it."""
    return _shipped().read(text, encoder)


@cache
def _shipped() -> "Reader":
    return Reader(load(WEIGHTS.shipped))


class Reader:
    def __init__(self, arrays: Arrays) -> None:
        self._boundaries = Boundaries(arrays)
        self._network = Network.unpacked(arrays)

    def read(self, text: str, encoder: Encoder) -> Reading:
        pieces = pieces_of(text)
        clauses = self._clauses(text, pieces, encoder) if pieces else [_clause(text, (0, 0), {"remark": 1.0})]
        return Reading(text, tokenise(text), quotations(text), tuple(clauses))

    def _clauses(self, text: str, pieces: Sequence[Piece], encoder: Encoder) -> list[Clause]:
        ranges = self._boundaries.clauses(pieces)
        clauses: list[Clause] = []
        heading = None
        for start, end in ranges:
            span = span_of(text, pieces, start, end)
            vector: Vector | None = None
            # The weights know MiniLM's vectors only, and a vector would let quoted words sway the kind.
            quoting = quotations(text[slice(*span)])
            if encoder.name == MiniLM.name and len(clauses) < MAX_ENCODED and not quoting:
                vector = encoder.encode(text if len(ranges) == 1 else text[slice(*span)])
            wording = clause_features(pieces, start, end, clauses[-1].kind if clauses else "")
            chances = dict(zip(KINDS, self._network.chances(vector, wording).tolist(), strict=True))
            if start and pieces[start - 1].pause == ":" and pieces[start].new_line:
                heading = clauses[-1]
            clauses.append(_clause(text, span, _under(heading, chances) if heading else chances))
        return clauses


def _under(heading: Clause, chances: dict[Kind, float]) -> dict[Kind, float]:
    """A line below "Never do these:" is an order only as far as that heading asks for something."""
    withheld: dict[Kind, float] = {
        kind: chances["order"] * heading.chances[kind] for kind in KINDS if kind not in ("order", "question")
    }
    moved: dict[Kind, float] = {kind: chances[kind] + withheld.get(kind, 0) for kind in KINDS}
    moved["order"] = max(moved["order"] - sum(withheld.values()), 0)
    return moved


def _clause(text: str, span: Span, chances: dict[Kind, float]) -> Clause:
    every = {kind: chances.get(kind, 0.0) for kind in KINDS}
    kind = max(KINDS, key=every.__getitem__)
    return Clause(text[slice(*span)], *span, kind, every[kind], MappingProxyType(every))
