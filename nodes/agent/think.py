"""THINK: open a run or take one up, and find its next call or its reply."""

import json
from contextlib import suppress
from typing import Any

from langgraph.runtime import Runtime

from kaiverse.base.errors import InputError
from kaiverse.base.runs import Run, Status
from kaiverse.base.transcript import Call, Usage
from kaiverse.conversation.acting import next_answer
from kaiverse.conversation.care import care_texts
from kaiverse.conversation.prompt import Asked, Extras, Prompt, build_prompt
from kaiverse.conversation.sections import texts
from kaiverse.conversation.voice import Stream, keeps_to
from kaiverse.language.model import ModelError
from kaiverse.language.text import checked
from kaiverse.learning.examples import DECLINE
from kaiverse.nodes.agent.context import AgentContext, output_check, reply_writer
from kaiverse.nodes.agent.state import AgentState
from kaiverse.planning import recording
from kaiverse.planning.deps import RUN_PLAN, prompts
from kaiverse.planning.model import calls as model_calls
from kaiverse.planning.opening import checked_thread, checked_user, load_for_approval, open_run
from kaiverse.planning.output import value_in
from kaiverse.planning.plan import Progress, Stop
from kaiverse.planning.planners import by_apprentice, next_stop, planned
from kaiverse.planning.trust import appears_in_trusted_text
from kaiverse.planning.waiting import drop_question

MAX_IDLE_ANSWERS = 3
"""After this many answers in a row whose calls could not be made, the model gets no more tries."""


def think(state: AgentState, runtime: Runtime[AgentContext]) -> AgentState:
    context, deps = runtime.context, runtime.context.deps
    is_first_pass = not state.get("again")
    if is_first_pass and not state.get("whole_message"):
        state = state | {"extras": Extras.given_in(state)}
    with deps.tally(_user_of(state)) as usage:
        if is_first_pass:
            if early := _resume_for_decision(state, context) or _stop_for_crisis(state, context, usage):
                return early | {"usage": usage, "prompt": None, "extras": state["extras"]}
            run, progress = _begin(state, context)
            stop, prompt = None, None
        else:
            run, progress, stop, prompt = state["run"], state["progress"], state["stop"], state.get("prompt")

        if progress.by_model:
            loop = _ModelLoop(context, state, run, prompt)
            progress, stop = loop.next_stop(progress, stop)
            prompt = loop.prompt
        else:
            progress, stop = next_stop(deps, progress, stop)

    run = _with_plan_and_calls(run, progress, usage)
    if not is_first_pass:
        usage.add(state["usage"])
    elif progress.answers or progress.consent:  # The stored run still shows the question that was answered.
        recording.save(deps, run, progress.but(call=None, waiting=None))
    return {
        "run": run,
        "progress": progress,
        "stop": stop,
        "prompt": prompt,
        "usage": usage,
        "extras": state["extras"],
    }


def _user_of(state: AgentState) -> str | None:
    return state["progress"].user if state.get("again") else checked_user(state.get("user"))


def _resume_for_decision(state: AgentState, context: AgentContext) -> AgentState | None:
    """Send an approval or a denial straight to SELECT, with the call that waited."""
    if not (decision := state.get("run_decision")):
        return None
    run, progress = load_for_approval(context.deps, decision["run"], decision["step"])
    stop = Stop(kind="call", call=progress.waiting)
    return {"run": run, "progress": progress, "stop": stop, "approved": decision["approved"]}


def _stop_for_crisis(state: AgentState, context: AgentContext, usage: Usage) -> AgentState | None:
    """Apply the limits. End a goal that speaks of suicide or self-harm at once, without storing its words."""
    # The conversation graph has checked its whole message already.
    if "goal" not in state or state.get("self_filed") or state.get("whole_message"):
        return None
    user, thread = checked_user(state.get("user")), checked_thread(state.get("thread"))
    whose, _ = context.care.admit(context.deps.meter, checked(state["goal"], "goal"), user)
    if not whose:
        return None
    drop_question(context.deps, user, thread)
    context.care.tell_owner()
    goal = care_texts()["withheld"]
    run, progress = open_run(context.deps, goal, message=None, user=user, thread=thread, max_steps=1)
    stop = Stop(kind="halt", status="refused", text=context.care.reply(whose))
    return {"run": run.model_copy(update={"model_calls": usage.calls}), "progress": progress, "stop": stop}


