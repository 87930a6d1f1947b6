"""The rows of the arguments evaluation, and what counts as the right call."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

from langchain_core.tools import BaseTool, StructuredTool
from pydantic import AfterValidator, BeforeValidator, Field

from kaiverse.base.errors import InputError
from kaiverse.evals.rows import Record, Row, StrictRow, Text, numbered, parse, records

Arguments = dict[str, Any]

OPTIONAL = ""
"""Listing this among an argument's accepted values means that the argument may be left out."""
JSON_TYPES = {bool: "boolean", int: "number", float: "number", list: "array", dict: "object"}


def _schema(schema: dict[str, Any]) -> dict[str, Any]:
    properties, required = schema.get("properties"), schema.get("required", [])
    if not isinstance(properties, dict) or not all(isinstance(it, dict) for it in properties.values()):
        raise ValueError('expected a JSON schema whose "properties" hold an object for each argument')
    if not isinstance(required, list) or not all(isinstance(it, str) for it in required):
        raise ValueError('"required" must be a list of names')
    return schema


class Spec(Row):
    name: Text
    description: str = ""
    parameters: Annotated[dict[str, Any], AfterValidator(_schema)] = Field({})

    def stub(self, parameters: dict[str, Any]) -> BaseTool:
        """Build a placeholder tool. It is selected and taught, but never called."""
        about = self.description or self.name
        return StructuredTool(name=self.name, description=about, args_schema=parameters, func=dict)


class Cold(Row):
    goal: Text
    tool: Spec
    accepted: dict[str, list[Any]]


class Taught(StrictRow):
    goal: Text
    tool: Annotated[Spec, BeforeValidator(lambda given: {"name": given} if isinstance(given, str) else given)]
    arguments: Arguments
    split: Literal["teach", "test"] = "test"


def read_calls(paths: list[Path]) -> tuple[list[Cold], dict[str, list[Taught]]]:
    """Return the cold rows (whose tool is known only by its schema), and the taught rows grouped by tool."""
    cold: list[Cold] = []
    taught: dict[str, list[Taught]] = {}
    for where, row in (record for path in paths for record in records(path, _unfold)):
        if isinstance(row, dict) and "arguments" in row:
            call = parse(Taught, (where, row))
            taught.setdefault(call.tool.name, []).append(call)
        else:
            cold.append(parse(Cold, (where, row)))
            if not cold[-1].tool.parameters:
                raise InputError(f"{where}: tool.parameters: Field required")
    for name, calls in taught.items():
        if all(call.split == "teach" for call in calls):
            raise InputError(f"{paths[-1].name} holds no test rows for the tool {name!r}.")
    return cold, taught


def _unfold(document: dict[str, Any]) -> Iterator[Record]:
    if "goal" in document:
        return
    for name, splits in document.items():
        for split, rows in splits.items() if isinstance(splits, dict) else ():
            for where, row in numbered(f"{name}, {split} row", rows):
                yield where, row | {"tool": name, "split": split} if isinstance(row, dict) else row


def taught_tool(calls: list[Taught]) -> BaseTool:
    """Build the tool for these calls. If no row gives a schema, infer one with all arguments optional."""
    spec = next((call.tool for call in calls if call.tool.parameters), calls[0].tool)
    types = {
        name: JSON_TYPES.get(type(it), "string") for call in calls for name, it in call.arguments.items()
    }
    properties = {name: {"type": types[name]} for name in sorted(types)}
    return spec.stub(spec.parameters or {"type": "object", "properties": properties})


def is_accepted(arguments: Arguments, accepted: dict[str, Any]) -> bool:
    """Return whether every argument has one of its accepted values, and none is missing or added."""
    options = {name: it if isinstance(it, list) else [it] for name, it in accepted.items()}
    return arguments.keys() <= options.keys() and all(
        any(_same(arguments[name], it) for it in values) if name in arguments else OPTIONAL in values
        for name, values in options.items()
    )


def _same(given: Any, wanted: Any) -> bool:
    if isinstance(given, str) and isinstance(wanted, str):
        return _bare(given) == _bare(wanted)
    if type(given) in (int, float) and isinstance(wanted, str):  # Spreadsheets export numbers as text.
        return wanted.strip() in (str(given), str(given).removesuffix(".0"))
    if isinstance(given, list) and isinstance(wanted, list):
        return len(given) == len(wanted) and all(map(_same, given, wanted))
    if isinstance(given, dict) and isinstance(wanted, dict):
        return given == wanted or is_accepted(given, wanted)
    return bool(given == wanted) and isinstance(given, bool) == isinstance(wanted, bool)


def _bare(text: str) -> str:
    """Letter case and separators do not make a value wrong."""
    return re.sub(r"[\s,./_-]", "", text.casefold())
