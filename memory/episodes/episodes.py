"""One user's episodes: each sentence that they said to a resident, with its time."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo

from kaiverse.language.answering import ANSWERS, Question
from kaiverse.language.dates import pinned
from kaiverse.language.facts.corrections import normalised, overrules, statements
from kaiverse.language.reading import Reading, is_for_profile, read, sentences, tells
from kaiverse.language.text import terms
from kaiverse.memory.lattice import TOLD
from kaiverse.memory.store import Store
from kaiverse.storage.cells import shelves
from kaiverse.storage.cells.cell import Cell, Region, latest

MAX_SENTENCES = 64
"""The rest of a longer message is kept as one episode, since each costs an encoding."""
TELLS = 0.25
LONG = 14  # words
ADDS = 5
"""A question or order may also state a fact if it has this many terms that the query lacks."""
LEAD_IN = 2  # How many keywords an opening such as "by the way" may add to a fact.
SEARCHED = 60
JUDGED = 12
IN_A_SPAN = 500

Span = tuple[datetime, datetime]


@dataclass(frozen=True)
class Told:
    """Something that a user told the resident: an episode or one of their facts."""

    cell: Cell
    at: datetime
    score: float = 0.0

    @property
    def text(self) -> str:
        return pinned(self.cell.text, self.at.date())

    @property
    def pasted(self) -> bool:
        """Whether the text seems pasted, and so may be somebody else's words."""
        return bool(self.cell.data.get("pasted"))

    @property
    def order(self) -> tuple[float, int]:
        return self.cell.updated, self.cell.seq


class Episodes:
    """Stores and searches what one user has said to one resident."""

    def __init__(self, store: Store, resident: str, user: str, zone: tzinfo) -> None:
        self.store, self.lattice, self.user, self.zone = store, store.lattice(resident), user, zone

    def keep(
        self, message: str, facts: Sequence[str], is_pasted: Callable[[str], bool]
    ) -> tuple[list[str], list[tuple[Reading, str]]]:
        """Store each sentence of a message as an episode.

        Returns the cells' ids, and each new statement by the user with its cell's id. `facts` are the facts
        already stored from this message. A sentence that only repeats one is marked silent, so that
        correcting the fact hides both.
        """
        said = [it for it in sentences(read(message, self.store.encoder)) if terms(it)]
        if rest := said[MAX_SENTENCES:]:
            said[MAX_SENTENCES:] = [" ".join(rest)]
        today, ids, telling = self.store.now().astimezone(self.zone).date(), [], []
        for sentence in (read(it, self.store.encoder) for it in said):
            repeats = any(_is_only(sentence.text, fact) for fact in facts)
            new = _states(sentence) and not repeats
            pasted = {"pasted": True} if is_pasted(sentence.text) else {}
            cell_id = self.lattice.remember(
                sentence.text,
                user=self.user,
                region="conversation",
                key=f"{today} {'pasted ' * bool(pasted)}{normalised(sentence.text)}",
                data=pasted | ({} if new else {"silent": True, "asks": not repeats}),
            )
            ids.append(cell_id)
            telling += [(sentence, cell_id)] * (new and not pasted)
        return ids, telling

    def bearing_on(self, text: str, k: int, *, asking_too: bool = False) -> list[Told]:
        """Return the k best matches, however weak. `asking_too` includes long questions and orders."""
        now, asked = self.store.now().timestamp(), set(terms(text))

        def may_tell(cell: Cell) -> bool:
            return asking_too and bool(cell.data.get("asks")) and len(set(cell.terms.split()) - asked) >= ADDS

        with self.store.admit():
            found = [
                self.told(cell, score)
                for region in TOLD
                for cell, score in self.lattice.search(text, self.user, region).spread(SEARCHED, now)
                if cell.user == self.user and (is_telling(cell) or may_tell(cell))
            ]
        return _distinct(sorted(found, key=lambda it: -it.score))[:k]

    def answering(self, question: str, candidates: Sequence[Told], least: float = ANSWERS) -> list[Told]:
        """Return the candidates that answer the question, scored by probability, likeliest first."""
        asked = Question(question, self.store.encoder)
        judged = [self.told(it.cell, asked.probability(it.cell.text, it.cell.vector)) for it in candidates]
        return sorted((it for it in judged if it.score >= least), key=lambda it: -it.score)

    def during(self, span: Span) -> list[Told]:
        """Return what the user stated within a time span, latest first."""
        start, end = (moment.timestamp() for moment in span)
        cells = [cell for it in TOLD for cell in latest(self.store.db, self.shelf(it), IN_A_SPAN, start, end)]
        return _distinct(latest_first(self.told(cell) for cell in cells if is_telling(cell)))

    def shelf(self, region: Region) -> int:
        return shelves.shelf_id(self.lattice.resident, region, self.user)

    def told(self, cell: Cell, score: float = 0.0) -> Told:
        return Told(cell, datetime.fromtimestamp(cell.updated, self.zone), score)


def is_telling(cell: Cell) -> bool:
    """Whether a cell can serve as an answer. Questions, orders and repeats of a fact cannot."""
    return not cell.data.get("silent")


def latest_first(found: Iterable[Told]) -> list[Told]:
    return sorted(found, key=lambda it: it.order, reverse=True)


def standing(found: Sequence[Told]) -> list[Told]:
    """Drop the items that a later one clearly corrects. Two facts were compared when they were stored."""
    return [
        it
        for it in found
        if not any(
            other.order > it.order
            and not other.pasted
            and "conversation" in (it.cell.region, other.cell.region)
            and overrules(other.cell.text, it.cell.text)
            for other in found
        )
    ]


def _states(sentence: Reading) -> bool:
    """Whether a sentence is a statement.

    The extra checks are needed because the sentence classifier mistakes many long statements for orders, and
    "can't stand celery" for a prohibition.
    """
    if tells(sentence) >= TELLS or (len(sentence.tokens) > LONG and sentence.text.endswith((".", "!"))):
        return True
    return is_for_profile(sentence)


def _distinct(found: Sequence[Told]) -> list[Told]:
    """Remove repeats of the same words. The latest is kept, at the position of the first."""
    kept: dict[tuple[str, bool], Told] = {}
    for it in found:
        key = normalised(it.cell.text), it.pasted
        kept[key] = max(kept.get(key, it), it, key=lambda told: told.order)
    return list(kept.values())


def _is_only(sentence: str, fact: str) -> bool:
    if statements(sentence)[1:] and not statements(fact)[1:]:
        return False  # The sentence starts by retracting something, and the fact omits that.
    said, kept = set(terms(sentence)), set(terms(fact))
    return len(said - kept) <= LEAD_IN and (kept <= said or said <= kept)
