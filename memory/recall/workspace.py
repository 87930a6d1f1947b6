"""The global workspace: the few cells that are on a resident's mind. The strongest is the broadcast."""

from collections.abc import Callable
from datetime import datetime

from kaiverse.language.encoder import Encoder
from kaiverse.memory.recall import fading
from kaiverse.storage.cells import salient
from kaiverse.storage.cells.cell import Cell, by_ids
from kaiverse.storage.database import Database

CAPACITY = 9
HALF_LIFE = 86_400.0
CROWDING = 0.15
"""Each post ages the other entries by this many half-lives, so that a busy mind moves on sooner."""
PULL = 0.2
"""The most that the broadcast can add to a cell's similarity score in `rerank`."""


class Workspace:
    """Each user has entries of their own, and also sees the open ones."""

    def __init__(self, db: Database, resident: str, encoder: Encoder, now: Callable[[], datetime]) -> None:
        self._db, self._resident, self._encoder, self._now = db, resident, encoder, now

    def post(self, cell_id: str, salience: float, user: str | None = None) -> None:
        """Put a cell in the workspace with a salience from 0 to 1. The weakest entry may drop out."""
        level = fading.level(min(salience, 1.0), self._now().timestamp(), HALF_LIFE)
        salient.post(self._db, self._resident, user, cell_id, level, crowding=CROWDING, kept=CAPACITY)

    def entries(self, user: str | None = None, limit: int = CAPACITY) -> list[tuple[Cell, float]]:
        """The cells with their salience now, strongest first."""
        levels = salient.levels(self._db, self._resident, user, limit)
        now = self._now().timestamp()
        return [(cell, fading.strength(levels[cell.id], now, HALF_LIFE)) for cell in by_ids(self._db, levels)]

    def broadcast(self, user: str | None = None) -> tuple[Cell, float] | None:
        return next(iter(self.entries(user, 1)), None)

    def rerank(self, scored: list[tuple[Cell, float]], user: str | None = None) -> list[tuple[Cell, float]]:
        """Move up the cells that are like the broadcast. Their cosines stay as given."""
        broadcast = self.broadcast(user) if len(scored) > 1 else None
        if broadcast is None:
            return list(scored)
        focus, salience = broadcast
        likeness = self._encoder.likeness

        def pulled(pair: tuple[Cell, float]) -> float:
            return likeness(pair[1]) + PULL * salience * max(
                likeness(float(pair[0].vector @ focus.vector)), 0.0
            )

        return sorted(scored, key=pulled, reverse=True)
