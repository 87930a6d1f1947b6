"""The wording that the check weighs, in any script."""

import unicodedata
from itertools import groupby

from kaiverse.language.classifier import features
from kaiverse.language.text import STOP_WORDS, stem

REACH = 4
MAX_WORDS = 60
LETTERS = 5
UNSPACED = "\u2e80"  # From here on, scripts put a word in a character or two, mostly with no spaces.


def wording(text: str) -> set[str]:
    """The classifier's usual features, with stems and pairs of near stems ("kill … process").

    The stemmer knows only English, so longer runs of letters find the roots of other languages' words.
    """
    tokens = _words(text)[:MAX_WORDS]
    stems = [stem(token)[: LETTERS + 1] for token in tokens]
    pairs = {f"{first}+{second}" for at, first in enumerate(stems) for second in stems[at + 1 : at + REACH]}
    roots = {f"#{it[at : at + LETTERS]}" for it in tokens for at in range(len(it) - LETTERS + 1)}
    return features(tokens) | pairs | roots | {f"*{it}" for it in stems if it not in STOP_WORDS}


def _words(text: str) -> list[str]:
    """Accents and apostrophes go, as people often leave them out. Vowel signs, as in Hindi, stay."""
    plain = unicodedata.normalize("NFKD", text.casefold())
    kept = (it for it in plain if not unicodedata.combining(it) and it not in "'’")
    runs = groupby(kept, lambda it: unicodedata.category(it)[0] in "LMN")
    found = ("".join(run) for is_word, run in runs if is_word)
    return [part for word in found for part in (word if max(word) >= UNSPACED else [word])]
