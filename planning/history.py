"""What a plan may know of the earlier turns of its thread."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from kaiverse.base.runs import Run
from kaiverse.base.transcript import Call
from kaiverse.planning.deps import RUN_PLAN, PlanningDeps
from kaiverse.planning.plan import PATIENCE_SECONDS, Progress
from kaiverse.tools.calling import MAX_SHOWN_CHARS

TURNS_BACK = 20
POINTERS = frozenset(["it", "its", "that", "this", "those", "same", "him", "his", "her", "them", "their"])
"""Words by which a request points back to an earlier turn."""


def earlier_runs(deps: PlanningDeps, user: str | None, thread: str | None, limit: int) -> list[Run]:
    """Return the runs that the thread's last turns began, latest first. Scheduled tasks are left out."""
    since, found = deps.ranker.now().timestamp() - PATIENCE_SECONDS, dict[str, Run]()
    for turn in reversed(deps.lattice.transcript(user, thread).recent(TURNS_BACK)):
        stored = deps.runs.find(turn.run_id) if turn.at.timestamp() >= since else None
        if stored and stored.run.planned_by and stored.run.status != "running":
            found.setdefault(stored.run.id, stored.run.model_copy(update={"value": stored.exact_value}))
        if len(found) == limit:
            break
    return list(found.values())


def last_result(deps: PlanningDeps, progress: Progress) -> Run | None:
    """Return the user's very last run, if it gave something."""
    runs = [] if progress.self_filed else earlier_runs(deps, progress.user, progress.thread, 1)
    return runs[0] if runs and runs[0].done and runs[0].value is not None else None


def with_last(progress: Progress, runs: list[Run]) -> Progress:
    """Set the plan's `last` to the latest result. If that was too large to keep, no older one is used."""
    for run in runs:
        was_cut = any(step.ok and len(step.observation) > MAX_SHOWN_CHARS for step in run.steps[-1:])
        if run.value is not None or was_cut:
            return progress.but(last=run.value, last_too_long=run.value is None)
    return progress


def calls_in_view(deps: PlanningDeps, progress: Progress) -> list[Call]:
    """Return the calls of this turn and of the recent ones, latest first."""
    turns = deps.lattice.transcript(progress.user, progress.thread).recent(TURNS_BACK)
    earlier = [call for turn in turns if turn.id != progress.turn for call in turn.calls]
    return [*earlier, *progress.calls][::-1]


def results_in_view(deps: PlanningDeps, progress: Progress) -> Iterator[Any]:
    """Yield the data that recent calls returned, latest first, so that an offer can name what an id means."""
    yield from (call.result.value for call in reversed(progress.made))
    for call in calls_in_view(deps, progress):
        # A plan's result has a line for each of its calls.
        for line in call.result.splitlines() if call.tool == RUN_PLAN else [call.result]:
            with suppress(ValueError, RecursionError):
                yield json.loads(line.rpartition(" -> ")[2] if call.tool == RUN_PLAN else line)
