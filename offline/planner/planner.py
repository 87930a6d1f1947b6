"""The planner that stands in for a model, as the rest of the package sees it."""

from kaiverse.offline.later.planner import (
    task_plan,
    timekeeping_intent,
    timekeeping_plan,
    with_what_it_lacked,
)
from kaiverse.offline.later.requests import later_request
from kaiverse.planning.deps import PlanningDeps
from kaiverse.planning.local import answers, follow_ups, planner
from kaiverse.planning.local.subtasks import unaddressed
from kaiverse.planning.plan import Progress
from kaiverse.tools.option import Candidate
from kaiverse.tools.tool import ToolResult


class OfflinePlanner:
    """Implements `LocalPlanner`, which describes each method."""

    def plan(self, deps: PlanningDeps, progress: Progress) -> Progress:
        goal = unaddressed(progress.goal, deps.character.name)
        if about_jobs := timekeeping_plan(deps, progress, goal):
            return about_jobs
        now = planner.local_plan(deps, progress)
        return task_plan(deps, now, goal, lambda it: planner.local_plan(deps, it)) or now

    def with_answer(self, deps: PlanningDeps, progress: Progress, message: str) -> Progress | None:
        if progress.consent == "asked":
            return answers.with_consent(progress, message)
        if progress.offered:
            return answers.with_verdict(deps, progress, message)
        progress = progress.but(answers=[*progress.answers, message])
        if (intent := progress.intent(1)) and intent.tool in deps.timekeeping:
            return with_what_it_lacked(deps, progress, intent, message)
        if progress.plan and progress.plan.intents:
            return answers.with_answer(deps, progress, message)
        is_answer = deps.planner and not answers.is_new_goal(deps, message, progress.user, "")
        return progress.but(plan=None) if is_answer else None

    def with_known_values(self, deps: PlanningDeps, progress: Progress, line: int) -> Progress | None:
        return follow_ups.with_carried(deps, progress, line)

    def after_failure(
        self, deps: PlanningDeps, progress: Progress, line: int, failure: ToolResult
    ) -> Progress | None:
        return planner.with_rival(deps, progress, line, failure)

    def has_grammar_for(self, deps: PlanningDeps, goal: str) -> bool:
        return planner.is_claimed(deps, goal) or bool((asked := later_request(goal)) and asked.is_reminder)

    def is_about_jobs(self, deps: PlanningDeps, message: str, user: str | None, thread: str | None) -> bool:
        return timekeeping_intent(deps, unaddressed(message, deps.character.name), user, thread) is not None

    def ordered_commands(self, deps: PlanningDeps, goal: str, user: str | None) -> list[str]:
        return planner.ordered_commands(deps, goal, user)

    def candidates(self, deps: PlanningDeps, goal: str, user: str | None) -> list[Candidate]:
        return planner.candidates(deps, goal, user)
