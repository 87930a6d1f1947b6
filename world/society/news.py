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
    """Its id sorts after earlier ones, even while a simulated clock stands still."""
    return NewsItem(id=f"{time_ns():x}{uuid4().hex[:8]}", text=text, where=where, happened=now, heard=now)


class News:
    """Reads and writes the record alone, so every process sees the same."""

    def __init__(self, store: Store) -> None:
        self._store, self._shelf = store, NewsStore(store.db)

    def known(self, name: str, now: float) -> list[NewsItem]:
        """The latest first."""
        return self._shelf.between(name, float("-inf"), now)

    def learn(self, who: Character, item: NewsItem) -> None:
        """`item.cell` is the teller's memory of it, with which this one is forgotten."""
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
        self._shelf.add(who.name, item.model_copy(update={"cell": cell}))

    def pass_on(self, giver: str, taker: Character, now: float) -> list[str]:
        """Tell the latest few that are news to the taker, and give their ids."""
        fresh = [it for it in self._shelf.between(giver, now - FRESH, now) if len(it.tellers) < MAX_HOPS]
        known = self._shelf.ids(taker.name) if fresh else set()
        told = [it for it in fresh if it.id not in known and taker.name not in it.tellers][:TOLD_AT_ONCE]
        for item in told:
            self.learn(taker, item.model_copy(update={"tellers": [*item.tellers, giver], "heard": now}))
        return [item.id for item in told]
