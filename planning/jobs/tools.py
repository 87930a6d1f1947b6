"""The tools with which a plan schedules. Every resident has them, as they grant no new permissions."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from kaiverse.base.errors import InputError, KaiverseError
from kaiverse.base.later import Job
from kaiverse.language.dates import DueTime, due_time, written_moment
from kaiverse.planning.deps import LAST, RESERVED, PlanningDeps, prompts
from kaiverse.planning.jobs import check_ins, promises
from kaiverse.planning.jobs.agenda import Agenda, Order
from kaiverse.planning.plan import PlannedCall, Progress
from kaiverse.planning.running.program import program
from kaiverse.tools.tool import TEXT, Arguments, CallContext, Tool, ToolOptions, ToolResult, text_schema
from kaiverse.world.simulation.life import Life

REMIND, DO, LIST, CANCEL, CHECK_IN = (
    "remind_later",
    "do_later",
    "list_later",
    "cancel_later",
    "allow_check_ins",
)
MOVE, PROMISE = "move_later", "promise"
WHEN = '"in 90 minutes", or ISO time [zone] [RRULE]: "2027-03-02T07:00 Asia/Tokyo FREQ=DAILY".'
RESTATE = (
    "Give an ISO time, then an IANA zone if it is not the local one, then an RRULE if it repeats, "
    'as in "2027-03-26T15:00 Asia/Tokyo FREQ=MONTHLY;BYDAY=-1FR". Leave nothing out, or else ask the user'
)
Commands = Callable[[str, str | None], list[str]]
"""Gets a goal and its user, and gives the shell commands that it orders for later."""


def timekeeping(agenda: Agenda, commands: Commands) -> dict[str, Tool]:
    remind = text_schema(text="What to remind you of.", when=WHEN)
    do = text_schema(what="The task's name.", plan="Python code that calls the tools.", when=WHEN)
    move = text_schema(which="Its id or its words.", when="As for remind_later.")
    ids, allowed = (
        _schema_of_one("ids", {"type": "array", "items": TEXT}),
        _schema_of_one("allowed", {"type": "boolean"}),
    )
    tools = [
        _tool(REMIND, "Send the user a reminder at a later time.", remind, partial(_remind, agenda)),
        _tool(DO, "Call tools at a later time, not now.", do, partial(_do, agenda, commands)),
        _tool(LIST, "List the user's reminders and tasks.", text_schema(), partial(_list, agenda)),
        _tool(CANCEL, "Cancel reminders and tasks.", ids, partial(_cancel, agenda)),
        _tool(
            MOVE, "Move a reminder or task, or snooze one that was just sent.", move, partial(_move, agenda)
        ),
        _tool(CHECK_IN, "Set whether you may write to the user first.", allowed, partial(_allow, agenda)),
    ]
    return {tool.name: tool for tool in tools if tool.name != CHECK_IN or agenda.reaches_out}


def promising(agenda: Agenda, life: Life) -> Tool:
    texts = prompts()["promises"]
    schema = text_schema(world=texts["world"], when=texts["when"], about=texts["about"])
    schema["properties"]["world"] |= {"enum": [world.name for world in life.worlds]}
    return _tool(PROMISE, texts["tool"], schema, partial(_promise, agenda, life))


def _promise(agenda: Agenda, life: Life, arguments: Arguments, call: CallContext) -> ToolResult:
    due = due_for(agenda, call.user, arguments["when"])
    order = Order(
        text=arguments["about"],
        world=arguments["world"],
        timetable=due.timetable,
        thread=call.thread,
        trusted=call.trusted,
    )
    try:
        return ToolResult(kind="ok", text=promises.make(agenda, life, call.user, order, due))
    except InputError as error:  # Unlike an error, a refusal is not sent back with a call to try again.
        return ToolResult(kind="refused", text=str(error))


def _schema_of_one(name: str, field: Arguments) -> Arguments:
    return {"type": "object", "properties": {name: field}, "required": [name]}


def _tool(
    name: str, description: str, schema: Arguments, call: Callable[[Arguments, CallContext], ToolResult]
) -> Tool:
    def guarded(arguments: Arguments, context: CallContext) -> ToolResult:
        try:
            return call(arguments, context)
        except KaiverseError as error:
            return ToolResult(kind="error", text=str(error))

    options = ToolOptions(read_only=name == LIST, trusted=True)
    return Tool(name, description, schema, guarded, options, built_in=True, lendable=False)


def due_for(agenda: Agenda, user: str | None, when: str) -> DueTime:
    if not (due := due_time(when, agenda.now(), agenda.zone(user))):
        raise InputError(f"I cannot read “{when}” as a time.")
    return due


def _remind(agenda: Agenda, arguments: Arguments, call: CallContext) -> ToolResult:
    order = Order(
        text=arguments["text"],
        timetable=due_for(agenda, call.user, arguments["when"]).timetable,
        thread=call.thread,
        trusted=call.trusted,
    )
    return _confirmation(
        f"I'll remind you {order.timetable.in_words}", agenda.add(call.user, "reminder", order)
    )


def _do(agenda: Agenda, commands: Commands, arguments: Arguments, call: CallContext) -> ToolResult:
    order = Order(
        text=arguments["what"],
        timetable=due_for(agenda, call.user, arguments["when"]).timetable,
        plan=arguments["plan"],
        commands=commands(call.goal, call.user) if "shell" in arguments["plan"] else [],
        thread=call.thread,
        trusted=call.trusted,
    )
    return _confirmation(f"I'll do this {order.timetable.in_words}", agenda.add(call.user, "task", order))


def _move(agenda: Agenda, arguments: Arguments, call: CallContext) -> ToolResult:
    job = agenda.move(call.user, arguments["which"], due_for(agenda, call.user, arguments["when"]).timetable)
    value, untrusted = job.model_dump(mode="json"), _any_untrusted(agenda, call.user)
    return ToolResult(kind="ok", text=f"It is now set: {described(job)}.", value=value, untrusted=untrusted)


def _confirmation(promise: str, job: Job) -> ToolResult:
    return ToolResult(kind="ok", text=f"{promise}: {job.text}", value=job.model_dump(mode="json"))


def described(job: Job) -> str:
    when = written_moment(job.next_at, job.zone)
    return f"“{job.text}”, " + (f"{job.repeats}, next on {when}" if job.repeats else f"on {when}")


def _list(agenda: Agenda, _: Arguments, call: CallContext) -> ToolResult:
    jobs = agenda.jobs(call.user)
    text = "\n".join(f"{job.kind.capitalize()}: {described(job)}" for job in jobs)
    value = [job.model_dump(mode="json") for job in jobs]
    text = text or "You have no reminders or scheduled tasks."
    return ToolResult(kind="ok", text=text, value=value, untrusted=_any_untrusted(agenda, call.user))


def _any_untrusted(agenda: Agenda, user: str | None) -> bool:
    return not all(Order.model_validate_json(row.body).trusted for row in agenda.job_store.of(user))


def _cancel(agenda: Agenda, arguments: Arguments, call: CallContext) -> ToolResult:
    with agenda.job_store.db.transaction():
        untrusted = _any_untrusted(agenda, call.user)
        jobs = [agenda.cancel(call.user, job_id) for job_id in dict.fromkeys(arguments["ids"])]
    text = "\n".join(f"I've cancelled {described(job)}." for job in jobs)
    text = text or "You have no such reminder or scheduled task."
    return ToolResult(kind="ok", text=text, value=len(jobs), untrusted=untrusted)


def _allow(agenda: Agenda, arguments: Arguments, call: CallContext) -> ToolResult:
    check_ins.allow(agenda, call.user or "", arguments["allowed"])
    if arguments["allowed"]:
        return ToolResult(kind="ok", text="All right, I'll check in with you again.")
    return ToolResult(kind="ok", text="All right, I won't write first again, except for what you schedule.")


def fault_in(deps: PlanningDeps, progress: Progress, call: PlannedCall) -> str:
    """Return what is wrong with a call that schedules, in words for the model, or "" if nothing is.

    It is checked when it is made, so that its faults do not wait until it falls due.
    """
    if call.tool not in deps.unranked or "when" not in call.arguments:
        return ""
    with suppress(InputError):  # The call itself tells the user if the time has passed.
        if not due_time(call.arguments["when"], progress.now, deps.agenda.zone(progress.user)):
            return f"when could not be read whole. {RESTATE}"
    if call.tool != DO:
        return ""
    try:
        later = program(call.arguments["plan"])
    except SyntaxError as error:
        return f"plan has a SyntaxError: {error.msg}"
    known = {*deps.tools, *RESERVED} - {DO}
    if unknown := later.unknown(known):
        return f"plan cannot call {unknown[0]}"
    if {LAST, DO} & later.read or later.redefines(known) or not later.called & deps.tools.keys():
        return f"plan must call a function, define none, and not use {LAST}"
    return ""
