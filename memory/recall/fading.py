"""Strengths that halve over time, stored as levels so that the rows never need updating.

A level is log2(strength) plus the number of half-lives since 1970. Levels keep their order over time.
"""

from math import log2


def level(strength: float, now: float, half_life: float) -> float:
    return log2(max(strength, 1e-9)) + now / half_life


def strength(stored: float, now: float, half_life: float) -> float:
    return float(2 ** min(stored - now / half_life, 0.0))
