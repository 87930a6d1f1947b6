"""How well a resident knows each user and colleague, and which of its secrets a user may hear."""

from kaiverse.base.errors import NotFoundError
from kaiverse.base.transcript import ANONYMOUS
from kaiverse.language.text import words
from kaiverse.storage.database import Database
from kaiverse.storage.life.contacts import ContactStore
from kaiverse.world.characters.character import Character
from kaiverse.world.wording import phrases

HALFWAY = 20
"""Familiarity is 0.5 after this many messages or meetings. It never reaches 1."""


def _familiarity(contacts: int) -> float:
    return contacts / (contacts + HALFWAY)


def how_well(familiarity: float) -> str:
    """Words that can follow "I know them"."""
    return next(label for label, least in phrases("familiarity").items() if familiarity >= least)


class Acquaintance:
    """Tracks familiarity and revealed secrets. It caches nothing, so all processes see the same data."""

    def __init__(self, db: Database) -> None:
        self._contacts = ContactStore(db)
        self.count_meeting = self._contacts.count_meeting

    def count_message(self, name: str, user: str | None, at: float) -> None:
        # Anonymous visitors share one id, so they must not build up familiarity.
        if user and user != ANONYMOUS:
            self._contacts.count_message(name, user, at)

    def with_user(self, name: str, user: str) -> float:
        return _familiarity(self._contacts.messages(name, user))

    def with_colleagues(self, name: str) -> dict[str, float]:
        """Return the familiarity with each resident that this one has met, highest first."""
        return {other: _familiarity(it.times) for other, it in self._contacts.meetings(name).items()}

    def last_meetings(self, name: str) -> dict[str, float]:
        return {other: it.latest for other, it in self._contacts.meetings(name).items()}

    def reveal(self, who: Character, secret: str | int, user: str) -> None:
        named = secret if isinstance(secret, int) else _plain(secret)
        found = [it for at, it in enumerate(who.secrets) if named in (at, _plain(it.text))]
        if not found:
            raise NotFoundError(
                f"{who.name} has no such secret. Give its words, or its place among the "
                f"{len(who.secrets)} of the sheet, counted from 0."
            )
        self._contacts.reveal(who.name, user, found[0].id)

    def confided(self, who: Character, user: str | None) -> list[str]:
        """The secrets that this user may hear. Nothing else gives out a secret's words."""
        if not (user and who.secrets):
            return []
        revealed, familiarity = self._contacts.revealed(who.name, user), self.with_user(who.name, user)
        return [it.text for it in who.secrets if it.id in revealed or familiarity >= (it.familiarity or 1)]


def _plain(text: str) -> str:
    return " ".join(words(text)) or text
