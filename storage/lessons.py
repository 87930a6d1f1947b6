"""A resident's lessons, and the weights that were fitted on them."""

import json
import time
from dataclasses import dataclass, field
from typing import Any, Literal

from kaiverse.storage.database import Database, digest

MAX_PER_LABEL, MAX_LESSONS = 800, 6_000
"""How many lessons are kept, apart from the taught ones, which are all kept."""
PRUNE_EVERY = 50

Source = Literal["taught", "feedback", "offer", "model", "call"]
"""Where a lesson came from: `teach`, a good rating, a confirmed offer, the model, or a call that worked."""


def next_turn() -> int:
    """Return a sequence number from the wall clock, so that rows stay in order when copied or imported."""
    return time.time_ns() // 1000


@dataclass(frozen=True, kw_only=True)
class Lesson:
    """A request with its right call. It quotes its user, so only that user may be shown it.

    Attributes:
        request: What the user asked.
        label: A tool's or a procedure's name, "" for no call, or "?" for a plan that needs the model.
        arguments: The call's arguments.
        source: Where the lesson came from.
        user: Whose it is. A lesson with no user is the owner's, and is open to all.
        fingerprint: A hash of the tool as it was described then, or 0 if that is not known.
        turn: When it was stored, as `next_turn` counts.
    """

    request: str
    label: str
    arguments: dict[str, Any]
    source: Source
    user: str | None
    fingerprint: int = 0
    turn: int = field(default_factory=next_turn)

    def as_row(self, resident: str) -> dict[str, Any]:
        return {
            "resident": resident,
            "key": digest(self.user or "", self.request),
            "label": self.label,
            "source": self.source,
            "owner": self.user or "",
            "fingerprint": self.fingerprint,
            "turn": self.turn,
            "body": json.dumps({"request": self.request, "arguments": self.arguments}, ensure_ascii=False),
        }


def insert_row(db: Database, row: dict[str, Any]) -> None:
    db.run("INSERT INTO lessons VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING", list(row.values()))


class LessonStore:
    def __init__(self, db: Database, resident: str) -> None:
        self._db, self._resident = db, resident
        self._writes = 0

    def add(self, lesson: Lesson) -> None:
        """Store a lesson in place of its user's last for that request. Only teaching replaces teaching."""
        row = lesson.as_row(self._resident)
        same, key = "FROM lessons WHERE resident = ? AND key = ?", [self._resident, row["key"]]
        with self._db.transaction():
            if lesson.source != "taught" and self._db.run(f"SELECT 1 {same} AND source = 'taught'", key):
                return
            self._db.run(f"DELETE {same}", key)
            insert_row(self._db, row)
            if self._writes % PRUNE_EVERY == 0:
                self.prune()
            self._writes += 1

    def drop(self, request: str, user: str | None) -> None:
        """Delete a user's lesson for a request, unless it was taught."""
        self._delete_learned("key = ?", [digest(user or "", request)])

    def drop_label(self, label: str, before: int) -> None:
        """Delete a label's lessons from before a turn, apart from the taught ones."""
        self._delete_learned("label = ? AND turn < ?", [label, before])

    def all(self) -> list[Lesson]:
        """Return every user's lessons, oldest first. They are for fitting, and must never be shown."""
        return self._read("ORDER BY turn", [])

    def visible(self, user: str | None, label: str | None, limit: int) -> list[Lesson]:
        """Return the latest lessons that this user may be shown, for one label or for any."""
        of_label, labels = ("", []) if label is None else ("AND label = ?", [label])
        latest = f"AND owner IN ('', ?) {of_label} ORDER BY turn DESC LIMIT ?"
        return self._read(latest, [user or "", *labels, limit])

    def count(self, turn: int) -> tuple[int, int, int]:
        """Count the lessons up to and including a turn, those after it, and the taught ones among those."""
        total, later, taught = self._db.run(
            "SELECT count(*), count(CASE WHEN turn > ? THEN 1 END), "
            "count(CASE WHEN turn > ? AND source = 'taught' THEN 1 END) FROM lessons WHERE resident = ?",
            [turn, turn, self._resident],
        )[0]
        return total - later, later, taught

    def fit_turn(self) -> int:
        return self._db.value("SELECT turn FROM fits WHERE resident = ?", [self._resident]) or 0

    def fit(self) -> bytes | None:
        weights = self._db.value("SELECT weights FROM fits WHERE resident = ?", [self._resident])
        return weights and bytes(weights)

    def put_fit(self, turn: int, weights: bytes) -> None:
        """Store weights, unless the stored ones cover later lessons or these predate a user's erasure."""
        with self._db.transaction():
            if turn > int(self._db.value("SELECT value FROM meta WHERE key = 'erased'") or 0):
                self._db.run(
                    "INSERT INTO fits VALUES (?, ?, ?) ON CONFLICT (resident) DO UPDATE SET "
                    "turn = excluded.turn, weights = excluded.weights WHERE excluded.turn > fits.turn",
                    [self._resident, turn, weights],
                )

    def prune(self) -> None:
        crowded = "SELECT label FROM lessons WHERE resident = ? GROUP BY label HAVING count(*) > ?"
        for (label,) in self._db.run(crowded, [self._resident, MAX_PER_LABEL]):
            self._keep_latest("label = ?", [label], MAX_PER_LABEL)
        self._keep_latest("1 = 1", [], MAX_LESSONS)

    def _keep_latest(self, condition: str, values: list[Any], kept: int) -> None:
        turns = f"SELECT turn FROM lessons WHERE resident = ? AND source <> 'taught' AND {condition}"
        cut = self._db.value(f"{turns} ORDER BY turn DESC LIMIT 1 OFFSET ?", [self._resident, *values, kept])
        if cut is not None:
            self._delete_learned(f"{condition} AND turn <= ?", [*values, cut])

    def _delete_learned(self, condition: str, values: list[Any]) -> None:
        learned = "DELETE FROM lessons WHERE resident = ? AND source <> 'taught'"
        self._db.run(f"{learned} AND {condition}", [self._resident, *values])

    def _read(self, rest: str, values: list[Any]) -> list[Lesson]:
        mine = "SELECT label, source, owner, fingerprint, turn, body FROM lessons WHERE resident = ?"
        rows = self._db.run(f"{mine} {rest}", [self._resident, *values])
        return [
            Lesson(
                label=label,
                source=source,
                user=owner or None,
                fingerprint=fingerprint,
                turn=turn,
                **json.loads(body),
            )
            for label, source, owner, fingerprint, turn, body in rows
        ]
