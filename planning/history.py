"""What a plan may know of the earlier turns of its thread."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from kaiverse.base.runs import Run
from kaiverse.base.transcript import Call
from kaiverse.planning.kit import RUN_PLAN, Kit
from kaiverse.planning.plan import PATIENCE_SECONDS, Progress

TURNS_BACK = 20


def earlier_runs(kit: Kit, user: str | None, thread: str | None, limit: int) -> list[Run]:
    """The runs that the talk's last turns began, latest first. A scheduled task is none of them."""
    since, found = kit.ranker.now().timestamp() - PATIENCE_SECONDS, dict[str, Run]()
    for turn in reversed(kit.lattice.transcript(user, thread).recent(TURNS_BACK)):
        stored = kit.runs.find(turn.run_id) if turn.at.timestamp() >= since else None
        if stored and stored.run.planned_by and stored.run.status != "running":
            found.setdefault(stored.run.id, stored.run)
        if len(found) == limit:
            break
    return list(found.values())


def calls_in_view(kit: Kit, progress: Progress) -> list[Call]:
    """The calls of this turn and the last ones, latest first."""
    turns = kit.lattice.transcript(progress.user, progress.thread).recent(TURNS_BACK)
    return [*(call for turn in turns if turn.id != progress.turn for call in turn.calls), *progress.calls][
        ::-1
    ]


def results_in_view(kit: Kit, progress: Progress) -> Iterator[Any]:
    """The records that those calls gave, latest first. They have the names that go with ids."""
    yield from (call.result.value for call in reversed(progress.made))
    for call in calls_in_view(kit, progress):
        # A plan's result has a line for each of its calls.
        for line in call.result.splitlines() if call.tool == RUN_PLAN else [call.result]:
            with suppress(ValueError, RecursionError):
                yield json.loads(line.rpartition(" -> ")[2] if call.tool == RUN_PLAN else line)
