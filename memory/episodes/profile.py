"""A user's profile: their stored facts, episodes that plainly state a fact, and facts a model extracted."""

from collections.abc import Sequence

from kaiverse.base.errors import NotFoundError
from kaiverse.base.memories import ProfileFact
from kaiverse.language.dates import pinned
from kaiverse.language.facts.claims import read_claim
from kaiverse.language.facts.corrections import corrects, normalised, statements, topic_of
from kaiverse.language.reading import Reading, is_for_profile
from kaiverse.language.text import words
from kaiverse.memory.episodes.episodes import Episodes, Told
from kaiverse.storage.cells.cell import latest
from kaiverse.storage.profiles import ProfileStore

MAX_FACTS = 200
MIN_REMARK_CHANCE = 0.8
MAY_LAST = 0.035
MAX_PLAIN_WORDS, SHORT = 20, 6


def profile_store(episodes: Episodes) -> ProfileStore:
    return ProfileStore(episodes.store.db, episodes.lattice.resident, episodes.user)


def note(episodes: Episodes, told: Sequence[tuple[Reading, str]], *, for_model: bool) -> None:
    """Add plainly stated facts to the profile. With `for_model`, also queue every episode for the model."""
    rows = profile_store(episodes)
    for sentence, cell_id in told:
        plain = _is_plain(sentence)
        with episodes.store.db.transaction():
            if not (cell := episodes.lattice.get(cell_id)):
                continue
            if plain:
                rows.put(_as_said(episodes.told(cell)))
            if for_model:
                rows.queue(cell.id, cell.updated)


def facts_of(episodes: Episodes, n: int = MAX_FACTS) -> list[ProfileFact]:
    """Return the profile's facts, latest first, without any that a later one repeats or corrects."""
    stated = [_as_said(episodes.told(cell)) for cell in latest(episodes.store.db, episodes.shelf("facts"), n)]
    kept: dict[str, ProfileFact] = {}
    later: dict[str | None, list[tuple[str, bool]]] = {}
    found = [*((it, False) for it in profile_store(episodes).latest(n)), *((it, True) for it in stated)]
    for fact, stored in sorted(found, key=lambda it: it[0].at, reverse=True)[:n]:
        # Two stored facts were already compared when the later one was stored.
        rivals = [text for text, also in later.get(topic_of(fact.text), ()) if not (stored and also)]
        if not any(corrects(text, fact.text) for text in rivals):
            text = pinned(fact.text, fact.at.date()) if fact.id == fact.cell else fact.text
            kept.setdefault(normalised(text), fact.model_copy(update={"text": text}))
        for text in statements(fact.text):
            if topic := topic_of(text):
                later.setdefault(topic, []).append((text, stored))
    return list(kept.values())


def delete(episodes: Episodes, fact_id: str) -> None:
    """Delete a profile fact, and forget its source cell, which would otherwise still be recalled."""
    rows, lattice = profile_store(episodes), episodes.lattice
    fact = rows.get(fact_id)
    cell = lattice.get(fact.cell if fact else fact_id)
    if cell and cell.user == episodes.user:
        lattice.forget(cell.id)
    elif not fact:
        raise NotFoundError(f"{lattice.resident}'s profile of this user has no fact with the id {fact_id!r}.")
    rows.delete([fact_id])


def _as_said(told: Told) -> ProfileFact:
    cell = told.cell
    return ProfileFact(id=cell.id, text=cell.text, at=told.at, source=cell.text, cell=cell.id)


def _is_plain(sentence: Reading) -> bool:
    """Whether a sentence briefly states something lasting about the speaker or something of theirs."""
    said = [word.partition("'")[0] for word in words(sentence.text)]
    if len(said) > MAX_PLAIN_WORDS or "you" in said:
        return False
    if is_for_profile(sentence):
        return True
    if any(clause.chances["remark"] < MIN_REMARK_CHANCE for clause in sentence.clauses):
        return False
    # A user can only delete what the profile shows, so doubtful short statements are listed.
    if len(said) <= SHORT and said[0] in ("i", "im") and sentence.lasting >= MAY_LAST:
        return True
    claim = read_claim(sentence.text)
    if claim is None or said[0] not in ("i", "my", "we", "our"):
        return False
    return bool(claim.kinds) or claim.topic.startswith("= like ")
