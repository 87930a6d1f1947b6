"""A resident's procedures. Each is private to one user, or open to all if it was made with no user."""

from kaiverse.base.apprentice import Procedure
from kaiverse.storage.database import Database
from kaiverse.storage.lessons import next_turn

KEPT = 200
"""How many procedure names a resident keeps. Each is one more label for the apprentice to learn."""


class ProcedureStore:
    def __init__(self, db: Database, resident: str) -> None:
        self._db, self._resident = db, resident

    def of(self, user: str | None) -> list[Procedure]:
        """Return the procedures that this user may call: their own first, then by most recent use."""
        return self._read("AND owner IN ('', ?) ORDER BY owner DESC, turn DESC", user or "")

    def get(self, name: str, user: str | None) -> Procedure | None:
        found = self._read("AND owner IN ('', ?) AND name = ? ORDER BY owner DESC", user or "", name)
        return found[0] if found else None

    def of_all_users(self) -> list[Procedure]:
        """Return one procedure per name, last used first. Show these only to the owner, never in a prompt."""
        return self._read("ORDER BY turn DESC")

    def tools_of(self, name: str) -> list[str] | None:
        """Return the tools that the procedure with this name calls, whichever user it belongs to."""
        found = self._read("AND name = ? ORDER BY turn LIMIT 1", name)
        return found[0].tools if found else None

    def put(self, procedure: Procedure, user: str | None) -> None:
        mine = "FROM procedures WHERE resident = ?"
        with self._db.transaction():
            self._db.run(
                "INSERT INTO procedures VALUES (?, ?, ?, ?, ?) ON CONFLICT (resident, owner, name) "
                "DO UPDATE SET turn = excluded.turn",
                [self._resident, procedure.name, user or "", next_turn(), procedure.model_dump_json()],
            )
            oldest = f"SELECT name {mine} GROUP BY name ORDER BY max(turn) DESC LIMIT ? OFFSET ?"
            self._db.run(
                f"DELETE {mine} AND name IN ({oldest})", [self._resident, self._resident, KEPT, KEPT]
            )

    def delete(self, name: str) -> None:
        """Delete a procedure for every user who has it."""
        self._db.run("DELETE FROM procedures WHERE resident = ? AND name = ?", [self._resident, name])

    def _read(self, rest: str, *values: str) -> list[Procedure]:
        rows = self._db.run(
            f"SELECT name, body FROM procedures WHERE resident = ? {rest}", [self._resident, *values]
        )
        bodies: dict[str, str] = {}
        for name, body in rows:
            bodies.setdefault(name, body)
        return [Procedure.model_validate_json(body) for body in bodies.values()]