def _begin(state: AgentState, context: AgentContext) -> tuple[Run, Progress]:
    """Start a run, or take up the one whose question the goal answers, and choose who plans it."""
    if due := state.get("fallen_due"):
        return due[0], due[1].but(max_steps=context.max_steps)
    if "goal" not in state:
        raise InputError('The agent graph needs a "goal".')
    max_steps = state.get("max_steps")
    run, progress = open_run(
        context.deps,
        state["goal"],
        message=state.get("whole_message"),
        user=state.get("user"),
        thread=state.get("thread"),
        max_steps=context.max_steps if max_steps is None else max_steps,
        self_filed=state.get("self_filed", False),
    )
    extras = state["extras"]
    if extras.output is not None:
        progress = progress.but(output=extras.output, needs_words=True)
    if not progress.plan:
        # Only the model can take in what came beside the message.
        apprentice = (
            None if context.deps.model_plans and (extras.context or extras.images) else context.apprentice
        )
        progress = planned(context.deps, apprentice, progress, instructed=bool(state.get("instructions")))
    return run, progress


def _with_plan_and_calls(run: Run, progress: Progress, usage: Usage) -> Run:
    """Bring the public record up to date with the plan, its author and the number of model calls."""
    changes: dict[str, object] = {"model_calls": run.model_calls + usage.calls}
    if progress.by_model:
        plans = [*progress.plans, *([progress.plan.code] if progress.plan else [])]
        alone = plans and not progress.model_answers
        changes |= {"plan": "\n".join(plans), "planned_by": "apprentice" if alone else "model"}
    elif progress.plan:
        changes |= {"plan": progress.plan.code, "planned_by": progress.plan.by}
    return run.model_copy(update=changes)


