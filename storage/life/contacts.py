"""How often each resident has talked with each user and colleague, and what was revealed to whom."""

from typing import NamedTuple

from kaiverse.storage.database import Database

_COUNT = (
    "INSERT INTO familiarity VALUES (?, ?, ?, 1, ?) ON CONFLICT (resident, owner, colleague) "
    "DO UPDATE SET contacts = familiarity.contacts + 1, latest = excluded.latest"
)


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
