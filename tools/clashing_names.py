"""Let a tool have a parameter with a name that LangChain or pydantic keeps for itself."""

import inspect
from collections.abc import Collection
from functools import wraps
from typing import Any

from langchain_core.tools import BaseTool, StructuredTool, create_schema_from_function

from kaiverse.tools.arguments.schema import flattened
from kaiverse.tools.hints import hints
from kaiverse.tools.injection import entry_point
from kaiverse.tools.tool import Arguments

CLASHING = {"args", "kwargs", "config", "self", "cls", "callbacks", "run_manager"}


class _BundlingTool(StructuredTool):
    """Carries the validated arguments as one dict, past LangChain's own parameters."""

    def _to_args_and_kwargs(self, tool_input: Any, tool_call_id: str | None) -> tuple[Any, Arguments]:
        return (super()._to_args_and_kwargs(tool_input, tool_call_id)[1],), {}

    def _run(self, arguments: Arguments) -> Any:  # type: ignore[override]
        assert self.func is not None
        return self.func(**arguments)

    async def _arun(self, arguments: Arguments) -> Any:  # type: ignore[override]
        assert self.coroutine is not None
        return await self.coroutine(**arguments)


def _whole_schema(name: str, function: Any, left_out: Collection[str]) -> Any:
    """Build a schema that keeps fields named "args" and "kwargs".

    LangChain drops them unless the function also has * and ** parameters, so a stand-in adds those.
    """

    @wraps(function)
    def stand_in() -> None: ...

    given = inspect.signature(function).parameters.values()
    named = [
        it.replace(kind=it.KEYWORD_ONLY) for it in given if it.kind not in (it.VAR_POSITIONAL, it.VAR_KEYWORD)
    ]
    star = inspect.Parameter("star__", inspect.Parameter.VAR_POSITIONAL)
    stars = inspect.Parameter("stars__", inspect.Parameter.VAR_KEYWORD)
    stand_in.__signature__ = inspect.Signature([star, *named, stars])  # type: ignore[attr-defined]
    dropped = [star.name, stars.name, *left_out]
    return create_schema_from_function(name, stand_in, filter_args=dropped, parse_docstring=True)


def with_any_names(source: BaseTool, injected: set[str], *, inferred: bool) -> BaseTool:
    """Wrap the tool if a parameter's name clashes. `inferred` means its schema came from its function."""
    if type(source) is not StructuredTool:
        return source
    schema, function = source.args_schema, getattr(source, entry_point(source))
    if isinstance(schema, dict):
        names = set(flattened(schema, schema)["properties"])
    else:
        names = set(getattr(schema, "model_fields", ()))
        if inferred or names & {"v__args", "v__kwargs"}:
            # A parameter that is typed as LangChain's callbacks, or its config, is no argument.
            typed = {
                name for name, hint in hints(function).items() if "langchain_core.callbacks" not in str(hint)
            }
            given = inspect.signature(function).parameters
            named = {name for name, it in given.items() if it.kind not in (it.VAR_POSITIONAL, it.VAR_KEYWORD)}
            left_out = ({"callbacks", "run_manager"} - typed) | (injected - names)
            if (named - names - left_out) & CLASHING:
                schema, names = _whole_schema(source.name, function, left_out), named - left_out
    if not (names - injected) & CLASHING:
        return source
    fields: dict[str, Any] = {name: getattr(source, name) for name in StructuredTool.model_fields}
    return _BundlingTool(**fields | {"args_schema": schema})
