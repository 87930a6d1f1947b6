"""Every kind of document is parsed into blocks, each a heading or a paragraph."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, repeat
from typing import NamedTuple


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
