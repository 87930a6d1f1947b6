"""Begin a run, or take up one that waits. Either way, a new turn of the transcript begins."""

from secrets import randbits, token_hex
from typing import Any

from kaiverse.base.errors import InputError, NotFoundError
from kaiverse.base.runs import Run
from kaiverse.base.transcript import HANDED_MARK
from kaiverse.language.text import checked
from kaiverse.memory.lattice import MAX_USER_CHARS
from kaiverse.planning.deps import PlanningDeps
from kaiverse.planning.plan import MAX_STEPS, Progress
from kaiverse.planning.waiting import answered, drop_offer, waiting_run


def checked_user(user: str | None) -> str | None:
    if user is not None:
        checked(user, "user", MAX_USER_CHARS)
    return user


def checked_thread(thread: str | None) -> str | None:
    if thread is not None:
        is_handed = isinstance(thread, str) and thread.startswith(HANDED_MARK)
        checked(thread, "thread", MAX_USER_CHARS * (1 + is_handed))
    return thread


def open_run(
    deps: PlanningDeps,
    goal: str,
    *,
    message: str | None,
    user: str | None,
    thread: str | None,
    max_steps: int,
    self_filed: bool = False,
) -> tuple[Run, Progress]:
    """Take up the thread's waiting run if the goal answers its question, or else start a new run.

    In a talk, `message` is the whole message, of which the goal may be a part.
    """
    if not isinstance(max_steps, int) or not 1 <= max_steps <= MAX_STEPS:
        raise InputError(f"max_steps must be a whole number from 1 to {MAX_STEPS}, not {max_steps!r}.")
    goal, user, thread = checked(goal, "goal"), checked_user(user), checked_thread(thread)
    transcript = deps.lattice.transcript(user, thread)
    turn: dict[str, Any] = {
        "turn": 0 if self_filed else transcript.next_id(),
        "kind": "talk" if message else "goal",
        "needs_words": bool(message),
        "message": message or goal,
    }
    waiting = None if self_filed else waiting_run(deps, user, thread)
    progress = answered(deps, waiting, goal) if waiting else None
    if waiting and progress and deps.runs.take(waiting.run.id, "needs_input"):
        transcript.settle(waiting.progress.turn, "declined" if progress.consent == "refused" else "accepted")
        steps = [step for step in waiting.run.steps if step.tool]  # Drop the step that only asked.
        run = waiting.run.model_copy(update={"status": "running", "outcome": "", "steps": steps})
        return run, _in_a_new_turn(run, progress).but(**turn)
    drop_offer(deps, waiting)
    progress = Progress(
        goal=goal,
        request=message or goal,
        user=user,
        thread=thread,
        max_steps=max_steps,
        self_filed=self_filed,
        now=deps.agenda.local_now(user),
        seed=randbits(31),
        **turn,
    )
    return Run(id=token_hex(8), goal=goal, self_filed=self_filed), progress


def load_for_approval(deps: PlanningDeps, run_id: str, step: int | None) -> tuple[Run, Progress]:
    """Load a run that waits for approval. SELECT marks it as running when it applies the decision."""
    stored = deps.runs.get(checked(run_id, "run id"))
    if stored.run.status != "needs_approval" or not stored.progress:
        raise InputError(f"The run {run_id} does not wait for approval; its status is {stored.run.status}.")
    if step is not None and step != len(stored.run.steps):
        raise InputError(f"That call was already approved or denied. The run {run_id} now waits on another.")
    progress = Progress.model_validate_json(stored.progress)
    if progress.waiting and progress.waiting.tool not in deps.names:
        raise NotFoundError(f"{deps.character.name} has no tool named {progress.waiting.tool!r}.")
    return stored.run, progress


def after_decision(deps: PlanningDeps, run: Run, progress: Progress) -> Progress:
    """Give the decision a turn of its own, since the conversation may have gone on meanwhile."""
    turn = deps.lattice.transcript(progress.user, progress.thread).next_id()
    return _in_a_new_turn(run, progress).but(turn=turn, kind="approval", message="")


def _in_a_new_turn(run: Run, progress: Progress) -> Progress:
    return progress.but(first_step=len(run.steps), calls=[], outcomes=[], streamed="", idle_answers=0)
