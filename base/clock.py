"""The wall clock, and one that moves only when told to."""

from datetime import UTC, datetime, timedelta
from typing import Protocol

from kaiverse.base.errors import InputError

TICK = timedelta(minutes=1)


class Clock(Protocol):
    def now(self) -> datetime:
        """The present, with a time zone."""


class WallClock:
    def now(self) -> datetime:
        return datetime.now(UTC)


class SimulatedClock:
    """A clock that stands still until `Universe.advance` moves it.

    Args:
        start: The time that it starts at. It must have a time zone.
    """

    def __init__(self, start: datetime) -> None:
        if start.tzinfo is None:
            raise InputError("A SimulatedClock needs a start with a time zone, such as tzinfo=UTC.")
        self._now = start.astimezone(UTC)

    def now(self) -> datetime:
        return self._now

    def set(self, moment: datetime) -> None:
        """Put the clock at another time, as loading a save does.

        Args:
            moment: The new time.
        """
        self._now = moment.astimezone(UTC)

    def advance(self, span: timedelta) -> None:
        """Move the clock without ticking. Use `Universe.advance` to let the residents live through the time.

        Args:
            span: How far to move it forward.
        """
        if span < timedelta(0):
            raise InputError("A clock cannot run backwards.")
        self._now += span
