"""Which tools a model is shown, under which names, and how: as a provider's functions, or as Python stubs."""

import json
import keyword
import re
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any
from weakref import WeakKeyDictionary

from kaiverse.base.transcript import ANONYMOUS, Turn
from kaiverse.planning.deps import RUN_PLAN, PlanningDeps, prompts
from kaiverse.tools.arguments import as_function
from kaiverse.tools.schema import Schema, choices, flattened, plain
from kaiverse.tools.tool import Tool, text_schema

ALL_SHOWN, SHORTLIST = 100, 60
"""If the owner has more than ALL_SHOWN tools, only the SHORTLIST most relevant are shown."""
MAX_NAME_CHARS = 64
MAX_DEPTH, MAX_DESCRIPTION_CHARS = 5, 1_500
_NAMES = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "null": "None"}
_HINTS = ("format", "default", "minimum", "maximum", "pattern")

_function_texts: WeakKeyDictionary[Tool, dict[str, str]] = WeakKeyDictionary()
"""Each tool as a function, by name. It is kept as JSON, because litellm changes the schemas that it gets."""


def shown_tools(deps: PlanningDeps, message: str, user: str | None, latest: Sequence[Turn]) -> list[str]:
    """The tools' names, in a fixed order, so that a provider's prefix cache holds."""
    deps.ranker.toolbox.refresh()
    usable = [tool for tool in deps.tools.values() if tool.switched_on and _has_a_use(deps, tool, user)]
    given = {tool.name for tool in usable if not tool.built_in}
    if len(given) <= ALL_SHOWN:
        return [tool.name for tool in usable]
    # "Yes, do that" names no tool, but the turn before it does.
    rankings = [deps.ranker.by_relevance(message, deps.ranker.recall(message, user))]
    rankings += [deps.ranker.by_relevance(f"{it.message} {it.reply}", []) for it in latest[-1:]]
    in_turn = (name for names in zip_longest(*rankings) for name in names if name in given)
    chosen = {*list(dict.fromkeys(in_turn))[:SHORTLIST], *(call.tool for it in latest for call in it.calls)}
    return [tool.name for tool in usable if tool.built_in or tool.name in chosen]


def _has_a_use(deps: PlanningDeps, tool: Tool, user: str | None) -> bool:
    match tool.name if tool.built_in else "":
        case "research_docs":
            return any(deps.docs.glob("[!.]*"))
        case "move_later":
            return deps.agenda.job_store.any_of(user) or deps.agenda.message_store.any_of(user)
        case "set_user":
            return user not in (None, ANONYMOUS)
    return True


def function_name(deps: PlanningDeps, tool: str) -> str:
    """Return the name under which a model sees a tool. Providers take only short, plain names."""
    plain = re.fullmatch(r"[\w-]+", tool, re.ASCII) and tool != RUN_PLAN
    return (tool if plain else deps.names.get(tool, re.sub(r"\W", "_", tool, flags=re.ASCII)))[
        :MAX_NAME_CHARS
    ]


def tool_named(deps: PlanningDeps, function: str) -> Tool | None:
    if function in deps.tools:
        return deps.tools[function]
    return next(
        (it for it in deps.tools.values() if function in (it.name, function_name(deps, it.name))), None
    )


def functions(deps: PlanningDeps, tools: Sequence[str]) -> list[dict[str, Any]]:
    """Return the tools and `run_plan` in OpenAI's format, for a model with tool calling."""
    schema = text_schema(code=prompts()["run_plan"]["code"])
    plan = {"name": RUN_PLAN, "description": prompts()["run_plan"]["description"], "parameters": schema}
    listed = [_function(function_name(deps, name), deps.tool(name)) for name in tools]
    return [*listed, {"type": "function", "function": plan}]


def _function(name: str, tool: Tool) -> Any:
    texts = _function_texts.setdefault(tool, {})
    if name not in texts:
        texts[name] = json.dumps(as_function(name, tool), default=str)
    return json.loads(texts[name])


def stubs(deps: PlanningDeps, tools: Sequence[str]) -> str:
    """Return the tools as Python stubs, for a model that has no tool calling and answers in code."""
    return "\n\n".join([prompts()["stubs"], *(stub(deps.names[name], deps.tool(name)) for name in tools)])


def type_of(node: Any, root: Schema, depth: int = MAX_DEPTH) -> str:
    """A record is written as the dict that a plan gets: `{"id": str}`."""
    branches = choices(node, root) if depth else [{}]
    return " | ".join(dict.fromkeys(_type_name(branch, root, depth) for branch in branches))


def _type_name(schema: Schema, root: Schema, depth: int) -> str:
    if "enum" in schema and schema.get("type") != "null":
        return f"Literal[{', '.join(map(repr, schema['enum']))}]"
    if schema.get("type") == "array":
        return f"list[{type_of(schema.get('items'), root, depth - 1)}]"
    if fields := schema.get("properties"):
        listed = (f"{json.dumps(name)}: {type_of(it, root, depth - 1)}" for name, it in fields.items())
        return f"{{{', '.join(listed)}}}"
    if schema.get("type") == "object":
        return f"dict[str, {type_of(schema.get('additionalProperties'), root, depth - 1)}]"
    return _NAMES.get(str(schema.get("type")), "Any")


def stub(name: str, tool: Tool) -> str:
    root, schema = tool.schema, flattened(tool.schema, tool.schema)
    required = schema["required"]
    fields = sorted(schema["properties"].items(), key=lambda field: field[0] not in required)
    typed = {key: type_of(field, root) + " = None" * (key not in required) for key, field in fields}
    awkward = [key for key in typed if not key.isidentifier() or keyword.iskeyword(key)]
    parameters = [f"{key}: {kind}" for key, kind in typed.items() if key not in awkward]
    if awkward:
        parameters.append(f"**{{{', '.join(f'{json.dumps(key)}: {typed[key]}' for key in awkward)}}}")
    returns = type_of(tool.returns, tool.returns or {})
    notes = [_one_line(tool.description), schema.get("description"), *_notes(schema, root, "", MAX_DEPTH)]
    about = "\n    ".join(filter(None, notes)).replace('"""', "'''")
    return f'def {name}({", ".join(parameters)}) -> {returns}:\n    """{about}"""'


def _notes(schema: Schema, root: Schema, path: str, depth: int) -> list[str]:
    """A line for each argument, or field of one, that says more than its type."""
    notes = []
    for key, node in (schema.get("properties") or {}).items() if depth else ():
        field = plain(node, root)
        hints = [f"{hint} {field[hint]!r}" for hint in _HINTS if field.get(hint) is not None]
        about = _one_line(str(field.get("description") or "")) + (f" ({', '.join(hints)})" if hints else "")
        notes += [f"{path}{key}: {about.strip()}"] if about else []
        for branch in choices(node, root):
            for inner in choices(branch.get("items", branch), root):
                notes += _notes(inner, root, f"{path}{key}.", depth - 1)
    return list(dict.fromkeys(notes))


def _one_line(text: str) -> str:
    return " ".join(text.split())[:MAX_DESCRIPTION_CHARS]
