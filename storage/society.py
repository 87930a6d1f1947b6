"""Whom each resident has talked with, which secrets it has revealed, and which news it knows."""

from typing import NamedTuple

from pydantic import BaseModel

from kaiverse.storage.database import Database

_COUNT = (
    "INSERT INTO familiarity VALUES (?, ?, ?, 1, ?) ON CONFLICT (resident, owner, colleague) "
    "DO UPDATE SET contacts = familiarity.contacts + 1, latest = excluded.latest"
)

_LATEST_FIRST = "happened DESC, id DESC"
KEPT_NEWS = 200
"""How many announcements are kept for each resident. Older ones remain as memory cells."""


class Contact(NamedTuple):
    times: int
    latest: float


class ContactStore:
    def __init__(self, db: Database) -> None:
        self._db = db

    def count_message(self, resident: str, user: str, at: float) -> None:
        self._db.run(_COUNT, [resident, user, "", at])

    def count_meeting(self, one: str, other: str, at: float) -> None:
        self._db.run_many(_COUNT, [[one, "", other, at], [other, "", one, at]])

    def messages(self, resident: str, user: str) -> int:
        theirs = "SELECT contacts FROM familiarity WHERE resident = ? AND owner = ? AND colleague = ''"
        return int(self._db.value(theirs, [resident, user]) or 0)

    def meetings(self, resident: str) -> dict[str, Contact]:
        """Return a resident's meetings by colleague, the most often met first."""
        rows = self._db.run(
            "SELECT colleague, contacts, latest FROM familiarity WHERE resident = ? AND owner = '' "
            "ORDER BY contacts DESC, colleague",
            [resident],
        )
        return {colleague: Contact(times, latest) for colleague, times, latest in rows}

    def reveal(self, resident: str, user: str, secret: str) -> None:
        self._db.run("INSERT INTO revealed VALUES (?, ?, ?) ON CONFLICT DO NOTHING", [resident, user, secret])

    def revealed(self, resident: str, user: str) -> set[str]:
        rows = self._db.run("SELECT secret FROM revealed WHERE resident = ? AND owner = ?", [resident, user])
        return {secret for (secret,) in rows}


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
            self._db.keep_first("FROM news WHERE resident = ?", [resident], "id", _LATEST_FIRST, KEPT_NEWS)

    def between(self, resident: str, start: float, end: float) -> list[NewsItem]:
        """The latest first."""
        rows = self._db.run(
            f"SELECT body FROM news WHERE resident = ? AND happened BETWEEN ? AND ? ORDER BY {_LATEST_FIRST}",
            [resident, start, end],
        )
        return [NewsItem.model_validate_json(body) for (body,) in rows]

    def ids(self, resident: str) -> set[str]:
        return {known for (known,) in self._db.run("SELECT id FROM news WHERE resident = ?", [resident])}
