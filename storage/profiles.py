"""Each user's profile facts, and the queue of episodes from which the model will extract more."""

from collections.abc import Iterable

from kaiverse.base.memories import ProfileFact
from kaiverse.storage.database import Database

_MINE = "resident = ? AND owner = ?"


class ProfileStore:
    def __init__(self, db: Database, resident: str, user: str) -> None:
        self._db, self._key = db, [resident, user]

    def put(self, fact: ProfileFact) -> None:
        self._db.run(
            "INSERT INTO profile VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
            [*self._key, fact.id, fact.at.timestamp(), fact.model_dump_json()],
        )

    def latest(self, n: int) -> list[ProfileFact]:
        rows = self._db.run(
            f"SELECT body FROM profile WHERE {_MINE} ORDER BY said DESC LIMIT ?", [*self._key, n]
        )
        return [ProfileFact.model_validate_json(body) for (body,) in rows]

    def get(self, fact_id: str) -> ProfileFact | None:
        body = self._db.value(f"SELECT body FROM profile WHERE {_MINE} AND id = ?", [*self._key, fact_id])
        return ProfileFact.model_validate_json(body) if body else None

    def delete(self, ids: Iterable[str]) -> None:
        self._db.run_many(f"DELETE FROM profile WHERE {_MINE} AND id = ?", [[*self._key, it] for it in ids])

    def queue(self, cell_id: str, said: float) -> None:
        self._db.run(
            "INSERT INTO undistilled VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING", [*self._key, cell_id, said]
        )

    def queued(self, n: int) -> list[str]:
        """Cell ids, oldest first."""
        rows = self._db.run(
            f"SELECT body FROM undistilled WHERE {_MINE} ORDER BY said LIMIT ?", [*self._key, n]
        )
        return [cell_id for (cell_id,) in rows]

    def unqueue(self, ids: Iterable[str]) -> None:
        self._db.run_many(
            f"DELETE FROM undistilled WHERE {_MINE} AND body = ?", [[*self._key, it] for it in ids]
        )


def quiet_since(db: Database, moment: float) -> list[tuple[str, str]]:
    """Return the (resident, user) pairs that have queued episodes, none of them later than `moment`."""
    return db.run(
        "SELECT resident, owner FROM undistilled GROUP BY resident, owner HAVING max(said) <= ?", [moment]
    )
