"""The interface of the planner that stands in for a model. Only the wiring knows its implementation."""

from typing import TYPE_CHECKING, Protocol

from kaiverse.planning.plan import Progress
from kaiverse.tools.tool import Candidate, ToolResult

if TYPE_CHECKING:
    from kaiverse.planning.deps import PlanningDeps


class LocalPlanner(Protocol):
    """Makes plans with no model. Each method gets the dependencies of the resident that it plans for."""

    def plan(self, deps: "PlanningDeps", progress: Progress) -> Progress:
        """Return the progress with a plan for its goal. The plan may only ask a question, or decline."""

    def with_answer(self, deps: "PlanningDeps", progress: Progress, message: str) -> Progress | None:
        """Take in the user's answer to a waiting run. Return None if the message is about something else."""

    def with_known_values(self, deps: "PlanningDeps", progress: Progress, line: int) -> Progress | None:
        """Fill the missing arguments of a line from earlier results. Return None if none is there."""

    def after_failure(
        self, deps: "PlanningDeps", progress: Progress, line: int, failure: ToolResult
    ) -> Progress | None:
        """Replace a call that failed with another that does the same. Return None if no other is safe."""

    def has_grammar_for(self, deps: "PlanningDeps", goal: str) -> bool:
        """Check cheaply whether the goal is worded for a built-in tool or a reminder."""

    def is_about_jobs(self, deps: "PlanningDeps", message: str, user: str | None, thread: str | None) -> bool:
        """Check whether the message asks for a reminder, or is about this user's reminders and tasks."""

    def ordered_commands(self, deps: "PlanningDeps", goal: str, user: str | None) -> list[str]:
        """Return the shell commands that the user's own words order. The shell's gate allows no other."""

    def candidates(self, deps: "PlanningDeps", goal: str, user: str | None) -> list[Candidate]:
        """Rank every tool for the goal, best first."""
