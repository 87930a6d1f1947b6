"""Plan a request for later with no model: a reminder, or an order with a time."""

from contextlib import suppress

from kaiverse.base.errors import InputError
from kaiverse.language.reading import read
from kaiverse.language.text import terms, words
from kaiverse.planning.deps import LAST, PlanningDeps
from kaiverse.planning.intents import written
from kaiverse.planning.jobs.tools import DO, REMIND
from kaiverse.planning.later.leftovers import leftover
from kaiverse.planning.later.managing import managing
from kaiverse.planning.later.requests import Deferred, deferred
from kaiverse.planning.later.time_words import leading
from kaiverse.planning.later.times import Meant, meaning, read_time
from kaiverse.planning.local.answers import is_new_goal
from kaiverse.planning.local.planner import local_plan
from kaiverse.planning.local.subtasks import sense_of, unaddressed
from kaiverse.planning.local.tasks import tasks_of
from kaiverse.planning.plan import Intent, Progress
from kaiverse.planning.running.program import program
from kaiverse.tools import phrases
from kaiverse.tools.describing import call_in_words, question_for
from kaiverse.tools.effects import looks_up
from kaiverse.tools.ranking import Ranker

QUESTIONS = {"text": "What shall I remind you of?", "when": "When shall I remind you?"}
UNREAD = "I cannot read all of “{}” as a time."
EXAMPLES = "I can read times like “Friday at 3pm Tokyo time” and “every Monday to Thursday at 9am”."
OFFER = "Shall I {}? Say yes, and I will."
LEFT_OUT = "I did not take “{}” as part of the time. "


def is_timekeeping(deps: PlanningDeps, message: str, user: str | None, thread: str | None) -> bool:
    """Whether it asks for a reminder, or is about this user's jobs."""
    return _of_timekeeping(deps, unaddressed(message, deps.character.name), user, thread) is not None


def timekeeping_plan(deps: PlanningDeps, progress: Progress) -> Progress | None:
    goal = unaddressed(progress.goal, deps.character.name)
    intent = _of_timekeeping(deps, goal, progress.user, progress.thread)
    return _with(deps, progress, intent) if intent and not progress.self_filed else None


def _of_timekeeping(deps: PlanningDeps, goal: str, user: str | None, thread: str | None) -> Intent | None:
    if REMIND in deps.timekeeping and (asked := deferred(goal)) and asked.reminder:
        # If the owner supplied a tool for reminders, leave the request to that tool.
        given = (tool for tool in deps.tools.values() if not tool.built_in)
        return (
            None if any("remind" in tool.wording.lower() for tool in given) else _reminder(deps, goal, asked)
        )
    return managing(deps, goal, user, thread)


def _with(deps: PlanningDeps, progress: Progress, intent: Intent) -> Progress:
    exact = intent.exact and not (intent.doubt or intent.missing)
    return progress.but(plan=written(deps, [intent], "grammar" if exact else "local"))


def _reminder(deps: PlanningDeps, goal: str, asked: Deferred) -> Intent:
    arguments = {name: it for name, it in (("text", asked.what), ("when", asked.when)) if it}
    several = read(asked.what, deps.ranker.toolbox.encoder).clauses[1:] if asked.what else ()
    missing = [name for name in ("text", "when") if name not in arguments]
    question, doubt = QUESTIONS[missing[0]] if missing else "", ""
    if asked.unread and asked.what:
        question = f"{UNREAD.format(asked.unread)} {EXAMPLES} {question}"
    elif not missing and (left := asked.what if asked.runs_on else _left_over(deps, asked)):
        with suppress(InputError):  # The call says what is wrong with the time.
            when = meaning(asked.pieces, deps.agenda.now(), deps.agenda.zone).timetable.in_words
            question = doubt = LEFT_OUT.format(left) + OFFER.format(f"remind you {when}: “{asked.what}”")
    return Intent(
        text=goal,
        tool=REMIND,
        arguments=arguments,
        missing=missing,
        thought="The wording asks for a reminder.",
        claimed=True,
        exact=not several,
        question=question,
        doubt=doubt,
    )


def _left_over(deps: PlanningDeps, asked: Deferred) -> str:
    encoder = deps.ranker.toolbox.encoder
    return "" if asked.quoted else leftover(encoder, asked.what, asked.time_after)


