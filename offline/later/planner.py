"""Plan a reminder, or an order with a time. Whatever is in doubt is offered, and not simply scheduled."""

from collections.abc import Callable
from contextlib import suppress

from kaiverse.base.errors import InputError
from kaiverse.base.transcript import scene_of
from kaiverse.language.dates import DueTime, due_time, time_at
from kaiverse.language.reading import read
from kaiverse.language.text import terms
from kaiverse.offline.later.managing import about_jobs, about_times
from kaiverse.offline.later.requests import LaterRequest, is_readable, later_request, split_off_time
from kaiverse.planning.deps import LAST, PlanningDeps
from kaiverse.planning.intents import written
from kaiverse.planning.jobs.tools import DO, REMIND
from kaiverse.planning.plan import Intent, Plan, Progress
from kaiverse.planning.running.program import program
from kaiverse.tools import phrases
from kaiverse.tools.describing import call_in_words, question_for
from kaiverse.tools.effects import looks_up

QUESTIONS = {"text": "What shall I remind you of?", "when": "When shall I remind you?"}
UNREAD = (
    "I cannot read all of “{}” as a time. I can read times like “Friday at 3pm Tokyo time” and "
    "“every Monday to Thursday at 9am”. When shall I remind you?"
)


def timekeeping_intent(deps: PlanningDeps, goal: str, user: str | None, thread: str | None) -> Intent | None:
    """Return the call for a goal that asks for a reminder, or lists or cancels this user's jobs."""
    if REMIND in deps.unranked and (request := later_request(goal)) and request.is_reminder:
        # If the owner supplied a tool for reminders, the request is left to that tool.
        supplied = any("remind" in it.wording.lower() for it in deps.tools.values() if not it.built_in)
        return None if supplied else _reminder(deps, goal, request, user)
    # Naming a job in a scene would tell everyone of it.
    return None if scene_of(thread) else about_times(deps, goal) or about_jobs(deps, goal, user, thread)


def timekeeping_plan(deps: PlanningDeps, progress: Progress, goal: str) -> Progress | None:
    """Plan the call of `timekeeping_intent`. `goal` is the progress's goal without the resident's name."""
    intent = None if progress.self_filed else timekeeping_intent(deps, goal, progress.user, progress.thread)
    return _planned(deps, progress, intent) if intent else None


def _planned(deps: PlanningDeps, progress: Progress, intent: Intent) -> Progress:
    exact = intent.exact and not (intent.doubt or intent.missing)
    return progress.but(plan=written(deps, [intent], "grammar" if exact else "local"))


def _due(deps: PlanningDeps, request: LaterRequest, user: str | None) -> DueTime | None:
    return due_time(request.when, deps.agenda.now(), deps.agenda.zone(user))


def _offer(action: str, left_out: str) -> str:
    warning = f"I did not take “{left_out}” as part of the time. " if left_out else ""
    return f"{warning}Shall I {action}? Say yes, and I will."


def _reminder(deps: PlanningDeps, goal: str, request: LaterRequest, user: str | None) -> Intent:
    given = {"text": request.what, "when": request.when if is_readable(request.when) else ""}
    missing = [name for name, value in given.items() if not value]
    question, doubt = QUESTIONS[missing[0]] if missing else "", ""
    if missing == ["when"] and request.when:
        question = UNREAD.format(request.when)
    elif not missing and request.doubtful:
        with suppress(InputError):  # The call itself says what is wrong with the time.
            if due := _due(deps, request, user):
                action = f"remind you {due.timetable.in_words}: “{request.what}”"
                question = doubt = _offer(action, request.doubtful)
    return Intent(
        text=goal,
        tool=REMIND,
        arguments={name: value for name, value in given.items() if value},
        missing=missing,
        thought="The wording asks for a reminder.",
        claimed=True,
        exact=len(read(request.what or goal, deps.ranker.toolbox.encoder).clauses) == 1,
        question=question,
        doubt=doubt,
    )


def with_what_it_lacked(
    deps: PlanningDeps, progress: Progress, intent: Intent, message: str
) -> Progress | None:
    """Complete a reminder with its missing time or text. Return None if the message gives neither."""
    said = phrases.bare(message)
    if intent.missing == ["when"]:
        if when := next(filter(is_readable, (said, f"at {said}", f"in {said}")), None):
            changes = {"arguments": intent.arguments | {"when": when}, "missing": []}
            return _planned(deps, progress, intent.model_copy(update=changes))
        if not time_at(said) or message.endswith("?"):
            return None
        return _planned(deps, progress, intent.model_copy(update={"question": UNREAD.format(said)}))
    is_idle = phrases.is_only("dissent", said) or phrases.is_only("small_talk", message)
    is_question = message.endswith("?") or phrases.opening("wh", said)
    if is_idle or is_question or deps.local_planner.has_grammar_for(deps, message):
        return None
    request = split_off_time(said.removeprefix("to "), intent.arguments.get("when", ""), is_reminder=True)
    return _planned(deps, progress, _reminder(deps, intent.text, request, progress.user))


