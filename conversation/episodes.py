"""What a user has told a resident: keep each message, and find the parts that bear on a later one."""

from datetime import timedelta

from kaiverse.base.runs import Run
from kaiverse.conversation.context import ResidentContext
from kaiverse.language.dates import Period, period_in, without_times
from kaiverse.language.text import terms
from kaiverse.memory.episodes import profile
from kaiverse.memory.episodes.episodes import Told
from kaiverse.memory.episodes.hops import BRANCHES, chain_for, leads_from
from kaiverse.planning.jobs import check_ins
from kaiverse.planning.jobs.agenda import Agenda
from kaiverse.tools.pasting import is_pasted

FOR_A_PERIOD, FOR_A_QUESTION, FOR_A_REMARK = 48, 32, 5
MAX_QUESTION_CHARS = 600


def keep_episodes(
    context: ResidentContext,
    message: str,
    *,
    user: str,
    thread: str | None,
    turn: int,
    run: Run | None = None,
    agenda: Agenda | None = None,
) -> None:
    """Store a message's sentences and update the profile. With an `agenda`, also plan to check in later."""
    facts = [
        str(step.input.get("text", ""))
        for step, tool in context.called(run)
        if step.ok and tool.built_in and tool.name == "remember"
    ]
    episodes = context.episodes(user)
    ids, telling = episodes.keep(message, facts, lambda text: is_pasted(text, message, context.name))
    context.lattice.provenance(user, thread).note("made", ids, turn)
    profile.note(episodes, telling, for_model=context.model_client is not None)
    if agenda and agenda.reaches_out:
        for text in (*facts, *(sentence.text for sentence, _ in telling)):
            check_ins.note(agenda, context.store.encoder, user, thread, text)


def told_for_prompt(context: ResidentContext, user: str, message: str) -> list[Told]:
    """Return the candidates for a model to choose among, the most needed first."""
    period = (
        period_in(message, context.now().astimezone(context.zone_of(user)))
        if context.read(message).topic == "told"
        else None
    )
    if period and (found := told_during(context, user, message, period)):
        return found[:FOR_A_PERIOD]
    episodes, asks = context.episodes(user), context.kind(message) != "remark"
    found = episodes.bearing_on(message, FOR_A_QUESTION if asks else FOR_A_REMARK, asking_too=asks)
    brief = message[:MAX_QUESTION_CHARS]
    return found and [*chain_for(episodes, brief), *found[:BRANCHES], *leads_from(episodes, brief), *found]


def told_during(context: ResidentContext, user: str, question: str, period: Period) -> list[Told]:
    """Return what the user said in a period: all of it, or the part that the question names."""
    start, end = period.start, period.end
    # People place a conversation loosely, so "an hour ago" is no instant, and "last week" may end today.
    if start == end:
        start, end = start - timedelta(hours=1), end + timedelta(hours=1)
    elif end - start > timedelta(days=6):
        end = context.clock.now()
    found, named = context.episodes(user).during((start, end)), set(terms(without_times(question)))
    return [it for it in found if named.intersection(terms(it.cell.text))] or found
