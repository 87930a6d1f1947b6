"""The planner that stands in for a model, as the rest of the package sees it.

A goal is sorted into tasks (`tasks`), and those into steps that pass results on (`chains`). Each step gets a
tool (`choosing`) by a grammar (`grammars`) or by likeness, and arguments from lessons (`filling`) or the
schema (`matching`). `drafting` writes the plan, and `resuming` goes on with one that has stopped.
"""

from kaiverse.language.reading import read
from kaiverse.offline.later.planner import (
    task_plan,
    timekeeping_intent,
    timekeeping_plan,
    with_what_it_lacked,
)
from kaiverse.offline.later.requests import later_request
from kaiverse.offline.planner import resuming
from kaiverse.offline.planner.choosing import Choice
from kaiverse.offline.planner.drafting import plan_for_now, tasks_of
from kaiverse.offline.planner.grammars import exact_match
from kaiverse.offline.planner.tasks import without_name
from kaiverse.planning.deps import PlanningDeps
from kaiverse.planning.plan import Progress
from kaiverse.tools.tool import Candidate, ToolResult


class OfflinePlanner:
    """Implements `LocalPlanner`, which describes each method."""

    def plan(self, deps: PlanningDeps, progress: Progress) -> Progress:
        goal = without_name(progress.goal, deps.character.name)
        if about_jobs := timekeeping_plan(deps, progress, goal):
            return about_jobs
        now = plan_for_now(deps, progress)
        if (match := exact_match(goal)) and match.open_ended and "command" not in match.arguments:
            return now  # A time in a text to remember or write is part of that text.
        return task_plan(deps, now, goal, lambda it: plan_for_now(deps, it)) or now

    def with_answer(self, deps: PlanningDeps, progress: Progress, message: str) -> Progress | None:
        if progress.consent == "asked":  # After a tool's warning, only a plain yes or no is an answer.
            return progress.but(consent=verdict) if (verdict := resuming.verdict(message)) else None
        if progress.offered:
            return resuming.with_verdict(deps, progress, message)
        progress = progress.but(answers=[*progress.answers, message])
        if (intent := progress.intent(1)) and intent.tool in deps.unranked:
            return with_what_it_lacked(deps, progress, intent, message)
        if progress.plan and progress.plan.intents:
            return resuming.with_answer(deps, progress, message)
        # The owner's planner asked the question, so it is given the answer.
        is_answer = deps.planner and not resuming.is_new_goal(deps, message, progress.user, "")
        return progress.but(plan=None) if is_answer else None

    def with_known_values(self, deps: PlanningDeps, progress: Progress, line: int) -> Progress | None:
        return resuming.with_known_values(deps, progress, line)

    def after_failure(
        self, deps: PlanningDeps, progress: Progress, line: int, failure: ToolResult
    ) -> Progress | None:
        return resuming.with_rival(deps, progress, line, failure)

    def has_grammar_for(self, deps: PlanningDeps, goal: str) -> bool:
        return bool(exact_match(goal) or ((request := later_request(goal)) and request.is_reminder))

    def is_about_jobs(self, deps: PlanningDeps, message: str, user: str | None, thread: str | None) -> bool:
        return timekeeping_intent(deps, without_name(message, deps.character.name), user, thread) is not None

    def ordered_commands(self, deps: PlanningDeps, goal: str, user: str | None) -> list[str]:
        return tasks_of(deps, goal, user).commands

    def candidates(self, deps: PlanningDeps, goal: str, user: str | None) -> list[Candidate]:
        text = without_name(goal, deps.character.name)
        is_forbidden = all(it.kind == "prohibition" for it in read(text, deps.ranker.toolbox.encoder).clauses)
        return [
            Candidate(
                tool=option.tool.name,
                score=option.score,
                fits=option.fits and not is_forbidden,
                arguments=option.filling.arguments if option.is_complete else None,
            )
            for option in Choice(deps, text, user).options(every=True)
        ]
