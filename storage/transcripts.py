"""The transcripts in the record, a row for each turn, and their summaries."""

import threading
from collections.abc import Iterable, Sequence

from kaiverse.base.transcript import CallStatus, Summary, Turn, origin_of
from kaiverse.storage.database import Database, number_after

KEPT_TURNS = 2_000
KEPT_DELIVERIES = 200
"""Inbox deliveries have their own limit, so that a frequent task cannot push out the conversation."""

_USER = "FROM turns WHERE resident = ? AND owner = ?"
_THREAD = f"{_USER} AND thread = ?"
_numbering = threading.Lock()
_last_id = 0


class TranscriptStore:
    """The transcript of one resident, user and thread."""

    def __init__(self, db: Database, resident: str, user: str | None, thread: str | None = None) -> None:
        # A colleague who was passed a thread writes in the transcript of the resident with whom it began.
        origin, thread = origin_of(resident, thread)
        self._db, self._user, self._colleague = (
            db,
            [origin, user or ""],
            "" if origin == resident else resident,
        )
        self.key = (origin, user or "", thread)

    def next_id(self) -> int:
        """Return a new turn id from the wall clock, so that two servers' or homes' turns do not collide."""
        global _last_id
        stored = self._db.value(f"SELECT max(turn) {_USER}", self._user) or 0
        with _numbering:
            _last_id = number_after(max(_last_id, stored))
            return _last_id

    def id_between(self, before: int, after: int | None) -> int:
        """A free id for a turn that is put in among others. It leaves room for more on both sides."""
        if after is None:
            return self.next_id()
        free = before + max((after - before) // 16, 1) if before else after - 1_000_000
        while self._db.run(f"SELECT 1 {_USER} AND turn = ?", [*self._user, free]):
            free += 1
        return free

    def put(self, turn: Turn) -> None:
        """Add a turn, or replace the one with its id."""
        if self._colleague and not turn.speaker:
            turn.speaker = stored.speaker if (stored := self.get(turn.id)) else self._colleague
        delivered = int(turn.kind == "delivery")
        alike, key = f"{_THREAD} AND delivered = ?", [*self.key, delivered]
        with self._db.transaction():
            self._db.run(
                "INSERT INTO turns (resident, owner, thread, delivered, turn, body) "
                "VALUES (?, ?, ?, ?, ?, ?) "
                "ON CONFLICT (resident, owner, turn) DO UPDATE SET body = excluded.body",
                [*key, turn.id, turn.model_dump_json()],
            )
            last_too_old = f"SELECT turn {alike} ORDER BY turn DESC LIMIT 1 OFFSET ?"
            if old := self._db.value(last_too_old, [*key, KEPT_DELIVERIES if delivered else KEPT_TURNS]):
                self._db.run(f"DELETE {alike} AND turn <= ?", [*key, old])

    def revise(self, turn: Turn) -> None:
        """Replace a turn, and delete the summary if it covers that turn, so that it is written again."""
        with self._db.transaction():
            self.remove([turn.id])
            self.put(turn)

    def begin(self, greeting: Turn) -> bool:
        """Make a greeting the first turn, unless the talk has begun."""
        with self._db.transaction():
            if first := not self.recent(1):
                self.put(greeting)
        return first

    def settle(self, turn_id: int, status: CallStatus) -> None:
        """Record the outcome of the offer or approval request that a turn ended with."""
        with self._db.transaction():
            for turn in self._read("AND turn = ?", [turn_id]):
                for call in turn.calls:
                    if call.status in ("offered", "needs_approval"):
                        call.status = status
                self.put(turn)

    def remove(self, turn_ids: Iterable[int]) -> None:
        """Delete turns, and the summary if it covers any of them."""
        ids, summary = list(turn_ids), self.summary()
        self._db.run_many(f"DELETE {_THREAD} AND turn = ?", [[*self.key, it] for it in ids])
        if summary and any(it <= summary.through for it in ids):
            self._db.run("DELETE FROM summaries WHERE resident = ? AND owner = ? AND thread = ?", self.key)

    def get(self, turn_id: int) -> Turn | None:
        return next(iter(self._read("AND turn = ?", [turn_id])), None)

    def find(self, turn_id: int) -> tuple[str, Turn] | None:
        """Return a turn of any of this user's threads, with the thread's name."""
        rows = self._db.run(f"SELECT thread, body {_USER} AND turn = ?", [*self._user, turn_id])
        return (rows[0][0], Turn.model_validate_json(rows[0][1])) if rows else None

    def turns(self, after: int = 0) -> list[Turn]:
        """Oldest first."""
        return self._read("AND turn > ? ORDER BY turn", [after])

    def recent(self, n: int) -> list[Turn]:
        """The last turns of the talk itself, without deliveries, oldest first."""
        return self._read("AND delivered = 0 ORDER BY turn DESC LIMIT ?", [n])[::-1]

    def recent_in_any_thread(self, n: int) -> list[Turn]:
        """This user's last turns, latest first."""
        rows = self._db.run(f"SELECT body {_USER} ORDER BY turn DESC LIMIT ?", [*self._user, n])
        return [Turn.model_validate_json(body) for (body,) in rows]

    def latest_thread(self) -> str:
        """Return the thread in which this user spoke last."""
        latest = f"SELECT thread {_USER} AND delivered = 0 ORDER BY turn DESC LIMIT 1"
        return self._db.value(latest, self._user) or ""

    def summary(self) -> Summary | None:
        body = self._db.value(
            "SELECT body FROM summaries WHERE resident = ? AND owner = ? AND thread = ?", self.key
        )
        return Summary.model_validate_json(body) if body else None

    def put_summary(self, summary: Summary, earlier: Summary | None, covered: Sequence[Turn]) -> None:
        """Store a summary, unless some of what it was made from has been forgotten meanwhile."""
        with self._db.transaction():
            left = {
                turn.id: (turn.message, turn.reply) for turn in self.turns(earlier.through if earlier else 0)
            }
            if self.summary() == earlier and all(left.get(it.id) == (it.message, it.reply) for it in covered):
                self._db.run(
                    "INSERT INTO summaries VALUES (?, ?, ?, ?) "
                    "ON CONFLICT (resident, owner, thread) DO UPDATE SET body = excluded.body",
                    [*self.key, summary.model_dump_json()],
                )

    def _read(self, rest: str, parameters: list[int]) -> list[Turn]:
        rows = self._db.run(f"SELECT body {_THREAD} {rest}", [*self.key, *parameters])
        return [Turn.model_validate_json(body) for (body,) in rows]
