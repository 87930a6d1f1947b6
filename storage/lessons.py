"""A resident's lessons, and the weights that were fitted on them."""

import json
import re
import time
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any

from kaiverse.base.lessons import LessonState, Source
from kaiverse.storage.database import Database, digest, marks

MAX_PER_LABEL, MAX_LESSONS = 800, 6_000
"""How many lessons are kept, apart from the taught ones, which are all kept."""
PRUNE_EVERY = 50
FADES_AFTER = 3
"""A lesson reaches no prompt once so many failures in a row have followed it."""

NOTES: tuple[Source, ...] = ("error", "correction", "rating")
"""The sources of notes. Every other lesson is an example: a request with its right call."""
UNCHECKED: tuple[Source, ...] = ("model", "call")
"""No person has vouched for these. They are fitted, but would only show the model its own mistakes."""
_EXAMPLE = f"source NOT IN {NOTES}"
_VISIBLE = "(owner IN ('', ?) OR shared = 1)"


def next_turn() -> int:
    """Return a sequence number from the wall clock, so that rows stay in order when copied or imported."""
    return time.time_ns() // 1000


@dataclass(frozen=True, kw_only=True, eq=False)
class StoredLesson:
    """A request with its right call, or a note. It quotes its user, so only that user may be shown it.

    `kaiverse.Lesson` describes the fields that are not described here.

    Attributes:
        label: A tool's or a procedure's name, "" for no call, or "?" for a plan that needs the model.
        fingerprint: A hash of the tool as it was described then, or 0 if that is not known.
        turn: When it was stored, as `next_turn` counts.
        matter: What a note is about. A new note takes the place of its user's last on that matter.
        run: The run that a note tells of. If forgetting blanks that run, the note goes too.
        edited: Whether the owner wrote a note's words. No later note then takes its place.
    """

    request: str
    label: str
    arguments: dict[str, Any]
    source: Source
    user: str | None
    fingerprint: int = 0
    turn: int = field(default_factory=next_turn)
    note: str = ""
    matter: str = ""
    run: str = ""
    trusted: bool = True
    edited: bool = False
    shared: bool = False
    helped: int = 0
    failed: int = 0
    failures_in_a_row: int = 0

    @property
    def key(self) -> int:
        about = [self.source, self.label, self.matter] if self.note else [self.request]
        return digest(self.user or "", *about)

    @property
    def id(self) -> str:
        return f"{self.key:016x}"

    def state(self, fingerprints: Collection[int]) -> LessonState:
        """`fingerprints` are those of its tool as it is now."""
        if not fingerprints:
            return "no such tool"
        if self.fingerprint and self.fingerprint not in fingerprints:
            return "set aside"
        return "faded" if self.failures_in_a_row >= FADES_AFTER else "in use"

    def as_row(self, resident: str) -> dict[str, Any]:
        body = [
            "request",
            "arguments",
            *(["note", "matter", "run", "trusted", "edited"] if self.note else []),
        ]
        return {
            "resident": resident,
            "key": self.key,
            "label": self.label,
            "source": self.source,
            "owner": self.user or "",
            "fingerprint": self.fingerprint,
            "turn": self.turn,
            "body": json.dumps({name: getattr(self, name) for name in body}, ensure_ascii=False),
            "shared": int(self.shared),
            "helped": self.helped,
            "failed": self.failed,
            "failures_in_a_row": self.failures_in_a_row,
        }


def insert_row(db: Database, row: dict[str, Any]) -> None:
    db.run(f"INSERT INTO lessons VALUES ({marks(list(row))}) ON CONFLICT DO NOTHING", list(row.values()))


def drop_fit(db: Database, resident: str) -> None:
    """Delete a resident's weights, and see that no fit which is under way is stored."""
    db.run("DELETE FROM fits WHERE resident = ?", [resident])
    erased = "INSERT INTO meta VALUES ('erased', ?) ON CONFLICT (key) DO UPDATE SET value = excluded.value"
    db.run(erased, [str(next_turn())])