def with_what_it_lacked(
    deps: PlanningDeps, progress: Progress, intent: Intent, message: str
) -> Progress | None:
    """Complete a reminder with the missing time or text, if the message gives it."""
    said = phrases.bare(message)
    if intent.missing == ["when"]:
        for when in (said, f"at {said}", f"in {said}"):
            try:
                is_time = read_time(when, progress.now, deps.agenda.zone) is not None
            except InputError:  # The call says what is wrong with it.
                is_time = True
            if is_time:
                given = {"arguments": intent.arguments | {"when": when}, "missing": []}
                return _with(deps, progress, intent.model_copy(update=given))
        if leading(said)[0] and not is_new_goal(deps, message, progress.user, REMIND):
            again = f"{UNREAD.format(said)} {EXAMPLES} {QUESTIONS['when']}"
            return _with(deps, progress, intent.model_copy(update={"question": again}))
        return None
    idle = phrases.is_only("dissent", said) or phrases.is_only("small_talk", message)
    if idle or is_new_goal(deps, message, progress.user, REMIND):
        return None
    asked = deferred(f"remind me {intent.arguments.get('when', '')} to {said.removeprefix('to ')}")
    return _with(deps, progress, _reminder(deps, intent.text, asked)) if asked else None


def commands_for_later(ranker: Ranker, name: str, goal: str, user: str | None) -> list[str]:
    if not (asked := deferred(unaddressed(goal, name))) or asked.reminder:
        return []
    return tasks_of(asked.what, ranker.toolbox.encoder, sense_of(ranker, user)).commands


def task_plan(deps: PlanningDeps, local: Progress) -> Progress | None:
    """Plan a timed order whose time is not a tool's argument. `local` holds the plan for doing it now."""
    goal, encoder = unaddressed(local.goal, deps.character.name), deps.ranker.toolbox.encoder
    asked = deferred(goal) if DO in deps.timekeeping and not local.self_filed else None
    if not asked or asked.reminder or any(it.kind != "order" for it in read(asked.what, encoder).clauses):
        return None
    kinds = {it.kind for it in read(goal, encoder).clauses}
    then = local_plan(deps, local.but(goal=asked.what, plan=None)).plan
    assert then is not None
    assert local.plan is not None
    if kinds & {"prohibition", "condition"} or not _is_for_later(
        deps, asked, local.plan.intents, then.intents
    ):
        return None
    intent = Intent(text=goal, tool=DO, thought="The order names a time.", claimed=True, learnable=False)
    try:
        meant = meaning(asked.pieces, deps.agenda.now(), deps.agenda.zone)
    except InputError as error:
        return _with(deps, local, intent.model_copy(update={"refusal": str(error)}))
    if lacking := next((it for it in then.intents if it.missing), None):
        needs = question_for(deps.tool(lacking.tool or ""), lacking.missing).rpartition(" What ")[0]
        refusal = f"{needs} Please ask again with that."
        return _with(deps, local, intent.model_copy(update={"refusal": refusal}))
    code = written(deps, [it.model_copy(update={"confirmed": True}) for it in then.intents], "local").code
    if LAST in program(code).read:
        return None
    doubt = _doubt(deps, asked, meant, then.intents, "later" in kinds)
    arguments = {"what": asked.what, "plan": code, "when": asked.when}
    details = {"arguments": arguments, "exact": then.by == "grammar", "doubt": doubt, "question": doubt}
    return _with(deps, local, intent.model_copy(update=details))


def _is_for_later(deps: PlanningDeps, asked: Deferred, now: list[Intent], then: list[Intent]) -> bool:
    """Whether the time says when to act, and is not an argument as in "book a table tomorrow at 8pm"."""
    if not then or any(it.refusal or not it.tool for it in then):
        return False
    if any(it.refusal or not it.tool for it in now):
        return True
    if any(it.missing for it in then) or not now:
        return False
    if any(it.doubt for it in now) and not any(it.doubt for it in then):
        return True  # The time was taken for a value, and pushed the real one out.
    looks = all(looks_up(deps.tool(it.tool or "")) for it in then)
    if looks and not (asked.leads or asked.pieces.keys() & {"repeat", "clock", "delay"}):
        return False  # "Check the weather tomorrow."
    unused = [(it.tool, it.arguments) for it in now] == [(it.tool, it.arguments) for it in then]
    return unused or (asked.leads and all(it.claimed for it in then)) or (looks and "repeat" in asked.pieces)


def _doubt(
    deps: PlanningDeps, asked: Deferred, meant: Meant, intents: list[Intent], reads_as_later: bool
) -> str:
    """Return a question to confirm, or "" if the calls, the time and what it covers are all certain."""
    whole = asked.leads or not intents[1:]
    plain = reads_as_later or asked.leads or "repeat" in asked.pieces
    left = _left_over(deps, asked)
    opening = words(asked.what)[:1]
    of_tools = {term for it in intents for term in terms(deps.tool(it.tool or "").wording)}
    if asked.runs_on and not (
        phrases.opening("verb", asked.what) or of_tools & set(terms(" ".join(opening)))
    ):
        left = " ".join(opening)
    if meant.sure and whole and plain and not left and not any(it.doubt for it in intents):
        return ""
    calls = " and then ".join(
        it.text if it.uses else call_in_words(deps.tool(it.tool or ""), it.arguments) for it in intents
    )
    return LEFT_OUT.format(left) * bool(left) + OFFER.format(f"{calls} {meant.timetable.in_words}")
