"""Write intents as a program, one to a line. What a user said is only ever a literal in it."""

import keyword
import re
from typing import Any

from kaiverse.base.runs import PlannedBy
from kaiverse.planning.deps import LAST, PlanningDeps
from kaiverse.planning.plan import Intent, Plan
from kaiverse.tools.describing import call_in_words, question_for
from kaiverse.tools.schema import Schema, plain
from kaiverse.tools.tool import Arguments, Tool

LAST_TURN = 999
"""Stands in the place of a line's index, for the result of the user's last turn."""
STAND_IN = re.compile(r'"?earlierresult(?P<text>\d+)"?|\b9137(?P<numbers>\d{3})\b(?:, 9137(?P=numbers))?')


def text_stand_in(index: int) -> str:
    """Return a word that a planner can place in an argument, and that the code then swaps for a result."""
    return f"earlierresult{index}"


def number_stand_in(index: int) -> int:
    """Return a number that is swapped in the same way for the numbers in a result."""
    return 9_137_000 + index


def variable(index: int) -> str:
    return LAST if index == LAST_TURN else f"result{index + 1}"


def written(deps: PlanningDeps, intents: list[Intent], by: PlannedBy) -> Plan:
    lines = [_line(deps, intent, intents) for intent in intents]
    named = [f"{variable(at)} = {line}" for at, line in enumerate(lines[:-1])]
    return Plan(code="\n".join([*named, *lines[-1:]]), by=by, intents=intents)


def _line(deps: PlanningDeps, intent: Intent, intents: list[Intent]) -> str:
    if intent.refusal or intent.tool not in deps.names:
        return f"decline(reason={intent.refusal or f'I have no tool that fits this: {intent.text}'!r})"
    assert intent.tool is not None
    tool = deps.tool(intent.tool)
    if intent.missing:
        return f"ask(question={intent.question or question_for(tool, intent.missing)!r})"
    if intent.doubt and not intent.confirmed:
        return f"ask(question={intent.question or _offer(tool, intent)!r})"
    writer = _Writer({at: _source(at, intents) for at in intent.uses}, tool.schema, intent.column)
    fields = tool.schema.get("properties", {})
    values = {name: writer.value(it, fields.get(name)) for name, it in intent.arguments.items()}
    return _call(deps.names[intent.tool], values | intent.carried)


def call_code(name: str, arguments: Arguments) -> str:
    return _call(name, {key: repr(value) for key, value in arguments.items()})


def _call(name: str, values: dict[str, str]) -> str:
    listed = [
        f"{key}={code}" if key.isidentifier() and not keyword.iskeyword(key) else f"**{{{key!r}: {code}}}"
        for key, code in values.items()
    ]
    return f"{name}({', '.join(listed)})"


def _offer(tool: Tool, intent: Intent) -> str:
    def shown(value: Any) -> Any:
        return (
            STAND_IN.sub("that result", str(value)) if intent.uses and STAND_IN.search(str(value)) else value
        )

    arguments = {name: shown(it) for name, it in intent.arguments.items()} | dict.fromkeys(
        intent.carried, "that one"
    )
    return f"Shall I {call_in_words(tool, arguments)}? {intent.doubt} Say yes, and I will."


def _source(index: int, intents: list[Intent]) -> str:
    """What an error calls that result."""
    return (
        "the last result" if index == LAST_TURN else str(intents[index].arguments.get("path", "that result"))
    )


class _Writer:
    def __init__(self, sources: dict[int, str], schema: Schema, column: str) -> None:
        self._sources, self._schema = sources, schema
        self._column = f", column={column!r}" if column else ""

    def value(self, value: Any, node: Any) -> str:
        field = plain(node, self._schema)
        if isinstance(value, dict):
            inner = field.get("properties", {})
            return (
                f"{{{', '.join(f'{key!r}: {self.value(it, inner.get(key))}' for key, it in value.items())}}}"
            )
        if isinstance(value, list):
            return f"[{', '.join(self.value(item, field.get('items')) for item in value)}]"
        for at, source in self._sources.items():
            if value == number_stand_in(at):
                return f"as_number({variable(at)}, {source!r}{self._column})"
        return self._text(value) if isinstance(value, str) else repr(value)

    def _text(self, text: str) -> str:
        parts, start = [], 0
        for found in STAND_IN.finditer(text):
            if (at := int(found["text"] or found["numbers"])) in self._sources:
                parts += [repr(text[start : found.start()])] * (found.start() > start)
                numbers = f"as_numbers({variable(at)}, {self._sources[at]!r}{self._column})"
                parts.append(f"as_text({variable(at)})" if found["text"] else numbers)
                start = found.end()
        return " + ".join(parts + [repr(text[start:])] * (start < len(text) or not parts))
