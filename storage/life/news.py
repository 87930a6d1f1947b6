"""The announcements that each resident knows of."""

from pydantic import BaseModel

from kaiverse.storage.database import Database

KEPT = 200
"""How many announcements are kept for each resident. Older ones remain as memory cells."""


class NewsItem(BaseModel):
    """An announcement as one resident knows it. Times are epoch seconds."""

    id: str
    text: str
    where: str | None
    happened: float
    heard: float
    tellers: list[str] = []
    """Who passed it on, from the witness to the last teller. Empty if this resident witnessed it."""
    cell: str = ""
    """The id of the memory cell that holds it."""


class NewsStore:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, resident: str, item: NewsItem) -> None:
        row = [resident, item.id, item.happened, item.model_dump_json()]
        with self._db.transaction():
            self._db.run("INSERT INTO news VALUES (?, ?, '', ?, ?) ON CONFLICT DO NOTHING", row)
            self._db.run(
                "DELETE FROM news WHERE resident = ? AND id NOT IN "
                "(SELECT id FROM news WHERE resident = ? ORDER BY happened DESC, id DESC LIMIT ?)",
                [resident, resident, KEPT],
            )

    def between(self, resident: str, start: float, end: float) -> list[NewsItem]:
        """The latest first."""
        rows = self._db.run(
            "SELECT body FROM news WHERE resident = ? AND happened BETWEEN ? AND ? "
            "ORDER BY happened DESC, id DESC",
            [resident, start, end],
        )
        return [NewsItem.model_validate_json(body) for (body,) in rows]

    def ids(self, resident: str) -> set[str]:
        return {known for (known,) in self._db.run("SELECT id FROM news WHERE resident = ?", [resident])}
