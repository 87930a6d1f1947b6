"""Read a document, and cut it into passages that know their headings."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from textwrap import wrap
from typing import NamedTuple

from kaiverse.base.errors import InputError
from kaiverse.language.facts.lexicon import sentences
from kaiverse.language.text import as_typed
from kaiverse.memory.documents.blocks import DocumentBlock
from kaiverse.memory.documents.kinds import READERS

MAX_FILE_BYTES = 20_000_000
MAX_PASSAGE_CHARS = 600


class DocumentPassage(NamedTuple):
    headings: tuple[str, ...]
    text: str


def read_passages(path: Path) -> list[DocumentPassage]:
    if not (read := READERS.get(path.suffix.lower())):
        raise InputError(f"only these kinds are read: {', '.join(filter(None, READERS))}")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"it is larger than {MAX_FILE_BYTES // 1_000_000} MB")
    if not (passages := _passages(read(path.read_bytes()))):
        raise InputError("it holds no text")
    return passages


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


def _passages(blocks: Iterable[DocumentBlock]) -> list[DocumentPassage]:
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
