"""Choose who answers a line in a scene. It takes no model call."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import lru_cache

from kaiverse.base.transcript import Line
from kaiverse.language.encoder import Encoder, Vector
from kaiverse.language.text import STOP_WORDS, Token, terms, tokenise, words
from kaiverse.planning.history import POINTERS
from kaiverse.world.characters.character import Character

MISSPELT, SHORTEST_MISSPELT = 0.8, 4
AT_ALL, PLAINLY, BOTH = 0.1, 0.25, 0.4
"""At these likenesses, a line concerns a resident at all, plainly, and so that two may answer."""
AS_MUCH, IS_SPOKEN_OF, FEW_TERMS = 0.05, 0.3, 2
MAX_SHEET_LINES = 60


def addressed_in(text: str, present: Sequence[Character]) -> list[str]:
    """Return whoever a line addresses by name or by role."""
    return _named(text, present)[0]


def concerned(
    text: str, present: Sequence[Character], earlier: Sequence[Line], encoder: Encoder
) -> list[str]:
    """Return the one or two whose sheets a line is most like, or the last speaker if it only follows up."""
    if not present[1:]:
        return [present[0].name]
    spoken_of = _named(text, present)[1]
    last = next((it.speaker for it in reversed(earlier) if not it.by_user), None)
    said, vector = set(terms(text)), encoder.encode(text)
    scores = {}
    for who in present:
        *of_lines, of_its_calling = _vectors(encoder, (*_sheet_lines(who), _calling(who))) @ vector
        likeness = encoder.likeness(float(max(of_lines) + of_its_calling) / 2)
        scores[who.name] = likeness - IS_SPOKEN_OF * (who.name in spoken_of)
    first, second = sorted(scores, key=scores.__getitem__, reverse=True)[:2]
    leans_on_the_last = len(said) <= FEW_TERMS or not POINTERS.isdisjoint(words(text))
    if (
        last in scores
        and last not in spoken_of
        and scores[first] < (PLAINLY if leans_on_the_last else AT_ALL)
    ):
        return [last]
    return [first, second] if scores[second] >= max(BOTH, scores[first] - AS_MUCH) else [first]


def _calling(who: Character) -> str:
    return f"I need help from {who.role or who.name}. {', '.join(who.interests)}"


def _sheet_lines(who: Character) -> tuple[str, ...]:
    doings = [it.activity for entries in (who.schedule, who.activities, who.projects) for it in entries]
    lines = [who.role, *who.interests, *doings, *(it.name for it in who.projects), *who.facts]
    lines += re.split(r"(?<=[.!?])\s+", who.description)
    return tuple(filter(None, lines))[:MAX_SHEET_LINES] or (who.name,)


@lru_cache(maxsize=512)
def _vectors(encoder: Encoder, lines: tuple[str, ...]) -> Vector:
    return encoder.encode_many(lines)


def _named(text: str, present: Sequence[Character]) -> tuple[list[str], set[str]]:
    """Return who is addressed, in the line's order, and who is only spoken of."""
    tokens = tokenise(text)
    found = sorted(
        (first, last, who.name, by_name)
        for who in present
        for first, last, by_name in _mentions(tokens, who, present)
    )
    # "Bram and Marta, ..." addresses both, so names that only "and" parts count as one address.
    groups: list[tuple[int, int, list[tuple[str, bool]]]] = []
    for first, last, name, by_name in found:
        if groups and (
            first <= groups[-1][1]
            or text[tokens[groups[-1][1]].end : tokens[first].start].strip(" ,") in ("and", "&")
        ):
            start, end, names = groups.pop()
            groups.append((start, max(end, last), [*names, (name, by_name)]))
        else:
            groups.append((first, last, [(name, by_name)]))
    addressed = [
        name
        for first, last, names in groups
        if _is_an_address(text, tokens, first, last)
        for name, _ in names
    ]
    spoken_of = {name for *_, names in groups for name, by_name in names if by_name}
    return list(dict.fromkeys(addressed)), spoken_of - set(addressed)


def _mentions(
    tokens: Sequence[Token], who: Character, present: Sequence[Character]
) -> Iterator[tuple[int, int, bool]]:
    """Yield the first and last token of each run of words of its name or its role, and which of the two."""
    others = {word for it in present if it is not who for word in words(f"{it.name} {it.role}")}
    name = set(words(who.name)) - others or set(words(who.name))
    role = set(words(who.role)) - others - STOP_WORDS
    said = [token.text.casefold() for token in tokens]
    named = [any(_is_like(re.sub(r"['’]s$", "", word), it) for it in name) for word in said]
    at = 0
    while at < len(said):
        end = at
        while end < len(said) and (named[end] or said[end] in role or said[end] in words(who.name)):
            end += 1
        if any(named[at:end]) or role.intersection(said[at:end]):
            yield at, end - 1, any(named[at:end])
        at = end + 1


def _is_like(word: str, name: str) -> bool:
    if word == name or min(len(word), len(name)) < SHORTEST_MISSPELT or word in STOP_WORDS:
        return word == name
    return sorted(word) == sorted(name) or SequenceMatcher(None, word, name).ratio() >= MISSPELT


def _is_an_address(text: str, tokens: Sequence[Token], first: int, last: int) -> bool:
    """An address stands apart from its sentence: between pauses, or at one end of it."""
    before = words(re.split(r"[,.!?:;—–]|\s-", text[: tokens[first].start])[-1])
    after = words(re.split(r"[,.!?:;—–]|\s-", text[tokens[last].end :])[0])
    if re.search(r"['’]s$", tokens[last].text) or (before and after and len(before) > 1):
        return False
    if not after:  # In "what do you think of Bram?", a small word ties the name to the sentence.
        is_tied = bool(before) and before[-1] in _TYING
        return not is_tied and (
            len(before) <= 2 or not tokens[first].text.istitle() or before[-1] in STOP_WORDS
        )
    # In "Bram is late", the name is the subject. In "bram is it safe", a subject follows the verb.
    is_subject = after[0].endswith(("s", "ed", "said", "told")) and not set(after[1:2]) & _SUBJECTS
    return not is_subject and not set(before) & _TYING


_TYING = frozenset(
    [
        "a",
        "an",
        "the",
        "my",
        "your",
        "our",
        "about",
        "of",
        "with",
        "to",
        "for",
        "from",
        "than",
        "like",
        "at",
        "on",
        "by",
        "and",
        "or",
        "is",
        "was",
        "where's",
        "who's",
        "how's",
        "seen",
        "met",
        "know",
        "ask",
        "tell",
        "trust",
    ]
)
_SUBJECTS = frozenset(["it", "there", "that", "this", "the", "your", "my", "he", "she"])
