"""Skills: the summed vectors of the subtasks that each tool succeeded and failed at, shared by all users."""

from dataclasses import dataclass, replace
from secrets import randbits

import numpy as np

from kaiverse.language.encoder import Vector, unit
from kaiverse.storage.cells.cell import Cell
from kaiverse.storage.database import Database, Row

FAILURE_HALF_LIFE = 3 * 86_400.0
MENDED = 0.8
"""A success this similar to a tool's failures clears them, as it shows that the tool works again."""

_COLUMNS = "tool, borrowed, source, good, wins, bad, losses, failed"
_REPLACING = "ON CONFLICT (resident, tool, borrowed) DO UPDATE SET " + ", ".join(
    f"{name} = excluded.{name}" for name in ("source", "good", "wins", "bad", "losses", "failed", "revision")
)


@dataclass(frozen=True)
class Skill:
    tool: str
    borrowed: int
    source: str
    good: Vector
    wins: float
    bad: Vector
    losses: float
    failed: float
    """When `bad` and `losses` were last brought up to date."""


def fade(age: float, half_life: float = FAILURE_HALF_LIFE) -> float:
    return float(0.5 ** (max(age, 0.0) / half_life))


def _skill(row: Row) -> Skill:
    tool, borrowed, source, good, wins, bad, losses, failed = row
    good, bad = (np.frombuffer(blob, np.float32) for blob in (good, bad))
    return Skill(tool, borrowed, source, good, wins, bad, losses, failed)


class SkillStore:
    def __init__(self, db: Database, resident: str) -> None:
        self._db, self._resident = db, resident
        self._known: dict[int, Skill] = {}

    def all(self) -> list[Skill]:
        """Return the resident's current skills. Rows are cached, and reread when their revision changes."""
        mine = "FROM skills WHERE resident = ?"
        revisions = [revision for (revision,) in self._db.run(f"SELECT revision {mine}", [self._resident])]
        known = self._known
        if len(stale := [revision for revision in revisions if revision not in known]) > 0:
            which = f"AND revision IN ({','.join(map(str, stale))})"
            rows = self._db.run(f"SELECT revision, {_COLUMNS} {mine} {which}", [self._resident])
            known = known | {row[0]: _skill(row[1:]) for row in rows}
        self._known = known = {revision: known[revision] for revision in revisions if revision in known}
        return list(known.values())

    def credit(self, tool: str, vector: Vector, weight: float) -> None:
        """Add a success, or with a negative weight take one back."""
        with self._db.transaction():
            old = self._own(tool, vector)
            wins = max(old.wins + weight, 0.0)
            new = replace(old, good=(old.good + weight * vector) * (wins > 0), wins=wins)
            if weight < 0 or float(unit(old.bad) @ vector) > MENDED:
                new = replace(new, bad=old.bad * 0, losses=0.0)
            self._store(new)

    def blame(self, tool: str, vector: Vector, now: float) -> None:
        with self._db.transaction():
            old = self._own(tool, vector)
            left = fade(now - old.failed)
            self._store(replace(old, bad=old.bad * left + vector, losses=old.losses * left + 1, failed=now))

    def _own(self, tool: str, like: Vector) -> Skill:
        own = f"SELECT {_COLUMNS} FROM skills WHERE resident = ? AND tool = ? AND borrowed = 0"
        rows = self._db.run(own, [self._resident, tool])
        nothing = np.zeros_like(like)
        return _skill(rows[0]) if rows else Skill(tool, 0, self._resident, nothing, 0.0, nothing, 0.0, 0.0)

    def _store(self, skill: Skill) -> None:
        good, bad = (vector.astype(np.float32).tobytes() for vector in (skill.good, skill.bad))
        self._db.run(
            f"INSERT INTO skills (resident, {_COLUMNS}, revision) VALUES (?, ?, 0, ?, ?, ?, ?, ?, ?, ?) "
            f"{_REPLACING}",
            [
                self._resident,
                skill.tool,
                skill.source,
                good,
                skill.wins,
                bad,
                skill.losses,
                skill.failed,
                randbits(62),
            ],
        )


def pass_on(db: Database, teacher: str, pupil: str) -> None:
    """Copy a teacher's own skills to a pupil. For each tool, the teacher with the most wins is kept."""
    db.run(
        f"INSERT INTO skills (resident, {_COLUMNS}, revision) "
        "SELECT ?, tool, 1, source, good, wins, bad, losses, failed, revision FROM skills "
        "WHERE resident = ? AND borrowed = 0 AND wins > 0 "
        f"{_REPLACING} WHERE excluded.revision <> skills.revision "
        "AND (excluded.wins > skills.wins OR excluded.source = skills.source)",
        [pupil, teacher],
    )


def withdraw(db: Database, resident: str, cell: Cell) -> None:
    """Take a forgotten agency cell out of the sums, and out of the copies that colleagues hold."""
    if cell.region == "agency" and cell.data.get("summed"):
        skills, tool = SkillStore(db, resident), cell.data["tool"]
        skills.credit(tool, cell.vector, -max(cell.data["weight"], 1e-9))
        db.run("DELETE FROM skills WHERE borrowed = 1 AND source = ? AND tool = ?", [resident, tool])


def rebuild(db: Database, resident: str, cell: Cell) -> None:
    """Add an agency cell to the sums again, after its vector has changed."""
    if cell.data.get("summed") and cell.data["weight"]:
        SkillStore(db, resident).credit(cell.data["tool"], cell.vector, cell.data["weight"])
