"""A run that asked its user a question, and what the next message does to it."""

from dataclasses import dataclass

from kaiverse.base.errors import InputError
from kaiverse.base.runs import Run
from kaiverse.planning.deps import PlanningDeps
from kaiverse.planning.history import TURNS_BACK
from kaiverse.planning.offers import is_yes
from kaiverse.planning.plan import PATIENCE_SECONDS, Progress

APPROVAL_DAYS = 7


@dataclass(frozen=True)
class Waiting:
    run: Run
    progress: Progress

    @property
    def is_offer(self) -> bool:
        return self.progress.consent == "asked" or self.progress.offered is not None


def waiting_run(deps: PlanningDeps, user: str | None, thread: str | None) -> Waiting | None:
    """The thread's latest run, if it asked a question within the last day."""
    asking = {it.run.id: it for it in deps.runs.waiting(user, thread) if it.run.status == "needs_input"}
    turns = deps.lattice.transcript(user, thread).recent(TURNS_BACK) if asking else []
    last = next((turn for turn in reversed(turns) if turn.run_id), None)
    if not last or deps.ranker.now().timestamp() - last.at.timestamp() > PATIENCE_SECONDS:
        return None
    stored = asking.get(last.run_id or "")
    return (
        Waiting(stored.run, Progress.model_validate_json(stored.progress))
        if stored and stored.progress
        else None
    )


def awaits(
    deps: PlanningDeps, message: str, user: str | None, thread: str | None, *, may_answer: bool
) -> bool:
    """Whether the message answers a question that a run asked. Any other message drops an offer."""
    if not (waiting := waiting_run(deps, user, thread)):
        return False
    if may_answer and answered(deps, waiting, message):
        return True
    drop_offer(deps, waiting)
    return False


def drop_offer(deps: PlanningDeps, waiting: Waiting | None) -> None:
    if waiting and waiting.is_offer:
        lapse(deps, waiting, "I offered to, and the offer was not taken up.")


def drop_question(deps: PlanningDeps, user: str | None, thread: str | None) -> None:
    """End the run that waits, so that a "yes" to something else cannot set it going."""
    if waiting := waiting_run(deps, user, thread):
        lapse(deps, waiting, "I asked, and the talk moved on.")


def lapse(deps: PlanningDeps, waiting: Waiting, outcome: str) -> None:
    run, progress = waiting.run, waiting.progress
    with deps.runs.transaction():
        if deps.runs.take(run.id, run.status):
            deps.runs.save(run.model_copy(update={"status": "refused", "outcome": outcome}), progress.user)
            deps.lattice.transcript(progress.user, progress.thread).settle(progress.turn, "lapsed")


def check_approval_is_in_time(deps: PlanningDeps, run: Run, progress: Progress) -> None:
    """What was right to do when it was asked for may be wrong weeks later."""
    stored = deps.runs.get(run.id)
    age = deps.ranker.now().timestamp() - stored.started
    if stored.run.status == "needs_approval" and age > APPROVAL_DAYS * 86_400:
        outcome = f"It was not approved within {APPROVAL_DAYS} days, so the call was not made."
        lapse(deps, Waiting(stored.run, progress), outcome)
        raise InputError(f"The run {run.id} has lapsed. {outcome}")


def supersede(deps: PlanningDeps, run: Run, progress: Progress) -> None:
    """A thread has at most one waiting call, or an order that is given twice could be approved twice."""
    for other in deps.runs.waiting(progress.user, progress.thread):
        if other.run.id != run.id and other.run.status == "needs_approval" and other.progress:
            waiting = Waiting(other.run, Progress.model_validate_json(other.progress))
            lapse(deps, waiting, "A later call took the place of the one that waited, which was not made.")


def answered(deps: PlanningDeps, waiting: Waiting, message: str) -> Progress | None:
    """The waiting run's progress with the message taken in, if the message answers it."""
    before = waiting.progress
    if before.consent == "asked" and deps.model_plans:
        return before.but(consent="given") if is_yes(deps, message) else None
    if deps.model_plans and not before.offered:
        # The transcript has the question, so the model can tell an answer from a new goal.
        return before.but(answers=[*before.answers, message], plan=None, call=None, queued=[])
    return deps.local_planner.with_answer(deps, before, message)
