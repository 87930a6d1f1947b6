"""Every six minutes a resident predicts its next hour, and learns from the prediction made an hour ago."""

from typing import Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

Subject = Literal["memory", "message", "meeting", "move", "run"]
Mask = NDArray[np.bool_]

SUBJECTS: tuple[Subject, ...] = get_args(Subject)
ROUND_SECONDS = 360
OPEN_BETS = 10  # So each is judged an hour after it was made.
LEARNING_RATE = 0.2
NO_BET = -1

_CELLS, _BELIEFS, _HAPPENED, _BETS = 0, 1, 1 + len(SUBJECTS), 1 + 2 * len(SUBJECTS)
START = (0.0,) + (0.55,) * len(SUBJECTS) + (0.0,) * len(SUBJECTS) + (NO_BET,) * OPEN_BETS


def subject_of(number: int) -> Subject:
    return SUBJECTS[number % len(SUBJECTS)]


class JudgedRound(NamedTuple):
    """One round's outcome, with an element for each resident."""

    subject: Subject
    happened: Mask
    right: Mask
    wrong: Mask


class Predictions:
    """One row per resident, holding its memory size, beliefs, last time of each subject and open bets."""

    def __init__(self, residents: int) -> None:
        self.rows = np.tile(np.array(START), (residents, 1))

    def note(self, index: int, subject: Subject, at: float) -> None:
        self.rows[index, _HAPPENED + SUBJECTS.index(subject)] = at

    def note_cells(self, index: int, cells: int, at: float) -> None:
        if cells > self.rows[index, _CELLS]:
            self.note(index, "memory", at)
        self.rows[index, _CELLS] = cells

    def reset(self, index: int) -> None:
        self.rows[index] = START

    def drop_bets(self, index: int) -> None:
        self.rows[index, _BETS:] = NO_BET

    def play(self, number: int, awake: Mask) -> JudgedRound:
        """Judge the bets made an hour before this round, and make new ones on the same subject."""
        subject = number % len(SUBJECTS)
        beliefs, bets = self.rows[:, _BELIEFS + subject], self.rows[:, _BETS + number % OPEN_BETS]
        happened = self.rows[:, _HAPPENED + subject] >= (number - OPEN_BETS) * ROUND_SECONDS
        judged = awake & (bets != NO_BET)
        right = judged & (bets == happened)
        beliefs += judged * LEARNING_RATE * (happened - beliefs)
        bets[:] = np.where(awake, beliefs > 0.5, NO_BET)
        return JudgedRound(SUBJECTS[subject], happened, right, judged & ~right)
