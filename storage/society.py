"""Whom each resident has talked with, how it regards them, which secrets it has told, and its news."""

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
KEPT_PROJECT_NEWS = 8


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

    def last_message(self, resident: str, user: str) -> float | None:
        theirs = "SELECT latest FROM familiarity WHERE resident = ? AND owner = ? AND colleague = ''"
        latest: float | None = self._db.value(theirs, [resident, user])
        return latest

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


class Regard(NamedTuple):
    level: float = 0.0
    reason: str = ""


class RegardStore:
    def __init__(self, db: Database) -> None:
        self._db = db

    def change(self, resident: str, user: str, colleague: str, by: float, reason: str) -> float:
        """Move the regard for a user or a colleague, the other being "". Return the new level."""
        key = [resident, user, colleague]
        with self._db.transaction():
            old = self._db.value(
                "DELETE FROM regard WHERE resident = ? AND owner = ? AND colleague = ? RETURNING level", key
            )
            level = round(min(max(float(old or 0) + by, -1.0), 1.0), 6)
            self._db.run("INSERT INTO regard VALUES (?, ?, ?, ?, ?)", [*key, level, reason])
        return level

    def of(self, resident: str, user: str | None) -> dict[str, Regard]:
        """Return the regard for each colleague, the strongest first. That for the user has the key ""."""
        rows = self._db.run(
            "SELECT colleague, level, reason FROM regard WHERE resident = ? AND owner IN ('', ?) "
            "ORDER BY abs(level) DESC, colleague",
            [resident, user or ""],
        )
        return {colleague: Regard(level, reason) for colleague, level, reason in rows}

    def among_residents(self) -> dict[tuple[str, str], float]:
        rows = self._db.run("SELECT resident, colleague, level FROM regard WHERE owner = '' ORDER BY 1, 2")
        return {(resident, colleague): level for resident, colleague, level in rows}


class NewsItem(BaseModel):
    """An announcement or a step of a colleague's project, as one resident knows it. Times are in seconds."""

    id: str
    text: str
    where: str | None
    happened: float
    heard: float
    tellers: list[str] = []
    """Who passed it on, from the witness to the last teller. Empty if this resident witnessed it."""
    cell: str = ""
    """The id of the memory cell that holds it."""

    @property
    def of_a_project(self) -> bool:
        """Such news has an id that begins with "p". It is no memory cell, and is told only first-hand."""
        return self.id.startswith("p")


class NewsStore:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, resident: str, item: NewsItem) -> None:
        row = [resident, item.id, item.happened, item.model_dump_json()]
        alike = f"FROM news WHERE resident = ? AND substr(id, 1, 1) {'=' if item.of_a_project else '<>'} 'p'"
        with self._db.transaction():
            self._db.run("INSERT INTO news VALUES (?, ?, '', ?, ?) ON CONFLICT DO NOTHING", row)
            self._db.keep_first(
                alike, [resident], "id", _LATEST_FIRST, KEPT_PROJECT_NEWS if item.of_a_project else KEPT_NEWS
            )

    def between(self, resident: str, start: float, end: float) -> list[NewsItem]:
        """The latest first."""
        rows = self._db.run(
            f"SELECT body FROM news WHERE resident = ? AND happened BETWEEN ? AND ? ORDER BY {_LATEST_FIRST}",
            [resident, start, end],
        )
        return [NewsItem.model_validate_json(body) for (body,) in rows]

    def ids(self, resident: str) -> set[str]:
        return {known for (known,) in self._db.run("SELECT id FROM news WHERE resident = ?", [resident])}
