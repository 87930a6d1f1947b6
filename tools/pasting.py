"""Find the parts of a message that may be somebody else's words, by layout. A doubtful part counts."""

import re

from kaiverse.language.quoting import mask, quotations
from kaiverse.language.text import terms
from kaiverse.tools import phrases

MAX_LEAD_CHARS = 200

_SPEAKER = re.compile(r"\b(?:i|im|ive|my|me|we|our)\b", re.IGNORECASE)
_COLON = re.compile(r":(?=\s|$)")
_SENTENCE = re.compile(r"[^.!?\n]+[.!?]*")
_LETTER = re.compile(r"^\s*(?:>|--|```)|,[ \t]*$|^\s*$", re.MULTILINE)
_SALUTATION = re.compile(r"\b(?i:dear|hi|hello|hey) ([A-Z]\w+)\s*[,!]")
_POINTING = re.compile(r"\b(?:this|these|following|below)\b", re.IGNORECASE)


def pasted_spans(message: str, resident: str) -> list[tuple[int, int]]:
    """Return the spans of quoted speech, and of everything after the point where a paste may begin."""
    spans = [(start, end) for start, end in quotations(message) if _speaks(message[start:end])]
    spans = [it for it in spans if not _is_dictated(message[: it[0]])]
    masked = mask(message)
    starts = [it.start() for it in _SALUTATION.finditer(masked) if it[1].casefold() != resident.casefold()]
    colons = (it for it in _COLON.finditer(masked) if not _is_dictated(message[: it.start()]))
    if (colon := next(colons, None)) and _speaks(masked[colon.end() :]):
        starts.append(colon.end())
    sentences = list(_SENTENCE.finditer(masked))
    asking = [it for it in sentences if _asks(it[0])]
    starts += [it.end() for it in asking if _POINTING.search(it[0])][:1]
    # Of several lines, any may be the pasted one, unless a lead-in has shown where it begins.
    if "\n" in masked and (asking or _LETTER.search(masked)) and not colon:
        starts.append(0)
    return [*spans, (min(starts), len(message))] if starts else spans


def is_pasted(text: str, message: str, resident: str) -> bool:
    """Whether a sentence of the message, or a fact that was drawn from it, comes from a pasted part."""
    if not (spans := pasted_spans(message, resident)):
        return False
    own = list(message)
    for start, end in spans:
        own[start:end] = " " * (end - start)
    if text in "".join(own):
        return False
    words = set(terms(text))
    return text in message or not (words - set(terms("".join(own)))).isdisjoint(terms(message))


def _speaks(text: str) -> bool:
    return bool(_SPEAKER.search(text) and " " in text.strip()) or len(_SENTENCE.findall(text.strip('"”'))) > 1


def _asks(sentence: str) -> bool:
    request = phrases.bare(sentence.strip()[:MAX_LEAD_CHARS] or ".")
    return not _is_dictated(request) and (sentence.endswith("?") or bool(phrases.opening("verb", request)))


def _is_dictated(lead: str) -> bool:
    """Whether the words before a text only ask to keep it, or mark it as a correction."""
    lead = lead.strip(" :,")
    if not lead or len(lead) > MAX_LEAD_CHARS:
        return False
    only = any(phrases.is_only(rule, phrases.bare(lead)) for rule in ("remember", "correction"))
    return only or phrases.loosely("remember", lead) == ([], [])
