"""The lattice: one resident's memory cells, and the operations that store, search and forget them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from random import Random
from typing import TYPE_CHECKING, Any, get_args

import numpy as np

from kaiverse.base.errors import InputError, NotFoundError
from kaiverse.base.memories import Hit
from kaiverse.base.transcript import Turn
from kaiverse.language.answering import ANSWERS, Question
from kaiverse.language.encoder import Vector
from kaiverse.language.facts import normalised, topic_of
from kaiverse.language.facts.corrections import as_it_stands
from kaiverse.language.facts.descriptions import means_everything, meant
from kaiverse.language.text import checked, terms
from kaiverse.memory import forgetting
from kaiverse.memory.activation import Workspace, strengthen_synapses
from kaiverse.memory.blanking import roots
from kaiverse.memory.search import CellSearch, Scored
from kaiverse.storage.cells import shelves, supersessions
from kaiverse.storage.cells.cell import (
    MAX_CELL_CHARS,
    Cell,
    Region,
    by_id,
    by_ids,
    by_key,
    on_shelves,
)
from kaiverse.storage.cells.provenance import ProvenanceStore
from kaiverse.storage.database import digest
from kaiverse.storage.recall import ThoughtStore
from kaiverse.storage.transcripts import TranscriptStore

if TYPE_CHECKING:
    from kaiverse.memory.store import Store

REGIONS = get_args(Region)
TOLD: tuple[Region, ...] = ("facts", "conversation")
"""The regions that hold what users said of themselves."""
MAX_USER_CHARS = 256
MAX_HITS = 10_000
CELLS_PER_COMMIT = 512
JUDGED = 12
"""How many of the best matches are read closely for an answer."""
REWORDED = 0.6
AS_GOOD = 0.25
"""Two facts answer equally well if their probabilities are this close."""


def _answering(asked: Question, cell: Cell) -> float:
    """Return the probability that a cell answers, also trying it without words that mark a correction."""
    plain = as_it_stands(cell.text)
    return max(
        asked.probability(cell.text, cell.vector), asked.probability(plain) if plain != cell.text else 0
    )


def _check(user: str | None, region: str, k: int = 0) -> None:
    if user is not None:
        checked(user, "user", MAX_USER_CHARS)  # An empty name would mean open to all.
    if region not in REGIONS:
        raise InputError(f"There is no region {region!r}. The regions are {', '.join(REGIONS)}.")
    if not isinstance(k, int) or not 0 <= k <= MAX_HITS:
        raise InputError(f"k must be a whole number from 0 to {MAX_HITS:,}, not {k!r}.")


class Lattice:
    """One resident's memory.

    A cell stored with no user is "open": everyone can see it. With a `user`, a method sees that user's cells
    and the open ones. Without one, it sees only the open ones.
    """

    def __init__(self, store: "Store", resident: str) -> None:
        self._store, self._db, self.resident = store, store.db, resident
        self.admit, self.erase_user = store.admit, store.erase_user
        self.workspace = Workspace(store.db, resident, store.encoder, store.now)
        self.thoughts = ThoughtStore(store.db, resident, store.now)

    @property
    def queries_in_flight(self) -> int:
        return self._store.load

    def transcript(self, user: str | None, thread: str | None = None) -> TranscriptStore:
        return TranscriptStore(self._db, self.resident, user, thread)

    def provenance(self, user: str | None, thread: str | None) -> ProvenanceStore:
        return ProvenanceStore(self._db, self.transcript(user, thread))

    def remember(
        self,
        text: str,
        *,
        user: str | None = None,
        region: Region = "facts",
        key: str | None = None,
        vector: Vector | None = None,
        data: dict[str, Any] | None = None,
        source: str | None = None,
    ) -> str:
        """Store a text and return its cell's id. Texts with the same key (by default, the text) merge."""
        _check(user, region)
        text = checked(text, "text to remember", MAX_CELL_CHARS)
        cell = self._new(text, user, region, self._store.encoder.encode(text) if vector is None else vector)
        cell.data, cell.source = data or {}, source
        with self._db.transaction():
            retired = self._write(cell, normalised(text) if key is None else key, in_list=False)
        self._store.index.drop(retired)
        self._store.index.wrote(cell.shelf)
        return cell.id

    def remember_many(
        self, texts: Iterable[str], *, user: str | None = None, region: Region = "facts"
    ) -> list[str]:
        """Store texts in order and return their ids. If any text is invalid, none is stored."""
        _check(user, region)
        if isinstance(texts, str):
            raise InputError("remember_many takes a list of texts. For one text, use remember.")
        rows = [checked(text, f"text at index {at}", MAX_CELL_CHARS) for at, text in enumerate(texts)]
        seen: Counter[str | None] = Counter()
        ids = []
        for start in range(0, len(rows), CELLS_PER_COMMIT):
            part = rows[start : start + CELLS_PER_COMMIT]
            topics = [topic_of(text) if region == "facts" else None for text in part]
            seen.update(topics)
            vectors = self._store.encoder.encode_many(part)
            cells = [
                self._new(text, user, region, vector) for text, vector in zip(part, vectors, strict=True)
            ]
            self._write_all(cells, [seen[topic] > 1 for topic in topics])
            ids += [cell.id for cell in cells]
        return ids

    def recall(
        self, query: str, k: int = 5, *, user: str | None = None, region: Region = "facts"
    ) -> list[Hit]:
        """Return the k best cells by meaning, keywords and synapses, however weak the match."""
        _check(user, region, k)
        with self.admit():
            found = self.search(query, user, region).spread(k, self._store.now().timestamp())
        return [cell.hit(score) for cell, score in found]

    def nearest(self, vector: Vector, k: int, *, user: str | None = None, region: Region) -> Scored:
        """The k cells with the highest cosines."""
        _check(user, region, k)
        with self.admit():
            seen = shelves.visible(self._db, self.resident, region, user) if k else []
            self._store.checked_vector(vector)
            cosines = dict(pair for shelf in seen for pair in self._store.index.search(shelf, vector, k))
            cells = by_ids(self._db, sorted(cosines, key=cosines.__getitem__, reverse=True)[:k])
            return [(cell, cosines[cell.id]) for cell in supersessions.current(self._db, cells, user)]

    def answers(self, question: str, *, user: str | None = None, region: Region = "facts") -> Scored:
        """Every cell that answers a question, with the probability that it does; the likeliest first."""
        _check(user, region)
        with self.admit():
            cells = self.search(question, user, region).likely(JUDGED)
            asked = Question(question, self._store.encoder)
            judged = [(cell, _answering(asked, cell)) for cell in cells]
        return sorted((pair for pair in judged if pair[1] >= ANSWERS), key=lambda pair: -pair[1])

    def answer(self, question: str, *, user: str | None = None) -> Hit | None:
        """The fact that answers a question, or the latest of several that do so equally well."""
        found = self.answers(question, user=user)
        if not found:
            return None
        # Skip facts that only repeat the question's words: they match well but add nothing.
        asked = set(terms(question))
        found = [pair for pair in found if not asked.issuperset(terms(pair[0].text))] or found
        equals = [pair for pair in found if pair[1] >= found[0][1] - AS_GOOD]
        cell, score = max(equals, key=lambda pair: (pair[0].updated, pair[0].seq))
        return cell.hit(score)

    def about(self, description: str, *, user: str | None = None) -> list[Hit]:
        """Return the user's own facts or episodes that a description clearly refers to, best first."""
        _check(user, "facts")
        if means_everything(checked(description, "description")):
            own = [shelves.shelf_id(self.resident, region, user) for region in TOLD]
            return [cell.hit(1.0) for cell in on_shelves(self._db, own)] if user else []
        with self.admit():
            return next(filter(None, (self._meant(description, user, region) for region in TOLD)), [])

    def reworded(self, description: str, recent: Sequence[Cell], *, user: str | None) -> list[Cell]:
        """Return the user's own cell that a description paraphrases, as a list of at most one.

        The cell must be very similar to the description. Unless it is in `recent`, all its keywords must also
        be in the description.
        """
        vector, named = self._store.encoder.encode(description), roots(description)
        near = [cell for it in TOLD for cell, _ in self.nearest(vector, JUDGED, user=user, region=it)]
        told = [cell for cell in near if cell.user == user and not cell.data.get("silent")]
        checked_vector = [*recent, *(cell for cell in told if roots(cell.text) <= named)]
        best = sorted(checked_vector, key=lambda cell: -float(cell.vector @ vector))[:1]
        return [cell for cell in best if cell.vector @ vector >= REWORDED]

    def just_told(self, user: str | None, thread: str | None, now: int = 0) -> list[Cell]:
        """Resolve "that" to the user's own cells that the last turn stored or, with no model, recalled.

        `now` is the id of the current turn, if it is already in the transcript.
        """
        turns = [turn for turn in self.transcript(user, thread).recent(2) if turn.id != now]
        if not turns:
            return []
        provenance_store = self.provenance(user, thread)
        ids = provenance_store.cells("made", turns[-1].id)
        ids += [] if provenance_store.first_prompt() else provenance_store.cells("seen", turns[-1].id)
        told = [cell for cell in by_ids(self._db, ids) if cell.region != "agency"]
        return [cell for cell in told if cell.user == user and not cell.data.get("silent")]

    def _meant(self, description: str, user: str | None, region: Region) -> list[Hit]:
        own = shelves.read(self._db, [shelves.shelf_id(self.resident, region, user)])
        search = CellSearch(self._db, self._store.index, self._store.encoder, own, description, user)
        found, named = [cell for cell, _ in search.direct(JUDGED)], roots(description)
        cells = [cell for cell in found if not cell.data.get("silent")]
        # Quoting a sentence exactly selects it, even if it was classed as a question or an order.
        same = [it for it in cells if named and roots(it.text) == named]
        same = same or [it for it in found if normalised(it.text) == normalised(description)]
        asked = Question(description, self._store.encoder)
        judged = [(cell.text, asked.probability(cell.text, cell.vector)) for cell in cells]
        return [cells[at].hit(judged[at][1]) for at in meant(description, judged)] or [
            it.hit(1) for it in same
        ]

    def search(self, query: str, user: str | None, region: Region) -> CellSearch:
        checked(query, "query")
        seen = shelves.visible(self._db, self.resident, region, user)
        if seen:
            self._store.checked_vector(self._store.encoder.encode(query))
        return CellSearch(self._db, self._store.index, self._store.encoder, seen, query, user)

    def get(self, cell_id: str) -> Cell | None:
        """Any cell of this resident, whoever owns it."""
        return by_id(self._db, self.resident, checked(cell_id, "cell id"))

    def by_key(self, key: str, *, user: str | None, region: Region) -> Cell | None:
        """The cell that `remember` would merge this key into."""
        return by_key(self._db, shelves.shelf_id(self.resident, region, user), digest(key))

    def history(self, cell_id: str) -> list[Cell]:
        """The facts that a cell superseded, latest first."""
        return supersessions.history(self._db, self._existing(cell_id))

    def forget(self, cell_id: str) -> None:
        """Delete a cell, its history, and anything that was derived from it or may repeat it."""
        self.forget_many([cell_id])

    def forget_many(self, cell_ids: Iterable[str]) -> list[forgetting.Notice]:
        """Forget cells in one pass. If any id is unknown, none is forgotten.

        Returns the notices that were sent to users' inboxes about work that had to be cancelled.
        """
        if isinstance(cell_ids, str):
            raise InputError("forget_many takes a list of ids. For one id, use forget.")
        with self._db.transaction():
            cells = [self._existing(cell_id) for cell_id in cell_ids]
            erased, notices = forgetting.erase(self._db, cells, self._store.on_erase)
            for resident, user, thread, text in notices:
                sent = self._store.message_store(resident).send(user, text, self._store.now())
                turn = Turn(id=sent.id, at=sent.at, kind="delivery", reply=text, trusted=True)
                TranscriptStore(self._db, resident, user, thread).put(turn)
        self._store.index.drop(erased)
        self._db.scrub()
        return notices

    def retract_turns(self, user: str | None, thread: str | None, turn_ids: Iterable[int]) -> None:
        """Remove turns, and the episodes, profile lines and facts that came only from their messages.

        Any fact that they superseded is restored. Their runs are kept, as they may have had effects.
        """
        with self._db.transaction():
            gone = forgetting.retract(
                self._db, self.transcript(user, thread), set(turn_ids), self._store.on_erase
            )
        self._store.index.drop(gone)

    def link(self, cell_ids: Sequence[str]) -> None:
        """Strengthen the synapses among cells that were used together."""
        strengthen_synapses(self._db, cell_ids, self._store.now().timestamp())

    def sample(self, random: Random, region: Region, k: int = 1) -> list[Cell]:
        """Up to k open cells, at random."""
        seen = shelves.visible(self._db, self.resident, region, None)
        return shelves.sample(self._db, seen[0], random, k) if seen else []

    def size(self, *, user: str | None = None, region: Region | None = None) -> int:
        """The number of cells that this user sees, without history."""
        return sum(
            size for name, size in shelves.sizes(self._db, self.resident, user) if region in (None, name)
        )

    def _existing(self, cell_id: str) -> Cell:
        cell = self.get(cell_id)
        if cell is None:
            raise NotFoundError(f"{self.resident} has no memory with the id {cell_id!r}.")
        return cell

    def _new(self, text: str, user: str | None, region: Region, vector: Vector) -> Cell:
        now = self._store.now().timestamp()
        vector = self._store.checked_vector(np.asarray(vector, dtype=np.float32))
        cell = Cell(
            resident=self.resident,
            text=text,
            region=region,
            user=user,
            vector=vector,
            created=now,
            updated=now,
        )
        return shelves.assign_shelf(cell)

    def _write_all(self, cells: Sequence[Cell], in_list: Sequence[bool]) -> None:
        retired = []
        with self._db.transaction():
            for cell, listed in zip(cells, in_list, strict=True):
                retired += self._write(cell, normalised(cell.text), in_list=listed)
        self._store.index.drop(retired)
        self._store.index.wrote(cells[0].shelf)

    def _write(self, cell: Cell, key: str, *, in_list: bool) -> list[Cell]:
        """Store a cell, or merge it into the one with the same key. Return the cells that became history."""
        shelves.merge(self._db, cell, digest(key))
        if cell.region != "facts":
            return []
        return supersessions.apply_corrections(self._db, cell, in_list=in_list)
