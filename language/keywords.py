"""The keywords by which a text is indexed and searched, also in scripts that have no spaces."""

import re
from itertools import pairwise

from kaiverse.language.text import terms

UNSPACED = re.compile(r"([\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+)")
"""Thai, Lao, Burmese, Khmer, Japanese and Chinese; and Korean, which joins its particles to its words."""
_IDEOGRAPH = re.compile(r"[\u3400-\u9fff]")


def keywords(text: str) -> list[str]:
    """Return the stems of words. Where words are not set apart, return ideographs and pairs of characters."""
    found: list[str] = []
    for at, part in enumerate(UNSPACED.split(text)):
        found += [*map("".join, pairwise(part)), *_IDEOGRAPH.findall(part)] if at % 2 else terms(part)
    return found
