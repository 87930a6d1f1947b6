"""Say what came of a run. No model rewords a failure, so none can turn it into a success."""

from collections.abc import Iterator

from kaiverse.base.runs import DID_NOTHING, Run
from kaiverse.conversation.context import ResidentContext
from kaiverse.conversation.local_replier import Answer
from kaiverse.conversation.wording import as_sentence, listed
from kaiverse.language.plain import spaced
from kaiverse.offline.replies.question import Question

TURNS_BACK = 20
MAX_QUOTED = 300
RECALLING = ("lattice_query", "memory_query")


def came_to_nothing(context: ResidentContext, run: Run) -> bool:
    """Check that nothing was done, and nothing went wrong but that no tool fits or nothing known answers."""
    calls = context.called(run)
    if run.outcome == DID_NOTHING:  # "I'm not sleeping well" may pass for an order to do nothing.
        return all(clause.kind != "prohibition" for clause in context.read(run.goal).clauses)
    only_looked = all(tool.built_in and tool.options.retrieval and not step.ok for step, tool in calls)
    return only_looked and (run.status == "no_tool" or (run.status == "failed" and bool(calls)))


def only_used(context: ResidentContext, run: Run, *built_in: str) -> bool:
    """Check whether a run was done by none but these built-in tools."""
    used = [tool for step, tool in context.called(run) if step.ok]
    return run.done and bool(used) and all(tool.built_in and tool.name in built_in for tool in used)


def earlier_runs(question: Question, turns: int = TURNS_BACK) -> Iterator[Run]:
    """Yield the runs of this conversation, the latest first."""
    for turn in question.earlier_turns(turns):
        if stored := question.context.runs.find(turn.run_id):
            yield stored.run


def last_run(question: Question) -> Answer:
    """Tell what it last did for this user. It never says "yes", as the question may mean something else."""
    context = question.context
    is_work = (
        it
        for it in earlier_runs(question)
        if not came_to_nothing(context, it) or context.kind(it.goal) != "remark"
    )
    if (run := next(is_work, None)) is None:
        return question.say("run.none", "fixed")
    if run.done and context.erased(run):
        return question.say("run.forgot", "fixed")  # Its goal quotes what was erased.
    waiting = {"needs_input": "waiting", "needs_approval": "waiting", "running": "running"}
    key = "done" if run.done else "interrupted" if run.status == "interrupted" else waiting.get(run.status)
    outcome = as_sentence(_shortened(run.outcome or run.status))
    return question.say(f"run.{key or 'failed'}", "fixed", goal=_shortened(run.goal), outcome=outcome)


def _shortened(text: str) -> str:
    return text if len(text) <= MAX_QUOTED else f"{text[:MAX_QUOTED]}…"


def explanation(question: Question) -> Answer:
    """Answer "why?" after a run, with the tools that it used or with what stopped it."""
    run = next(earlier_runs(question), None)
    if run is None or came_to_nothing(question.context, run):
        return question.say("run.no_reason", "open")
    if not run.done:
        return question.say("run.stopped_by", "fixed", outcome=run.outcome)
    used = [step.tool for step in run.steps if step.tool and step.ok]
    names = ["my memory" if tool in RECALLING else spaced(tool) for tool in used]
    return question.say("run.used" if names else "run.no_reason", "fixed", tools=names and listed(names))


def how_to_approve(question: Question) -> Answer | None:
    """Answer a "yes" to a request for approval, which approves nothing."""
    run = next(earlier_runs(question, turns=3), None)
    if run is None or run.status != "needs_approval":
        return None
    key = "run.approval" if question.context.life.builtin else "run.approval_in_own_setting"
    return question.say(key, "fixed", request=run.outcome, id=run.id)
