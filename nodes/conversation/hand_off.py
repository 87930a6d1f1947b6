"""HAND-OFF: give the message to whoever holds the thread. If that is a person, store it and say nothing."""

from typing import Any

from langgraph.runtime import Runtime

from kaiverse.base.transcript import PERSON, Reply, Turn, handed_thread
from kaiverse.nodes.conversation.context import ConversationContext
from kaiverse.nodes.conversation.state import ConversationState, Request, response, stream_of
from kaiverse.planning.hand_offs import had_the_message


def hand_off(state: ConversationState, runtime: Runtime[ConversationContext]) -> dict[str, Any]:
    context, user, before, extras = runtime.context, state.get("user"), state["passed_on"], state["extras"]
    transcript, holder = (
        context.lattice.transcript(user, state.get("thread")),
        context.holder(user, state.get("thread")),
    )
    if holder == PERSON:
        turn = Turn(id=transcript.next_id(), at=context.clock.now(), message=state["message"], trusted=True)
        transcript.put(turn.model_copy(update={"speaker": PERSON}))
        context.tell_of_hand_off(f"A message to {context.name} waits for a person.")
        return response(context.name, state, Reply(text="", route="WORLD", speaker=PERSON))

    origin, _, thread = transcript.key
    request: Request = {
        "message": state["message"],
        "user": user,
        "thread": (thread or None) if holder == origin else handed_thread(origin, thread),
        "instructions": state.get("instructions"),
        "history": state.get("history"),
        "context": extras.context,
        "images": extras.images,
        "output": extras.output,
    }
    stream = stream_of(state)
    stream.new_paragraph()
    # Only a resident that has read the message counts as having had it. "" marks that it was let in.
    token = had_the_message.set((*had_the_message.get(), context.name if before else ""))
    try:
        reply = context.ask_colleague(holder, request, stream if stream.send else None)
    finally:
        had_the_message.reset(token)
    if before:
        reply.text, reply.tools_used = (
            f"{before.text}\n\n{reply.text}",
            [*before.tools_used, *reply.tools_used],
        )
        reply.usage.add(before.usage)
    return response(context.name, state, reply)
