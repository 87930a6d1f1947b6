"""The lines of scenes, each stored once for every resident who heard it."""

from collections.abc import Iterable, Sequence

from pydantic import Field

from kaiverse.base.transcript import Line
from kaiverse.storage.database import Database, number_after

KEPT_LINES = 2_000
"""How many lines each resident remembers, over all of its scenes."""


class StoredLine(Line):
    id: int = 0
    scene: str
    user: str | None = Field(None, description="Who spoke or was answered, and so may be quoted in it.")
    trusted: bool = Field(False, description="It holds no text but that user's and the owner's.")
    had_effect: bool = False

    def public(self) -> Line:
        return Line(**{name: getattr(self, name) for name in Line.model_fields})


class SceneStore:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, line: StoredLine, present: Iterable[str]) -> StoredLine:
        with self._db.transaction():
            last = self._db.value("SELECT max(line) FROM scene_lines WHERE scene = ?", [line.scene])
            line = line.model_copy(update={"id": number_after(last)})
            body = line.model_dump_json(exclude={"run"})
            for resident in present:
                row = [resident, line.id, line.scene, line.user or "", body]
                self._db.run("INSERT INTO scene_lines VALUES (?, ?, ?, ?, ?)", row)
                heard = "FROM scene_lines WHERE resident = ?"
                last_too_old = f"SELECT line {heard} ORDER BY line DESC LIMIT 1 OFFSET ?"
                if old := self._db.value(last_too_old, [resident, KEPT_LINES]):
                    self._db.run(f"DELETE {heard} AND line <= ?", [resident, old])
        return line

    def replace(self, scene: str, lines: Sequence[StoredLine], present: Sequence[str]) -> None:
        with self._db.transaction():
            self._db.run("DELETE FROM scene_lines WHERE scene = ?", [scene])
            for line in lines:
                self.add(line, present)

    def lines(self, scene: str, limit: int = KEPT_LINES) -> list[StoredLine]:
        """Return a scene's last lines, oldest first."""
        return self._read("SELECT DISTINCT line, body FROM scene_lines WHERE scene = ?", [scene], limit)

    def heard(self, resident: str, limit: int, scene: str | None = None) -> list[StoredLine]:
        """Return the last lines that a resident heard, in one scene or in any, oldest first."""
        heard = "SELECT line, body FROM scene_lines WHERE resident = ?"
        if scene is None:
            return self._read(heard, [resident], limit)
        return self._read(f"{heard} AND scene = ?", [resident, scene], limit)

    def _read(self, select: str, parameters: list[object], limit: int) -> list[StoredLine]:
        rows = self._db.run(f"{select} ORDER BY line DESC LIMIT ?", [*parameters, limit])
        return [StoredLine.model_validate_json(body) for _, body in reversed(rows)]
