"""Rewrite first-person statements in the third person: "I keep bees" becomes "Bram keeps bees"."""

import re

from kaiverse.language.text import STOP_WORDS

_PIECE = re.compile(r"(\w+(?:['’-]\w+)*)")
_QUOTED = re.compile(r'("[^"]*"|“[^”]*”)')
_FORMS = {
    "i": "{}", "me": "{}", "myself": "{}", "my": "{}'s", "mine": "{}'s",
    "i'm": "{} is", "i've": "{} has", "i'll": "{} will", "i'd": "{}'d",
    "we": "{} and others", "us": "{} and others", "ourselves": "themselves", "our": "{}'s", "ours": "{}'s",
    "we're": "{} and others are", "we've": "{} and others have", "we'll": "{} and others will",
}  # fmt: skip
_AGREEING = {"am": "is", "have": "has", "haven't": "hasn't", "do": "does", "don't": "doesn't"}
_UNCHANGING = ("can", "could", "will", "would", "shall", "should", "may", "might", "must", "ought")


def retold(text: str, teller: str) -> str:
    """Rewrite the text in the third person, using the teller's name. Quotations are left unchanged."""
    parts = _QUOTED.split(text)
    parts[::2] = [_retold(part, teller) for part in parts[::2]]
    return "".join(parts)


def _retold(text: str, teller: str) -> str:
    pieces = _PIECE.split(text)
    written, verb_due, present = pieces[1::2], False, False
    for at, word in enumerate(written):
        plain, place = word.lower().replace("’", "'"), 2 * at + 1
        before = written[at - 1] if at and not pieces[place - 1].strip() else ""
        after = written[at + 1] if at + 1 < len(written) and not pieces[place + 1].strip() else ""
        if plain in _FORMS and _is_pronoun(word, before, after, opens=at < 2):
            pieces[place] = _FORMS[plain].format(teller)
            verb_due, present = plain == "i", present or plain in ("i'm", "i've")
        elif verb_due and ("ADV" not in _lemmas(plain) or not _is_verb(after)):
            pieces[place] = _agreeing(word)
            verb_due, present = False, pieces[place] != word
        elif present and before in ("and", "but") and _is_further_verb(plain, after):
            pieces[place] = _agreeing(word)
    return "".join(pieces)


def _is_pronoun(word: str, before: str, after: str, opens: bool) -> bool:
    """Return whether the word is a pronoun, unlike the last word of "the US" or "the old mine"."""
    if word == "I":
        numeral = before.istitle() and before.lower() not in STOP_WORDS and not (opens and _lemmas(before))
        return not numeral and bool(after or not before)
    if word.lower() == "mine":
        return before in ("is", "was", "are", "were", "of", "not")
    return not word.isupper()


def _lemmas(word: str) -> dict[str, tuple[str, ...]]:
    # Imported here because it takes half a second, and only first-person facts need it.
    from lemminflect import getAllLemmas

    return dict(getAllLemmas(word.lower()))


def _is_verb(word: str) -> bool:
    return word in _AGREEING or "VERB" in _lemmas(word)


def _is_further_verb(word: str, after: str) -> bool:
    """Detect a second verb: "hate" in "love fish and hate gulls", but not "rope" in "sell nets and rope"."""
    takes_object = after in ("a", "an", "the", "my", "our") or (bool(after) and after not in STOP_WORDS)
    return word in _AGREEING or (_is_verb(word) and ("NOUN" not in _lemmas(word) or takes_object))


def _agreeing(word: str) -> str:
    from lemminflect import getInflection

    if (plain := word.replace("’", "'")) in _AGREEING:
        return _AGREEING[plain]
    if word in _UNCHANGING or _lemmas(word).get("VERB", ("",))[0] != word:
        return word
    return str(getInflection(word, "VBZ")[0])
