"""Put a sheet's sentences into the character's own mouth: "She keeps bees" becomes "I keep bees"."""

import re
from collections import Counter
from collections.abc import Iterable

from kaiverse.language.text import STOP_WORDS, words

PRONOUNS = {
    "you": {"you": "I", "your": "my", "yours": "mine", "yourself": "myself"},
    "he": {"he": "I", "him": "me", "his": "my", "himself": "myself"},
    "she": {"she": "I", "her": "my", "hers": "mine", "herself": "myself"},
    "they": {"they": "I", "them": "me", "their": "my", "theirs": "mine", "themselves": "myself"},
}
_AGREEING = {
    "is": "am", "are": "am", "isn't": "am not", "aren't": "am not", "were": "was", "weren't": "wasn't",
    "was": "was", "has": "have", "hasn't": "haven't", "does": "do", "doesn't": "don't",
}  # fmt: skip
_CONTRACTED = {"s": "I'm", "re": "I'm", "ve": "I've", "d": "I'd", "ll": "I'll"}
_WORD = re.compile(r"(\w+(?:['-]\w+)*)")
_SELF = "_self_"


def verb_of(word: str) -> str | None:
    """Return the base form of a word that can be a verb."""
    return next(iter(_lemmas(word).get("VERB", ())), None)


def _lemmas(word: str) -> dict[str, tuple[str, ...]]:
    from lemminflect import getAllLemmas  # It takes half a second, which only a sheet's first use should.

    return dict(getAllLemmas(word.lower()))


def pronoun_of(name: str, sentences: Iterable[str]) -> str | None:
    """Return the pronoun by which a sheet means its character."""
    counts = Counter[str]()
    for said in map(words, sentences):
        opening = said[0].partition("'")[0]
        for pronoun, forms in PRONOUNS.items():
            follows_the_name = opening in words(name) and pronoun in ("he", "she")
            counts[pronoun] += opening in forms or (follows_the_name and not forms.keys().isdisjoint(said))
    best = max(PRONOUNS, key=counts.__getitem__)
    return best if counts[best] else None


def first_person(text: str, name: str, pronoun: str | None) -> str:
    """Rewrite a sentence in which `name`, and `pronoun` if given, mean the speaker. Quotations stay."""
    parts = re.split(r'("[^"]*"|“[^”]*”)', text.replace("’", "'"))
    parts[::2] = [_rewritten(_marked(it, name), PRONOUNS.get(pronoun or "", {})) for it in parts[::2]]
    return "".join(parts).replace(_SELF, name)


def _marked(text: str, name: str) -> str:
    """Replace the name with a mark, except where the sentence gives it or it is part of another's."""
    one = "|".join(map(re.escape, [name, *(it for it in name.split() if it.istitle() and it != "The")]))
    giving = r"\b(?:named|called|name is|as|[Tt]he|You are|You're|I am|I'm) |(?<=\w )[A-Z]\w+ "
    pattern = rf"({giving})?\b(?:{one})(?: (?:{one}))*\b(?! [A-Z]|-)"
    text = re.sub(rf"^{re.escape(name)} [A-Z][a-z]+(?=,|'s| [a-z])", _SELF, text)  # It may add a surname.
    return re.sub(pattern, lambda found: found[0] if found[1] else _SELF, text)


def _rewritten(text: str, forms: dict[str, str]) -> str:
    pieces = _WORD.split(text)
    gaps, written = pieces[::2], pieces[1::2]
    is_subject = verb_due = False
    for at, word in enumerate(written):
        head, _, ending = word.lower().partition("'")
        before = written[at - 1].lower() if at and not gaps[at].strip() else ""
        after = written[at + 1].lower() if written[at + 1 :] and not gaps[at + 1].strip() else ""
        if head == _SELF or head in forms:
            word = _pronoun(head, forms.get(head, "I"), ending, before, after)
            # In "Dani, 27, was born", the verb comes after what stands between the commas.
            verb_due, is_subject = word == "I" and bool(after), is_subject or word.startswith("I")
        elif verb_due and (_is_third_person(word) or "ADV" not in _lemmas(word)):
            word, verb_due = _agreeing(word), False
        elif head in ("who", "which", "that", "where", "he", "she", "it", "they"):
            is_subject = False
        elif is_subject and _is_further_verb(word, written[max(at - 2, 0) : at], gaps[at], after):
            word = _agreeing(word)
        pieces[2 * at + 1] = word
    return "".join(pieces)


def _pronoun(head: str, form: str, ending: str, before: str, after: str) -> str:
    if head == _SELF and ending == "s" and after not in ("a", "an", "the", "not"):
        return "my"
    if ending:
        return "I've" if after in ("been", "got", "had") else _CONTRACTED.get(ending, form)
    if head == "her":
        return "my" if after and (after not in STOP_WORDS or after in ("own", "only")) else "me"
    if head in (_SELF, "you"):
        is_followed_by_a_verb = after in _AGREEING or (head == _SELF and verb_of(after) not in (None, after))
        opens = before in ("", "and", "but", "when", "if", "because", "until", "that") and (
            after or not before
        )
        return "I" if opens or (is_followed_by_a_verb and before not in STOP_WORDS) else "me"
    return form


def _is_third_person(word: str) -> bool:
    return word in _AGREEING or (word.islower() and word.endswith("s") and verb_of(word) not in (None, word))


def _agreeing(word: str) -> str:
    return _AGREEING.get(word) or (_is_third_person(word) and verb_of(word)) or word


def _is_further_verb(word: str, before: list[str], gap: str, after: str) -> bool:
    """Tell "hates" in "loves fish and hates gulls" from "ropes" in "sells nets and ropes"."""
    joiners = ("and", "but", "or", "yet", "then")
    follows_an_adverb = before[0] in joiners and "ADV" in _lemmas(before[-1])
    if not _is_third_person(word) or not ("," in gap or before[-1] in joiners or follows_an_adverb):
        return False
    return word in _AGREEING or "NOUN" not in _lemmas(word) or after not in ("", "and", "or", "are", "of")


def with_subject(text: str, name: str) -> str:
    """Give a subject to a sheet's clipped note, such as "Keeps bees." or "Born in Hull."."""
    first, _, rest = text.partition(" ")
    word, following = first.lower(), rest.partition(" ")[0]
    if word in ("born", "raised"):
        return f"{name} was {word} {rest}"
    # In "Visitors leave at dusk", the first word only looks like a verb.
    is_a_noun = "NOUN" in _lemmas(word) and (following == "of" or set(_lemmas(following)) & {"VERB", "AUX"})
    return f"{name} {word} {rest}" if rest and _is_third_person(word) and not is_a_noun else text
