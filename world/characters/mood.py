"""Derive emotions from drive levels, and describe them in words."""

from kaiverse.world.characters.body import (
    BATTERY,
    CURIOSITY,
    ENERGY,
    ERROR,
    FATIGUE,
    FOCUS,
    PAIN,
    SATISFACTION,
    SOCIAL,
)
from kaiverse.world.wording import phrases

NOTICED = 0.5
OUT_OF_BALANCE = 0.7


def emotions(levels: list[float]) -> dict[str, float]:
    """Return the strength of each emotion, from 0 to 1. An emotion can set the mood from 0.5 up."""
    felt = {
        "frustration": levels[PAIN] * 2,
        "joy": (levels[SATISFACTION] - levels[PAIN]) * 0.68,
        "wonder": levels[CURIOSITY] * (0.6 + 0.5 * levels[FOCUS]),
        "loneliness": levels[SOCIAL] * (0.5 + 0.45 * levels[BATTERY]),
        "puzzlement": levels[ERROR] * 1.15,
        "boredom": 0.98 - levels[SATISFACTION] * 1.1,
        "weariness": max(levels[FATIGUE] * 1.1, 0.9 - levels[ENERGY]),
        "overload": 0.9 - min(levels[BATTERY], levels[FOCUS]),
    }
    return {name: min(1.0, max(0.0, level)) for name, level in felt.items()}


def _strongest(levels: list[float]) -> tuple[str, float]:
    return max(emotions(levels).items(), key=lambda feeling: feeling[1])


def mood(levels: list[float], variant: int, impression: str | None = None) -> str:
    """An adjective for the strongest feeling. `variant` picks among synonyms."""
    feeling, level = (impression, 1.0) if impression else _strongest(levels)
    if level < NOTICED:
        feeling = "focus" if levels[FOCUS] > 0.8 else "calm"
    words = phrases("moods")[feeling]
    return str(words[variant % len(words)])


def energy_label(levels: list[float]) -> str:
    return next(label for label, least in phrases("energy").items() if levels[ENERGY] >= least)


def tone(levels: list[float], impression: str | None = None) -> str:
    """A hint on how to speak, or '' while the drives are in balance."""
    feeling, level = (impression, 1.0) if impression else _strongest(levels)
    return str(phrases("tones")[feeling]) if level >= OUT_OF_BALANCE else ""
