"""Every kind of document is parsed into blocks, which are then cut into passages that know their headings."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise, repeat
from textwrap import wrap
from typing import NamedTuple

from kaiverse.language.facts.lexicon import sentences
from kaiverse.language.text import as_typed

MAX_PASSAGE_CHARS = 600


class DocumentBlock(NamedTuple):
    level: int
    """The heading's level, starting at 1, or 0 for a paragraph."""
    text: str


def row_blocks(header: Sequence[str], rows: Iterable[Sequence[str]]) -> Iterator[DocumentBlock]:
    """Make a block of each table row, labelled with the column names so that it can be read alone."""
    for row in rows:
        cells = zip(chain(header, repeat("")), row, strict=False)
        named = dict.fromkeys(f"{name}: {cell}" if name else cell for name, cell in cells if cell)
        yield DocumentBlock(0, "; ".join(named))


class DocumentPassage(NamedTuple):
    headings: tuple[str, ...]
    text: str


def _pieces(text: str) -> Iterator[str]:
    """Cut a long block between sentences."""
    if len(text) <= MAX_PASSAGE_CHARS:
        yield text
        return
    piece = ""
    for part in (part for sentence in sentences(text) for part in wrap(sentence, MAX_PASSAGE_CHARS)):
        if piece and len(piece) + len(part) >= MAX_PASSAGE_CHARS:
            yield piece
            piece = ""
        piece = f"{piece} {part}".lstrip()
    yield piece


def passages_of(blocks: Iterable[DocumentBlock]) -> list[DocumentPassage]:
    headings: dict[int, str] = {}
    found: list[DocumentPassage] = []
    worded = [DocumentBlock(level, as_typed(text)) for level, text in blocks if any(map(str.isalnum, text))]
    for (level, text), following in pairwise([*worded, DocumentBlock(1, "")]):
        if level:
            headings = {outer: name for outer, name in headings.items() if outer < level}
        # A heading with nothing under it is kept as a passage instead.
        if level and not 0 < following.level <= level:
            headings[level] = text
            continue
        above = tuple(headings.values())
        # A line that ends in a colon says what the list or the code after it is.
        leads = found and found[-1].headings == above and found[-1].text.endswith(":")
        found += [
            DocumentPassage(above, piece)
            for piece in _pieces(f"{found.pop().text}\n{text}" if leads else text)
        ]
    return found
