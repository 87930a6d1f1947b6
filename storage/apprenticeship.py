"""The apprentice's data: training examples, marks (graded predictions), fitted weights and daily tallies."""

import time
from typing import Literal, NamedTuple

from kaiverse.storage.database import Database, digest
from kaiverse.storage.schema import get_meta, set_meta

EXAMPLES_PER_LABEL, MAX_EXAMPLES, MAX_MARKS, KEPT_DAYS = 800, 6_000, 3_000, 400
PRUNE_EVERY = 50

MarkKind = Literal["alone", "hit", "miss", "complaint", "reset"]


class StoredExample(NamedTuple):
    owner: str
    label: str
    fingerprint: int
    turn: int
    body: str


class Mark(NamedTuple):
    """One entry in the apprentice's track record for a label.

    `hit` and `miss` are exams: its prediction was compared with the model's choice. A `reset` discards the
    label's earlier results.
    """

    owner: str
    label: str
    fingerprint: int
    confidence: float
    trusted: int
    """Whether the apprentice would have acted alone, which makes this exam a spot check."""
    verdict: MarkKind
    turn: int = 0


class Tally(NamedTuple):
    day: str
    label: str
    alone: int = 0
    taught: int = 0
    checked: int = 0
    wrong: int = 0
    tokens: int = 0
    cost: float = 0.0
    withheld: int = 0
    """Requests that the apprentice was sure of, but that the owner had not allowed it to handle."""


def next_turn() -> int:
    """Return a sequence number from the wall clock, so that rows stay in order when copied or imported."""
    return time.time_ns() // 1000


