"""Write notes from what happened in a run, and score the lessons that the model was shown for it."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from kaiverse.base.errors import NotFoundError
from kaiverse.base.runs import Run
from kaiverse.base.transcript import Call, Turn
from kaiverse.language.reading import read
from kaiverse.learning.advice import stands_in
from kaiverse.learning.examples import DECLINE
from kaiverse.planning.deps import PlanningDeps, prompts
from kaiverse.planning.plan import Progress
from kaiverse.planning.trust import texts_in
from kaiverse.tools import phrases
from kaiverse.tools.tool import Arguments

MAX_QUOTED_CHARS, MAX_CALLS, RUNS_BACK = 300, 4, 20


def call_text(tool: str, arguments: Arguments) -> str:
    return f"{tool}({json.dumps(arguments, ensure_ascii=False, default=str)})"


def note_what_happened(deps: PlanningDeps, run: Run, progress: Progress) -> None:
    """Learn from a turn that the model led. Call it before the turn is stored."""
    steps = run.steps[progress.first_step :]
    for tool in dict.fromkeys(step.tool for step in steps):
        first = next(step for step in steps if step.tool == tool)
        deps.lessons.score(first.lessons, helped=first.ok)
    if any(it.tool in deps.names and deps.tool(it.tool).erases for it in progress.calls):
        return  # A request to forget may quote what is to be forgotten.
    calls = [it for it in progress.calls if it.tool in deps.names and not deps.tool(it.tool).built_in]
    for failure, way_round in _errors(calls):
        error = failure.result.removesuffix(prompts()["results"]["failed"].format(""))[:MAX_QUOTED_CHARS]
        if not (way_round or _recurs(deps, run, progress.user, failure, error)):
            continue
        # A small model copies the first call that it sees, so the call that failed is not shown.
        opener = way_round[0].tool if way_round else ""
        request = progress.request[:MAX_QUOTED_CHARS]
        kind = "recurring" if not opener else "error" if opener == failure.tool else "earlier_call"
        note = prompts()["lessons"][kind].format(
            tool=failure.tool, first=opener, error=error, request=request, worked=_quoted(way_round)
        )
        trusted = failure.trusted and all(it.trusted_arguments for it in way_round)
        deps.learner.note(
            progress.request, failure.tool, note, progress.user, "error",
            matter=_kind_of_error(error, failure.arguments), trusted=trusted, run=run.id,
        )  # fmt: skip
    if calls and progress.kind != "approval":
        _note_a_correction(deps, run, progress, [it for it in calls if it.status == "ok"])


def _errors(calls: Sequence[Call]) -> Iterator[tuple[Call, list[Call]]]:
    """Yield each failed call with the later calls that worked, up to the first of the same tool."""
    for at, failure in enumerate(calls):
        later = [it for it in calls[at + 1 :] if it.status == "ok" and it.answer > failure.answer]
        end = next((number for number, it in enumerate(later, 1) if it.tool == failure.tool), 0)
        way_round = later[:end][-MAX_CALLS:]
        # If the very same call worked at the next try, there is nothing to learn.
        differs = [it.arguments for it in way_round] != [failure.arguments]
        if failure.status == "failed" and differs:
            yield failure, way_round


def _recurs(deps: PlanningDeps, run: Run, user: str | None, failure: Call, error: str) -> bool:
    """Whether this user's recent runs met the same error with other values, and the tool never worked.

    A small model often gives up at an error that says just what to change, so it would meet it for ever.
    """
    runs = (it.run for it in deps.runs.recent(user, RUNS_BACK) if it.run.id != run.id)
    steps = [step for it in runs for step in it.steps if step.tool == failure.tool]
    kinds = {
        _kind_of_error(it.observation[:MAX_QUOTED_CHARS], it.input)
        for it in steps
        if it.input != failure.arguments
    }
    return (
        failure.trusted
        and _kind_of_error(error, failure.arguments) in kinds
        and not any(it.ok for it in steps)
    )


def _kind_of_error(error: str, arguments: Arguments) -> str:
    """The error without the call's values, so that one mistake makes one note."""
    for value in sorted(texts_in(list(arguments.values())), key=len, reverse=True):
        error = error.replace(value, "") if value else error
    return re.sub(r"\d+", "", error)


def _note_a_correction(deps: PlanningDeps, run: Run, progress: Progress, made: Sequence[Call]) -> None:
    turns = deps.lattice.transcript(progress.user, progress.thread).recent(2)
    last = next((it for it in reversed(turns) if it.id != progress.turn), None)
    if not (made and last and last.message and last.calls):
        return
    before, after = last.calls[-1], made[-1]
    if before.tool not in deps.names or not _corrects(deps, last.message, progress.message, before, after):
        return
    note = prompts()["lessons"]["correction"].format(
        request=last.message[:MAX_QUOTED_CHARS],
        call=_quoted([before]),
        message=progress.message[:MAX_QUOTED_CHARS],
        worked=_quoted([after]),
    )
    deps.lessons.drop(last.message, progress.user)
    deps.lessons.score(_lessons_of(deps, last), helped=False)
    trusted = before.trusted_arguments and after.trusted_arguments
    deps.learner.note(
        last.message, before.tool, note, progress.user, "correction", trusted=trusted, run=run.id
    )


def _corrects(deps: PlanningDeps, request: str, message: str, before: Call, after: Call) -> bool:
    """Whether a message had the last call made in another way. The note quotes it, for the model to judge."""
    if before.status == "failed" or (before.tool, before.arguments) == (after.tool, after.arguments):
        return False
    if phrases.opening("dissent", message) or phrases.opening("correction", message):
        return True
    # "I meant the gift card" leans on the request for the thing that is meant. A new request names its own.
    kept = [value for name, value in before.arguments.items() if after.arguments.get(name) == value]
    leans = before.tool == after.tool and any(
        stands_in(request, it) and not stands_in(message, it) for it in kept
    )
    return leans and read(message, deps.ranker.toolbox.encoder).clauses[0].kind in ("remark", "prohibition")


def _lessons_of(deps: PlanningDeps, turn: Turn) -> list[str]:
    with suppress(NotFoundError):  # Only the latest runs are kept.
        return [lesson for step in deps.runs.get(turn.run_id or "").run.steps for lesson in step.lessons]
    return []


def note_a_rating(deps: PlanningDeps, run: Run, user: str | None, good: bool, words: str | None) -> None:
    """Keep a user's words on a run, or their bad rating of its calls."""
    if not good:
        deps.lessons.score([lesson for step in run.steps for lesson in step.lessons], helped=False)
    # The arguments are left out, since they may have come from a stranger's text.
    tools = list(dict.fromkeys(it.tool for it in run.steps if it.tool and it.tool in deps.names))
    if words or (tools and not good):
        texts = prompts()["lessons"]
        note = texts["good" if good else "bad"].format(
            request=run.goal[:MAX_QUOTED_CHARS], tools=", then ".join(tools) or texts["nothing"]
        )
        note += f" {texts['words'].format(words)}" if words else ""
        deps.learner.note(run.goal, tools[-1] if tools else DECLINE, note, user, "rating", run=run.id)


def _quoted(calls: Sequence[Call]) -> str:
    return ", then ".join(call_text(it.tool, it.arguments)[:MAX_QUOTED_CHARS] for it in calls)
