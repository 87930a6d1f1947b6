"""What is kept of each user beside their words: their time zone and language, and what they have spent."""

import json
from typing import NamedTuple

from kaiverse.base.apprentice import Spending
from kaiverse.storage.database import Database


class Preferences(NamedTuple):
    timezone: str = ""
    language: str = ""


class UserStore:
    def __init__(self, db: Database) -> None:
        self._db = db

    def preferences(self, user: str | None) -> Preferences:
        rows = self._db.run("SELECT timezone, language FROM users WHERE owner = ?", [user]) if user else []
        return Preferences(*rows[0]) if rows else Preferences()

    def zone(self, user: str | None, otherwise: str) -> str:
        return self.preferences(user).timezone or otherwise

    def set_preferences(self, user: str, timezone: str | None, language: str | None) -> Preferences:
        """None leaves a value as it is."""
        with self._db.transaction():
            old = self.preferences(user)
            new = Preferences(
                old.timezone if timezone is None else timezone, old.language if language is None else language
            )
            self._db.run("DELETE FROM users WHERE owner = ?", [user])
            self._db.run("INSERT INTO users VALUES (?, ?, ?)", [user, *new])
        return new

    def add_spending(self, day: str, resident: str, user: str | None, tokens: int, cost: float) -> None:
        self._db.run_many(
            "INSERT INTO spending VALUES (?, ?, ?, 1, ?, ?) ON CONFLICT (day, owner, resident) DO UPDATE SET "
            "calls = spending.calls + 1, tokens = spending.tokens + excluded.tokens, "
            "cost = spending.cost + excluded.cost",
            [[day, owner, resident, tokens, cost] for owner in {"", user or ""}],
        )

    def tokens_spent(self, day: str, user: str | None) -> int:
        """Return a day's tokens with all residents: one user's, or with None everybody's."""
        return int(
            self._db.value("SELECT sum(tokens) FROM spending WHERE day = ? AND owner = ?", [day, user or ""])
            or 0
        )

    def spending(self, resident: str, since: str) -> list[Spending]:
        rows = self._db.run(
            "SELECT day, owner, calls, tokens, cost FROM spending WHERE day >= ? AND resident = ? "
            "ORDER BY day, tokens DESC, owner",
            [since, resident],
        )
        return [
            Spending(day=day, user=user or None, calls=calls, tokens=tokens, cost=cost)
            for day, user, calls, tokens, cost in rows
        ]

    def count_message(self, user: str, now: float, limit: int) -> float:
        """Count a message and return 0, or if the last minute is full, return the seconds until it is not."""
        with self._db.transaction():
            stored = self._db.value("SELECT times FROM message_times WHERE owner = ?", [user])
            times: list[float] = [it for it in json.loads(stored or "[]") if now - 60 < it <= now + 1]
            if len(times) >= limit:
                return times[-limit] + 60 - now
            self._db.run(
                "INSERT INTO message_times VALUES (?, ?) "
                "ON CONFLICT (owner) DO UPDATE SET times = excluded.times",
                [user, json.dumps([*times, now])],
            )
        return 0
