"""Carry out a due job exactly once, even if several processes try or one of them dies.

A message is sent in the same transaction that advances its job. A task is first claimed: one transaction
stores its run and writes the run's id in the job. If the process then dies, the database shows an interrupted
run, and whether it had begun a call with effects.
"""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from secrets import randbits, token_hex

from kaiverse.base.errors import NotFoundError
from kaiverse.base.runs import Run
from kaiverse.base.transcript import Turn
from kaiverse.language.dates import Timetable, written_moment
from kaiverse.planning.deps import PlanningDeps
from kaiverse.planning.jobs import check_ins, promises
from kaiverse.planning.jobs.agenda import CANCELLED, REPLACED, Order
from kaiverse.planning.plan import Plan, Progress
from kaiverse.planning.preferences import language_for, translated
from kaiverse.planning.trust import calls_of
from kaiverse.storage.jobs import ON_TIME, JobRow, Outreach, last_outage

GRACE = timedelta(hours=1)
"""A one-off task that an outage delayed by more than this is reported as missed, and is not run."""

Act = Callable[[Run, Progress], object]


def carry_out(deps: PlanningDeps, row: JobRow, act: Act) -> None:
    order = Order.model_validate_json(row.body)
    if row.kind == "check_in":
        _check_in(deps, row, order)
    elif row.kind == "promise":
        step = promises.report if row.run_id else promises.set_out
        if text := _for_user(deps, row, step(deps.agenda, deps.life, row, order)):
            _finish(
                deps,
                row,
                order.model_copy(update={"trusted": order.trusted and deps.character.trusted}),
                None,
                text,
            )
    elif row.run_id:
        _report(deps, row, order, act)
    else:
        now, table = deps.agenda.now(), order.timetable
        due, following = _latest(table, datetime.fromtimestamp(row.due, UTC), now)
        was_due = f"It was due on {written_moment(due, table.zone)}"
        if row.kind == "reminder":
            late = _for_user(deps, row, f" ({was_due}.)") if now - due > ON_TIME else ""
            _finish(deps, row, order, following, f"{_for_user(deps, row, 'Reminder:')} {order.text}{late}")
        elif (
            last_outage(deps.agenda.job_store.db).delay_of(due)
            <= ((following - due) / 2 if following else GRACE) + ON_TIME
        ):
            _begin(deps, row, order, due, act)
        else:
            missed = f"I did not do “{order.text}”. {was_due}, when I was not running."
            _finish(deps, row, order, following, _for_user(deps, row, missed))


def _for_user(deps: PlanningDeps, row: JobRow, text: str) -> str:
    """Put the product's words in the user's language. It may call the model, so use it in no transaction."""
    words = text.strip()
    return text.replace(words, translated(deps, words, language_for(deps, row.user))) if words else ""


def _latest(table: Timetable, due: datetime, now: datetime) -> tuple[datetime, datetime | None]:
    """Return the latest time that has come, and the next one. Earlier missed times are skipped."""
    while (following := table.after(due)) and following <= now:
        halfway = table.after(following + (now - following) / 2)
        due = halfway if halfway and halfway <= now else following
    return due, following


def _finish(
    deps: PlanningDeps,
    row: JobRow,
    order: Order,
    following: datetime | None,
    text: str,
    run: Run | None = None,
) -> bool:
    agenda = deps.agenda
    with agenda.job_store.db.transaction():
        if not agenda.job_store.move(row, following.timestamp() if following else None):
            return False
        sent = agenda.message_store.send(
            row.user,
            text,
            agenda.now(),
            run.id if run else None,
            order.text if row.kind == "reminder" else "",
        )
        calls = calls_of(deps, run.steps if run else [], trusted=order.trusted)
        trusted = order.trusted and all(call.trusted for call in calls)
        turn = Turn(id=sent.id, at=sent.at, kind="delivery", reply=text, run_id=sent.run_id, trusted=trusted)
        if row.kind == "check_in":  # It opens a conversation, so the user's next message answers it.
            turn.kind, turn.route, turn.data = "talk", "SELF", {"check_in": True}
        deps.lattice.transcript(row.user, order.thread).put(turn)
    return True


def _begin(deps: PlanningDeps, row: JobRow, order: Order, due: datetime, act: Act) -> None:
    run = Run(id=token_hex(8), goal=order.text, plan=order.plan, planned_by="schedule")
    with deps.agenda.job_store.db.transaction():
        if not deps.agenda.job_store.move(row, due.timestamp(), run.id):
            return
        deps.agenda.lapse_approvals(row, REPLACED)
        deps.runs.save(run, row.user)
    progress = Progress(
        goal=order.text,
        request=order.text,
        user=row.user,
        thread=order.thread,
        exposed=not order.trusted,
        now=deps.agenda.local_now(row.user),
        seed=randbits(31),
        job=row.id,
        commands=order.commands,
        plan=Plan(code=order.plan, by="schedule"),
    )
    act(run, progress)
    _report(deps, row._replace(due=due.timestamp(), run_id=run.id), order, act)


def _report(deps: PlanningDeps, row: JobRow, order: Order, act: Act) -> None:
    following = order.timetable.after(datetime.fromtimestamp(row.due, UTC))
    try:
        run = deps.runs.get(row.run_id).run
    except NotFoundError:  # It was forgotten, with its user or with a fact that it quoted.
        deps.agenda.job_store.move(row, following.timestamp() if following else None)
        return
    if run.status == "interrupted" and not run.steps:  # No call with effects had begun.
        if deps.agenda.job_store.move(row, row.due):
            carry_out(deps, row._replace(run_id=""), act)
    elif run.status != "running":
        ending = {"done": "is done", "needs_approval": "waits for you", "needs_input": "waits for you"}
        opening = _for_user(deps, row, f"“{order.text}” {ending.get(run.status, 'did not finish')}.")
        text = f"{opening} {run.outcome}"
        with deps.agenda.job_store.db.transaction():
            if _finish(deps, row, order, following, text.strip(), run) or run.status != "needs_approval":
                return
            # Either another process has reported it, or the job was cancelled while it ran.
            if not any(it.run_id == run.id for it in deps.agenda.message_store.of(row.user)):
                deps.agenda.lapse_approvals(row, CANCELLED)


def _check_in(deps: PlanningDeps, row: JobRow, order: Order) -> None:
    agenda, chance = deps.agenda, check_ins.next_chance(deps.agenda, row.owner, order)
    text = _for_user(deps, row, order.text) if chance and chance <= agenda.now() else order.text
    with agenda.job_store.db.transaction():
        chance = check_ins.next_chance(agenda, row.owner, order)
        if chance is None or chance > agenda.now():
            agenda.job_store.move(row, chance.timestamp() if chance else None)
        elif _finish(deps, row, order, None, text):
            agenda.job_store.note_outreach(row.owner, Outreach(agenda.now().timestamp()))
