"""Check an answer against the JSON schema that the caller asked for."""

import json
import re
from collections.abc import Callable
from typing import Any

from pydantic import ValidationError

from kaiverse.base.errors import InputError, invalid
from kaiverse.tools.schema import Schema, faults

MAX_SCHEMA_CHARS = 50_000


def checked_schema(schema: object) -> Schema:
    import jsonschema

    if not isinstance(schema, dict) or len(json.dumps(schema, default=str)) > MAX_SCHEMA_CHARS:
        raise InputError(
            f"output takes a pydantic model, or a JSON schema of at most {MAX_SCHEMA_CHARS:,} characters."
        )
    try:
        jsonschema.Draft202012Validator.check_schema(schema)
    except jsonschema.SchemaError as error:
        raise InputError(f"output is no JSON schema: {error.message[:200]}") from None
    return schema


def value_in(text: str, schema: Schema, validate: Callable[[str], object] | None) -> Any:
    """Return the JSON value of an answer, or raise a ValueError that says what is wrong with it.

    `validate` is the caller's pydantic model, whose own rules the schema may not show.
    """
    # Models like to put a code fence or a remark around the value.
    opening = re.search(r"[\[{]", text) if schema.get("type") in (None, "object", "array") else None
    try:
        value = json.JSONDecoder().raw_decode(text.strip() if opening is None else text[opening.start() :])[0]
    except (ValueError, RecursionError):
        raise ValueError("it is not JSON") from None
    if wrong := faults(schema, value):
        raise ValueError("; ".join(wrong)[:500])
    try:
        if validate:
            validate(json.dumps(value))
    except ValidationError as error:
        raise ValueError(str(invalid("in it", error))) from None
    return value
