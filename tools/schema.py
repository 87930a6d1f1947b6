"""Read a JSON schema as pydantic and MCP servers write it, and check arguments against it."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from pydantic_core import SchemaError, SchemaValidator, core_schema

from kaiverse.language.plain import spaced

if TYPE_CHECKING:
    from jsonschema import ValidationError
    from jsonschema.protocols import Validator

Schema = dict[str, Any]
_MAX_HOPS = 8  # A schema may refer to itself.
MAX_FAULT_CHARS = 400
_FREE_TEXT = re.compile(
    r"\b(?:query|question|q|prompt|input|request|instructions?|goal|utterance|search)$", re.IGNORECASE
)


def name_words(name: str) -> list[str]:
    """The words of snake_case, camelCase or dotted names."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+|\d+", name)]


def plain(node: Any, root: Schema, hops: int = _MAX_HOPS) -> Schema:
    """A schema without its references and its null branch, and with one type: the first that it allows."""
    if not isinstance(node, dict) or not hops:
        return {}
    rest = {key: value for key, value in node.items() if key not in ("$ref", "anyOf", "oneOf", "allOf")}
    branches = [plain(branch, root, hops - 1) for branch in _branches(node, root)]
    branches = [branch for branch in branches if branch.get("type") != "null"]
    merged = (branches[0] if branches else {}) | rest
    if len(branches) > 1 and all("enum" in branch for branch in branches):
        merged["enum"] = [option for branch in branches for option in branch["enum"]]
    if {branch.get("type") for branch in branches} == {"integer", "number"}:
        merged["type"] = "number"
    if "const" in merged:
        merged.setdefault("enum", [merged["const"]])
    if isinstance(merged.get("type"), list):
        merged["type"] = next((kind for kind in merged["type"] if kind != "null"), "null")
    return merged


def choices(node: Any, root: Schema, hops: int = _MAX_HOPS) -> list[Schema]:
    """Every branch of a union as a plain schema, null among them. Any other schema is its own one branch."""
    if not isinstance(node, dict) or not hops:
        return [{}]
    rest = {key: value for key, value in node.items() if key not in ("$ref", "anyOf", "oneOf")}
    if "allOf" not in node and (branches := list(_branches(node, root))):
        found = [it for branch in branches for it in choices(branch, root, hops - 1)]
        return [it for branch in found for it in choices(_joined(rest, branch), root, hops - 1)]
    if isinstance(node.get("type"), list):
        return [plain(node | {"type": kind}, root) for kind in node["type"]]
    return [plain(node, root)]


def _joined(shared: Schema, branch: Schema) -> Schema:
    fields = shared.get("properties", {}) | branch.get("properties", {})
    return shared | branch | ({"properties": fields} if fields else {})


def flattened(node: Any, root: Schema, hops: int = _MAX_HOPS) -> Schema:
    """One object schema with the fields of all its branches. Its description tells the alternatives."""
    node = node if isinstance(node, dict) and hops else {}
    own = {key: node[key] for key in ("$ref", "allOf") if key in node}
    parts = [flattened(it, root, hops - 1) for it in _branches(own, root)]
    notes = [part["description"] for part in parts if "description" in part]
    required = [name for part in (node, *parts) for name in part.get("required") or []]
    for key, how_many in (("oneOf", "exactly one"), ("anyOf", "at least one")):
        if branches := [flattened(it, root, hops - 1) for it in node.get(key, ())]:
            parts += branches
            required += [it for it in branches[0]["required"] if all(it in b["required"] for b in branches)]
            notes.append(f"Give {how_many} of: {' or '.join(_branch_in_words(it, root) for it in branches)}.")
    fields: dict[str, list[Any]] = {}
    for part in parts:
        for name, field in part["properties"].items():
            if field not in fields.setdefault(name, []):
                fields[name].append(field)
    merged = {name: {"anyOf": seen} if seen[1:] else seen[0] for name, seen in fields.items()}
    is_open = any(it.get("additionalProperties") or it.get("patternProperties") for it in (node, *parts))
    return {
        "type": "object",
        "properties": merged | (node.get("properties") or {}),
        "required": list(dict.fromkeys(required)),
        **({"additionalProperties": node.get("additionalProperties") or True} if is_open else {}),
        **({"description": " ".join(notes)} if notes else {}),
    }


