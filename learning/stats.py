"""Count a resident's work, and summarise it with the apprentice's tallies."""

from collections.abc import Sequence
from datetime import timedelta
from math import inf, isfinite

from kaiverse.base.apprentice import Stats, StatsRow, WorkDay
from kaiverse.base.errors import InputError
from kaiverse.base.runs import AgentStep
from kaiverse.learning.apprentice import Apprentice
from kaiverse.learning.examples import DECLINE, MODELS_OWN
from kaiverse.learning.trust import CHECK_EVERY
from kaiverse.planning.deps import PlanningDeps
from kaiverse.storage.apprenticeship import KEPT_DAYS, Tally

NAMES = {DECLINE: "(no call)", MODELS_OWN: "(only the model)"}


def count_work(deps: PlanningDeps, steps: Sequence[AgentStep], model_calls: int) -> None:
    """Add one turn to today's counts."""
    calls = [step for step in steps if step.tool]
    today = deps.today().isoformat()
    failed = sum(not step.ok for step in calls)
    deps.work.add(
        WorkDay(day=today, requests=1, tool_calls=len(calls), failed_calls=failed, model_calls=model_calls)
    )


def stats_of(deps: PlanningDeps, apprentice: Apprentice | None, days: int) -> Stats:
    if not isinstance(days, int) or not 1 <= days <= KEPT_DAYS:
        raise InputError(f"days must be a whole number from 1 to {KEPT_DAYS}, not {days!r}.")
    first = (deps.today() - timedelta(days - 1)).isoformat()
    ever = apprentice.store.tallies() if apprentice else []
    tallies, taught = [it for it in ever if it.day >= first], max(sum(it.taught for it in ever), 1)
    tokens, cost = sum(it.tokens for it in ever) / taught, sum(it.cost for it in ever) / taught

    def row(name: str, rows: Sequence[Tally]) -> StatsRow:
        alone, checked = sum(it.alone for it in rows), sum(it.checked for it in rows)
        requests = alone + sum(it.taught for it in rows)
        withheld = sum(it.withheld for it in rows)
        more = withheld - withheld // CHECK_EVERY
        return StatsRow(
            name=name,
            requests=requests,
            alone=alone,
            share_alone=alone / max(requests, 1),
            checked=checked,
            checked_error=sum(it.wrong for it in rows) / checked if checked else None,
            tokens_saved=round(alone * tokens),
            money_saved=alone * cost,
            could_be_alone=more,
            tokens_to_save=round(more * tokens),
            money_to_save=more * cost,
        )

    threshold = apprentice.trust().threshold if apprentice else inf
    labels = {it.label for it in tallies}
    by_tool = [row(NAMES.get(label, label), [it for it in tallies if it.label == label]) for label in labels]
    return Stats(
        resident=deps.character.name,
        error_budget=apprentice.budget if apprentice else 0,
        threshold=threshold if isfinite(threshold) else None,
        total=row("all", tallies),
        by_day=[
            row(day, [it for it in tallies if it.day == day]) for day in sorted({it.day for it in tallies})
        ],
        by_tool=sorted(by_tool, key=lambda it: (-it.requests, it.name)),
        work=deps.work.since(first),
        spending=deps.agenda.users.spending(deps.character.name, first),
    )
