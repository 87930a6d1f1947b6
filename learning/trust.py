"""Decide from its marks where the apprentice may act alone.

A mark records how one guess turned out. An exam is a guess that was compared with the right call.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from math import inf, sqrt

import numpy as np

from kaiverse.storage.apprenticeship import Mark

Z = 1.645
"""The z-score for a one-sided 95% upper bound on the error rate."""
FLOOR = 0.5
"""Below this confidence it never acts alone, however lucky it has been."""
OWN_EXAMS, OWN_SLACK = 8, 2.5
"""A label needs OWN_EXAMS exams above the threshold, with an error rate of at most OWN_SLACK budgets."""
CHECK_EVERY = 20
MISS, HIT, DRIFT = 2.3, -0.4, 6.5
"""The steps and alarm level of a CUSUM test: the log odds that a label errs 1 time in 3, not 1 in 30."""
EXAMS_TO_RECOVER = 5
"""After a complaint, the exams to pass before that label is trusted again."""
COMPLAINANTS = 3
"""Once this many users have complained, a label goes back to the model for everybody."""


def upper_bound(rate: float, exams: float) -> float:
    """Return the upper end of the Wilson score interval for an error rate."""
    weight = Z**2 / exams
    return (rate + weight / 2 + Z * sqrt(rate * (1 - rate) / exams + weight / (4 * exams))) / (1 + weight)


class Trust:
    """The trust that a list of marks supports. They must be oldest first, and for the current tools."""

    def __init__(self, marks: Sequence[Mark], budget: float) -> None:
        self.resets = {mark.label: mark.turn for mark in marks if mark.verdict == "reset"}
        self._budget = budget
        self._marks = [mark for mark in marks if mark.turn > self.resets.get(mark.label, 0)]
        self._exams = [mark for mark in self._marks if mark.verdict in ("hit", "miss")]
        self._complaints = [mark for mark in self._marks if mark.verdict == "complaint"]

    @cached_property
    def threshold(self) -> float:
        """The lowest confidence above which the upper bound on the error is within the budget.

        Confident guesses are seldom examined, so each exam is weighted by the unchecked guesses near it.
        Weighting widens the bound, so the unweighted bound is accepted too: acting alone costs no trust.
        """
        exams = sorted((it for it in self._exams if it.confidence >= FLOOR), key=lambda it: -it.confidence)
        if not exams:
            return inf
        confidences, wrong = np.array([[it.confidence, it.verdict == "miss"] for it in exams]).T
        alone = [-it.confidence for it in self._marks if it.verdict == "alone"]
        nearest = np.minimum(np.searchsorted(-confidences, alone), len(exams) - 1).astype(int)
        weights = _smoothed(1.0 + np.bincount(nearest, minlength=len(exams)))
        total = np.cumsum(weights)
        rates, counts = np.cumsum(weights * wrong) / total, total**2 / np.cumsum(weights**2)
        ends = np.flatnonzero(np.append(np.diff(confidences) < 0, True))
        misses = np.cumsum(wrong)
        within = (
            at
            for at in ends[::-1]
            if min(upper_bound(rates[at], counts[at]), upper_bound(misses[at] / (at + 1), at + 1))
            <= self._budget
        )
        return next((float(confidences[at]) for at in within), inf)

    @cached_property
    def _proven(self) -> set[str]:
        above = [it for it in self._exams if it.confidence >= self.threshold]
        exams, misses = (
            Counter(it.label for it in above),
            Counter(it.label for it in above if it.verdict == "miss"),
        )
        slack = OWN_SLACK * self._budget
        return {
            label for label, count in exams.items() if count >= OWN_EXAMS and misses[label] <= slack * count
        }

    def allows(self, label: str, confidence: float, user: str | None) -> bool:
        return (
            confidence >= self.threshold and label in self._proven and not self._is_handed_back(label, user)
        )

    def _is_handed_back(self, label: str, user: str | None) -> bool:
        """One user's complaint holds for that user alone. The owner's, or several users', holds for all."""
        latest = {it.owner: it.turn for it in self._complaints if it.label == label}
        if not latest:
            return False
        hits = [it for it in self._exams if it.label == label and it.verdict == "hit"]
        unanswered = {
            who for who, turn in latest.items() if sum(it.turn > turn for it in hits) < EXAMS_TO_RECOVER
        }
        own = latest.get(user or "", inf)
        unsettled = (
            own < inf
            and sum(it.turn > own and it.owner in (user or "", "") for it in hits) < EXAMS_TO_RECOVER
        )
        return "" in unanswered or len(unanswered) >= COMPLAINANTS or (bool(user) and unsettled)

    def suspicion(self, label: str) -> tuple[float, int]:
        """Return how strongly the label's checks suggest that the model has changed, and since which turn."""
        return self._suspicions.get(label, (0.0, 0))

    @cached_property
    def _suspicions(self) -> dict[str, tuple[float, int]]:
        found: dict[str, tuple[float, int]] = {}
        lowest: dict[str, float] = {}
        for check in self._exams:
            level, since = found.get(check.label, (0.0, 0))
            if check.trusted:
                lowest[check.label] = min(check.confidence, lowest.get(check.label, inf))
            # The first misses can end all trust in a label. Keep counting, or its stale examples would stay.
            elif not level or check.confidence < lowest[check.label]:
                continue
            step = MISS if check.verdict == "miss" else HIT
            found[check.label] = max(level + step, 0.0), since if level else check.turn
        return found


def is_due_a_check(marks: Sequence[Mark], label: str) -> bool:
    """Whether this guess goes to the model. Every twentieth does, so that no mistake lasts long."""
    run = 0
    for mark in reversed(marks):
        if mark.label == label and mark.trusted:
            if mark.verdict != "alone":
                return False
            if (run := run + 1) >= CHECK_EVERY - 1:
                return True
    return False


def _smoothed(weights: np.ndarray, span: int = 41) -> np.ndarray:
    """Average each weight with its neighbours, or one isolated exam could count for hundreds of guesses."""
    padded = np.pad(weights, span // 2, mode="symmetric")
    return np.convolve(padded, np.ones(span) / span, "valid")