class LessonStore:
    def __init__(self, db: Database, resident: str) -> None:
        self._db, self._resident = db, resident
        self._writes = 0

    def add(self, lesson: StoredLesson) -> None:
        """Store a lesson in place of its user's last for that request. Only teaching undoes the owner."""
        row = lesson.as_row(self._resident)
        same, key = "FROM lessons WHERE resident = ? AND key = ?", [self._resident, row["key"]]
        with self._db.transaction():
            for old in self._read("AND key = ?", [row["key"]]):
                if (old.source == "taught" or old.shared or old.edited) and lesson.source != "taught":
                    return
                if lesson.source in UNCHECKED and old.source not in UNCHECKED:
                    return
                row |= {"helped": old.helped, "failed": old.failed}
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
        self._delete_learned(f"{_EXAMPLE} AND label = ? AND turn < ?", [label, before])

    def all(self) -> list[StoredLesson]:
        """Return every user's examples, oldest first. They are for fitting, and must never be shown."""
        return self._read(f"AND {_EXAMPLE} ORDER BY turn", [])

    def listed(self) -> list[StoredLesson]:
        """Return every user's examples and notes for the owner, latest first."""
        return self._read("ORDER BY turn DESC", [])

    def get(self, lesson_id: str) -> StoredLesson | None:
        is_an_id = re.fullmatch("[0-7][0-9a-f]{15}", lesson_id)
        return next(iter(self._read("AND key = ?", [int(lesson_id, 16)])), None) if is_an_id else None

    def has(self, request: str, user: str | None) -> bool:
        return bool(self._read("AND key = ?", [digest(user or "", request)]))

    def replace(self, old: StoredLesson, new: StoredLesson | None) -> None:
        """Change or delete a lesson. Weights that have learned the old call go with it."""
        with self._db.transaction():
            self._db.run("DELETE FROM lessons WHERE resident = ? AND key = ?", [self._resident, old.key])
            if new:
                insert_row(self._db, new.as_row(self._resident))
            if not old.note and not (new and new.arguments == old.arguments):
                drop_fit(self._db, self._resident)

    def score(self, lesson_ids: Iterable[str], *, helped: bool) -> None:
        """Count what followed the showing of these lessons."""
        counts = "failed = failed + 1, failures_in_a_row = failures_in_a_row + 1"
        counts = "helped = helped + 1, failures_in_a_row = 0" if helped else counts
        if keys := [[self._resident, int(it, 16)] for it in set(lesson_ids)]:
            self._db.run_many(f"UPDATE lessons SET {counts} WHERE resident = ? AND key = ?", keys)

    def for_prompts(self, user: str | None, limit: int) -> list[StoredLesson]:
        """Return the latest notes, and the latest checked examples, that this user may be shown."""
        kinds = (f"source IN {NOTES}", "source IN ('taught', 'feedback', 'offer')")
        latest = (f"AND {kind} AND {_VISIBLE} ORDER BY turn DESC LIMIT ?" for kind in kinds)
        return [lesson for it in latest for lesson in self._read(it, [user or "", limit])]

    def visible(self, user: str | None, label: str | None, limit: int) -> list[StoredLesson]:
        """Return the latest examples that this user may be shown, for one label or for any."""
        of_label, labels = ("", []) if label is None else ("AND label = ?", [label])
        latest = f"AND {_EXAMPLE} AND {_VISIBLE} {of_label} ORDER BY turn DESC LIMIT ?"
        return self._read(latest, [user or "", *labels, limit])

    def count(self, turn: int) -> tuple[int, int, int]:
        """Count the lessons up to and including a turn, those after it, and the taught ones among those."""
        total, later, taught = self._db.run(
            "SELECT count(*), count(CASE WHEN turn > ? THEN 1 END), "
            "count(CASE WHEN turn > ? AND source = 'taught' THEN 1 END) "
            f"FROM lessons WHERE resident = ? AND {_EXAMPLE}",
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
            self._keep_latest(f"{_EXAMPLE} AND label = ?", [label], MAX_PER_LABEL)
        self._keep_latest(_EXAMPLE, [], MAX_LESSONS)
        self._keep_latest(f"NOT {_EXAMPLE} AND shared = 0", [], MAX_LESSONS)

    def _keep_latest(self, condition: str, values: list[Any], kept: int) -> None:
        turns = f"SELECT turn FROM lessons WHERE resident = ? AND source <> 'taught' AND {condition}"
        cut = self._db.value(f"{turns} ORDER BY turn DESC LIMIT 1 OFFSET ?", [self._resident, *values, kept])
        if cut is not None:
            self._delete_learned(f"{condition} AND turn <= ?", [*values, cut])

    def _delete_learned(self, condition: str, values: list[Any]) -> None:
        learned = "DELETE FROM lessons WHERE resident = ? AND source <> 'taught'"
        self._db.run(f"{learned} AND {condition}", [self._resident, *values])

    def _read(self, rest: str, values: list[Any]) -> list[StoredLesson]:
        plain = ["label", "source", "fingerprint", "turn", "helped", "failed", "failures_in_a_row"]
        mine = f"SELECT owner, shared, body, {', '.join(plain)} FROM lessons WHERE resident = ?"
        return [
            StoredLesson(
                user=owner or None,
                shared=bool(shared),
                **json.loads(body),
                **dict(zip(plain, row, strict=True)),
            )
            for owner, shared, body, *row in self._db.run(f"{mine} {rest}", [self._resident, *values])
        ]
