"""Which arguments and results may hold a stranger's text."""

import json
from collections.abc import Iterator, Sequence
from secrets import token_hex
from typing import Any

from kaiverse.base.runs import AgentStep
from kaiverse.base.transcript import Call
from kaiverse.planning.kit import Kit
from kaiverse.planning.plan import MadeCall, Progress


def call_id() -> str:
    """Nine letters and digits, which is the only form that every provider takes."""
    return token_hex(5)[:9]


def texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from texts_in([*value, *value.values()])
    elif isinstance(value, list):
        yield from (text for item in value for text in texts_in(item))
    elif isinstance(value, str):
        yield value


def is_trusted(kit: Kit, call: MadeCall) -> bool:
    """Whether a call's result is. That of `interpret`, which is no tool, never is."""
    return call.tool in kit.names and kit.tool(call.tool).options.trusted and not call.result.untrusted


def has_trusted_arguments(kit: Kit, progress: Progress) -> bool:
    """Whether no stranger's text can have reached the plan's next call."""
    written = progress.call.trusted_arguments if progress.call else not progress.exposed
    return written and progress.last is None and all(is_trusted(kit, call) for call in progress.made)


def stands_in(kit: Kit, call: Call, trusted_text: str) -> bool:
    """Whether each text in the arguments is found in trusted text, so that they can carry no order."""
    schema = json.dumps(kit.tool(call.tool).schema, default=str) if call.tool in kit.names else ""
    known = f"{trusted_text}\n{schema}".casefold()
    return all(
        text.casefold() in known or not any(map(str.isalpha, text)) for text in texts_in(call.arguments)
    )


def calls_of(kit: Kit, steps: Sequence[AgentStep], *, trusted: bool) -> list[Call]:
    """The steps of a plan that no model led, as a transcript has them. Each may use the results before it."""
    calls = []
    for at, step in enumerate(it for it in steps if it.tool):
        assert step.tool is not None
        tool = kit.tool(step.tool) if step.tool in kit.names else None
        call = Call(id=call_id(), tool=step.tool, arguments=step.input, result=step.observation, answer=at)
        call.status = "ok" if step.ok else "failed" if step.observation else "running"
        call.trusted_arguments = trusted
        # A step does not tell whether a built-in look-up gave back something untrusted.
        recalls = (
            tool is not None and tool.built_in and (tool.options.retrieval or tool.name in kit.timekeeping)
        )
        call.trusted = trusted = trusted and tool is not None and tool.options.trusted and not recalls
        calls.append(call)
    return calls
