"""Undo turns as if they had never been said. Unlike forgetting, this leaves other turns unchanged."""

from collections.abc import Collection, Sequence

from kaiverse.memory.facts import forgetting
from kaiverse.storage.cells import erasing, provenance, shelves, supersessions
from kaiverse.storage.cells.cell import Cell, by_ids
from kaiverse.storage.database import Database
from kaiverse.storage.transcripts import TranscriptStore


def retract(
    db: Database, transcript: TranscriptStore, turn_ids: Collection[int], listeners: forgetting.Listeners
) -> list[Cell]:
    """Undo turns, and return the cells that were deleted or became history. Call it in a transaction."""
    trail, gone = provenance.ProvenanceStore(db, transcript), list[Cell]()
    shelved = [it for turn_id in turn_ids for it in by_ids(db, trail.cells("made", turn_id)) if it.seq]
    for turn_id in sorted(turn_ids, reverse=True):
        made = by_ids(db, trail.cells("made", turn_id))
        trail.unmake(turn_id)
        for cell in made:
            gone += _unsay(db, cell, listeners)
    transcript.remove(turn_ids)
    if gone:
        resident, owner, _ = transcript.key
        erasing.delete_made_of(db, resident, owner, gone)
    staying = {it.id for it in by_ids(db, [it.id for it in shelved]) if it.seq}
    return [it for it in [*shelved, *gone] if it.id not in staying]


def _unsay(db: Database, cell: Cell, listeners: forgetting.Listeners) -> Sequence[Cell]:
    others, older = provenance.makers(db, cell.id), supersessions.older(db, cell)
    # A fact's count also includes the times that it was stored outside any turn.
    if others or (cell.region == "facts" and cell.count > 1):
        shelves.count_less(db, cell)
        last = max((it.turn for it in others), default=0)
        # If the fact was corrected before this turn restated it, that correction applies again.
        since = [it for it in older if any(link.turn > last for link in provenance.makers(db, it.id))]
        for correction in since if cell.seq else ():
            supersessions.restore(db, correction)
            supersessions.supersede(db, cell, correction)
        return []
    newer = supersessions.newer(db, cell)
    family = forgetting.with_copies(db, [cell])
    forgetting.delete(db, family, listeners)
    for old in older:
        for later in newer:
            supersessions.supersede(db, old, later)
        if not old.seq and not any(it.shelf == old.shelf for it in supersessions.newer(db, old)):
            supersessions.restore(db, old)
    return family
