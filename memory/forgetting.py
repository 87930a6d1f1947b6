"""Forget a cell with its other forms, its history and all that repeats it; erase a user; retract turns."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

import numpy as np

from kaiverse.language.dates.timetable import zone_named
from kaiverse.language.facts.quotation import Quotations
from kaiverse.memory.blanking import BlankedText, blank_run, blank_turns, roots, strings
from kaiverse.storage import apprenticeship
from kaiverse.storage.cells import erasing, provenance, shelves, supersessions
from kaiverse.storage.cells.cell import Cell, by_ids, copies, with_history
from kaiverse.storage.cells.erasing import Scope
from kaiverse.storage.database import Database, Row
from kaiverse.storage.jobs import JobStore
from kaiverse.storage.transcripts import TranscriptStore

_QUOTING_REGIONS = ("agency", "conversation", "dreams")
JOB_CANCELLED = (
    "I cancelled your {kind} that was next due on {due}, as it held something that is now forgotten."
)
CALL_CANCELLED = (
    "I cancelled a request that waited for approval, as it may have held something that is now forgotten. "
    "Ask again if you still want it."
)

Listeners = Sequence[Callable[[str, Cell], None]]

SAME_WORDS, MORE_WORDS = 0.7, 0.9
"""The similarity needed to count as a repeat: with the same keywords, and with additional ones."""


class Notice(NamedTuple):
    """Tells a user that some work was cancelled, without quoting that work."""

    resident: str
    user: str | None
    thread: str | None
    text: str


def erase(db: Database, cells: Iterable[Cell], listeners: Listeners) -> tuple[list[Cell], list[Notice]]:
    """Delete cells and all that repeats them. Return the deleted cells and the notices for users.

    Call it inside a transaction. Each owner's rows are read once, however many cells are deleted.
    """
    owned: dict[str | None, list[Cell]] = {}
    for cell in cells:
        owned.setdefault(cell.user, []).append(cell)
    to_delete: dict[str, Cell] = {}
    notices: list[Notice] = []
    for user, theirs in owned.items():
        forms = with_forms(db, theirs)
        past = with_forms(db, [old for cell in forms for old in supersessions.history(db, cell)])
        family = with_copies(db, [*forms, *past])
        quotes, scope = _Quotes(family), Scope(user, sorted({one.resident for one in family}))
        said = [*family, *_quoting_cells(db, quotes, scope, ["conversation"])]
        quotes.blanked = blank_turns(db, scope, said, quotes.in_text)
        to_delete.update(
            (one.id, one) for one in [*said, *_quoting_cells(db, quotes, scope, _QUOTING_REGIONS)]
        )
        quotes.ids.update(to_delete)
        notices += [*_cancel_jobs(db, scope, quotes), *_blank_runs(db, scope, quotes, said)]
        erasing.delete_rows(db, scope, quotes.within)
    delete(db, to_delete.values(), listeners)
    return list(to_delete.values()), notices


def erase_user(db: Database, user: str, listeners: Listeners) -> dict[str, int]:
    """Delete all of a user's data, and return the row counts by table. Call it inside a transaction."""
    counts = erasing.count_owned(db, user)
    apprenticeship.unlearn(db, user)
    delete(db, with_copies(db, erasing.owned_cells(db, user)), listeners)
    erasing.delete_owned(db, user, counts)
    return counts


def delete(db: Database, cells: Iterable[Cell], listeners: Listeners) -> None:
    for cell in cells:
        erasing.delete_cell(db, cell)
        for listener in listeners:
            listener(cell.resident, cell)


def with_copies(db: Database, cells: Iterable[Cell]) -> list[Cell]:
    """The cells, the copies that colleagues took of them, and the copies of those."""
    found: dict[str, Cell] = {}
    waiting = list(cells)
    while waiting:
        cell = waiting.pop()
        if cell.id not in found:
            found[cell.id] = cell
            waiting += copies(db, cell.id)
    return list(found.values())


def _decoded(column: object) -> Iterator[str]:
    """The texts in a column, which may hold JSON."""
    if isinstance(column, str):
        try:
            yield from strings(json.loads(column)) if column.startswith(("{", "[")) else [column]
        except ValueError:
            yield column


