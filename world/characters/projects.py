"""A project as a sheet describes it, and the milestones and setbacks that its hours lead to."""

from random import Random
from typing import Annotated, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from kaiverse.base.life import DiaryKind
from kaiverse.language.text import bundled
from kaiverse.world.wording import fill, phrases

MAX_PROJECTS = 50
JITTER = 0.3
"""How far a milestone may lie from its even place, as a share of the gap between two."""

Sentence = Annotated[str, Field(min_length=1, max_length=300)]


class Step(NamedTuple):
    hours: float
    kind: DiaryKind
    text: str


class ProjectPlan(BaseModel):
    """An entry of a sheet's `projects`."""

    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True, allow_inf_nan=False)

    name: str = Field(min_length=1, max_length=200, description='Can follow "I am working on": "a boat".')
    activity: str = Field(min_length=1, max_length=200, description='A phrase that can follow "I\'m".')
    world: str | None = Field(None, description="The only world where it can be worked on; None for any.")
    hours: float = Field(20, gt=0, le=100_000, description="The work that it takes, without its setbacks.")
    milestones: list[Sentence] = Field([], max_length=100, description="In order. The last one finishes it.")
    setbacks: list[Sentence] = Field([], max_length=100, description="Each happens once, and costs time.")

    def steps(self, salt: int) -> list[Step]:
        """Return all that happens on the way, in order. The same salt gives the same steps."""
        random, count = Random(f"{salt} {self.name}"), len(self.milestones)
        shares = [(at + random.uniform(-JITTER, JITTER)) / count for at in range(1, count)] + [1.0]
        steps = [
            Step(self.hours * it, "milestone", text)
            for it, text in zip(shares, self.milestones, strict=False)
        ]
        # Setbacks keep their order too, and each has its own stretch of the work. None comes before the
        # first milestone, since there may be nothing yet that could go wrong.
        first = shares[0] if count > 1 else 0.1
        stretch = (0.9 - first) / max(len(self.setbacks), 1)
        for at, text in enumerate(self.setbacks):
            steps.append(Step(self.hours * (first + stretch * (at + random.random())), "setback", text))
        started, finished = (fill(phrases("diary")[key], name=self.name) for key in ("started", "finished"))
        steps.sort(key=lambda step: step.hours)
        return [Step(0, "started", started), *steps, Step(self.hours, "finished", finished)]


def from_an_interest(interests: list[str], taken: set[str], random: Random) -> ProjectPlan | None:
    """Make up a project whose name is not taken, or return None if all have been done."""
    options = [
        (pattern, interest)
        for pattern in bundled("kaiverse.world", "projects.toml")["from_an_interest"]
        for interest in interests
        if fill(pattern["name"], interest=interest)[:200] not in taken
    ]
    if not options:
        return None
    pattern, interest = random.choice(options)
    return ProjectPlan(
        hours=pattern["hours"],
        **{key: fill(pattern[key], interest=interest)[:200] for key in ("name", "activity")},
        **{key: [fill(it, interest=interest) for it in pattern[key]] for key in ("milestones", "setbacks")},
    )