class ApprenticeStore:
    def __init__(self, db: Database, resident: str) -> None:
        self._db, self._resident = db, resident
        self._writes = 0

    def add_example(self, user: str | None, text: str, label: str, fingerprint: int, body: str) -> None:
        """Add an example, replacing any that this user has for the same text."""
        self._db.run(
            "INSERT INTO examples VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (resident, key) DO UPDATE SET "
            "label = excluded.label, fingerprint = excluded.fingerprint, "
            "turn = excluded.turn, body = excluded.body",
            [self._resident, digest(user or "", text), user or "", label, fingerprint, next_turn(), body],
        )

    def drop_example(self, user: str | None, text: str) -> None:
        self._db.run(
            "DELETE FROM examples WHERE resident = ? AND key = ?", [self._resident, digest(user or "", text)]
        )

    def drop_examples(self, label: str, before: int) -> None:
        self._db.run(
            "DELETE FROM examples WHERE resident = ? AND label = ? AND turn < ?",
            [self._resident, label, before],
        )

    def examples(self) -> list[StoredExample]:
        """Oldest first."""
        mine = "SELECT owner, label, fingerprint, turn, body FROM examples WHERE resident = ? ORDER BY turn"
        return [StoredExample(*row) for row in self._db.run(mine, [self._resident])]

    def count_examples(self, up_to: int) -> tuple[int, int]:
        """Count the examples up to and including a turn, and those after it."""
        counting = "SELECT count(*), count(CASE WHEN turn > ? THEN 1 END) FROM examples WHERE resident = ?"
        total, later = self._db.run(counting, [up_to, self._resident])[0]
        return total - later, later

    def add_mark(self, mark: Mark, tally: Tally | None = None) -> None:
        with self._db.transaction():
            last = self._db.value("SELECT max(turn) FROM marks WHERE resident = ?", [self._resident]) or 0
            row = [self._resident, max(last + 1, next_turn()), *mark[:-1]]
            self._db.run("INSERT INTO marks VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)
            if tally:
                self.add_tally(tally)
            if self._writes % PRUNE_EVERY == 0:
                self.prune()
            self._writes += 1

    def add_tally(self, tally: Tally) -> None:
        counts = ", ".join(f"{name} = tallies.{name} + excluded.{name}" for name in Tally._fields[2:])
        self._db.run(
            "INSERT INTO tallies VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) "
            f"ON CONFLICT (resident, day, label) DO UPDATE SET {counts}",
            [self._resident, *tally],
        )

    def marks(self, after: int) -> list[Mark]:
        """Oldest first."""
        later = f"SELECT {', '.join(Mark._fields)} FROM marks WHERE resident = ? AND turn > ? ORDER BY turn"
        return [Mark(*row) for row in self._db.run(later, [self._resident, after])]

    def tallies(self) -> list[Tally]:
        mine = f"SELECT {', '.join(Tally._fields)} FROM tallies WHERE resident = ? ORDER BY day, label"
        return [Tally(*row) for row in self._db.run(mine, [self._resident])]

    def fit_turn(self) -> int:
        return self._db.value("SELECT turn FROM fits WHERE resident = ?", [self._resident]) or 0

    def fit(self) -> bytes | None:
        weights = self._db.value("SELECT weights FROM fits WHERE resident = ?", [self._resident])
        return weights and bytes(weights)

    def put_fit(self, turn: int, weights: bytes) -> None:
        """Store weights, unless the stored ones cover later examples or these predate a user's erasure."""
        with self._db.transaction():
            if turn > int(get_meta(self._db, "erased") or 0):
                self._db.run(
                    "INSERT INTO fits VALUES (?, ?, ?) ON CONFLICT (resident) DO UPDATE SET "
                    "turn = excluded.turn, weights = excluded.weights WHERE excluded.turn > fits.turn",
                    [self._resident, turn, weights],
                )

    def prune(self) -> None:
        mine, key = "WHERE resident = ?", [self._resident]
        crowded = f"SELECT label FROM examples {mine} GROUP BY label HAVING count(*) > ?"
        for (label,) in self._db.run(crowded, [*key, EXAMPLES_PER_LABEL]):
            self._keep_latest(f"examples {mine} AND label = ?", [*key, label], "turn", EXAMPLES_PER_LABEL)
        self._keep_latest(f"examples {mine}", key, "turn", MAX_EXAMPLES)
        self._keep_latest(f"marks {mine}", key, "turn", MAX_MARKS)
        self._keep_latest(f"tallies {mine}", key, "day", KEPT_DAYS)

    def _keep_latest(self, rows: str, key: list[str], order: str, kept: int) -> None:
        latest = f"SELECT {order} FROM {rows} GROUP BY {order} ORDER BY {order} DESC LIMIT 1 OFFSET ?"
        if (cut := self._db.value(latest, [*key, kept])) is not None:
            self._db.run(f"DELETE FROM {rows} AND {order} <= ?", [*key, cut])


def unlearn(db: Database, user: str) -> None:
    """Delete the weights that a user's data may have shaped. Call it before their rows are deleted."""
    taught = "SELECT resident FROM examples WHERE owner = ? UNION SELECT resident FROM marks WHERE owner = ?"
    if residents := db.run(taught, [user, user]):
        db.run_many("DELETE FROM fits WHERE resident = ?", residents)
        set_meta(db, "erased", str(next_turn()))


def pass_on(db: Database, teacher: str, pupil: str) -> None:
    """Copy the teacher's new examples and open procedures to the pupil.

    A pupil with no marks also gets the teacher's marks and weights.
    """
    copies = {
        "examples": "key, owner, label, fingerprint, turn, body",
        "procedures": "name, owner, turn, body",
    }
    met = f"passed on {digest(teacher, pupil)}"
    with db.transaction():
        fitted, since = ApprenticeStore(db, teacher).fit_turn(), int(get_meta(db, met) or 0)
        if fitted <= since:
            return
        if not db.run("SELECT 1 FROM marks WHERE resident = ? LIMIT 1", [pupil]):
            copies |= {
                "marks": "turn, owner, label, fingerprint, confidence, trusted, verdict",
                "fits": "turn, weights",
            }
        # Copy nothing from before the pupil's last reset.
        unlearned = "SELECT coalesce(max(turn), 0) FROM marks WHERE resident = ? AND verdict = 'reset'"
        since = max(since, db.value(unlearned, [pupil]))
        for table, columns in copies.items():
            copied = f"SELECT ?, {columns} FROM {table} WHERE resident = ? AND turn > ?"
            copied += " AND owner = ''" if table == "procedures" else ""
            db.run(f"INSERT INTO {table} {copied} ON CONFLICT DO NOTHING", [pupil, teacher, since])
        set_meta(db, met, str(fitted))
        ApprenticeStore(db, pupil).prune()
