"""Read an evaluation's rows from JSON Lines or from one JSON document, and the tools that they declare."""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from types import NoneType
from typing import Annotated, Any, TypeVar

from langchain_core.tools import BaseTool, StructuredTool
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from kaiverse.base.errors import InputError, invalid
from kaiverse.evals.results import grouped
from kaiverse.language.text import checked, decode

MAX_BYTES = 50_000_000
JSON_TYPES = {
    bool: "boolean",
    int: "number",
    float: "number",
    list: "array",
    dict: "object",
    NoneType: "null",
}

Arguments = dict[str, Any]
Data = str | os.PathLike[str] | None
Record = tuple[str, Any]
"""A value's position in its file (for error messages), and the value."""
Unfold = Callable[[dict[str, Any]], Iterable[Record]]
Text = Annotated[str, AfterValidator(lambda text: checked(text, "text"))]


class Row(BaseModel):
    """A row that ignores unknown keys, so that the user's file may contain extra ones."""

    model_config = ConfigDict(coerce_numbers_to_str=True)


class StrictRow(Row):
    """A row that rejects unknown keys, so that a misspelt optional check is not silently skipped."""

    model_config = ConfigDict(extra="forbid")

    id: str | None = None


R = TypeVar("R", bound=Row)


def source(data: Data, bundled: str) -> Path:
    """The user's file, or else the bundled one."""
    return Path(__file__).parent / "data" / bundled if data is None else Path(data).expanduser()


def title(data: Data) -> str:
    return "the bundled set" if data is None else Path(data).name


def parse(model: type[R], record: Record) -> R:
    where, value = record
    if not isinstance(value, dict):
        raise InputError(f"{where}: expected a JSON object.")
    try:
        return model.model_validate(value)
    except ValidationError as error:
        raise invalid(where, error) from None


def read_rows(model: type[R], data: Data, bundled: str) -> list[R]:
    return [parse(model, record) for record in records(source(data, bundled))]


def records(path: Path, unfold: Unfold = lambda _: ()) -> list[Record]:
    """Read the rows of a file. If it is one JSON object, `unfold` extracts the rows grouped inside it."""
    content = _content(path)
    found = list(_document(content, unfold) if _is_document(path, content) else _lines(content, path.name))
    if not found:
        raise InputError(f"{path.name} holds no rows.")
    return [(f"{path.name}, {where}", value) for where, value in found]


def numbered(where: str, values: Any, **fields: str) -> Iterator[Record]:
    """Yield the rows of a list inside a document. Each row that is no tool gets the `fields` by default."""
    for number, value in enumerate(values if isinstance(values, list) else [values], 1):
        yield f"{where} {number}", fields | value if isinstance(value, dict) and not is_tool(value) else value


def _content(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if len(data) > MAX_BYTES:
        raise InputError(f"{path.name} is larger than the limit of {MAX_BYTES // 10**6} MB.")
    return decode(data, path.name).strip("\ufeff")


def _is_document(path: Path, content: str) -> bool:
    """Return whether the file is one JSON value. The content decides, as file extensions are often wrong."""
    try:
        json.loads(content)
    except json.JSONDecodeError as error:
        if error.msg != "Extra data" and content.strip() and path.suffix.lower() == ".json":
            raise InputError(f"{path.name}, line {error.lineno}: not valid JSON ({error.msg}).") from None
        return False
    except (RecursionError, ValueError):
        raise InputError(f"{path.name} is nested too deeply, or holds too long a number.") from None
    return True


def _document(content: str, unfold: Unfold) -> Iterable[Record]:
    value = json.loads(content)
    if isinstance(value, list):
        return numbered("row", value)
    return (isinstance(value, dict) and list(unfold(value))) or [("line 1", value)]


def _lines(content: str, name: str) -> Iterator[Record]:
    for number, line in enumerate(content.split("\n"), 1):
        if not line.strip():
            continue
        try:
            yield f"line {number}", json.loads(line)
        except (RecursionError, ValueError) as error:
            cause = getattr(error, "msg", "it is too large")
            raise InputError(f"{name}, line {number}: expected one JSON object a line ({cause}).") from None


def _schema(schema: dict[str, Any]) -> dict[str, Any]:
    properties, required = schema.get("properties"), schema.get("required", [])
    if not isinstance(properties, dict) or not all(isinstance(it, dict) for it in properties.values()):
        raise ValueError('expected a JSON schema whose "properties" hold an object for each argument')
    if not isinstance(required, list) or not all(isinstance(it, str) for it in required):
        raise ValueError('"required" must be a list of names')
    return schema


class ToolSpec(Row):
    """A tool that a file declares."""

    name: Text
    description: str = ""
    parameters: Annotated[dict[str, Any], AfterValidator(_schema)] = Field({})

    def stub(self, function: Callable[..., Any] = dict, **options: bool) -> BaseTool:
        """Build a tool that calls `function`. The options are those of `kaiverse.tool`."""
        return StructuredTool(
            name=self.name,
            description=self.description or self.name,
            args_schema={"type": "object", "properties": {}} | self.parameters,
            func=function,
            metadata=options,
        )


def is_tool(row: Any) -> bool:
    return isinstance(row, dict) and "name" in row and "goal" not in row


def inferred_schema(calls: Sequence[Arguments]) -> dict[str, Any]:
    """Make a schema that fits these calls, in which every argument is optional."""
    properties = {}
    for name, pairs in grouped((pair for call in calls for pair in call.items()), lambda it: it[0]).items():
        types = {JSON_TYPES.get(type(value), "string") for _, value in pairs}
        properties[name] = {"type": types.pop()} if len(types) == 1 else {}
    return {"properties": properties}
