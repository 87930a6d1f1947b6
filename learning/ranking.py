"""Rank a resident's tools for a request, by resonance with their descriptions and by experience."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

import numpy as np

from kaiverse.language.encoder import Encoder, Vector, unit
from kaiverse.learning.experience import Experience
from kaiverse.storage.cells.skills import Skill, fade
from kaiverse.tools.toolbox import Toolbox, ToolIndex

Blend = Literal["learned", "house"]
Recollection = tuple[dict[str, Any], float]
"""An agency cell's data, and its subtask's likeness to the present one."""

KEYWORD_WEIGHT, NEAREST_WEIGHT = 0.15, 0.4
DESCRIPTION_WEIGHT = 1.5
"""A tool's description counts as this many successes."""
FAILURE_WEIGHT, FAILURES_FOR_HALF = 0.5, 5.0
"""Failures move a tool's centre by at most FAILURE_WEIGHT, and by half that at FAILURES_FOR_HALF."""
ALIKE, FAILING_ALIKE = 0.55, 0.5
"""The likeness from which one failure counts against a request, and from which all of a tool's do."""
FAILURE_PENALTY, REJECTION_PENALTY = 0.08, 0.6
REJECTION_HALF_LIFE = 90 * 86_400.0
NOTICEABLE = 0.005


@dataclass(frozen=True)
class Evidence:
    """The evidence for one request. Each vector has an entry for each row of the toolbox."""

    described: Vector
    """The likeness to the description alone."""
    practised: Vector
    """The likeness to the centre of the description and the successes."""
    nearest: Vector
    """The likeness to the closest success that was recalled."""
    setback: Vector
    """The penalty for failures and rejections. It changes the order, never whether a tool fits."""
    keywords: Vector
    teachers: dict[int, str]
    failing: set[int]
    """The rows of the tools that have lately failed on a similar request, and have never worked."""

    @property
    def relevance(self) -> Vector:
        precedent = NEAREST_WEIGHT * np.maximum(self.nearest - self.practised, 0)
        return np.asarray(self.practised + KEYWORD_WEIGHT * self.keywords + precedent)

    def has_worked(self, row: int) -> bool:
        """Check whether experience has brought this tool nearer to the request."""
        return bool(self.practised[row] - self.described[row] > NOTICEABLE)

    def in_words(self, row: int) -> str:
        reasons = [f"meaning {self.described[row]:.2f}", f"keywords {self.keywords[row]:.2f}"]
        if self.has_worked(row):
            teacher = f", some of it from {self.teachers[row]}" if row in self.teachers else ""
            reasons.append(f"experience +{self.practised[row] - self.described[row]:.2f}{teacher}")
        if self.nearest[row] > ALIKE:
            reasons.append(f"it worked on a task {self.nearest[row]:.2f} alike")
        if self.setback[row] > NOTICEABLE:
            reasons.append(f"past failures -{self.setback[row]:.2f}")
        return ", ".join(reasons)


@dataclass(frozen=True)
class Ranker:
    toolbox: Toolbox
    experience: Experience
    now: Callable[[], datetime]
    blend: Blend
    own: Collection[str]
    lent: Mapping[str, str]
    """The tools that only a colleague has, and that colleague's name."""

    def recall(self, text: str, user: str | None, *, noted: bool = False) -> list[Recollection]:
        """Return past experience of similar texts. With `noted`, the search is kept as a silent thought."""
        encoder, used = self.toolbox.encoder, self.experience.similar(text, user, noted=noted)[0]
        return [(cell.data, encoder.likeness(float(cell.vector @ encoder.encode(text)))) for cell in used]

    def by_relevance(self, text: str, recalled: Sequence[Recollection]) -> list[str]:
        """Return the names of all the tools, the most relevant first."""
        index = self.toolbox.index
        return [index.tools[row].name for row in np.argsort(-self.weigh(index, text, recalled).relevance)]

    def weigh(self, index: ToolIndex, text: str, recalled: Sequence[Recollection]) -> Evidence:
        encoder, now = index.encoder, self.now().timestamp()
        vector = encoder.encode(text)
        skills = [skill for skill in self.experience.skills.all() if skill.tool in index.rows]
        if not skills and all(tool.built_in for tool in index.tools):
            # Grammars decide alone, so a new process need not encode any description.
            described = practised = tempered = np.zeros(len(index.tools), np.float32)
        else:
            centres = (index.meanings, *_centres(index, skills, now))
            described, practised, tempered = (encoder.likeness(it @ vector) for it in centres)
        nearest, penalty = np.zeros_like(practised), np.zeros_like(practised)
        for data, likeness in recalled:
            if (row := index.rows.get(data["tool"])) is None:
                continue
            if data["verdict"] in ("failed", "rejected"):
                penalty[row] = max(penalty[row], _penalty(data, likeness, now))
            else:
                nearest[row] = max(nearest[row], min(likeness, 1.0))
        return Evidence(
            described=described,
            practised=practised,
            nearest=nearest,
            setback=practised - tempered + penalty,
            keywords=index.keywords(text),
            teachers={index.rows[skill.tool]: skill.source for skill in skills if skill.borrowed},
            failing={index.rows[skill.tool] for skill in skills if _is_failing(skill, vector, encoder, now)},
        )


def _centres(index: ToolIndex, skills: Sequence[Skill], now: float) -> tuple[Vector, Vector]:
    """Return the mean of each tool's description and successes, without and with its failures."""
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
    return unit(liked), unit(liked - (FAILURE_WEIGHT * wins / losses)[:, None] * bad)


def _penalty(data: dict[str, Any], likeness: float, now: float) -> float:
    closeness = max(likeness - ALIKE, 0.0) / (1 - ALIKE)
    if data["verdict"] == "rejected":
        return REJECTION_PENALTY * min(2 * closeness, 1.0) * fade(now - data["at"], REJECTION_HALF_LIFE)
    return FAILURE_PENALTY * closeness * fade(now - data["at"])


def _is_failing(skill: Skill, vector: Vector, encoder: Encoder, now: float) -> bool:
    lately = skill.losses * fade(now - skill.failed) >= 0.5
    return lately and not skill.wins and encoder.likeness(float(unit(skill.bad) @ vector)) > FAILING_ALIKE
