"""With no model to read it, a message is divided into the things that it asks."""

from collections.abc import Iterator
from functools import partial

from kaiverse.base.runs import Run
from kaiverse.base.transcript import FORGOTTEN, Turn
from kaiverse.language.text import MAX_MESSAGE_CHARS, words
from kaiverse.nodes.conversation.context import ConversationContext
from kaiverse.nodes.conversation.state import ConversationState
from kaiverse.planning.recording import FORGETTING
from kaiverse.planning.waiting import awaits
from kaiverse.speech.answers.lookup import line_in, on_sheet, with_referent
from kaiverse.speech.answers.outcomes import was_only_talk
from kaiverse.speech.listening.dividing import divide
from kaiverse.speech.listening.follow_ups import follow_up, kind_of
from kaiverse.speech.listening.remarks import purpose
from kaiverse.speech.parts import Part
from kaiverse.speech.phrases import cue, heard, holds
from kaiverse.tools.phrases import is_only

TURNS_BACK = 20


def parts_of(context: ConversationContext, state: ConversationState) -> list[Part]:
    message, user, thread, deps = state["message"], state.get("user"), state.get("thread"), context.deps
    following = _repeat(context, state) or _how_to_approve(context, state)
    following = following or follow_up(context, message, partial(_last_part, context, state))
    parts = [following] if following else divide(context, message, user)
    if context.acts and (
        awaits(deps, message, user, thread, may_answer=not _changes_subject(message, parts))
        or deps.local_planner.is_about_jobs(deps, message, user, thread)
    ):
        return [Part(message, "WORLD")]
    if len(parts) == 1 and parts[0].topic != "again":
        return [_about_the_sheet(context, state, parts[0], bool(following))]
    return parts


def asked_of_run(context: ConversationContext, state: ConversationState, parts: list[Part]) -> Run | None:
    """The run that a part asks about. A remark starts one too, but only a "why?" after it means that."""
    if any(part.explains for part in parts):
        return next(_runs(context, state), None)
    if any(part.topic == "last_run" for part in parts):
        return next((run for run in _runs(context, state) if not was_only_talk(context, run)), None)
    return None


def _turns(context: ConversationContext, state: ConversationState, n: int) -> list[Turn]:
    return context.lattice.transcript(state.get("user"), state.get("thread")).recent(n)


def _runs(context: ConversationContext, state: ConversationState) -> Iterator[Run]:
    """Those of the talk, latest first."""
    found = (context.runs.find(turn.run_id) for turn in reversed(_turns(context, state, TURNS_BACK)))
    return (stored.run for stored in found if stored)


def _about_the_sheet(
    context: ConversationContext, state: ConversationState, part: Part, follows: bool
) -> Part:
    """The part, or a question for the sheet if it goes on from a sentence of the sheet: "how did he die?"."""
    if context.model_client or part.about or not context.character.flags.live_self_in_prompt:
        return part  # A model has the talk, and reads the pronoun itself.
    message = state["message"]
    if not follows and cue("third_person", "of_others", "pointing_back").isdisjoint(heard(message)):
        return part
    if not (said := line_in(context, _last_reply(context, state))):
        return part
    if follows:  # The live state has no "why?" or "for how long?" of a life story.
        return Part(message, "SELF", "personal")
    asked = with_referent(message, said)
    found = asked and purpose(context, message) == "question" and on_sheet(context, context.character, asked)
    if asked and found:
        return Part(asked, "SELF", "personal")
    # Nor does the log tell "when was that?" of a life story.
    return Part(message, "SELF", "personal") if part.topic in ("past", "since", "last_run") else part


def _changes_subject(message: str, parts: list[Part]) -> bool:
    """A waiting run may take any text as its missing value, but never "where are you?"."""
    asks_of_someone = holds(heard(message), "you") or any(part.about for part in parts)
    return asks_of_someone and all(part.topic and part.topic not in cue("small_talk") for part in parts)


def _repeat(context: ConversationContext, state: ConversationState) -> Part | None:
    """For "say that again", a part that holds the last reply. Nothing is run a second time."""
    if kind_of(context, state["message"]) != "again":
        return None
    said = _last_reply(context, state)
    return Part(said, "SELF", "again") if said and context.character.flags.live_self_in_prompt else None


def _how_to_approve(context: ConversationContext, state: ConversationState) -> Part | None:
    """For a "yes" to a request for approval, which approves nothing."""
    if not is_only("assent", " ".join(words(state["message"]))):
        return None
    if not (run := next(_runs(context, state), None)) or run.status != "needs_approval":
        return None
    return Part(context.voice("run.approval", request=run.outcome, id=run.id), "SELF", "again")


def _last_reply(context: ConversationContext, state: ConversationState) -> str:
    if (history := state.get("history")) is not None:
        said = [text for role, text in history if role == "assistant" and text.strip()]
    else:
        said = [
            turn.reply
            for turn in _turns(context, state, 1)
            if turn.reply not in (FORGETTING["reply"], FORGOTTEN)
        ]
    return said[-1] if said else ""


def _last_part(context: ConversationContext, state: ConversationState) -> Part | None:
    """What this user asked last."""
    turns = _turns(context, state, 1)
    # A client that keeps its own history may hold several conversations at once.
    said = [text.strip() for role, text in state.get("history") or () if role == "user" and text.strip()]
    if said and not (turns and turns[-1].message == said[-1]):
        return divide(context, said[-1][:MAX_MESSAGE_CHARS], state.get("user"))[-1]
    if turns and turns[-1].kind != "talk":
        return Part(turns[-1].message, "WORLD")
    last = Part(**turns[-1].data["part"]) if turns and turns[-1].data.get("part") else None
    return last if last and (last.label == "WORLD" or context.character.flags.live_self_in_prompt) else None
