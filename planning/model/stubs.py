"""A tool as a Python stub, which is how the model sees it."""

import json
import keyword
from typing import Any

from kaiverse.tools.arguments.schema import Schema, choices, flattened, plain
from kaiverse.tools.tool import Tool

MAX_DEPTH, MAX_DESCRIPTION_CHARS = 5, 1_500
_NAMES = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "null": "None"}
_HINTS = ("format", "default", "minimum", "maximum", "pattern")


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
