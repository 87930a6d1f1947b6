"""THINK: find the next call, or the reply.

With a model, the model answers in words, which end the run, or with calls. Each call is carried out as a
plan, and its result goes back to the model. Without one, a run has a single plan.
"""

from contextlib import nullcontext

from langgraph.runtime import Runtime

from kaiverse.base.errors import InputError
from kaiverse.base.runs import Run, Status
from kaiverse.base.transcript import Call
from kaiverse.conversation.acting import next_answer
from kaiverse.conversation.care import care_texts
from kaiverse.conversation.prompt import Asked, Prompt, build_prompt
from kaiverse.conversation.sections import texts
from kaiverse.conversation.voice import Stream, keeps_to
from kaiverse.language.model import ModelError, Usage
from kaiverse.language.text import checked
from kaiverse.nodes.agent.context import AgentContext, reply_writer
from kaiverse.nodes.agent.state import AgentState
from kaiverse.planning import recording
from kaiverse.planning.apprentice.example import DECLINE
from kaiverse.planning.deps import RUN_PLAN
from kaiverse.planning.model import calls as model_calls
from kaiverse.planning.opening import checked_thread, checked_user, opened, reopened
from kaiverse.planning.plan import Progress, Stop
from kaiverse.planning.planners import by_apprentice, next_stop, planned
from kaiverse.planning.trust import stands_in
from kaiverse.planning.waiting import drop_question

IDLE_ANSWERS = 3
"""After so many answers in a row whose calls could not be made, the model gets no more tries."""


def think(state: AgentState, runtime: Runtime[AgentContext]) -> AgentState:
    context, deps = runtime.context, runtime.context.deps
    with deps.model_client.tally() if deps.model_client else nullcontext(Usage()) as usage:
        if not state.get("again") and (
            early := _decision(state, context) or _cared_for(state, context, usage)
        ):
            return early | {"usage": usage, "prompt": None}
        before = state if state.get("again") else _begun(state, context)
        run, progress, stop = before["run"], before["progress"], before.get("stop")
        if progress.by_model:
            loop = _ModelLoop(context, state, run, before.get("prompt"))
            progress, stop, prompt = *loop.go_on(progress, stop), loop.prompt
        else:
            progress, stop, prompt = *next_stop(deps, progress, stop), None
    run = _brought_up_to_date(run, progress, usage)
    usage.add(before.get("usage", Usage()))
    if (progress.answers or progress.consent) and not state.get(
        "again"
    ):  # The record still shows the question.
        recording.save(deps, run, progress.but(call=None, waiting=None))
    return {"run": run, "progress": progress, "stop": stop, "prompt": prompt, "usage": usage}