class _ModelLoop:
    """Asks the model and runs its calls as plans, until a plan wants a tool or the model has replied."""

    def __init__(self, context: AgentContext, state: AgentState, run: Run, prompt: Prompt | None) -> None:
        self._context, self._deps = context, context.deps
        self._state, self._run = state, run
        self.prompt = prompt

    def next_stop(self, progress: Progress, stop: Stop | None) -> tuple[Progress, Stop]:
        while True:
            if progress.plan:
                progress, stop = self._run_plan(progress, stop)
            elif progress.queued:  # The model's last answer holds another call.
                progress = model_calls.with_next_call(self._deps, progress)
            else:
                progress, stop = self._ask_model(progress)
            if stop:
                return progress, stop

    def _ask_model(self, progress: Progress) -> tuple[Progress, Stop | None]:
        """Get one answer. Words are the reply, and calls are queued."""
        prompt = self._built_prompt(progress)
        progress = progress.but(lessons=prompt.lessons)
        exposed = prompt.exposed or not all(call.trusted for call in progress.calls)
        streams = self._state.get("stream") and not self._context.resident.strict and progress.output is None
        stream = Stream(reply_writer() if streams else None, progress.streamed)
        try:
            answer, calls = next_answer(self._deps, prompt, progress, stream)
        except ModelError:
            return self._after_model_failure(progress.but(streamed=stream.sent, exposed=exposed))
        progress = progress.but(streamed=stream.sent, exposed=exposed)
        if not calls and progress.output is not None:
            return progress, self._fitting_reply(progress, progress.output, answer.text)
        if not calls:
            return progress, self._reply(progress, self._checked_words(progress, answer.text))
        if self._is_stuck(progress, calls, fenced=not answer.calls):
            return progress, self._reply(progress, _outcomes_in_words(progress))
        return model_calls.with_answer(progress, answer, calls), None

    def _run_plan(self, progress: Progress, stop: Stop | None) -> tuple[Progress, Stop | None]:
        """Run the current plan. Return no stop if it is over and the model should read its result."""
        progress, stop = next_stop(self._deps, progress, stop)
        if stop.kind == "call":
            return progress, stop
        assert progress.plan is not None
        is_apprentices = progress.plan.by == "apprentice"
        erased_user = any(call.result.erased_user for call in progress.made)
        ends_turn = any(call.result.ends_turn for call in progress.new_calls)
        progress = self._with_result(progress, stop)
        if ends_turn:
            reply = self._reply(progress, _outcomes_in_words(progress))
            return progress, reply.model_copy(update={"in_own_words": True})
        if stop.status == "needs_input":  # The plan called ask().
            return progress, Stop(kind="reply", status="needs_input", text=stop.text)

        # A plan that was written to serve the whole goal needs no further model call, unless words are due.
        served = (stop.kind == "end" or stop.status == "no_tool") and (progress.fenced or is_apprentices)
        needs_words = progress.needs_words and not (is_apprentices and self._context.apprentice_is_plain)
        if erased_user or not self._deps.model_client or (served and not needs_words):
            return progress, self._reply(progress, _outcomes_in_words(progress))
        return progress, None

    def _with_result(self, progress: Progress, stop: Stop) -> Progress:
        """Store the plan's result in its call, and note whether the arguments can be trusted after all."""
        deps, call = self._deps, progress.call
        assert call is not None
        if not call.trusted_arguments and call.tool != RUN_PLAN and progress.new_calls:
            messages = self._built_prompt(progress).messages(deps, "words", progress.calls, trusted_only=True)
            trusted = appears_in_trusted_text(deps, call, "\n".join(it["content"] for it in messages))
            progress = progress.but(call=call.model_copy(update={"trusted_arguments": trusted}))
        return model_calls.with_result(deps, progress, stop, self._context.resident.prompt_chars // 3)

    def _built_prompt(self, progress: Progress) -> Prompt:
        if self.prompt is None:
            asked = Asked(
                message=progress.message,
                user=progress.user,
                thread=progress.thread,
                turn=progress.turn,
                kind=progress.kind,
                instructions=self._state.get("instructions"),
                history=self._state.get("history"),
                extras=self._state["extras"].model_copy(update={"output": progress.output}),
            )
            self.prompt = build_prompt(self._context.resident, self._deps, asked, "act")
        return self.prompt

    def _is_stuck(self, progress: Progress, calls: list[Call], *, fenced: bool) -> bool:
        """Whether the model is out of steps or tries, or only repeats calls that it has made."""
        unclear_again = fenced and calls[0].status == "failed" and progress.fenced and progress.idle_answers
        return bool(
            unclear_again
            or progress.idle_answers >= MAX_IDLE_ANSWERS
            or any(call.status == "out_of_steps" for call in progress.calls)
            or all(model_calls.is_repeat(self._deps, progress, call) for call in calls)
        )

    def _after_model_failure(self, progress: Progress) -> tuple[Progress, Stop | None]:
        """Tell the user. Only an apprentice that has earned trust may make a call in the model's place."""
        apprentice, guess, replies = self._context.apprentice, progress.guess, texts()["replies"]
        if apprentice and guess and guess.may_act and guess.label != DECLINE and not progress.calls:
            return by_apprentice(self._deps, apprentice, guess, progress), None
        progress = progress.but(guess=None)
        if progress.calls and not progress.model_answers:  # The apprentice served it. Only words are lacking.
            return progress, self._reply(progress, _outcomes_in_words(progress))
        text = "\n".join([*dict.fromkeys(progress.outcomes), replies["no_more"]])
        return progress, self._reply(progress, text if progress.outcomes else replies["no_answer"], "failed")

    def _fitting_reply(self, progress: Progress, schema: dict[str, Any], words: str) -> Stop:
        """Make a reply of words that must be JSON of this schema. A wrong answer gets one more try."""
        deps, said = self._deps, prompts()["output"]
        assert deps.model_client is not None
        for is_last in (False, True):
            try:
                value = value_in(words, schema, output_check())
            except ValueError as error:
                fault = str(error)
            else:
                status = self._reply(progress, "").status
                text = json.dumps(value, ensure_ascii=False)
                return Stop(
                    kind="reply", status="done" if status == "no_tool" else status, text=text, value=value
                )
            messages = self._built_prompt(progress).messages(deps, "words", progress.calls)
            messages += [
                {"role": "assistant", "content": words},
                {"role": "user", "content": said["again"].format(fault)},
            ]
            with suppress(ModelError):
                words = words if is_last else deps.model_client.answer(messages).text
        return Stop(kind="reply", status="failed", text=said["failed"].format(fault))

    def _checked_words(self, progress: Progress, words: str) -> str:
        """With `voice="strict"`, use the plain outcomes if the model has added a name or a number."""
        if not (self._context.resident.strict and progress.outcomes):
            return words
        results = "\n".join(call.result for call in progress.calls)
        return words if keeps_to(words, results, progress.request, []) else _outcomes_in_words(progress)

    def _reply(self, progress: Progress, text: str, status: Status | None = None) -> Stop:
        has_steps = any(step.ok for step in self._run.steps)
        status = status or model_calls.status_after(self._deps, progress, has_steps)
        return Stop(kind="reply", status=status, text=text, value=progress.value)


def _outcomes_in_words(progress: Progress) -> str:
    """The reply when the model gives none: what came of each plan."""
    return "\n".join(dict.fromkeys(progress.outcomes)) or str(texts()["replies"]["no_call"])
