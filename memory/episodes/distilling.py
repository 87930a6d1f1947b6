"""After a conversation ends, have the model extract profile facts from its new episodes."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta
from secrets import token_hex
from typing import Any

from kaiverse.base.memories import ProfileFact
from kaiverse.language.dates import written_day
from kaiverse.language.model import ModelClient
from kaiverse.language.text import bundled, terms
from kaiverse.memory.episodes.episodes import Episodes, Told, latest_first
from kaiverse.memory.episodes.profile import profile_store
from kaiverse.memory.store import Store
from kaiverse.storage.cells import provenance
from kaiverse.storage.cells.cell import by_ids
from kaiverse.storage.profiles import quiet_since

TALK_IS_OVER = timedelta(minutes=30)
TRY_AGAIN = timedelta(hours=1)
TRIES = 3
BATCH = 40
KNOWN = 40
MAX_CHARS = 400

_FACT = {
    "type": "object",
    "properties": {
        "text": {"type": "string"},
        "sentence": {"type": "integer"},
        "replaces": {"type": "array", "items": {"type": "integer"}},
    },
    "required": ["text", "sentence"],
}
SCHEMA = {"type": "object", "properties": {"facts": {"type": "array", "items": _FACT}}, "required": ["facts"]}


class Distiller:
    """Extracts profile facts from queued episodes, and retries when the model fails.

    `reader` takes a resident and a user, and returns their episodes and the model client, or None if the
    resident has no model.
    """

    def __init__(
        self, store: Store, reader: Callable[[str, str], tuple[Episodes, ModelClient] | None]
    ) -> None:
        self._store, self._reader = store, reader
        self._failed: dict[tuple[str, str], tuple[int, datetime]] = {}

    def distil_due(self, stopping: Callable[[], bool]) -> None:
        """Process one batch of episodes for each conversation that has ended."""
        now = self._store.now()
        for pair in quiet_since(self._store.db, (now - TALK_IS_OVER).timestamp()):
            tries, due = self._failed.get(pair, (0, now))
            if due > now or stopping() or not (reader := self._reader(*pair)):
                continue
            self._failed[pair] = (tries + 1, now + TRY_AGAIN)
            if _distil(*reader, last_try=tries + 1 >= TRIES):
                del self._failed[pair]


def _distil(episodes: Episodes, model_client: ModelClient, *, last_try: bool) -> bool:
    """Process one batch, and return False if it should be retried.

    If the last try fails too, the batch leaves the queue and adds nothing to the profile.
    """
    rows, db = profile_store(episodes), episodes.store.db
    ids = rows.queued(BATCH)
    batch = latest_first(episodes.told(cell) for cell in by_ids(db, ids) if cell.user == episodes.user)[::-1]
    known = [fact for fact in rows.latest(KNOWN) if fact.cell not in ids]
    answer = model_client.structured(_request(episodes, batch, known), SCHEMA) if batch else {"facts": []}
    if answer is None and not last_try:
        return False
    with db.transaction():
        for found in answer["facts"][: 2 * BATCH] if answer else ():
            fact = _grounded(found, batch)
            if fact and episodes.lattice.get(fact.cell):  # It may have been forgotten during the call.
                replaced = [it.id for at, it in enumerate(known, 1) if at in found.get("replaces", ())]
                rows.delete([fact.cell, *replaced])
                rows.put(fact)
        rows.unqueue(ids)
    return True


def _request(episodes: Episodes, batch: Sequence[Told], known: Sequence[ProfileFact]) -> str:
    request: str = bundled("kaiverse.language", "prompts.toml")["distil"].format(
        known="\n".join(f"{at}. {it.text}" for at, it in enumerate(known, 1)) or "(none)",
        said="\n".join(
            f"{at}. ({written_day(it.at)}) {it.text[:MAX_CHARS]}" for at, it in enumerate(batch, 1)
        ),
        messages="\n".join(dict.fromkeys(line for it in batch for line in _context(episodes, it)))
        or "(none)",
    )
    return request.replace("```", "")  # A Python fence marks a planning request.


def _context(episodes: Episodes, told: Told) -> Iterator[str]:
    """Yield the start and end of a sentence's message, so that the model can tell whose words they are."""
    for link in provenance.makers(episodes.store.db, told.cell.id)[-1:]:
        turn = episodes.lattice.transcript(episodes.user, link.thread[2]).get(link.turn)
        if turn and turn.message != told.cell.text:
            text = " ".join(turn.message.split())
            yield f"- {text[:MAX_CHARS]} … {text[-MAX_CHARS:]}" if text[2 * MAX_CHARS :] else f"- {text}"


def _grounded(found: dict[str, Any], batch: Sequence[Told]) -> ProfileFact | None:
    """Build a fact from the model's output, or None unless it shares a word with the sentence it cites."""
    text, number = " ".join(found["text"].split()), int(found["sentence"])
    if not 1 <= number <= len(batch) or len(text) > MAX_CHARS or not text.isprintable():
        return None
    told = batch[number - 1]
    if set(terms(text)).isdisjoint(terms(told.text)):
        return None
    return ProfileFact(id=token_hex(8), text=text, at=told.at, source=told.cell.text, cell=told.cell.id)
