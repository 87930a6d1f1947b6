"""Relations among residents and with users: friendships, familiarity, secrets and the spread of news."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import lru_cache
from time import time_ns
from typing import Literal
from uuid import uuid4

import numpy as np

from kaiverse.base.errors import NotFoundError
from kaiverse.base.transcript import ANONYMOUS
from kaiverse.language.encoder import Encoder, Vector
from kaiverse.language.text import bundled, words
from kaiverse.memory.store import Store
from kaiverse.storage.database import Database, digest
from kaiverse.storage.diary import DiaryStore
from kaiverse.storage.society import ContactStore, NewsItem, NewsStore, RegardStore
from kaiverse.world.characters.character import Character
from kaiverse.world.retelling import retold
from kaiverse.world.simulation.resident_state import DAY
from kaiverse.world.wording import fill, phrases

Subject = Literal["announcements", "relationships"]

IN_DOUBT: dict[Subject, str] = {"announcements": "neutral", "relationships": "warm"}
LEAD = 0.1
"""The margin by which the best label must beat the next, or `IN_DOUBT` is used.

Cheering at a death is far worse than not reacting.
"""

WITH_A_FOE, WITH_ANYONE_ELSE = 0.1, 0.6
"""The chance of stopping to talk to a foe, and to an unrelated resident if one has friends."""

NOTICED_REGARD = 0.2
HALFWAY = 20
"""Familiarity is 0.5 after this many messages or meetings. It never reaches 1."""

MAX_HOPS = 3
FRESH, PROJECT_FRESH = 7 * DAY, 2 * DAY
"""Older news is no longer passed on."""
TOLD_AT_ONCE = 3


@lru_cache(maxsize=4096)
def leaning(subject: Subject, text: str, encoder: Encoder) -> str:
    """Classify a text as one of the labels that `leanings.toml` lists for the subject."""
    kinds, weights = _fitted(subject, encoder)
    scores = encoder.encode_many([text])[0] @ weights
    second, best = np.argsort(scores)[-2:]
    return kinds[best] if scores[best] - scores[second] >= LEAD else IN_DOUBT[subject]


@lru_cache(maxsize=8)
def _fitted(subject: Subject, encoder: Encoder) -> tuple[list[str], Vector]:
    """A ridge regression, solved here because importing scikit-learn would stall a tick for a second."""
    kinds = bundled("kaiverse.world", "leanings.toml")[subject]
    rows = [(line, at) for at, examples in enumerate(kinds.values()) for line in examples.splitlines()]
    vectors = encoder.encode_many([line for line, _ in rows])
    wanted = np.eye(len(kinds))[[at for _, at in rows]]
    return list(kinds), vectors.T @ np.linalg.solve(vectors @ vectors.T + np.eye(len(rows)), wanted)


class Ties:
    """Whom a resident seeks out or avoids. What one of two residents feels applies to both."""

    def __init__(
        self, cast: Sequence[Character], regard: Mapping[tuple[str, str], float], encoder: Encoder
    ) -> None:
        self._encoder = encoder
        self._words: dict[str, dict[str, list[str]]] = {}
        self._regard: dict[frozenset[str], float] = {}
        names = {who.name for who in cast}
        for who in cast:
            for name in sorted(names.intersection(who.relationships)):
                for one, other in ((who.name, name), (name, who.name)):
                    self._words.setdefault(one, {}).setdefault(other, []).append(who.relationships[name])
        for pair, level in regard.items():
            if names.issuperset(pair) and abs(level) >= NOTICED_REGARD:
                self._regard[frozenset(pair)] = min(level, self._regard.get(frozenset(pair), 1))
                for one, other in (pair, pair[::-1]):
                    self._words.setdefault(one, {}).setdefault(other, [])

    def friends(self, name: str) -> list[str]:
        return [other for other in self._words.get(name, ()) if not self._at_odds(name, other)]

    def willingness(self, name: str, other: str) -> float:
        if other not in self._words.get(name, ()):
            return WITH_ANYONE_ELSE if self.friends(name) else 1.0
        regard = self._regard.get(frozenset((name, other)), 0)
        return WITH_A_FOE * (1 + regard) if self._at_odds(name, other) else 1.0

    def _at_odds(self, name: str, other: str) -> bool:
        """A regard that the owner has moved counts for more than the sheets."""
        if regard := self._regard.get(frozenset((name, other))):
            return regard < 0
        return any(leaning("relationships", it, self._encoder) == "cold" for it in self._words[name][other])


def _familiarity(contacts: int) -> float:
    return contacts / (contacts + HALFWAY)


def how_well(familiarity: float) -> str:
    """Words that can follow "I know them"."""
    return next(label for label, least in phrases("familiarity").items() if familiarity >= least)


def regard_in_words(level: float) -> str:
    """Words that can stand between "You" and a name, or "" for a regard that does not show."""
    return next(label for label, least in phrases("regard").items() if level >= least)


class Acquaintance:
    """Tracks familiarity, regard and revealed secrets. It caches nothing, so all processes agree."""

    def __init__(self, db: Database) -> None:
        self._contacts = ContactStore(db)
        self.regard = RegardStore(db)
        self.count_meeting, self.last_message = self._contacts.count_meeting, self._contacts.last_message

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


def new_item(text: str, where: str | None, now: float) -> NewsItem:
    """Create a news item. Its id sorts after earlier ones, even while a simulated clock stands still."""
    return NewsItem(id=f"{time_ns():x}{uuid4().hex[:8]}", text=text, where=where, happened=now, heard=now)


class News:
    """Stores and spreads news. It caches nothing, so all processes see the same data."""

    def __init__(self, store: Store) -> None:
        self._store, self._news_store = store, NewsStore(store.db)

    def known(self, name: str, now: float) -> list[NewsItem]:
        """Return the news that a resident knows, latest first, but fresh announcements before all else."""
        items = self._news_store.between(name, float("-inf"), now)
        return sorted(items, key=lambda it: it.of_a_project or it.happened < now - FRESH)

    def learn(self, who: Character, item: NewsItem) -> None:
        """Store news in a resident's memory.

        Forgetting the teller's cell, `item.cell`, also forgets this one.
        """
        when = datetime.fromtimestamp(item.happened, who.zone)
        text = fill(
            phrases("news")["placed" if item.where else "everywhere"],
            when=f"{when:%A} {when.day} {when:%B %Y} at {when:%H:%M}",
            where=item.where or "",
            text=item.text,
        )
        cell = self._store.lattice(who.name).remember(
            text,
            key=f"news {item.id}",
            vector=self._store.encoder.encode(item.text),
            data={"news": item.id} | ({"from": item.cell} if item.cell else {}),
            source=item.tellers[-1] if item.tellers else None,
        )
        self._news_store.add(who.name, item.model_copy(update={"cell": cell}))

    def pass_on(self, giver: str, taker: Character, now: float) -> list[NewsItem]:
        """Tell `taker` the latest few announcements that it does not know yet, and return them."""
        lately = self._news_store.between(giver, now - FRESH, now)
        fresh = [it for it in lately if len(it.tellers) < MAX_HOPS and not it.of_a_project]
        known = self._news_store.ids(taker.name) if fresh else set()
        told = [it for it in fresh if it.id not in known and taker.name not in it.tellers][:TOLD_AT_ONCE]
        for item in told:
            self.learn(taker, item.model_copy(update={"tellers": [*item.tellers, giver], "heard": now}))
        return told

    def tell_of_a_project(self, giver: Character, taker: Character, now: float) -> NewsItem | None:
        """Tell `taker` the latest step of one of the giver's projects, unless it has heard of that one."""
        if taker.trusted and not giver.trusted:  # A card's words must not reach a trusted prompt.
            return None
        rows = DiaryStore(self._store.db).between(giver.name, now - PROJECT_FRESH, now)
        step = next((it for it in reversed(rows) if it.project), None)
        if not step or (item_id := f"p{digest(giver.name, step.happened):x}") in self._news_store.ids(
            taker.name
        ):
            return None
        text = retold(step.text, giver.name)
        if giver.name not in text:
            text = fill(phrases("news")["project"], name=giver.name, project=step.project, text=text)
        item = NewsItem(
            id=item_id, text=text, where=None, happened=step.happened, heard=now, tellers=[giver.name]
        )
        self._news_store.add(taker.name, item)
        return item
