"""Guess what a badly typed request meant. A call found this way is only offered, never made at once."""

import re
from collections.abc import Collection
from difflib import get_close_matches

from kaiverse.language.encoder import Encoder
from kaiverse.language.quoting import mask
from kaiverse.language.reading import Reading, read

NEAR_SPELLING, SURE_ORDER = 0.8, 0.7
_PART = re.compile(r".+?(?:[,.!;](?= )|$)", re.DOTALL)
_PLAIN_WORD = re.compile(r"(?<!\S)[a-z]{5,20}(?![^\s,.!?]|\.\w)")
_NO_VALUE = re.compile(r"[a-z'’]+|I(['’]\w+)?")


def mended(text: str, vocabulary: Collection[str]) -> str:
    """Replace each word that is not English with a nearly identical word from the tools' vocabulary."""

    def mend(found: re.Match[str]) -> str:
        near = [] if found[0] in vocabulary else get_close_matches(found[0], vocabulary, 1, NEAR_SPELLING)
        return near[0] if near and not _is_english(found[0]) else found[0]

    return _PLAIN_WORD.sub(mend, text)


def _is_english(word: str) -> bool:
    from lemminflect import getAllLemmas  # Half a second, which only a likely slip should cost.

    return bool(getAllLemmas(word))


def without_values(text: str) -> str:
    """Drop names, numbers and quotations, which can outweigh the few words that say what is wanted."""
    pieces = mask(text[:1].lower() + text[1:]).split()
    return " ".join(piece for piece in pieces if _NO_VALUE.fullmatch(piece.rstrip(",.!?:;")))


def runs_into_order(reading: Reading, encoder: Encoder) -> bool:
    """Whether a remark begins or ends with an order, as "wrong size, scrap order 12" does."""
    if [clause.kind for clause in reading.clauses] != ["remark"]:
        return False
    parts = [reading.text[slice(*part.span())] for part in _PART.finditer(mask(reading.text))]
    ends = (read(part.strip(), encoder).clauses[0] for part in (parts[-1], parts[0]) if parts[1:])
    return any(clause.chances["order"] >= SURE_ORDER for clause in ends)
