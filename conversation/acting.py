"""Put one round of a run to the model: the prompt, its calls so far, and the tools."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from kaiverse.base.transcript import Call
from kaiverse.conversation.prompt import Prompt
from kaiverse.conversation.voice import Stream, names_and_numbers
from kaiverse.language.model import ModelAnswer, ModelError, NoToolCallingError
from kaiverse.learning.advice import without_invented_values
from kaiverse.planning.deps import PlanningDeps, prompts
from kaiverse.planning.model.blocks import may_begin_plan
from kaiverse.planning.model.calls import calls_in, may_begin_call, plan_functions, shape_of
from kaiverse.planning.model.functions import functions
from kaiverse.planning.offers import why_no_order
from kaiverse.planning.plan import PlannedCall, Progress


def next_answer(
    deps: PlanningDeps, prompt: Prompt, progress: Progress, stream: Stream
) -> tuple[ModelAnswer, list[Call]]:
    """The model's answer and the calls in it. Words stream as they come, but a call or a plan never does."""
    held: list[str] = []
    names = plan_functions(deps, progress.user) if stream.send else []

    def on_text(sentence: str) -> None:
        if held or may_begin_call(sentence) or may_begin_plan(sentence, names):
            held.append(sentence)
        else:
            stream(sentence)

    stream.new_paragraph()
    answer = _ask(deps, prompt, progress, progress.calls, on_text if stream.send else None)
    if not (calls := _calls_of(deps, prompt, progress, answer)):
        stream("".join(held))
    return _looking_first(deps, prompt, progress, answer, calls)


def _calls_of(deps: PlanningDeps, prompt: Prompt, progress: Progress, answer: ModelAnswer) -> list[Call]:
    calls = calls_in(deps, progress.user, answer)
    talk = prompt.known_text(progress.calls) if calls else ""
    return [without_invented_values(deps, it, progress.user, progress.message, talk) for it in calls]


def _looking_first(
    deps: PlanningDeps, prompt: Prompt, progress: Progress, answer: ModelAnswer, calls: list[Call]
) -> tuple[ModelAnswer, list[Call]]:
    """A model that skips a condition gets one chance to look it up. Otherwise SELECT asks the user."""
    made = (PlannedCall(tool=it.tool, arguments=it.arguments) for it in calls if it.tool in deps.names)
    if not any(why_no_order(deps, progress, call) == "condition" for call in made):
        return answer, calls
    if looks := _look_ups(deps, calls):
        return answer, looks
    if any(deps.tool(name).options.read_only and not deps.tool(name).built_in for name in prompt.tools):
        untested = {"answer": progress.model_answers + 1, "result": prompts()["results"]["untested"]}
        held_back = [call.model_copy(update=untested) for call in calls]
        progress = progress.but(
            provider_data=progress.provider_data | {held_back[0].answer: answer.provider_data}
        )
        with suppress(ModelError):
            second = _ask(deps, prompt, progress, [*progress.calls, *held_back], None)
            if looks := _look_ups(deps, calls_in(deps, progress.user, second)):
                return second, looks
    return answer, calls


def _look_ups(deps: PlanningDeps, calls: list[Call]) -> list[Call]:
    return [call for call in calls if call.tool in deps.names and deps.tool(call.tool).options.read_only]


def expected_calls(deps: PlanningDeps, prompt: Prompt, progress: Progress) -> list[str]:
    """Ask again with only trusted text in view, and give the shapes of the calls that this leads to."""
    assert progress.call is not None
    before = [call for call in progress.calls if call.answer < progress.call.answer]
    with suppress(ModelError):
        answer = _ask(deps, prompt, progress, before, None, trusted_only=True)
        return [
            shape_of(deps, call.tool, call.arguments) for call in _calls_of(deps, prompt, progress, answer)
        ]
    return []


def _ask(
    deps: PlanningDeps,
    prompt: Prompt,
    progress: Progress,
    calls: Sequence[Call],
    on_text: Callable[[str], None] | None,
    *,
    trusted_only: bool = False,
) -> ModelAnswer:
    assert deps.model_client is not None
    favoured = [] if trusted_only else names_and_numbers(*progress.outcomes[-1:])
    if deps.model_client.calls_tools:
        with suppress(NoToolCallingError):
            messages = prompt.messages(
                deps, "calls", calls, progress.provider_data, trusted_only=trusted_only
            )
            return deps.model_client.answer(
                messages, functions(deps, prompt.tools), on_text=on_text, favoured=favoured
            )
    messages = prompt.messages(deps, "blocks", calls, trusted_only=trusted_only)
    return deps.model_client.answer(messages, on_text=on_text, favoured=favoured)
