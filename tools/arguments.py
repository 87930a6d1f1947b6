"""A tool as a provider's function, and the arguments that a model gives it."""

import json
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from typing import Any

from kaiverse.base.data import as_json_number, holds_decimals
from kaiverse.base.errors import InputError
from kaiverse.tools.schema import Schema, choices, faults, flattened, is_python_pattern
from kaiverse.tools.tool import Arguments, Tool

MAX_FAULTS = 20
_HOLDS_NAMED_SCHEMAS = ("properties", "patternProperties", "$defs", "definitions")
_HOLDS_DATA = ("default", "const", "enum", "examples")


def as_function(name: str, tool: Tool) -> dict[str, Any]:
    """The tool in OpenAI's format. Providers take only a plain object at the top of its schema."""
    parameters = flattened(tool.schema, tool.schema) | _definitions(tool.schema)
    description = f"{tool.description} {parameters.pop('description', '')}".strip()
    if not parameters["required"]:
        del parameters["required"]
    function = {"name": name, "description": description, "parameters": _for_providers(parameters)}
    return {"type": "function", "function": function}


def _definitions(root: Schema) -> Schema:
    return {key: root[key] for key in ("$defs", "definitions") if key in root}


def _for_providers(node: Any) -> Any:
    if isinstance(node, list):
        return [_for_providers(it) for it in node]
    if not isinstance(node, dict):
        return node
    kept: Schema = {}
    for key, value in node.items():
        if key in _HOLDS_NAMED_SCHEMAS and isinstance(value, dict):
            kept[key] = {name: _for_providers(it) for name, it in value.items()}
        elif key != "title":
            kept[key] = value if key in _HOLDS_DATA else _for_providers(value)
    # A provider may refuse the whole request for an array with no items, or a pattern that it cannot read.
    if kept.get("type") == "array":
        kept.setdefault("items", {})
    if not is_python_pattern(str(kept.get("pattern", ""))):
        kept["description"] = f"{kept.get('description', '')} Must match {kept.pop('pattern')}".strip()
    return kept


def argument_faults(tool: Tool, arguments: Arguments) -> str:
    """What is wrong and what is wanted, for the model to read. Empty when the arguments are valid."""
    schema = flattened(tool.schema, tool.schema)
    fields = schema["properties"]
    unknown = [] if "additionalProperties" in schema else [name for name in arguments if name not in fields]
    found = [f"unknown argument {', '.join(unknown)}: it takes {', '.join(fields) or 'none'}"] * bool(unknown)
    for name in tool.schema.get("required") or []:
        if name not in arguments:
            wanted = json.dumps(_for_providers(fields.get(name, {})), ensure_ascii=False, default=str)
            found.append(f"{name} is missing: it takes {wanted}")
    known = {name: value for name, value in arguments.items() if name not in unknown}
    found += faults(tool.schema | {"required": []}, known)
    if found and "description" in schema:
        found.insert(0, schema["description"].rstrip("."))
    more = [f"and {len(found) - MAX_FAULTS} more"] * (len(found) > MAX_FAULTS)
    return "; ".join(found[:MAX_FAULTS] + more)


def coerced(tool: Tool, arguments: Arguments) -> Arguments:
    """With "5" as 5 and the like, where the schema wants that, and without the nulls that mean "left out"."""
    converted: Arguments = _with_parts(_coerced, arguments, flattened(tool.schema, tool.schema), tool.schema)
    return converted


def without_decimals(tool: Tool, arguments: Arguments) -> Arguments:
    """With each Decimal as text where the tool takes that, and else as a number of the very same digits."""
    plain: Arguments = _spelled(arguments, flattened(tool.schema, tool.schema), tool.schema)
    return plain


def _spelled(value: Any, node: Any, root: Schema) -> Any:
    if not holds_decimals(value):
        return value
    branches = choices(node, root)
    if not isinstance(value, Decimal):
        kind = "array" if isinstance(value, list) else "object"
        tried = [_with_parts(_spelled, value, it, root) for it in branches if it.get("type") == kind]
        tried = tried or [_with_parts(_spelled, value, {}, root)]
        return next((it for it in tried if _fits(it, node, root)), tried[0])
    kinds, text, number = {it.get("type") for it in branches}, f"{value:f}", as_json_number(value)
    if "string" in kinds and _fits(text, node, root):
        return text
    if "integer" in kinds and value == int(value):
        return int(value)
    if "number" in kinds and number == text:
        raise InputError(f"the tool takes a float, which cannot hold {text}; round it first")
    return number


def _fits(value: Any, node: Any, root: Schema) -> bool:
    return not faults(_definitions(root) | {"allOf": [node]}, value)


def _coerced(value: Any, node: Any, root: Schema) -> Any:
    if _fits(value, node, root):
        return value
    branches = choices(node, root)
    tried = [_with_parts(_coerced, it, branch, root) for it in _readings(value) for branch in branches]
    # Where nothing fits, the parts that could be converted still are, so that only true faults are told.
    return next((it for it in tried if _fits(it, node, root)), tried[0] if tried else value)


def _with_parts(convert: Callable[[Any, Any, Schema], Any], value: Any, schema: Schema, root: Schema) -> Any:
    if isinstance(value, list):
        places = schema.get("prefixItems", [])
        rest = items if isinstance(items := schema.get("items"), dict) else {}
        return [convert(it, places[at] if at < len(places) else rest, root) for at, it in enumerate(value)]
    if not isinstance(value, dict):
        return value
    fields, others = schema.get("properties") or {}, schema.get("additionalProperties") or {}
    optional = fields.keys() - set(schema.get("required") or [])
    return {
        name: convert(it, fields.get(name, others), root)
        for name, it in value.items()
        if it is not None or name not in optional or _fits(None, fields[name], root)
    }


def _readings(value: Any) -> list[Any]:
    """The value, and the others that say exactly the same."""
    if type(value) is int:
        return [value, str(value)] + [bool(value)] * (value in (0, 1))
    if isinstance(value, str):
        with suppress(ValueError, ArithmeticError, RecursionError):
            text = value.lower() if value.lower() in ("true", "false") else value
            return [value, json.loads(text, parse_float=_exact, parse_constant=_exact)]
    return [value]


def _exact(text: str) -> float:
    number = float(text)
    if not Decimal(text).is_finite() or Decimal(repr(number)) != Decimal(text):
        raise ValueError(f"a float cannot hold {text}")
    return int(Decimal(text)) if number.is_integer() else number
