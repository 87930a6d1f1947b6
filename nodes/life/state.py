"""The state passed between the nodes of one tick. The residents themselves are kept in `Population`."""

from typing_extensions import TypedDict


class LifeState(TypedDict, total=False):
    now: float | None
    """The tick's time in epoch seconds. None if that time is already simulated, or another process ticks."""
    due: list[str]
    """The names of the residents whose activity has ended."""
    leaving: dict[str, tuple[str, str]]
    """The destination world and the reason, by the name of each resident that wants to travel."""
