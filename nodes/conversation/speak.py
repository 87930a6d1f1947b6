"""SPEAK: give the reply, and put the turn in the transcript.

The model's own words are the reply as they are. Otherwise the answers to the message's parts are joined,
and a model that does not plan may put them in its voice.
"""

from collections.abc import Mapping
from contextlib import nullcontext
from functools import reduce
from typing import Any

from langgraph.runtime import Runtime

from kaiverse.base.life import ASLEEP
from kaiverse.base.transcript import ANONYMOUS, Reply, Turn, Usage
from kaiverse.conversation.own_life import is_woken
from kaiverse.conversation.prompt import build_prompt
from kaiverse.conversation.sections import Section, texts
from kaiverse.conversation.voice import Stream, keeps_to, names_and_numbers, spoken
from kaiverse.nodes.conversation.context import ConversationContext
from kaiverse.nodes.conversation.episodes import keep_episodes, with_episodes
from kaiverse.nodes.conversation.state import ConversationState, asked_in, response, stream_of
from kaiverse.speech.answers.outcomes import world_answer
from kaiverse.speech.parts import Answer, Part

MAX_REWORDED = 1_500  # A longer result is a file or a passage, which the user wants as it is.


def speak(state: ConversationState, runtime: Runtime[ConversationContext]) -> dict[str, Any]:
    context, run, user = runtime.context, state.get("run"), state.get("user")
    stream, data = stream_of(state), dict[str, Any]()
    with context.model_client.tally() if context.model_client else nullcontext(Usage()) as usage:
        if run and (run.erased_user or (context.model_reads and run.planned_by != "custom")):
            text = run.outcome
        else:
            text, data = _from_answers(context, state, stream)
    usage.add(state["usage"])
    usage.add(state["care_usage"])
    reply = Reply(
        text=stream.finish(text),
        route="WORLD" if any(part.label == "WORLD" for part in state["parts"]) else "SELF",
        tools_used=list(dict.fromkeys(step.tool for step in run.steps if step.tool)) if run else [],
        run=run,
        usage=usage,
    )
    if not (run and run.erased_user):  # Or the user's name would be stored again.
        if not context.erased(run):  # The request quotes what was just erased.
            _keep(context, state, reply, text, data)
        context.life.acquaintance.count_message(context.name, user, context.clock.now().timestamp())
    return response(context.name, state, reply)


def _keep(
    context: ConversationContext, state: ConversationState, reply: Reply, text: str, data: dict[str, Any]
) -> None:
    user, thread, turn = state.get("user"), state.get("thread"), state.get("turn")
    if turn is None or data:
        transcript, trusted = context.lattice.transcript(user, thread), data.pop("trusted")
        turn = turn or Turn(id=transcript.next_id(), at=context.clock.now(), message=state["message"])
        said = {"reply": text, "route": reply.route, "data": data, "trusted": trusted}
        context.lattice.provenance(user, thread).note("seen", data.pop("cells"), turn.id)
        transcript.put(turn.model_copy(update=said))
    if user and user != ANONYMOUS:  # Or one visitor's words would be quoted to the next.
        keep_episodes(context, user, thread, state["message"], reply.run, turn.id)


def _from_answers(
    context: ConversationContext, state: ConversationState, stream: Stream
) -> tuple[str, dict[str, Any]]:
    """The reply, and what a follow-up needs to know of this turn."""
    run, own = state.get("run"), dict(state["own_answers"])
    if run and run.done and _is_told_as_it_is(context, state):
        own |= {part: Answer(run.outcome, wording="fixed") for part in state["parts"] if part.is_goal}
    answers = {
        part: own.get(part) or world_answer(context, part, run, state["last_run"]) for part in state["parts"]
    }
    answers = {part: with_episodes(context, state, part, answer) for part, answer in answers.items()}
    part, answer = list(answers.items())[-1]
    last = {"text": part.text, "label": part.label, "topic": part.topic, "about": part.about, "at": answer.at}
    of_self = any(it.label == "SELF" for it in answers)
    data = {
        "part": None if part.node else last,
        "woken": of_self and state["now"].status in ASLEEP,
        "trusted": all(it.trusted for it in answers.values()),
        "cells": [cell for it in answers.values() for cell in it.cells],
    }
    return _worded(context, state, answers, stream), data


