"""What the reader sees of a text: its pieces, the wording of each, and the encoder's vector for each."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from kaiverse.language.encoder import Encoder, Vector
from kaiverse.language.minilm import DIMENSIONS, MiniLM
from kaiverse.language.quoting import MASK, PATH, PATH_MASK
from kaiverse.language.text import STOP_WORDS, stem

MAX_LETTERS = 20
STOPS = ".!?。"

_PAUSES = STOPS + ",;:…、"
_UNSPACED = "\u2e80-\u9fff\uac00-\ud7ff"
"""Chinese, Japanese and Korean, of which each character is a piece."""
_PIECE = re.compile(
    rf"[{_UNSPACED}][{_PAUSES}\uff01-\uff1f]*|\S+?(?:(?:[,;…]|\.\.)(?=[^\W\d])|(?![^\s{_UNSPACED}]))"
)
_BULLET = re.compile(r"[-*•]|\(?\d{1,2}[.)]")
_PATH = re.compile(PATH)
_SMALL_WORDS = frozenset(word.replace("'", "") for word in STOP_WORDS)


class Piece(NamedTuple):
    """What stands between two spaces. A clause can begin only where a piece does."""

    start: int
    end: int
    word: str
    """In lower case and without accents or apostrophes, or a mark such as `<file>`."""
    pause: str
    """The punctuation that ends it."""
    capital: bool
    new_line: bool
    bullet: bool


def pieces_of(text: str) -> list[Piece]:
    """Cut a text into pieces. If its quotations are masked, each of them is one piece."""
    pieces: list[Piece] = []
    for found in _PIECE.finditer(text):
        new_line = "\n" in text[pieces[-1].end if pieces else 0 : found.start()]
        bullet = (new_line or (not pieces and "\n" in text)) and _BULLET.fullmatch(found[0]) is not None
        word, pause = ("-", "") if bullet else _word_and_pause(found[0])
        pieces.append(Piece(*found.span(), word, pause, found[0][0].isupper(), new_line, bullet))
    return pieces


@lru_cache(maxsize=8192)
def _word_and_pause(piece: str) -> tuple[str, str]:
    plain = unicodedata.normalize("NFKD", piece).casefold()
    bare = plain.rstrip(_PAUSES)
    pause = plain[len(bare) :][-1:]
    if PATH_MASK in bare or (MASK not in bare and _PATH.fullmatch(bare) and bare.isascii()):
        return "<file>", pause
    if MASK in bare:
        return "<quote>", pause
    # People often leave out accents and apostrophes. Vowel signs, as in Hindi, are kept.
    kept = (it for it in bare if not unicodedata.combining(it) and it not in "'’")
    word = "-".join("".join(it if unicodedata.category(it)[0] in "LMN" else " " for it in kept).split())
    return re.sub(r"\d+", "0", word)[:MAX_LETTERS] or bare[:2] or pause, pause


@lru_cache(maxsize=8192)
def _spelling(word: str) -> tuple[str, ...]:
    """A word with its runs of letters, which survive a typing slip and find the roots of other languages."""
    if len(word) == 1 or word in _SMALL_WORDS or word.startswith("<"):
        return (word,)
    marked = f"<{word}>"
    runs = (marked[at : at + size] for size in (3, 5) for at in range(len(marked) - size + 1))
    return word, f"*{stem(word)[:6]}", *(f"#{run}" for run in runs)


def features(pieces: Sequence[Piece]) -> Iterator[list[str]]:
    """The wording of each piece and of the pieces before it.

    A vector says what a text is about, but hardly about whom, or in what mood. The sentence's frame does, as
    in "how do you _ an _".
    """
    words, stems, frame, pause = ["^"] * 2, ["^"] * 3, ["^"] * 3, "^"
    for at, piece in enumerate(pieces, 1):
        word, root = piece.word, stem(piece.word)[:6]
        found = [*_spelling(word), f"{words[-1]} {word}", f"{words[-2]} {words[-1]} {word}"]
        found += [f"{earlier}+{root}" for earlier in stems[-3:]]
        found += [f"={pause} {piece.capital} {piece.new_line}", f"={piece.pause} {at == len(pieces)}"]
        if pause:
            found.append(f"={pause} {word}")
        if at == len(pieces):
            found += [f"{word} $", f"{words[-1]} {word} $"]
        part = word if word in _SMALL_WORDS or word.startswith("<") else "_"
        if part != frame[-1]:
            frame.append(part)
            found += ["~" + " ".join(frame[-size:]) for size in (2, 3, 4)]
        words.append(word)
        stems.append(root)
        pause = piece.pause
        yield found


def piece_vectors(text: str, starts: Sequence[int], encoder: Encoder | None) -> Vector:
    """The sum of the token vectors of each piece, given where the pieces start.

    It is zero past MiniLM's last token, and with any other encoder.
    """
    vectors = np.zeros((len(starts), DIMENSIONS), dtype=np.float32)
    if isinstance(encoder, MiniLM):
        spans, tokens = encoder.tokens(text)
        owners = np.searchsorted(starts, [start for start, _ in spans[1:-1]], "right")
        owned = np.equal.outer(np.arange(1, owners.max(initial=0) + 1), owners)
        vectors[: len(owned)] = owned.astype(np.float32) @ tokens[1:-1]
    return vectors
