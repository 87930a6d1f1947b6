"""A resident's drives and stamina, and the mood that follows from them.

Each level moves exponentially towards a target, so the result does not depend on how far apart the ticks are,
and no level gets stuck at 1.
"""

from functools import cache
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from kaiverse.base.life import ASLEEP, Drive, Status
from kaiverse.world.wording import phrases

Levels = NDArray[np.float64]
DriveEvent = Literal[
    "message",
    "run_done",
    "run_failed",
    "meeting",
    "right",
    "wrong",
    "insight",
    "news",
    "good_news",
    "bad_news",
    "setback",
]

DRIVES: tuple[Drive, ...] = get_args(Drive)
COLUMNS = (*DRIVES, "energy", "focus", "social_battery")
CURIOSITY, SOCIAL, FATIGUE, ERROR, PAIN, SATISFACTION, ENERGY, FOCUS, BATTERY = range(len(COLUMNS))
START = (0.6, 0.0, 0.0, 0.2, 0.0, 0.5, 0.9, 0.8, 1.0)

# Maps a column to (its target level, the fraction of the gap that closes per minute).
Pulls = dict[int, tuple[float, float]]
_AWAKE: Pulls = {
    CURIOSITY: (0.95, 0.004),
    SOCIAL: (0.95, 0.004),
    FATIGUE: (0.9, 0.0014),
    ERROR: (0, 0.003),
    PAIN: (0, 0.01),
    SATISFACTION: (0.05, 0.003),
    ENERGY: (0.1, 0.0007),
    FOCUS: (0.75, 0.01),
    BATTERY: (1, 0.005),
}
_ASLEEP: Pulls = {
    CURIOSITY: (0.5, 0.004),
    SOCIAL: (0.35, 0.004),
    FATIGUE: (0, 0.012),
    ERROR: (0, 0.002),
    PAIN: (0, 0.02),
    SATISFACTION: (0.6, 0.004),
    ENERGY: (1, 0.008),
    FOCUS: (1, 0.01),
    BATTERY: (1, 0.01),
}
_EFFORT: dict[Status, Pulls] = {
    "Working": {FATIGUE: (0.95, 0.003), ENERGY: (0.1, 0.0014), FOCUS: (0.1, 0.012)},
    "Socializing": {FATIGUE: (0.9, 0.002), BATTERY: (0.05, 0.014)},
}
_RELIEF: dict[Drive, Pulls] = {
    "curiosity": {CURIOSITY: (0, 0.02)},
    "social": {SOCIAL: (0, 0.018)},
    "fatigue": {FATIGUE: (0, 0.02), ENERGY: (1, 0.002), FOCUS: (0.9, 0.02)},
    "prediction_error": {ERROR: (0, 0.025)},
    "pain": {PAIN: (0, 0.035)},
    "satisfaction": {SATISFACTION: (0.95, 0.022)},
}
# An event closes its fraction of the gap at once. A positive one only raises a level, a negative one lowers
# it.
# Repeated events level off at the target, so the targets for messages and runs stay below a tired mood.
_EVENTS: dict[DriveEvent, Pulls] = {
    "message": {SOCIAL: (0, -0.25), FATIGUE: (0.42, 0.01), BATTERY: (0.45, -0.015)},
    "run_done": {SATISFACTION: (0.95, 0.2), FATIGUE: (0.42, 0.02), FOCUS: (0.45, -0.02)},
    "run_failed": {PAIN: (0.9, 0.42), SATISFACTION: (0.2, -0.1), FATIGUE: (0.42, 0.02)},
    "meeting": {SOCIAL: (0, -0.4), SATISFACTION: (0.95, 0.1)},
    "right": {SATISFACTION: (0.9, 0.004)},
    "wrong": {ERROR: (0.95, 0.13), CURIOSITY: (0.95, 0.03)},
    "insight": {SATISFACTION: (0.95, 0.2), CURIOSITY: (0, -0.2)},
    "news": {SOCIAL: (0.85, 0.7)},  # A witness wants to tell someone.
    "good_news": {SATISFACTION: (0.95, 0.6)},
    "bad_news": {SATISFACTION: (0.2, -0.5), ERROR: (0.7, 0.3)},
    "setback": {PAIN: (0.9, 0.42), SATISFACTION: (0.2, -0.3)},
}

NOTICED = 0.5
OUT_OF_BALANCE = 0.7


def _table(pulls: Pulls) -> Levels:
    return np.array([pulls.get(column, (0, 0)) for column in range(len(COLUMNS))], dtype=np.float64).T


@cache
def course(status: Status, relief: Drive | None, gravity: float) -> Levels:
    """Return two rows, the target levels and their rates, for one activity in one world."""
    if status in ASLEEP:
        return _table(_ASLEEP)
    table = _table(_AWAKE | _EFFORT.get(status, {}) | (_RELIEF[relief] if relief else {}))
    if relief != "fatigue":
        table[1, [FATIGUE, ENERGY]] *= gravity
    return table


def drifted(levels: Levels, courses: Levels, seconds: float) -> Levels:
    """Return the levels after `seconds`, for one resident or for many with a course each."""
    goals, paces = courses
    eased: Levels = goals + (levels - goals) * np.exp(paces * (-seconds / 60))
    return eased


@cache
def _event_table(what: DriveEvent) -> tuple[Levels, Levels, Levels]:
    goals, shares = _table(_EVENTS[what])
    return goals, shares.clip(min=0), (-shares).clip(min=0)


def after_event(levels: Levels, what: DriveEvent) -> Levels:
    """Return the levels after an event. A level already past the event's target does not change."""
    goals, up, down = _event_table(what)
    gap = goals - levels
    moved: Levels = levels + gap * np.where(gap > 0, up, down)
    return moved


def needs(levels: list[float], temperament: dict[Drive, float]) -> dict[Drive, float]:
    """Return how urgent each drive is. Satisfaction is urgent when it is low."""
    pressing = dict(zip(DRIVES, levels, strict=False))
    pressing["satisfaction"] = 1 - levels[SATISFACTION]
    pressing["social"] *= min(1, 0.4 + levels[BATTERY])
    pressing["fatigue"] = max(levels[FATIGUE], 0.85 - levels[ENERGY])
    pressing["pain"] *= 1.5
    for drive, weight in temperament.items():
        pressing[drive] *= weight
    return pressing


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
