"""CARE: answer talk of suicide or self-harm, and the remarks that follow it. No tool is within reach."""

from typing import Any

from langgraph.runtime import Runtime

from kaiverse.base.transcript import Reply, Turn
from kaiverse.conversation.care import caring_reply, follow_up_reply, recent_talk
from kaiverse.nodes.conversation.context import ConversationContext
from kaiverse.nodes.conversation.state import ConversationState, asked_in, response, stream_of
from kaiverse.planning.waiting import drop_question


def care(state: ConversationState, runtime: Runtime[ConversationContext]) -> dict[str, Any]:
    context, asked, stream = runtime.context, asked_in(state), stream_of(state)
    talk = recent_talk(context, asked)
    drop_question(context.deps, asked.user, asked.thread)
    with context.deps.tally(state.get("user")) as usage:
        if whose := state["concern"]:
            context.care.tell_owner()
            text = (
                caring_reply(context, context.care, whose, talk, stream)
                if state["within_limits"]
                else context.care.reply(whose)
            )
        else:
            text = follow_up_reply(context, context.care, state["care_follow_up"], talk, stream)
    usage.add(state["care_usage"])
    transcript = context.lattice.transcript(asked.user, asked.thread)
    data = {"care": True, "care_follow_up": state["care_follow_up"]}
    now = context.clock.now()
    transcript.put(
        Turn(id=transcript.next_id(), at=now, message=asked.message, reply=text, route="SELF", data=data)
    )
    return response(context.name, state, Reply(text=stream.finish(text), route="SELF", usage=usage))
