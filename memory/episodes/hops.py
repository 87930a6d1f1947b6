"""Answer questions that need several memories, such as "where does my sister's husband work?"."""

import re

from kaiverse.language.answering import Question
from kaiverse.language.text import STOP_WORDS, stem, tokenise
from kaiverse.memory.episodes.episodes import SEARCHED, Episodes, Told, standing

MAX_HOPS = 4
BRANCHES = 3
READ = 8
MIN_PARAPHRASE_CHANCE = 0.8
"""The probability needed to accept "Ana is married to Tom" as saying who Ana's husband is."""

_THROUGH_ANOTHER = re.compile(
    r"\b(?P<owner>(?:my|our) (?:\w+ )?\w+)['’]?s \w|\bof (?:my|our) ", re.IGNORECASE
)

Chain = tuple[Told, ...]


def chain_for(episodes: Episodes, question: str) -> Chain:
    """Find a chain of statements that together cover all the words of a question.

    Each link mentions a name that the previous one introduced, and covers another word of the question. The
    result is empty if there is no such chain, or if one statement is enough.
    """
    if not _THROUGH_ANOTHER.search(question):
        return ()
    branches: list[tuple[Chain, set[str]]] = [((), _stems(question))]
    for _ in range(MAX_HOPS):
        branches = [
            ((*chain, link), missing - settled)
            for chain, missing in branches
            for link, settled in _links(episodes, question, chain, missing)
        ]
        branches = sorted(branches, key=lambda branch: len(branch[1]))[:BRANCHES]
        if whole := [chain for chain, missing in branches if not missing]:
            best = max(whole, key=lambda chain: chain[-1].order)
            return best if len(best) > 1 else ()
    return ()


def leads_from(episodes: Episodes, question: str) -> list[Told]:
    """Collect statements by following names, starting from a phrase such as "my brother".

    This is looser than `chain_for`, because a model reads the result and makes the connections.
    """
    if not (start := _THROUGH_ANOTHER.search(question)):
        return []
    found, seen = list[Told](), _stems(question)
    query = start["owner"] or question[start.end() :]
    for _ in range(MAX_HOPS):
        near = [it for it in episodes.bearing_on(query, SEARCHED) if _stems(query) & _stems_in((it,))]
        known = {told.cell.id for told in found}
        # Prefer statements that name someone new, because they lead to the next hop.
        near.sort(key=lambda it: not _capitalised(it.cell.text) - seen)
        last = [it for it in near if it.cell.id not in known][:BRANCHES]
        found += last
        if not (names := {name for told in last for name in _capitalised(told.cell.text)} - seen):
            break
        seen |= names
        query = " ".join(sorted(names))
    return found


def _links(episodes: Episodes, question: str, chain: Chain, missing: set[str]) -> list[tuple[Told, set[str]]]:
    """Return the possible next links of a chain, each with the missing words that it covers."""
    names = _names(chain[-1].cell.text) - _stems_in(chain[:-1]) - _stems(question) if chain else set()
    if chain and not names:
        return []
    query = " ".join(sorted(names) + sorted(missing)) if chain else question
    found = standing(episodes.bearing_on(query, READ))
    # The first link must be about the speaker: "my sister", not "Tom's sister".
    tied = [it for it in found if names & _stems_in((it,))] if chain else [it for it in found if _is_own(it)]
    open_words = [word for word in _words(question) if stem(word) in missing]
    settling = {it: missing & _stems_in((it,)) or _reworded(episodes, it, names, open_words) for it in tied}
    links = {it: settled for it, settled in settling.items() if settled}
    left_out = [it.cell.id for it in found if it not in links]
    episodes.lattice.thoughts.note(query, [it.cell.id for it in links], left_out, episodes.user)
    return list(links.items())


def _reworded(episodes: Episodes, told: Told, names: set[str], open_words: list[str]) -> set[str]:
    """Return the first missing word's stem if the statement paraphrases it ("married to" for "husband")."""
    for name in (word for word in _words(told.cell.text) if stem(word) in names):
        asked = Question(f"who is {name.capitalize()}'s {open_words[0]}?", episodes.store.encoder)
        if asked.probability(told.cell.text, told.cell.vector) >= MIN_PARAPHRASE_CHANCE:
            return {stem(open_words[0])}
    return set()


def _is_own(told: Told) -> bool:
    return re.search(r"\b(?:i|my|our)\b", told.cell.text, re.IGNORECASE) is not None


def _words(text: str) -> list[str]:
    said = (re.sub("['’]s$", "", token.text.casefold()) for token in tokenise(text))
    return [word for word in said if word not in STOP_WORDS]


def _stems(text: str) -> set[str]:
    return set(map(stem, _words(text)))


def _names(text: str) -> set[str]:
    """Return the stems of possible names. In a text with no capitals, any word may be one."""
    return _capitalised(text) or _stems(text)


def _capitalised(text: str) -> set[str]:
    return _stems(" ".join(token.text for token in tokenise(text) if token.text[0].isupper()))


def _stems_in(chain: Chain) -> set[str]:
    return _stems(" ".join(told.cell.text for told in chain))
