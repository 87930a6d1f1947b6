"""Weigh the evidence for each tool: its description, its keywords and past experience with it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from kaiverse.language.encoder import Encoder, Vector, unit
from kaiverse.storage.cells.skills import Skill, fade
from kaiverse.tools.toolbox import ToolIndex

DESCRIPTION_WEIGHT = 1.5
"""A tool's description counts as this many successes."""
FAILURE_WEIGHT, FAILURES_FOR_HALF = 0.5, 5.0
"""Failures move a tool's centre by at most FAILURE_WEIGHT, and by half that at FAILURES_FOR_HALF."""
ALIKE = 0.55
"""A past failure or rejection counts against a subtask only if their likeness is above this."""
FAILING_ALIKE = 0.5
FAILURE_PENALTY, REJECTION_PENALTY = 0.08, 0.6
REJECTION_HALF_LIFE = 90 * 86_400.0

Recollection = tuple[dict[str, Any], float]
"""An agency cell's data, and its subtask's likeness to the present one."""


@dataclass(frozen=True)
class ToolEvidence:
    """The evidence for one subtask. Each vector has one entry for each tool of the toolbox."""

    described: Vector
    """Likeness to the description alone."""
    practised: Vector
    """Likeness to the centre of the description and the successes."""
    nearest: Vector
    """Likeness to the closest success that THINK retrieved."""
    setback: Vector
    """The penalty for failures and rejections. It changes the order, never whether a tool fits."""
    keywords: Vector
    teachers: dict[int, str]
    failing: set[int]
    """The rows of the tools that have recently failed on a similar text, and have never worked."""


def _centres(index: ToolIndex, skills: Sequence[Skill], now: float) -> tuple[Vector, Vector]:
    """Return each tool's centre (the mean of description and successes), without and with its failures."""
    liked = DESCRIPTION_WEIGHT * index.meanings
    wins = np.full(len(liked), DESCRIPTION_WEIGHT, np.float32)
    bad, losses = np.zeros_like(liked), np.full(len(liked), FAILURES_FOR_HALF, np.float32)
    for skill in skills:
        row = index.rows[skill.tool]
        liked[row] += skill.good
        wins[row] += skill.wins
        if skill.losses:
            left = fade(now - skill.failed)
            bad[row] += left * skill.bad
            losses[row] += left * skill.losses
    tempered = liked - (FAILURE_WEIGHT * wins / losses)[:, None] * bad
    return unit(liked), unit(tempered)


def _penalty(data: dict[str, Any], likeness: float, now: float) -> float:
    closeness = max(likeness - ALIKE, 0.0) / (1 - ALIKE)
    if data["verdict"] == "rejected":
        return REJECTION_PENALTY * min(2 * closeness, 1.0) * fade(now - data["at"], REJECTION_HALF_LIFE)
    return FAILURE_PENALTY * closeness * fade(now - data["at"])


def _is_failing(skill: Skill, vector: Vector, encoder: Encoder, now: float) -> bool:
    lately = skill.losses * fade(now - skill.failed) >= 0.5
    return lately and not skill.wins and encoder.likeness(float(unit(skill.bad) @ vector)) > FAILING_ALIKE


def weigh(
    index: ToolIndex, text: str, skills: Sequence[Skill], recalled: Sequence[Recollection], now: float
) -> ToolEvidence:
    encoder, vector = index.encoder, index.encoder.encode(text)
    skills = [skill for skill in skills if skill.tool in index.rows]
    if not skills and all(tool.claim for tool in index.tools):
        # The grammar decides alone, and a new process need not encode any description.
        described = practised = tempered = np.zeros(len(index.tools), np.float32)
    else:
        described = encoder.likeness(index.meanings @ vector)
        centres, wary = _centres(index, skills, now)
        practised, tempered = encoder.likeness(centres @ vector), encoder.likeness(wary @ vector)
    nearest, penalty = np.zeros_like(practised), np.zeros_like(practised)
    for data, likeness in recalled:
        if (row := index.rows.get(data["tool"])) is None:
            continue
        if data["verdict"] in ("failed", "rejected"):
            penalty[row] = max(penalty[row], _penalty(data, likeness, now))
        else:
            nearest[row] = max(nearest[row], min(likeness, 1.0))
    return ToolEvidence(
        described=described,
        practised=practised,
        nearest=nearest,
        setback=practised - tempered + penalty,
        keywords=index.keywords(text),
        failing={index.rows[skill.tool] for skill in skills if _is_failing(skill, vector, encoder, now)},
        teachers={index.rows[skill.tool]: skill.source for skill in skills if skill.borrowed},
    )