def _branch_in_words(branch: Schema, root: Schema) -> str:
    """Such as: (kind="card", number, optional note)."""
    words = []
    for name in dict.fromkeys([*branch["required"], *branch["properties"]]):
        options = plain(branch["properties"].get(name), root).get("enum", [])
        fixed = f"={json.dumps(options[0], ensure_ascii=False)}" if len(options) == 1 else ""
        words.append("optional " * (name not in branch["required"]) + name + fixed)
    return f"({', '.join(words)})"


def _branches(node: Schema, root: Schema) -> Iterator[Any]:
    if isinstance(node.get("$ref"), str):
        target: Any = root
        for step in node["$ref"].split("/")[1:]:
            target = target.get(step) if isinstance(target, dict) else None
        yield target
    for key in ("anyOf", "oneOf", "allOf"):
        yield from node.get(key, ())


def free_text_argument(schema: Schema) -> str | None:
    """The one required argument, if it is free text that takes a whole subtask: a query, a question."""
    required: list[str] = schema.get("required") or []
    if len(required) != 1 or not _FREE_TEXT.search(spaced(required[0])):
        return None
    field = plain(schema.get("properties", {}).get(required[0]), schema)
    constrained = field.keys() & {"enum", "format", "pattern"}
    return str(required[0]) if field.get("type", "string") == "string" and not constrained else None


def is_python_pattern(pattern: str) -> bool:
    with suppress(re.error):
        return bool(re.compile(pattern))
    return False


def _matches(pattern: str, text: str) -> bool:
    """Pydantic's engine reads the Unicode classes that Python's lacks. The tool itself checks any other."""
    if is_python_pattern(pattern):
        return re.search(pattern, text) is not None
    with suppress(SchemaError):
        return SchemaValidator(core_schema.str_schema(pattern=pattern)).isinstance_python(text)
    return True


def _check_pattern(_: "Validator", pattern: str, value: Any, __: Schema) -> Iterator["ValidationError"]:
    from jsonschema import ValidationError

    if isinstance(value, str) and not _matches(pattern, value):
        yield ValidationError(f"{value!r} does not match {pattern!r}")


def _without_unreadable_key_patterns(node: Schema) -> Schema:
    if all(map(is_python_pattern, node.get("patternProperties") or ())):
        return node
    return node | {"patternProperties": {}, "additionalProperties": True}


@lru_cache(maxsize=1024)
def _validator(schema: str) -> "Validator":
    from jsonschema import Draft202012Validator, validators
    from referencing import Registry

    loaded = json.loads(schema, object_hook=_without_unreadable_key_patterns)
    kind = validators.validator_for(loaded, Draft202012Validator)
    loaded.pop("$schema", None)  # With it, a reference to the root would go back to the stock validator.
    own: type[Validator] = validators.extend(kind, {"pattern": _check_pattern})  # type: ignore[no-untyped-call]
    # An empty registry: the default one would fetch a remote $ref.
    return own(loaded, registry=Registry(), format_checker=kind.FORMAT_CHECKER)


def faults(schema: Schema, arguments: Any) -> list[str]:
    """What is wrong with the arguments, in words; empty when they are valid."""
    from jsonschema.exceptions import UnknownType
    from referencing.exceptions import Unresolvable

    try:
        errors = list(_validator(json.dumps(schema, default=str)).iter_errors(arguments))
    except Unresolvable as error:
        return [f"the tool's schema refers to {error.ref}, which it does not hold"]
    except UnknownType as error:
        return [f"the tool's schema names the unknown type {error.type!r}"]
    return [_fault_in_words(error) for error in errors]


def _fault_in_words(error: "ValidationError") -> str:
    """A union's own message says nothing of what is wanted, so each branch's is given."""
    message = error.message
    if error.context:
        branches: dict[Any, list[str]] = {}
        for inner in error.context:
            branches.setdefault(inner.relative_schema_path[0], []).append(_fault_in_words(inner))
        message = ", or else ".join(dict.fromkeys(" and ".join(it) for it in branches.values()))
    elif error.validator == "oneOf":
        message = "more than one of the alternatives is given"
    elif len(message) > MAX_FAULT_CHARS:  # It begins with the value, and ends with what is wanted.
        message = f"{message[: MAX_FAULT_CHARS // 4]}…{message[-MAX_FAULT_CHARS * 3 // 4 :]}"
    return f"{'.'.join(map(str, error.relative_path))}: {message}".removeprefix(": ")
