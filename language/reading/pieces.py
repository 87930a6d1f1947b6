"""The pieces of a text between which a clause may end, and what the models are shown of them."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from kaiverse.language.classifier import features
from kaiverse.language.quoting import MASK, PATH, PATH_MASK, mask
from kaiverse.language.reading.clause import Span
from kaiverse.language.text import words

MAX_PIECES = 60  # Of a longer clause, the classifier sees the start and the end.
_PIECE = re.compile(r"\S+?(?:[,;](?=[^\W\d])|(?!\S))")
_BULLET = re.compile(r"[-*•]|\(?\d{1,2}[.)]")
_PATH = re.compile(PATH)
_JOINER = re.compile(
    r"(?:(?:and|then|but|also|after that|afterwards?|finally|lastly|additionally"
    r"|so(?! long| that| far| much))"
    r",? |(?:first|firstly|second|secondly|third|next|plus), |[-–—&,;]+ )*"
)


class Piece(NamedTuple):
    """What stands between spaces. A quotation, a path or a number is one piece."""

    start: int
    end: int
    word: str
    """In lower case, or a mark such as `<quote>`."""
    pause: str
    """The punctuation that ends it."""
    capital: bool
    new_line: bool
    bullet: bool


def pieces_of(text: str) -> list[Piece]:
    found: list[Piece] = []
    for piece in _PIECE.finditer(mask(text)):
        new_line = "\n" in text[found[-1].end if found else 0 : piece.start()]
        bullet = (new_line or (not found and "\n" in text)) and _BULLET.fullmatch(piece[0]) is not None
        word, pause = ("-", "") if bullet else _word_and_pause(piece[0])
        found.append(Piece(*piece.span(), word, pause, piece[0][0].isupper(), new_line, bullet))
    return found


@lru_cache(maxsize=4096)
def _word_and_pause(piece: str) -> tuple[str, str]:
    bare = piece.rstrip(".,;:!?…")
    pause = piece[len(bare) :][-1:]
    if PATH_MASK in bare or (MASK not in bare and _PATH.fullmatch(bare)):
        return "<file>", pause
    if MASK in bare:
        return "<quote>", pause
    return re.sub(r"\d+", "0", "-".join(words(bare))) or bare[:2] or pause, pause


def joiner_length(pieces: Sequence[Piece]) -> int:
    """How many of the first pieces only join a clause to the one before."""
    said = "".join(f"{piece.word}{',' if piece.pause == ',' else ''} " for piece in pieces[:8])
    found = _JOINER.match(said)
    return found[0].count(" ") if found else 0


def span_of(text: str, pieces: Sequence[Piece], start: int, end: int) -> Span:
    """The characters of a range of pieces, less the joiner and what parts it from the next."""
    first = pieces[start + min(joiner_length(pieces[start:end]), end - start - 1)].start
    said = text[first : pieces[end - 1].end]
    if end < len(pieces):
        said = said.rstrip(",;").removesuffix(" -").rstrip("–— \t\r\n,;") or said
    return first, first + len(said)


def clause_features(pieces: Sequence[Piece], start: int, end: int, previous: str) -> set[str]:
    """The wording of `pieces[start:end]`, and how it hangs on the clause before, whose kind is `previous`."""
    own = start + min(joiner_length(pieces[start:end]), end - start - 1)
    said = [piece.word for piece in pieces[own:end]]
    if len(said) > MAX_PIECES:
        said = said[: MAX_PIECES // 2] + said[-MAX_PIECES // 2 :]
    found = features(said) | {f"opens {word}" for word in said[:3]} | {f"closes {word}" for word in said[-3:]}
    found.add(f"pause {pieces[end - 1].pause}")
    if start:
        pause, joiner = pieces[start - 1].pause, pieces[start].word if own > start else ""
        found |= {
            f"after {previous} {pause}",
            f"after {previous} {pause} {joiner}",
            f"after {previous} by {joiner}",
            f"by {joiner} {said[0]}",
        }
    return found
