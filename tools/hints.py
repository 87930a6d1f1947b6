"""Read a callable's type hints, and make a JSON schema of what it returns."""

import inspect
import sys
import typing
from contextlib import suppress
from functools import partial
from types import SimpleNamespace, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

import typing_extensions
from pydantic import PydanticUndefinedAnnotation, PydanticUserError, TypeAdapter

MAX_DEPTH = 100
"""The deepest nesting allowed in a schema, because the libraries that read one are recursive."""


def hints(given: Any) -> dict[str, Any]:
    """Return the type hints by parameter name and under "return", skipping any that cannot be resolved."""
    signature = inspect.signature(given)
    while isinstance(given, partial):
        given = given.func
    names = getattr(inspect.unwrap(given if inspect.isroutine(given) else given.__call__), "__globals__", {})
    written = {name: it.annotation for name, it in signature.parameters.items()}
    found: dict[str, Any] = {}
    for name, hint in {**written, "return": signature.return_annotation}.items():
        if hint is not signature.empty:
            with suppress(NameError, AttributeError, SyntaxError, TypeError):
                holder = SimpleNamespace(__annotations__={name: hint})
                found |= get_type_hints(holder, names, {}, include_extras=True)
    return found


def alternatives(hint: Any) -> tuple[Any, ...]:
    return get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)


def too_deep(schema: Any) -> bool:
    level = [schema]
    for _ in range(MAX_DEPTH):
        below = (it.values() if isinstance(it, dict) else it for it in level)
        level = list({id(it): it for row in below for it in row if isinstance(it, dict | list)}.values())
        if not level:
            return False
    return True


def _backported(hint: Any, made: dict[Any, Any]) -> Any:
    """Convert TypedDicts to those of typing_extensions, which pydantic requires before Python 3.12."""
    if typing.is_typeddict(hint):
        if hint not in made:
            # Noted before its fields are read, as they may refer to it.
            made[hint] = twin = typing_extensions.TypedDict(hint.__name__, {})  # type: ignore[operator]
            twin.__doc__, twin.__required_keys__ = hint.__doc__, hint.__required_keys__
            fields = get_type_hints(hint, include_extras=True)
            twin.__annotations__ = {name: _backported(it, made) for name, it in fields.items()}
        return made[hint]
    arguments = tuple(_backported(it, made) for it in get_args(hint))
    if arguments == get_args(hint):
        return hint
    origin: Any = Union if get_origin(hint) is UnionType else get_origin(hint)
    return origin[arguments if len(arguments) > 1 else arguments[0]]


def result_schema(hint: Any) -> dict[str, Any] | None:
    """Return the JSON schema of a return type, or None if it says nothing or cannot be described."""
    try:
        adapter = TypeAdapter(_backported(hint, {}) if sys.version_info < (3, 12) else hint)
        schema = adapter.json_schema(mode="serialization")
    except (PydanticUserError, PydanticUndefinedAnnotation, NameError, TypeError, RecursionError):
        return None
    return schema if schema and not too_deep(schema) else None
