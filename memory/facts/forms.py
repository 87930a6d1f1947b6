"""Find a cell's other forms: repeats of it, and the fact or episode made from the same sentence."""

from collections.abc import Iterator, Sequence

import numpy as np

from kaiverse.language.text import terms
from kaiverse.storage.cells import provenance, shelves
from kaiverse.storage.cells.cell import Cell, by_ids, with_history
from kaiverse.storage.database import Database
from kaiverse.storage.transcripts import TranscriptStore

SAME_WORDS, MORE_WORDS = 0.7, 0.9
"""The similarity needed to count as a repeat: with the same keywords, and with additional ones."""
ROOT_CHARS = 6  # "allergic" and "allergy" have different stems.


def roots(text: str) -> set[str]:
    return {term[:ROOT_CHARS] if term.isalpha() else term for term in terms(text)}


def with_forms(db: Database, cells: Sequence[Cell]) -> list[Cell]:
    """Return the cells and their other forms. All the cells must have the same owner."""
    said = [*cells, *_said_again(db, cells)]
    found = [*said, *(other for cell in said for other in _of_the_same_sentence(db, cell))]
    return list({cell.id: cell for cell in found}.values())


def _said_again(db: Database, cells: Sequence[Cell]) -> Iterator[Cell]:
    for resident, user in {(cell.resident, cell.user) for cell in cells if cell.user}:
        own = with_history(db, [shelves.shelf_id(resident, it, user) for it in ("facts", "conversation")])
        vectors = np.array([it.vector for it in own])
        for cell in cells:
            if not (own and (words := roots(cell.text))):
                continue
            likeness = vectors @ cell.vector
            for at in np.flatnonzero(likeness >= SAME_WORDS):
                # A question about a fact does not state it.
                held = set() if own[at].data.get("asks") else roots(own[at].text)
                if words == held or (words < held and likeness[at] >= MORE_WORDS):
                    yield own[at]


def _of_the_same_sentence(db: Database, cell: Cell) -> Iterator[Cell]:
    """Yield the fact and episode that came from the same sentence as this cell.

    A model may reword a fact freely, so each fact is paired with its turn's most similar sentence.
    """
    for link in provenance.makers(db, cell.id):
        made = by_ids(
            db, provenance.ProvenanceStore(db, TranscriptStore(db, *link.thread)).cells("made", link.turn)
        )
        episodes = [it for it in made if it.region == "conversation"]
        for fact in (it for it in made if it.region == "facts" and episodes):
            sentence = episodes[int(np.argmax([it.vector @ fact.vector for it in episodes]))]
            if cell.id in (fact.id, sentence.id):
                yield from (fact, sentence)
