"""The reading activity: a resident reads a real passage of the docs, or other residents' events."""

from random import Random

from kaiverse.memory.documents.library import Library
from kaiverse.storage.life.events import EventStore
from kaiverse.world.simulation.population import NextActivity
from kaiverse.world.simulation.resident_state import HOUR, ResidentState
from kaiverse.world.simulation.routine import lasting
from kaiverse.world.wording import excerpt, say

READINGS_PER_TICK = 4
DOCS_SHARE, FEED_SHARE = 0.75, 0.15
FRESH_NEWS, NEWEST_EVENTS = 3 * HOUR, 30
QUOTED_CHARS = 70


class Readings:
    def __init__(self, library: Library, events: EventStore | None) -> None:
        """`events` is None outside the bundled setting, and residents then read only the docs."""
        self._library, self._events = library, events
        self._left = 0

    def new_tick(self) -> None:
        self._left = READINGS_PER_TICK

    def plan(self, resident: ResidentState, now: float, random: Random) -> NextActivity | None:
        """Return a reading activity, or None if there is nothing to read or it is not chosen this time."""
        if not self._left or resident.entry.kind == "reading":
            return None
        self._left -= 1
        if random.random() < DOCS_SHARE and (doing := self._passage(random)):
            minutes = random.randint(20, 45)
        elif random.random() < FEED_SHARE and (doing := self._news(resident, now, random)):
            minutes = random.randint(10, 20)
        else:
            return None
        reason = say("urges", "curiosity", random)
        return NextActivity("reading", "Idle", doing, reason, lasting(resident, now, minutes), "curiosity")

    def _passage(self, random: Random) -> str | None:
        hit = self._library.sample(random)
        if hit is None:
            return None
        opening = excerpt(hit.text.lstrip("#>*- "), QUOTED_CHARS).rstrip(".")
        return say("activities", "passage", random, source=hit.source or "", opening=opening)

    def _news(self, resident: ResidentState, now: float, random: Random) -> str | None:
        """Describe reading about the latest meeting or dream of other residents, if there is a recent one."""
        latest = self._events.latest(["meeting", "dream"], NEWEST_EVENTS) if self._events else []
        for event in reversed(latest):
            one, other = event.resident, event.data.get("with", "")
            if 0 <= now - event.at.timestamp() < FRESH_NEWS and resident.name not in (one, other):
                return say("activities", f"{event.kind}_news", random, one=one, other=other)
        return None
