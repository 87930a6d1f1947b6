"""News: an announcement enters its witnesses' memories, and travels from them by word of mouth."""

from datetime import datetime
from time import time_ns
from uuid import uuid4

from kaiverse.memory.store import Store
from kaiverse.storage.life.news import NewsItem, NewsStore
from kaiverse.world.characters.character import Character
from kaiverse.world.simulation.resident_state import DAY
from kaiverse.world.wording import fill, phrases

MAX_HOPS = 3
FRESH = 7 * DAY
"""Older news is no longer passed on."""
TOLD_AT_ONCE = 3


def happening(text: str, where: str | None, now: float) -> NewsItem:
    """Create a news item. Its id sorts after earlier ones, even while a simulated clock stands still."""
    return NewsItem(id=f"{time_ns():x}{uuid4().hex[:8]}", text=text, where=where, happened=now, heard=now)


class News:
    """Stores and spreads news. It caches nothing, so all processes see the same data."""

    def __init__(self, store: Store) -> None:
        self._store, self._news_store = store, NewsStore(store.db)

    def known(self, name: str, now: float) -> list[NewsItem]:
        """Return the news that a resident knows, latest first."""
        return self._news_store.between(name, float("-inf"), now)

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

    def pass_on(self, giver: str, taker: Character, now: float) -> list[str]:
        """Tell `taker` the latest few items that it does not know yet, and return their ids."""
        fresh = [it for it in self._news_store.between(giver, now - FRESH, now) if len(it.tellers) < MAX_HOPS]
        known = self._news_store.ids(taker.name) if fresh else set()
        told = [it for it in fresh if it.id not in known and taker.name not in it.tellers][:TOLD_AT_ONCE]
        for item in told:
            self.learn(taker, item.model_copy(update={"tellers": [*item.tellers, giver], "heard": now}))
        return [item.id for item in told]
