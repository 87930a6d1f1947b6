"""How a resident chooses to work on a project, and how its hours become milestones and setbacks."""

from random import Random
from typing import TYPE_CHECKING

from kaiverse.world.characters.projects import MAX_PROJECTS, ProjectPlan, Step, from_an_interest
from kaiverse.world.simulation import diary
from kaiverse.world.simulation.resident_state import DAY, HOUR, IMPRESSED_FOR, Impression, ResidentState

if TYPE_CHECKING:
    from kaiverse.world.simulation.population import Population

SPARE_SHARE = 0.25
"""A working shift in a project's world gives it this share of its time, in spare moments."""
SETBACK_SHARE = 0.05
"""The share of a project's hours that each setback costs."""
FIRST_CHOICE = 0.7
"""The chance of working on the earliest listed project, when there are others."""
BETWEEN_NEW_PROJECTS = 7 * DAY


def wanted(resident: ResidentState, now: float) -> ProjectPlan | None:
    """Return the project that the resident would now spend free time on. The choice holds until it does."""
    if now < resident.next_session:
        return None
    workable = [it for it in resident.unfinished if it.world not in resident.closed_worlds]
    if not workable[1:]:
        return next(iter(workable), None)
    random = resident.random(resident.next_session, stream=6)
    return workable[0] if random.random() < FIRST_CHOICE else random.choice(workable[1:])


def can_work_here(resident: ResidentState, project: ProjectPlan) -> bool:
    return project.world in (None, resident.world) or not resident.character.flags.world_presence


def count_hours(population: "Population", resident: ResidentState, until: float) -> None:
    """Add the time that the current activity has taken so far to the project that it serves, if any."""
    hours = (until - max(resident.counted_to, resident.entry.started)) / HOUR
    resident.counted_to = until
    if hours <= 0 or not (served := _served(resident)):
        return
    project, share = served
    made_up = min(hours * share, resident.lost_hours.get(project.name, 0))
    before = resident.hours.get(project.name, -1)  # Less than nothing, so that its start is a step too.
    after = min(max(before, 0) + hours * share - made_up, project.hours)
    steps = [step for step in project.steps(resident.salt) if before < step.hours <= after]
    lost = SETBACK_SHARE * project.hours * sum(step.kind == "setback" for step in steps)
    resident.hours = resident.hours | {project.name: after}
    resident.lost_hours = resident.lost_hours | {
        project.name: resident.lost_hours.get(project.name, 0) + lost - made_up
    }
    for step in steps:
        _pass(population, resident, project, step, until)


def _served(resident: ResidentState) -> tuple[ProjectPlan, float] | None:
    entry = resident.entry
    if entry.kind not in ("pastime", "post"):
        return None
    projects = resident.unfinished
    if same := next((it for it in projects if it.activity == entry.activity), None):
        return same, 1.0
    on_a_shift = (
        resident.on_duty and not resident.direction and resident.shift and resident.shift.kind == "shift"
    )
    here = (
        it
        for it in projects
        if it.world in (None, entry.location) or not resident.character.flags.world_presence
    )
    project = next(here, None) if on_a_shift and entry.status == "Working" else None
    return (project, SPARE_SHARE) if project else None


def _pass(
    population: "Population", resident: ResidentState, project: ProjectPlan, step: Step, at: float
) -> None:
    diary.write(population, resident, at, step.kind, step.text, project.name)
    text = f"{resident.name}, on {project.name}: “{step.text}”"
    population.add_event("project", resident, text, project=project.name, step=step.kind)
    if step.kind != "started":
        went_well = step.kind != "setback"
        population.apply_event(resident, "good_news" if went_well else "setback")
        resident.impression = Impression(
            "milestone" if went_well else "setback", at + IMPRESSED_FOR, step.text
        )


def needs_a_new_one(resident: ResidentState, now: float) -> bool:
    return now >= resident.next_new_project and resident.character.flags.lifeloop and not resident.unfinished


def take_up(resident: ResidentState, project: ProjectPlan | None, now: float, random: Random) -> None:
    """Give a resident its next project. With none, or one that it has had, make one from its interests."""
    taken = {it.name for it in resident.projects}
    if project is None or project.name in taken:
        project = from_an_interest(resident.interests, taken, random)
    resident.next_new_project = now + BETWEEN_NEW_PROJECTS
    # Once every idea has been used, the oldest is let go, so that it can be taken up again.
    resident.new_projects = (
        [*resident.new_projects, project][-MAX_PROJECTS:] if project else resident.new_projects[1:]
    )
    for name in taken - {it.name for it in resident.projects}:
        resident.hours.pop(name, None)
        resident.lost_hours.pop(name, None)
