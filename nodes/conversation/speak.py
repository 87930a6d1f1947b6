"""SPEAK: give the reply, and put the turn in the transcript.

The model's own words are the reply as they are. An answer that was found without the model is put in its
voice, if there is one.
"""

from langgraph.graph import END
from langgraph.runtime import Runtime
from langgraph.types import Command

from kaiverse.base.life import ASLEEP
from kaiverse.base.transcript import ANONYMOUS, PERSON, Reply, Turn
from kaiverse.conversation.episodes import keep_episodes
from kaiverse.conversation.local_replier import Answer, route_of_parts
from kaiverse.conversation.prompt import build_prompt
from kaiverse.conversation.sections import Section, texts
from kaiverse.conversation.voice import Stream, keeps_to, names_and_numbers, spoken
from kaiverse.nodes.conversation.context import ConversationContext
from kaiverse.nodes.conversation.state import ConversationState, asked_in, response, stream_of
from kaiverse.planning.hand_offs import HAND_OFF

MAX_REWORDED = 1_500  # A longer result is a file or a passage, which the user wants as it is.


def speak(state: ConversationState, runtime: Runtime[ConversationContext]) -> Command[str]:
    context, run, stream = runtime.context, state["run"], stream_of(state)
    with context.deps.tally(state.get("user")) as usage:
        if run and (run.erased_user or (context.model_reads and run.planned_by != "custom")):
            answer, text = None, run.outcome
        else:
            answer = state["answer"] or context.replier.reply(
                asked_in(state), state["parts"], state["now"], run
            )
            text = _in_the_models_voice(context, state, answer, stream) or answer.text
    usage.add(state["usage"])
    usage.add(state["care_usage"])
    reply = Reply(
        text=stream.finish(text),
        route=route_of_parts(state["parts"]),
        tools_used=list(dict.fromkeys(step.tool for step in run.steps if step.tool)) if run else [],
        run=run,
        usage=usage,
    )
    if not (run and run.erased_user):  # Otherwise the user's name would be stored again.
        if not context.erased(run):  # A request to forget quotes what was just erased.
            _store(context, state, reply.model_copy(update={"text": text}), answer)
        context.life.acquaintance.count_message(
            context.name, state.get("user"), context.clock.now().timestamp()
        )
    if HAND_OFF in reply.tools_used and context.holder(state.get("user"), state.get("thread")) not in (
        context.name,
        PERSON,
    ):
        return Command(update={"passed_on": reply, "streamed": stream.sent}, goto="HAND-OFF")
    return Command(update=response(context.name, state, reply), goto=END)


def _in_the_models_voice(
    context: ConversationContext, state: ConversationState, answer: Answer, stream: Stream
) -> str:
    """Return the model's wording of an answer, or nothing if the answer must stand as it is."""
    model, asked, notes = context.model_client, asked_in(state), texts()["notes"]
    if model is None or answer.wording == "fixed" or len(answer.text) > MAX_REWORDED:
        return ""
    has_facts = answer.wording == "facts"
    checks, favoured = context.strict and has_facts, names_and_numbers(answer.text) if has_facts else []
    if checks:
        asked.message = texts()["reword"].format(message=asked.message, answer=answer.text)
    facts = [] if checks else [notes["done"].format(answer.text) if has_facts else notes["no_action"]]
    of_self = route_of_parts(state["parts"]) == "SELF"
    prompt = build_prompt(
        context, context.deps, asked, "self" if of_self else "speak", now=state["now"], facts=[Section(facts)]
    )
    context.summarise(asked.user, asked.thread, prompt)
    words = spoken(model, prompt.messages(context.deps, "words"), None if checks else stream, favoured)
    if checks and not keeps_to(words, answer.text, f"{context.name} {state['message']}", favoured):
        return ""
    return words


def _store(
    context: ConversationContext, state: ConversationState, reply: Reply, answer: Answer | None
) -> None:
    """A run has stored its turn already. That is complete if the reply is the run's own, with no `answer`."""
    user, thread, message = state.get("user"), state.get("thread"), state["message"]
    transcript = context.lattice.transcript(user, thread)
    turn = state["turn"] or Turn(id=transcript.next_id(), at=context.clock.now(), message=message)
    if answer:
        woken = state["now"].status in ASLEEP and any(part.label == "SELF" for part in state["parts"])
        data = {"topic": answer.topic, "at": answer.at, "woken": woken}
        context.lattice.provenance(user, thread).note("seen", answer.cells, turn.id)
        said = {"reply": reply.text, "route": reply.route, "data": data, "trusted": answer.trusted}
        transcript.put(turn.model_copy(update=said))
    if user and user != ANONYMOUS:  # Otherwise one visitor's words would be quoted to the next.
        agenda = context.deps.agenda if context.acts else None
        keep_episodes(context, message, user=user, thread=thread, turn=turn.id, run=reply.run, agenda=agenda)
