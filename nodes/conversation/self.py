"""SELF: answer from the live state, the log and the character sheet. No tool is within reach."""

from dataclasses import replace
from typing import Any

from langgraph.runtime import Runtime

from kaiverse.conversation.prompt import build_prompt
from kaiverse.conversation.voice import names_and_numbers, spoken
from kaiverse.nodes.conversation.context import ConversationContext
from kaiverse.nodes.conversation.state import ConversationState, asked_in, stream_of
from kaiverse.speech.answers.about_self import answer
from kaiverse.speech.answers.question import SelfQuestion
from kaiverse.speech.answers.remarks import in_passing
from kaiverse.speech.parts import Answer, Part


def answer_self(state: ConversationState, runtime: Runtime[ConversationContext]) -> dict[str, Any]:
    context = runtime.context
    parts = [part for part in state["parts"] if part.label == "SELF"]
    update: dict[str, Any] = {}
    if context.model_client and not context.strict and parts == state["parts"] and parts[0].topic != "again":
        update = _by_model(context, state)
        if "own_answers" in update:
            return update
    answers = [_answer(context, state, part) for part in parts]
    if parts == state["parts"] and (reaction := in_passing(context, state["message"])):
        answers[0] = replace(answers[0], text=f"{reaction} {answers[0].text}")
    if update:  # The model has just failed, and is not asked again to reword these.
        answers = [replace(it, wording="fixed") for it in answers]
    return update | {"own_answers": list(zip(parts, answers, strict=True))}


def _by_model(context: ConversationContext, state: ConversationState) -> dict[str, Any]:
    """One call, with the state and the log in its prompt. Without words from it, only the usage is given."""
    assert context.model_client is not None
    asked, stream, now = asked_in(state), stream_of(state), state["now"]
    prompt = build_prompt(context, context.deps, asked, "self", now=now)
    with context.model_client.tally() as usage:
        favoured = names_and_numbers(f"in {now.location}, {now.activity}")
        words = spoken(context.model_client, prompt.messages(context.deps, "words"), stream, favoured)
    context.summarise(asked.user, asked.thread, prompt)
    if not words:
        return {"usage": usage}
    whole, answer = Part(asked.message, "SELF"), Answer(words, wording="model", trusted=not prompt.exposed)
    return {"usage": usage, "streamed": stream.sent, "parts": [whole], "own_answers": [(whole, answer)]}


def _answer(context: ConversationContext, state: ConversationState, part: Part) -> Answer:
    if part.topic == "greeting" and context.character.greeting and _is_first_meeting(context, state):
        return Answer(context.character.greeting)
    who, user = context.character, state.get("user")
    if confided := context.life.acquaintance.confided(who, user):  # To this user they are facts of the sheet.
        who = who.model_copy(update={"facts": [*who.facts, *confided]})
    last_run, thread = state["last_run"], state.get("thread")
    return answer(SelfQuestion(context, who, state["now"], part, last_run, user, confided, thread))


def _is_first_meeting(context: ConversationContext, state: ConversationState) -> bool:
    if (history := state.get("history")) is not None:
        return all(role != "assistant" for role, _ in history)
    return not context.lattice.transcript(state.get("user"), state.get("thread")).recent(1)
