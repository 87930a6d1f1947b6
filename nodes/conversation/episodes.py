"""SPEAK's use of episodes: answer from what this user said before, and keep what they say now."""

from dataclasses import replace

from kaiverse.base.runs import Run
from kaiverse.memory.episodes import profile
from kaiverse.nodes.conversation.context import ConversationContext
from kaiverse.nodes.conversation.state import ConversationState
from kaiverse.planning.jobs import check_ins
from kaiverse.speech.answers import told
from kaiverse.speech.answers.outcomes import came_to_nothing
from kaiverse.speech.listening.recollection import of_speaker
from kaiverse.speech.parts import Answer, Part
from kaiverse.speech.phrases import heard, holds
from kaiverse.tools.pasting import is_pasted

MAX_QUESTION = 400  # A longer text shares words with many an episode, and asks for none of them.


def with_episodes(
    context: ConversationContext, state: ConversationState, part: Part, answer: Answer
) -> Answer:
    """The answer from what the user has told, where no tool or document gave one."""
    user, run = state.get("user"), state.get("run")
    if (
        not user
        or part.node
        or part.about
        or part.explains
        or part.topic == "again"
        or answer.wording == "model"
    ):
        return answer
    recalled = part.is_goal and run is not None and _only_recalled(context, run)
    if part.is_goal and run and not recalled and not came_to_nothing(context, run):
        return answer
    # "Who is Dev?" may be put to the sheet, which does not know the user's people.
    unknown = answer.verdict is False and holds(heard(part.text), "wh")
    if not (part.is_goal or unknown or of_speaker(part.text)):
        return answer
    asks = told.is_question(context, part.text)
    if context.kind(part.text) == "remark" and not (asks or recalled):
        return answer
    # "Tell me a secret" is much like "tell me about me", but the router knows it for what it is.
    if part.topic != "secret" and (said := told.recollected(context, user, part.text)):
        return Answer(said.text, wording="open", cells=said.cells)
    if (part.label == "SELF" and holds(heard(part.text), "you")) or (
        recalled and not _is_own(context, part, user)
    ):
        return answer
    if len(part.text) > MAX_QUESTION or (context.model_client and not recalled):
        return answer
    if not (run and context.called(run)) and not asks:
        return answer
    said = told.answered(context, user, part.text, hedging=part.is_goal and not recalled)
    if said and recalled:
        return replace(answer, text=said.text, cells=said.cells)
    return Answer(said.text, wording="open", cells=said.cells) if said else answer


def keep_episodes(
    context: ConversationContext, user: str, thread: str | None, message: str, run: Run | None, turn: int
) -> None:
    calls = [
        step for step, tool in context.called(run) if step.ok and tool.built_in and tool.name == "remember"
    ]
    episodes = told.episodes_of(context, user)
    facts = [str(step.input.get("text", "")) for step in calls]
    ids, telling = episodes.keep(message, facts, lambda text: is_pasted(text, message, context.name))
    context.lattice.provenance(user, thread).note("made", ids, turn)
    profile.note(episodes, telling, for_model=context.model_client is not None)
    if context.acts and context.deps.agenda.reaches_out:
        for text in (*facts, *(sentence.text for sentence, _ in telling)):
            check_ins.note(context.deps.agenda, context.store.encoder, user, thread, text)


def _only_recalled(context: ConversationContext, run: Run) -> bool:
    served = [(tool.name, tool.built_in) for step, tool in context.called(run) if step.ok]
    return run.done and served in ([("lattice_query", True)], [("memory_query", True)])


def _is_own(context: ConversationContext, part: Part, user: str) -> bool:
    """Whether the fact recalled is no open one, which others may have told."""
    hit = context.lattice.answer(part.text, user=user)
    cell = context.lattice.get(hit.id) if hit else None
    return cell is None or cell.user == user
