"""Fit the reader's two models on marked lines."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from kaiverse.language.classifier import Example
from kaiverse.language.classifier.fitting import fit
from kaiverse.language.classifier.network import Arrays
from kaiverse.language.encoder import Encoder
from kaiverse.language.quoting import quotations
from kaiverse.language.reading import boundaries
from kaiverse.language.reading.clause import KINDS, Span
from kaiverse.language.reading.pieces import Piece, clause_features, pieces_of, span_of
from kaiverse.language.reading.variation import Line, parsed, varied, verbs

ENCODE_EVERY = 5  # Encoding is most of the cost, and the wording needs more examples than the vector.
TEMPERATURE = 1.8  # Chosen by cross-validation, so that the chances are calibrated.


def fitted(lines: Sequence[str], encoder: Encoder) -> Arrays:
    """`lines` open each clause with its kind: "[remark] it's dark, [order] lights on"."""
    plain = [parsed(line) for line in lines]
    texts = [_cut(line) for line in (*plain, *varied(plain))]
    examples = [
        example if number < len(plain) or number % ENCODE_EVERY == 0 else example._replace(text="")
        for number, text in enumerate(texts)
        for example in _examples(*text)
    ]
    network = fit(examples, encoder, epochs=8, hidden=32, unencoded=0.15, temperature=TEMPERATURE, members=4)
    return network.packed() | boundaries.fitted((text[1:] for text in texts), verbs())


def _cut(line: Line) -> tuple[str, list[Piece], list[tuple[Span, str]]]:
    text, kinds = "", {}
    for kind, said in line:
        kinds[len(text)] = kind
        text += said if said.endswith("\n") else f"{said} "
    pieces = pieces_of(text := text.rstrip())
    starts = [at for at, piece in enumerate(pieces) if piece.start in kinds]
    return text, pieces, [(span, kinds[pieces[span[0]].start]) for span in pairwise([*starts, len(pieces)])]


def _examples(text: str, pieces: list[Piece], clauses: list[tuple[Span, str]]) -> Iterator[Example]:
    def example(start: int, end: int, kind: str, previous: str) -> Example:
        said = text[slice(*span_of(text, pieces, start, end))]
        wording = clause_features(pieces, start, end, previous)
        return Example("" if quotations(said) else said, wording, KINDS.index(kind))

    for (span, kind), previous in zip(clauses, ["", *(kind for _, kind in clauses)], strict=False):
        yield example(*span, kind, previous)
    # Should a boundary be missed, the whole must not pass for a plain order.
    if len(clauses) == 2 and "order" in (kinds := {kind for _, kind in clauses}):
        for kind in kinds & {"prohibition", "condition", "later"}:
            yield example(0, len(pieces), kind, "")