class _ModelLoop:
    """Goes on until a plan wants a tool, or the run has its reply."""

    def __init__(self, context: AgentContext, state: AgentState, run: Run, prompt: Prompt | None) -> None:
        self._context, self._deps, self._state, self._run, self.prompt = (
            context,
            context.deps,
            state,
            run,
            prompt,
        )

    def go_on(self, progress: Progress, stop: Stop | None) -> tuple[Progress, Stop]:
        while True:
            if progress.plan:
                progress, stop = self._run_plan(progress, stop)
            elif progress.queued:
                progress = model_calls.with_next_call(self._deps, progress)
            else:
                progress, stop = self._ask(progress)
            if stop:
                return progress, stop

    def _run_plan(self, progress: Progress, stop: Stop | None) -> tuple[Progress, Stop | None]:
        progress, stop = next_stop(self._deps, progress, stop)
        if stop.kind == "call":
            return progress, stop
        assert progress.plan is not None
        by_apprentice, erased = (
            progress.plan.by == "apprentice",
            any(it.result.erased_user for it in progress.made),
        )
        progress = self._with_result(progress, stop)
        if stop.status == "needs_input":  # The plan called ask().
            return progress, Stop(kind="reply", status="needs_input", text=stop.text)
        plain = not progress.needs_words or (by_apprentice and self._context.apprentice_is_plain)
        ended_well = stop.kind == "end" or stop.status == "no_tool"
        if (
            erased
            or not self._deps.model_client
            or (ended_well and plain and (progress.fenced or by_apprentice))
        ):
            return progress, self._reply(progress, self._done(progress))
        return progress, None

    def _with_result(self, progress: Progress, stop: Stop) -> Progress:
        deps, call = self._deps, progress.call
        assert call is not None
        if not call.trusted_arguments and call.tool != RUN_PLAN and progress.new_calls:
            trusted = self._prompt(progress).messages(deps, "words", progress.calls, trusted_only=True)
            found = stands_in(deps, call, "\n".join(message["content"] for message in trusted))
            progress = progress.but(call=call.model_copy(update={"trusted_arguments": found}))
        return model_calls.with_result(deps, progress, stop, self._context.speech.prompt_chars // 3)

    def _ask(self, progress: Progress) -> tuple[Progress, Stop | None]:
        deps, prompt = self._deps, self._prompt(progress)
        exposed = prompt.exposed or not all(call.trusted for call in progress.calls)
        streams = self._state.get("stream") and not self._context.speech.strict
        stream = Stream(reply_writer() if streams else None, progress.streamed)
        try:
            answer, calls = next_answer(deps, prompt, progress, stream)
        except ModelError:
            return self._without_an_answer(progress.but(streamed=stream.sent, exposed=exposed))
        progress = progress.but(streamed=stream.sent)
        if not calls:
            return progress.but(exposed=exposed), self._reply(progress, self._voiced(progress, answer.text))
        if self._gets_no_further(progress, calls, fenced=not answer.calls):
            return progress.but(exposed=exposed), self._reply(progress, self._done(progress))
        return model_calls.with_answer(progress, answer, calls, exposed=exposed), None

    def _prompt(self, progress: Progress) -> Prompt:
        if self.prompt is None:
            asked = Asked(
                message=progress.message,
                user=progress.user,
                thread=progress.thread,
                turn=progress.turn,
                kind=progress.kind,
                instructions=self._state.get("instructions"),
                history=self._state.get("history"),
            )
            self.prompt = build_prompt(self._context.speech, self._deps, asked, "act")
        return self.prompt

    def _gets_no_further(self, progress: Progress, calls: list[Call], *, fenced: bool) -> bool:
        unclear_again = fenced and calls[0].status == "failed" and progress.fenced and progress.idle_answers
        return bool(
            unclear_again
            or progress.idle_answers >= IDLE_ANSWERS
            or any(call.status == "out_of_steps" for call in progress.calls)
            or all(model_calls.is_spent(self._deps, progress, call) for call in calls)
        )

    def _without_an_answer(self, progress: Progress) -> tuple[Progress, Stop | None]:
        """Nothing guesses a call in the model's place, but an apprentice that has earned trust goes on."""
        apprentice, guess, replies = self._context.apprentice, progress.guess, texts()["replies"]
        if apprentice and guess and guess.may_act and guess.label != DECLINE and not progress.calls:
            return by_apprentice(self._deps, apprentice, guess, progress), None
        progress = progress.but(guess=None)
        if (
            progress.calls and not progress.model_answers
        ):  # The apprentice served it, and only words are lacking.
            return progress, self._reply(progress, self._done(progress))
        text = "\n".join([*dict.fromkeys(progress.outcomes), replies["no_more"]])
        return progress, self._reply(progress, text if progress.outcomes else replies["no_answer"], "failed")

    def _voiced(self, progress: Progress, words: str) -> str:
        if not (self._context.speech.strict and progress.outcomes):
            return words
        results = "\n".join(call.result for call in progress.calls)
        return words if keeps_to(words, results, progress.request, []) else self._done(progress)

    def _done(self, progress: Progress) -> str:
        return "\n".join(dict.fromkeys(progress.outcomes)) or str(texts()["replies"]["no_call"])

    def _reply(self, progress: Progress, text: str, status: Status | None = None) -> Stop:
        has_steps = any(step.ok for step in self._run.steps)
        status = status or model_calls.status_after(self._deps, progress, has_steps)
        return Stop(kind="reply", status=status, text=text, value=progress.value)


def _begun(state: AgentState, context: AgentContext) -> AgentState:
    if due := state.get("fallen_due"):
        return {"run": due[0], "progress": due[1].but(max_steps=context.max_steps)}
    if "goal" not in state:
        raise InputError('The agent graph needs a "goal".')
    max_steps = state.get("max_steps")
    run, progress = opened(
        context.deps,
        state["goal"],
        message=state.get("whole_message"),
        user=state.get("user"),
        thread=state.get("thread"),
        max_steps=context.max_steps if max_steps is None else max_steps,
        self_filed=state.get("self_filed", False),
    )
    if not progress.plan:
        progress = planned(
            context.deps, context.apprentice, progress, instructed=bool(state.get("instructions"))
        )
    return {"run": run, "progress": progress}


def _decision(state: AgentState, context: AgentContext) -> AgentState | None:
    """An approval or a denial goes straight to SELECT, with the call that waited."""
    if not (decision := state.get("run_decision")):
        return None
    run, progress = reopened(context.deps, decision["run"], decision["step"])
    stop = Stop(kind="call", call=progress.waiting)
    return {"run": run, "progress": progress, "stop": stop, "approved": decision["approved"]}


def _cared_for(state: AgentState, context: AgentContext, usage: Usage) -> AgentState | None:
    """A goal that speaks of suicide or self-harm ends at once, with no plan and without its words."""
    # The conversation graph has checked its whole message already.
    if "goal" not in state or state.get("self_filed") or state.get("whole_message"):
        return None
    if not (whose := context.care.concern(checked(state["goal"], "goal"))):
        return None
    user, thread = checked_user(state.get("user")), checked_thread(state.get("thread"))
    drop_question(context.deps, user, thread)
    context.care.tell_owner()
    goal = care_texts()["withheld"]
    run, progress = opened(context.deps, goal, message=None, user=user, thread=thread, max_steps=1)
    stop = Stop(kind="halt", status="refused", text=context.care.reply(whose))
    return {"run": run.model_copy(update={"model_calls": usage.calls}), "progress": progress, "stop": stop}


def _brought_up_to_date(run: Run, progress: Progress, usage: Usage) -> Run:
    changes: dict[str, object] = {"model_calls": run.model_calls + usage.calls}
    if progress.by_model:
        plans = [*progress.plans, *([progress.plan.code] if progress.plan else [])]
        alone = plans and not progress.model_answers
        changes |= {"plan": "\n".join(plans), "planned_by": "apprentice" if alone else "model"}
    elif progress.plan:
        changes |= {"plan": progress.plan.code, "planned_by": progress.plan.by}
    return run.model_copy(update=changes)
