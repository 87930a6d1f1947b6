"""Words, stems, and the text of files."""

import codecs
import re
import threading
import tomllib
import unicodedata
from functools import lru_cache
from importlib.resources import files
from typing import Any, NamedTuple

import Stemmer

from kaiverse.base.errors import InputError

MAX_MESSAGE_CHARS = 10_000

_WORD = re.compile(r"[^\W_]+(?:['’][^\W\d_]+)?")
_UNSEEN = re.compile(r"[\0\xad\u200b\u2060\ufeff\ud800-\udfff]|\x1b\[[\d;]*m")
_TYPESET = re.compile(r"[\xa0\u2009\u202f\ufb00-\ufb06]")
"""Special spaces and ligatures. Folding all such characters would make 10² into 102."""
_EMPTY = {
    b"": "utf-8",
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16le",
    codecs.BOM_UTF16_BE: "utf-16be",
}
"""Empty files as editors save them, which the decoder takes for damaged ones."""
_stemmer = Stemmer.Stemmer("english")
_stemmer_lock = threading.Lock()  # A Snowball stemmer keeps state between calls.


def bundled(package: str, name: str) -> dict[str, Any]:
    """Read a TOML file from a package's `data` folder."""
    return tomllib.loads((files(package) / "data" / name).read_text("utf-8"))


STOP_WORDS = frozenset(bundled("kaiverse.language", "stop_words.toml")["words"].split())


class Token(NamedTuple):
    """A word as it was written, and its place in the text."""

    text: str
    start: int
    end: int


def tokenise(text: str) -> tuple[Token, ...]:
    return tuple(Token(found[0], *found.span()) for found in _WORD.finditer(text))


def words(text: str) -> list[str]:
    """The words that `tokenise` finds, in lower case."""
    return _WORD.findall(text.casefold().replace("’", "'"))


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    with _stemmer_lock:
        return str(_stemmer.stemWord(word))


def terms(text: str) -> list[str]:
    """The stems of the words that carry meaning."""
    return [stem(word) for word in words(text) if word not in STOP_WORDS]


def checked(text: str, what: str, limit: int = MAX_MESSAGE_CHARS) -> str:
    """Return a user's text without its outer space, or say why it cannot be taken."""
    if not isinstance(text, str):
        raise InputError(f"The {what} must be text, not {type(text).__name__}.")
    if len(text) > limit:
        raise InputError(f"The {what} has {len(text):,} characters; the limit is {limit:,}.")
    if not text.strip():
        raise InputError(f"The {what} is empty.")
    if re.search("[\0\ud800-\udfff]", text):
        raise InputError(f"The {what} holds a NUL or a broken Unicode character.")
    return text.strip()


def as_typed(text: str) -> str:
    """Normalise a text: compose accents, expand ligatures, and drop soft hyphens and colour codes."""
    text = _TYPESET.sub(lambda it: unicodedata.normalize("NFKC", it[0]), _UNSEEN.sub("", text))
    return unicodedata.normalize("NFC", text)


def as_saved(data: bytes, name: str) -> tuple[str, str]:
    """The text of a file saved as UTF-8, UTF-16 or Windows-1252, and which of them it is."""
    from bs4.dammit import UnicodeDammit

    if data in _EMPTY:
        return "", _EMPTY[data]
    found = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
    if found.unicode_markup is None or "\0" in found.unicode_markup:
        raise InputError(f"{name} is not a text file.")
    return found.unicode_markup, found.original_encoding or "utf-8"


def decode(data: bytes, name: str) -> str:
    """The text of a file, with plain line ends."""
    return as_saved(data, name)[0].replace("\r\n", "\n").replace("\r", "\n")
