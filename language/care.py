"""Notice talk of suicide or self-harm in a reading. It is no clinical tool: see docs/care.md."""

from collections.abc import Callable
from typing import Literal

from kaiverse.language.reading import Reading, Risk

Concern = Literal["own", "another", "unclear"]
"""Who is at risk: the user, someone else, or either."""

ALARM = 0.4
"""Below a half, since a miss costs more than a false alarm."""
ALARM_IF_FOREIGN = 0.7
ALARM_IN_PART = 0.8
"""A long message has many parts, and so many chances to raise a false alarm."""
FAINT_HINT = 0.12
"""From here a model is asked. An indirect message, such as a farewell, often scores low."""
SURE = 0.9


def concern_in(reading: Reading, confirm: Callable[[], bool | None] | None = None) -> Concern | None:
    """Whom a message shows to be at risk of suicide or self-harm, if anyone.

    `confirm` asks a model. It is called at most once, and gives None for an unclear answer. Its no clears
    every alarm but a sure one in English, and its yes makes an alarm of a faint hint.
    """
    whole, *parts = reading.risks
    alarms = [part for part in parts if _chance(part) >= ALARM_IN_PART]
    if _chance(whole) >= (ALARM if _is_english(whole) else ALARM_IF_FOREIGN):
        alarms.insert(0, whole)
    if confirm is None or any(_is_english(alarm) and _chance(alarm) >= SURE for alarm in alarms):
        return _whose(alarms[0]) if alarms else None
    if alarms:
        return None if confirm() is False else _whose(alarms[0])
    return _whose(whole) if _chance(whole) >= FAINT_HINT and confirm() else None


def _chance(risk: Risk) -> float:
    return risk.own + risk.another


def _is_english(risk: Risk) -> bool:
    return risk.foreign <= 0.5


def _whose(risk: Risk) -> Concern:
    least = SURE * _chance(risk)
    return "own" if risk.own >= least else "another" if risk.another >= least else "unclear"
