"""One user's episodes: each sentence that they said to a resident, with its time."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo

from kaiverse.language.answering import ANSWERS, Question
from kaiverse.language.dating import pinned
from kaiverse.language.encoder import Encoder
from kaiverse.language.facts.corrections import normalised, overrules, statements
from kaiverse.language.facts.profiling import is_for_profile
from kaiverse.language.reading import Reading, read
from kaiverse.language.reading.sentences import sentences, tells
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
"""A question or an order may tell something in passing if it has this many words beyond a query's."""
LEAD_IN = 2  # The telling words that "actually, ..." or "by the way, ..." may add to a fact.
SEARCHED = 60
JUDGED = 12
IN_A_SPAN = 500

Span = tuple[datetime, datetime]


@dataclass(frozen=True)
class Told:
    """An episode or a fact of the user's own."""

    cell: Cell
    at: datetime
    score: float = 0.0

    @property
    def text(self) -> str:
        return pinned(self.cell.text, self.at.date())

    @property
    def pasted(self) -> bool:
        """Whether it may be somebody else's words."""
        return bool(self.cell.data.get("pasted"))

    @property
    def order(self) -> tuple[float, int]:
        return self.cell.updated, self.cell.seq


class Episodes:
    def __init__(self, store: Store, resident: str, user: str, zone: tzinfo) -> None:
        self.store, self.lattice, self.user, self.zone = store, store.lattice(resident), user, zone

    def keep(
        self, message: str, facts: Sequence[str], is_pasted: Callable[[str], bool]
    ) -> tuple[list[str], list[tuple[Reading, str]]]:
        """Store a message. Give its cells' ids, and each sentence that tells something new of the user.

        `facts` were stored from this message. Each speaks for its sentence, so that a correction hides both.
        """
        said = [it for it in sentences(read(message, self.store.encoder)) if terms(it)]
        if rest := said[MAX_SENTENCES:]:
            said[MAX_SENTENCES:] = [" ".join(rest)]
        today, ids, telling = self.store.now().astimezone(self.zone).date(), [], []
        for sentence in (read(it, self.store.encoder) for it in said):
            repeats = any(_is_only(sentence.text, fact) for fact in facts)
            new = _states(sentence, self.store.encoder) and not repeats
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
        """The k best matches, however weak, best first. With `asking_too`, long requests count too."""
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
        """Those that answer, each scored by the chance that it does. The likeliest is first."""
        asked = Question(question, self.store.encoder)
        judged = [self.told(it.cell, asked.probability(it.cell.text, it.cell.vector)) for it in candidates]
        return sorted((it for it in judged if it.score >= least), key=lambda it: -it.score)

    def during(self, span: Span) -> list[Told]:
        """Latest first."""
        start, end = (moment.timestamp() for moment in span)
        cells = [cell for it in TOLD for cell in latest(self.store.db, self.shelf(it), IN_A_SPAN, start, end)]
        return _distinct(latest_first(self.told(cell) for cell in cells if is_telling(cell)))

    def shelf(self, region: Region) -> int:
        return shelves.shelf_id(self.lattice.resident, region, self.user)

    def told(self, cell: Cell, score: float = 0.0) -> Told:
        return Told(cell, datetime.fromtimestamp(cell.updated, self.zone), score)


def is_telling(cell: Cell) -> bool:
    """A question or an order is kept, but answers nothing."""
    return not cell.data.get("silent")


def latest_first(found: Iterable[Told]) -> list[Told]:
    return sorted(found, key=lambda it: it.order, reverse=True)


def standing(found: Sequence[Told]) -> list[Told]:
    """Less those that a later one of them surely corrects. Between two facts, that is settled already."""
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


def _states(sentence: Reading, encoder: Encoder) -> bool:
    """The reader takes many a long statement for an order, and "can't stand celery" for a prohibition."""
    if tells(sentence) >= TELLS or (len(sentence.tokens) > LONG and sentence.text.endswith((".", "!"))):
        return True
    return is_for_profile(sentence, encoder)


def _distinct(found: Sequence[Told]) -> list[Told]:
    """Of the same words said on several days, the latest, in the place of the first."""
    kept: dict[tuple[str, bool], Told] = {}
    for it in found:
        key = normalised(it.cell.text), it.pasted
        kept[key] = max(kept.get(key, it), it, key=lambda told: told.order)
    return list(kept.values())


def _is_only(sentence: str, fact: str) -> bool:
    if statements(sentence)[1:] and not statements(fact)[1:]:
        return False  # Its opening takes something back, which the fact leaves out.
    said, kept = set(terms(sentence)), set(terms(fact))
    return len(said - kept) <= LEAD_IN and (kept <= said or said <= kept)