class _Quotes:
    """Detects rows that quote the given cells, refer to their ids, or copy text that was blanked."""

    def __init__(self, cells: Sequence[Cell]) -> None:
        self.ids, self.blanked = {cell.id for cell in cells}, BlankedText()
        self.in_text = Quotations({cell.text for cell in cells}).within

    def within(self, table: str, columns: Row) -> bool:
        texts = [text for column in columns for text in _decoded(column)]
        whole, blanked = "\n".join(texts), self.blanked
        if table in ("request_outcomes", "messages", "lessons") and any(
            it in blanked.runs or it.strip() in blanked.replies for it in texts
        ):
            return True
        copied = table != "runs" and any(it in whole for it in blanked.arguments)
        return copied or not self.ids.isdisjoint(texts) or self.in_text(whole)


def _quoting_cells(db: Database, quotes: _Quotes, scope: Scope, regions: Sequence[str]) -> list[Cell]:
    ids = [row[0] for row in erasing.cell_texts(db, scope, regions) if quotes.within("cells", row[1:])]
    return with_copies(db, by_ids(db, ids))


def _cancel_jobs(db: Database, scope: Scope, quotes: _Quotes) -> Iterator[Notice]:
    for job in erasing.jobs(db, scope):
        if quotes.within("jobs", (job.body,)):
            JobStore(db, job.resident).remove(job.user, job.id)
            order = json.loads(job.body)
            due = datetime.fromtimestamp(job.due, zone_named(order["timetable"]["zone"]))
            if job.kind != "check_in":  # The user never asked for one, and knows of none.
                text = JOB_CANCELLED.format(kind=job.kind, due=f"{due:%A} {due.day} {due:%B at %H:%M %Z}")
                yield Notice(job.resident, job.user, order.get("thread"), text)


def _blank_runs(db: Database, scope: Scope, quotes: _Quotes, said: Sequence[Cell]) -> Iterator[Notice]:
    """Blank the runs of affected turns. A run that quotes the fact is left for `delete_rows` to delete."""

    def goal_stays(goal: str) -> bool:
        return not any(cell.text in goal or goal in cell.text for cell in said)

    for run_id, resident, owner, thread, status, body, progress in erasing.runs(db, scope):
        waits = status == "needs_approval"
        quoting = (waits or run_id in quotes.blanked.runs) and quotes.within("runs", (body, progress))
        if run_id in quotes.blanked.runs and not quoting:
            erasing.replace_run(db, blank_run(body, goal_stays))
        if waits and (quoting or run_id in quotes.blanked.runs):
            yield Notice(resident, owner or None, thread or None, CALL_CANCELLED)


def with_forms(db: Database, cells: Sequence[Cell]) -> list[Cell]:
    """Return the cells and their other forms. All the cells must have the same owner."""
    said = [*cells, *_repeats(db, cells)]
    found = [*said, *(other for cell in said for other in _of_the_same_sentence(db, cell))]
    return list({cell.id: cell for cell in found}.values())


def _repeats(db: Database, cells: Sequence[Cell]) -> Iterator[Cell]:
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


def retract(
    db: Database, transcript: TranscriptStore, turn_ids: Collection[int], listeners: Listeners
) -> list[Cell]:
    """Undo turns as if they had never been said. Unlike forgetting, this leaves other turns unchanged.

    Returns the cells that were deleted or became history. Call it inside a transaction.
    """
    provenance_store, gone = provenance.ProvenanceStore(db, transcript), list[Cell]()
    shelved = [
        it for turn_id in turn_ids for it in by_ids(db, provenance_store.cells("made", turn_id)) if it.seq
    ]
    for turn_id in sorted(turn_ids, reverse=True):
        made = by_ids(db, provenance_store.cells("made", turn_id))
        provenance_store.unmake(turn_id)
        for cell in made:
            gone += _retract_cell(db, cell, listeners)
    transcript.remove(turn_ids)
    if gone:
        resident, owner, _ = transcript.key
        erasing.delete_made_of(db, resident, owner, gone)
    staying = {it.id for it in by_ids(db, [it.id for it in shelved]) if it.seq}
    return [it for it in [*shelved, *gone] if it.id not in staying]


def _retract_cell(db: Database, cell: Cell, listeners: Listeners) -> Sequence[Cell]:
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
    family = with_copies(db, [cell])
    delete(db, family, listeners)
    for old in older:
        for later in newer:
            supersessions.supersede(db, old, later)
        if not old.seq and not any(it.shelf == old.shelf for it in supersessions.newer(db, old)):
            supersessions.restore(db, old)
    return family
