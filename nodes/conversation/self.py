"""SELF: answer from the live state, the log and the character sheet. No tool is within reach."""

from dataclasses import replace

from langgraph.runtime import Runtime

from kaiverse.conversation.local_replier import Answer
from kaiverse.conversation.prompt import build_prompt
from kaiverse.conversation.voice import names_and_numbers, spoken
from kaiverse.nodes.conversation.context import ConversationContext
from kaiverse.nodes.conversation.state import ConversationState, asked_in, stream_of


def answer_self(state: ConversationState, runtime: Runtime[ConversationContext]) -> ConversationState:
    context, asked, parts, now = runtime.context, asked_in(state), state["parts"], state["now"]
    # A strict voice only rewords this answer, in SPEAK. "Say that again" repeats the very words.
    if context.model_client is None or context.strict or parts[0].topic == "again":
        return {"answer": context.replier.reply(asked, parts, now, None)}

    prompt, stream = build_prompt(context, context.deps, asked, "self", now=now), stream_of(state)
    with context.deps.tally(state.get("user")) as usage:
        favoured = names_and_numbers(f"in {now.location}, {now.activity}")
        words = spoken(context.model_client, prompt.messages(context.deps, "words"), stream, favoured)
    context.summarise(asked.user, asked.thread, prompt)
    if words:
        answer = Answer(words, "fixed", trusted=not prompt.exposed)
    else:  # The model has just failed, so it is not asked to reword the answer that stands in.
        answer = replace(context.replier.reply(asked, parts, now, None), wording="fixed")
    return {"answer": answer, "usage": usage, "streamed": stream.sent}
