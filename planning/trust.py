"""Work out which arguments and results are trusted, which means that no stranger's text reached them."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from kaiverse.base.runs import AgentStep
from kaiverse.base.transcript import Call, new_call_id
from kaiverse.planning.deps import PlanningDeps
from kaiverse.planning.plan import MadeCall, Progress


def texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from texts_in([*value, *value.values()])
    elif isinstance(value, list):
        yield from (text for item in value for text in texts_in(item))
    elif isinstance(value, str):
        yield value


def is_trusted(deps: PlanningDeps, call: MadeCall) -> bool:
    """Whether a call's result is trusted. The result of `interpret`, which is not a tool, never is."""
    return call.tool in deps.names and deps.tool(call.tool).options.trusted and not call.result.untrusted


def has_trusted_arguments(deps: PlanningDeps, progress: Progress) -> bool:
    """Whether no stranger's text can have reached the plan's next call."""
    written = progress.call.trusted_arguments if progress.call else not progress.exposed
    return written and progress.last is None and all(is_trusted(deps, call) for call in progress.made)


def appears_in_trusted_text(deps: PlanningDeps, call: Call, trusted_text: str) -> bool:
    """Whether each text in the arguments is found in trusted text, so that they can carry no order."""
    schema = json.dumps(deps.tool(call.tool).schema, default=str) if call.tool in deps.names else ""
    known = f"{trusted_text}\n{schema}".casefold()
    return all(
        text.casefold() in known or not any(map(str.isalpha, text)) for text in texts_in(call.arguments)
    )


def calls_of(deps: PlanningDeps, steps: Sequence[AgentStep], *, trusted: bool) -> list[Call]:
    """Turn the steps of a model-free plan into a transcript's calls. Distrust passes on to later steps."""
    calls = []
    for at, step in enumerate(it for it in steps if it.tool):
        assert step.tool is not None
        tool = deps.tool(step.tool) if step.tool in deps.names else None
        call = Call(
            id=new_call_id(), tool=step.tool, arguments=step.input, result=step.observation, answer=at
        )
        call.status = "ok" if step.ok else "failed" if step.observation else "running"
        call.trusted_arguments = trusted
        # A step does not tell whether a built-in look-up gave back something untrusted.
        recalls = tool and tool.built_in and (tool.options.retrieval or tool.name in deps.unranked)
        call.trusted = trusted = trusted and tool is not None and tool.options.trusted and not recalls
        calls.append(call)
    return calls
