"""Words, stems, and the text of files."""

import re
import threading
import tomllib
import unicodedata
from contextlib import suppress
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
_BYTE_ORDER_MARKS = ("utf-8", "utf-32le", "utf-32be", "utf-16le", "utf-16be")
"""UTF-32 comes before UTF-16, as one of its marks begins like one of theirs."""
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
    marked = [it for it in _BYTE_ORDER_MARKS if data.startswith("\ufeff".encode(it))][:1]
    # A detector is asked only last, as it takes short UTF-8 such as "£5" for Windows-1252.
    for encoding in [*marked, "utf-8", "windows-1252"]:
        with suppress(UnicodeError):
            text = data.decode(encoding).removeprefix("\ufeff")
            break
    else:
        from charset_normalizer import from_bytes

        guess = from_bytes(data).best()
        encoding = guess.encoding if guess else "utf-8"
        text = data.decode(encoding, "replace")
    if "\0" in text:
        raise InputError(f"{name} is not a text file.")
    return text, encoding


def decode(data: bytes, name: str) -> str:
    """The text of a file, with plain line ends."""
    return as_saved(data, name)[0].replace("\r\n", "\n").replace("\r", "\n")
