"""SPEAK: have the next speaker say its line, which all who are present hear."""

from collections.abc import Callable

from langgraph.runtime import Runtime

from kaiverse.base.runs import WAITING, Run
from kaiverse.conversation.prompt import Asked, Extras, build_prompt
from kaiverse.conversation.scenes import IN_VIEW, play_cue
from kaiverse.conversation.speakers import addressed_in
from kaiverse.conversation.voice import Stream, spoken
from kaiverse.conversation.wording import listed
from kaiverse.nodes.agent.context import reply_writer
from kaiverse.nodes.conversation.context import ConversationContext
from kaiverse.nodes.conversation.state import Request
from kaiverse.nodes.scene.state import SceneContext, SceneState
from kaiverse.storage.scenes import StoredLine

Send = Callable[[str], object] | None


def speak(state: SceneState, runtime: Runtime[SceneContext]) -> SceneState:
    scene, (name, *rest) = runtime.context, state["speakers"]
    context, writer = scene.context_of(name), reply_writer()
    send: Send = (lambda piece: writer({"speaker": name, "text": piece})) if state.get("stream") else None
    line = _answer(scene, context, state, send) if state["heard"] else _chat(scene, context, state, send)
    if not line.text:  # A person holds its thread.
        return {"speakers": rest}
    if (
        line.had_effect and state["heard"]
    ):  # One order must not be carried out by two who merely overheard it.
        addressed = addressed_in(
            state["heard"].text, [context.colleagues[it.lower()] for it in state["present"]]
        )
        rest = [it for it in rest if it in addressed]
    return {"speakers": rest, "lines": [*state["lines"], scene.store.add(line, state["present"]).public()]}


def _answer(scene: SceneContext, context: ConversationContext, state: SceneState, send: Send) -> StoredLine:
    heard, user = state["heard"], state.get("user")
    assert heard is not None
    request: Request = {"message": heard.text, "user": user, "thread": scene.thread, "speaker": heard.speaker}
    reply = scene.ask(
        context.name,
        request | {"context": state["situation"], "instructions": state.get("instructions")},
        send,
    )
    turns = context.lattice.transcript(user, scene.thread).recent(1)
    return StoredLine(
        scene=scene.id,
        speaker=context.name,
        text=reply.text,
        at=context.clock.now(),
        user=user,
        run=reply.run,
        trusted=all(it.trusted for it in turns),
        had_effect=_has_effect(context, reply.run),
    )


def _has_effect(context: ConversationContext, run: Run | None) -> bool:
    deps = context.deps
    called = [step.tool for step in run.steps if step.tool in deps.names and step.tool] if run else []
    return bool(run and run.status in WAITING) or not all(deps.tool(it).options.read_only for it in called)


def _chat(scene: SceneContext, context: ConversationContext, state: SceneState, send: Send) -> StoredLine:
    """Say a line to the other residents. It has no tools, and the model-free line gives it a subject."""
    earlier, stream = scene.store.heard(context.name, IN_VIEW, scene.id), Stream(send)
    others = [it for it in state["present"] if it != context.name]
    text = context.replier.small_talk(others, earlier)
    trusted = all(context.colleagues[it.lower()].trusted for it in state["present"])
    quotable = None
    if context.model_client:
        context.deps.meter.check_tokens(state.get("user"))
        asked = Asked(
            message=play_cue(listed(others), text),
            thread=scene.thread,
            extras=Extras(context=state["situation"] or ""),
        )
        prompt = build_prompt(context, context.deps, asked, "speak")
        with context.deps.tally(state.get("user")):
            text = spoken(context.model_client, prompt.messages(context.deps, "words"), stream) or text
        trusted, quotable = (
            trusted and not prompt.exposed,
            next((it.user for it in reversed(earlier) if it.user), None),
        )
    return StoredLine(
        scene=scene.id,
        speaker=context.name,
        text=stream.finish(text),
        at=context.clock.now(),
        user=quotable,
        trusted=trusted,
    )