def _is_told_as_it_is(context: ConversationContext, state: ConversationState) -> bool:
    """A model's wording might lose when a job falls due, or in which time zone."""
    run = state["run"]
    assert run is not None
    scheduled = any(step.tool in context.deps.timekeeping for step in run.steps)
    return scheduled or (run.planned_by == "apprentice" and context.apprentice_is_plain)


def _worded(
    context: ConversationContext, state: ConversationState, answers: Mapping[Part, Answer], stream: Stream
) -> str:
    listed = list(answers.items())
    plain = {
        part: answer.text
        for at, (part, answer) in enumerate(listed, 1)
        if not (answer.keep and answer.verdict is None and any(_covers(it, answer) for _, it in listed[at:]))
    }
    first = next((part for part in plain if part.label == "SELF"), None)
    if first and answers[first].wording != "model" and _wakes(context, state):
        plain[first] = f"{context.voice('sleep.woken')} {plain[first]}"
    free = {
        part: answers[part]
        for part in plain
        if context.model_client
        and answers[part].wording not in ("fixed", "model")
        and len(plain[part]) <= MAX_REWORDED
    }
    if not free:
        return _joined([*plain.values()])
    true, apart = _joined([plain[part] for part in free]), [part for part in plain if part not in free]
    words = _in_its_voice(context, state, free, true, apart, None if apart else stream) or true
    first_free = next(iter(free))
    return _joined(
        [words if part is first_free else plain[part] for part in plain if part in (first_free, *apart)]
    )


def _in_its_voice(
    context: ConversationContext,
    state: ConversationState,
    answers: Mapping[Part, Answer],
    true: str,
    apart: list[Part],
    stream: Stream | None,
) -> str:
    """The model's wording of answers that were found without it, or nothing if it has none that may stand."""
    assert context.model_client is not None
    notes, asked = texts()["notes"], asked_in(state)
    settled = [answer.text for answer in answers.values() if answer.wording != "open"]
    facts = [notes["apart"].format(part.text) for part in apart]
    if context.strict and settled:
        asked.message = texts()["reword"].format(message=asked.message, answer=true)
    else:
        facts.append(notes["done"].format(" ".join(settled)) if settled else notes["no_action"])
    purpose: Any = "self" if all(part.label == "SELF" for part in state["parts"]) else "speak"
    prompt = build_prompt(context, context.deps, asked, purpose, now=state["now"], facts=[Section(facts)])
    context.summarise(asked.user, asked.thread, prompt)
    messages, favoured = prompt.messages(context.deps, "words"), names_and_numbers(*settled)
    if not (context.strict and settled):
        return spoken(context.model_client, messages, stream, favoured)
    words = spoken(context.model_client, messages, None, favoured)
    return words if keeps_to(words, true, f"{context.name} {state['message']}", favoured) else ""


def _joined(texts: list[str]) -> str:
    return reduce(
        lambda text, more: text + (" " if text.endswith((".", "!", "?", "”", '"')) else "\n") + more, texts
    )


def _wakes(context: ConversationContext, state: ConversationState) -> bool:
    """Whether to open as one just woken: once in a talk, and not when the answer says so itself."""
    if state["now"].status not in ASLEEP or any(
        part.topic in ("sleep", "farewell") for part in state["parts"]
    ):
        return False
    turns = context.lattice.transcript(state.get("user"), state.get("thread")).recent(50)
    return is_woken(context, state["now"], turns)


def _covers(later: Answer, earlier: Answer) -> bool:
    """Whether one answer says all of another, as the answer to "and why?" does."""
    return later.wording == "state" and all(fact in later.text for fact in earlier.keep)
