"""The apprentice's track record: its marks, which are graded guesses, and its daily tallies."""

from typing import Literal, NamedTuple

from kaiverse.storage.database import Database, digest
from kaiverse.storage.lessons import PRUNE_EVERY, LessonStore, drop_fit, next_turn
from kaiverse.storage.schema import get_meta, set_meta

MAX_MARKS, KEPT_DAYS = 3_000, 400

MarkKind = Literal["alone", "hit", "miss", "complaint", "reset"]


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


class ApprenticeStore:
    def __init__(self, db: Database, resident: str) -> None:
        self._db, self._resident = db, resident
        self._writes = 0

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

    def prune(self) -> None:
        mine, key = "WHERE resident = ?", [self._resident]
        self._keep_latest(f"marks {mine}", key, "turn", MAX_MARKS)
        self._keep_latest(f"tallies {mine}", key, "day", KEPT_DAYS)

    def _keep_latest(self, rows: str, key: list[str], order: str, kept: int) -> None:
        latest = f"SELECT {order} FROM {rows} GROUP BY {order} ORDER BY {order} DESC LIMIT 1 OFFSET ?"
        if (cut := self._db.value(latest, [*key, kept])) is not None:
            self._db.run(f"DELETE FROM {rows} AND {order} <= ?", [*key, cut])


def unlearn(db: Database, user: str) -> None:
    """Delete the weights that a user's data may have shaped. Call it before their rows are deleted."""
    taught = "SELECT resident FROM lessons WHERE owner = ? UNION SELECT resident FROM marks WHERE owner = ?"
    for (resident,) in db.run(taught, [user, user]):
        drop_fit(db, resident)


def pass_on(db: Database, teacher: str, pupil: str) -> None:
    """Copy the teacher's new lessons and open procedures to the pupil.

    A pupil with no marks also gets the teacher's marks and weights.
    """
    copies = {
        "lessons": "key, label, source, owner, fingerprint, turn, body",
        "procedures": "name, owner, turn, body",
    }
    met = f"passed on {digest(teacher, pupil)}"
    with db.transaction():
        fitted, since = LessonStore(db, teacher).fit_turn(), int(get_meta(db, met) or 0)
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
            copying = f"INSERT INTO {table} (resident, {columns}) {copied} ON CONFLICT DO NOTHING"
            db.run(copying, [pupil, teacher, since])
        set_meta(db, met, str(fitted))
        LessonStore(db, pupil).prune()
        ApprenticeStore(db, pupil).prune()