def commands_for_later(deps: PlanningDeps, goal: str, user: str | None) -> list[str]:
    """Return the shell commands that a goal orders for a later time."""
    request = later_request(goal)
    is_task = request and not request.is_reminder
    return deps.local_planner.ordered_commands(deps, request.what, user) if request and is_task else []


def task_plan(
    deps: PlanningDeps, now: Progress, goal: str, plan: Callable[[Progress], Progress]
) -> Progress | None:
    """Plan an order that names a time as a task. Return None if the time is a tool's argument, or absent.

    Args:
        deps: The resident's dependencies.
        now: The progress with a plan for doing the whole goal at once.
        goal: Its goal without the resident's name.
        plan: Plans a goal for now. It is given the order without its time.
    """
    request = later_request(goal) if DO in deps.unranked and not now.self_filed else None
    if not request or request.is_reminder or not request.what:
        return None
    kinds = {it.kind for it in read(goal, deps.ranker.toolbox.encoder).clauses}
    then = plan(now.but(goal=request.what, plan=None)).plan
    if not then or not now.plan or kinds & {"prohibition", "condition"} or kinds <= {"remark", "question"}:
        return None
    if not _is_for_later(deps, request, now.plan.intents, then.intents):
        return None
    code = written(deps, [it.model_copy(update={"confirmed": True}) for it in then.intents], "local").code
    if LAST in program(code).read:
        return None
    intent = Intent(text=goal, tool=DO, thought="The order names a time.", claimed=True, learnable=False)
    try:
        doubt = _task_offer(deps, request, then, now.user, reads_as_later="later" in kinds)
    except InputError as error:
        return _planned(deps, now, intent.model_copy(update={"refusal": str(error)}))
    arguments = {"what": request.what, "plan": code, "when": request.when}
    details = {"arguments": arguments, "exact": then.by == "grammar", "doubt": doubt, "question": doubt}
    return _planned(deps, now, intent.model_copy(update=details))


def _is_for_later(deps: PlanningDeps, request: LaterRequest, now: list[Intent], then: list[Intent]) -> bool:
    """Return whether the time says when to act, and is no argument as in "book a table tomorrow at 8pm"."""
    if not then or any(it.refusal or not it.tool for it in then):
        return False
    phrase = time_at(request.when)
    if not phrase or phrase.has("repeat") or any(it.refusal or not it.tool for it in now):
        return True
    if any(it.missing for it in then):
        return False
    only_looks = all(looks_up(deps.tool(it.tool or "")) for it in then)
    if only_looks and not (request.time_leads or phrase.has("clock", "delay")):
        return False  # "Check the weather tomorrow."
    # If the time fills an argument that would otherwise be left out, it is meant for the tool.
    return sum(len(it.arguments) for it in now) <= sum(len(it.arguments) for it in then)


def _task_offer(
    deps: PlanningDeps, request: LaterRequest, then: Plan, user: str | None, *, reads_as_later: bool
) -> str:
    """Return the offer to make, or "" if all is certain. Raises InputError if it cannot be scheduled."""
    if not (due := _due(deps, request, user)):
        raise InputError(f"I cannot read “{request.when}” as a time.")
    calls = [(deps.tool(it.tool or ""), it) for it in then.intents]
    for tool, intent in calls:
        if intent.missing:
            needs = question_for(tool, intent.missing).rpartition(" What ")[0]
            raise InputError(f"{needs} Please ask again with that.")
    left_out, opening = request.doubtful, request.what.split()[0]
    # Nothing marks where a leading time ends, so the order must begin with a word of its tool.
    known = {term for tool, _ in calls for term in terms(tool.wording)}
    if request.time_leads and then.by != "grammar" and known.isdisjoint(terms(opening)):
        left_out = opening
    is_plain = request.time_leads or (len(calls) == 1 and bool(reads_as_later or due.timetable.repeats))
    if due.certain and is_plain and not left_out and not any(it.doubt for it in then.intents):
        return ""
    action = " and then ".join(
        it.text if it.uses else call_in_words(tool, it.arguments) for tool, it in calls
    )
    return _offer(f"{action} {due.timetable.in_words}", left_out)
