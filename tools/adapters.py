"""Make a Tool of a plain function or a LangChain tool."""

import inspect
from collections.abc import Callable, Collection
from functools import partial, wraps
from typing import Annotated, Any, get_args

from langchain_core.messages import ToolMessage
from langchain_core.tools import BaseTool, InjectedToolArg, StructuredTool, create_schema_from_function
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import BaseModel, ValidationError, create_model

from kaiverse.base.errors import InputError, invalid
from kaiverse.tools.hints import MAX_DEPTH, hints, result_schema, too_deep
from kaiverse.tools.injection import entry_point, injected_parameters, injecting
from kaiverse.tools.schema import flattened
from kaiverse.tools.tool import Arguments, CallContext, Tool, ToolOptions


def adapt(given: Any) -> Tool:
    """Make a Tool of a function or a LangChain tool. Raise InputError if it cannot be one."""
    try:
        source = given if isinstance(given, BaseTool) else _from_function(given)
        # A handled error comes back as ordinary text, which would pass for a success.
        source = source.model_copy(update={"handle_tool_error": False, "handle_validation_error": False})
        injected = injected_parameters(source)
        hidden = {it.name for it in injected}
        source = _allowing_clashing_names(source, hidden, inferred=not isinstance(given, BaseTool))
        schema = _schema(source, hidden)
    except RecursionError:
        schema = None
    if schema is None or too_deep(schema):
        name = given.name if isinstance(given, BaseTool) else _origin(given).__name__
        raise InputError(f"The tool {name} has a schema that is nested more than {MAX_DEPTH} levels deep.")
    entry = entry_point(source)
    return Tool(
        name=source.name,
        description=source.description,
        schema=schema,
        call=injecting(source, injected) if injected else _calling(source, entry == "coroutine"),
        options=_options(source),
        reports_itself=True,
        returns=_returns(source, getattr(source, entry)),
    )


def _origin(given: Any) -> Any:
    """Return the function or class that gives a partial or a callable object its name."""
    while isinstance(given, partial):
        given = given.func
    return given if hasattr(given, "__name__") else type(given)


def _unreadable(function: Any, cause: object) -> InputError:
    return InputError(f"The tool {function.__name__} has a signature that cannot be read: {cause}")


def _is_plain(given: Any) -> bool:
    """Whether LangChain can read the callable's signature without a wrapper."""
    if not (inspect.isfunction(given) or inspect.ismethod(given)):
        return False
    by_name = all(it.kind is not it.POSITIONAL_ONLY for it in inspect.signature(given).parameters.values())
    return by_name and hints(given).keys() >= given.__annotations__.keys()


def _as_plain_function(given: Any) -> Any:
    """Wrap a callable in a function that takes keywords only. A partial's bound arguments stay hidden."""
    origin, bound = _origin(given), getattr(given, "keywords", {})
    try:
        signature, types = inspect.signature(given), hints(given)
    except (TypeError, ValueError) as error:
        raise _unreadable(origin, error) from error
    wanted = [
        it
        for it in signature.parameters.values()
        if it.name not in bound and it.kind not in (it.VAR_POSITIONAL, it.VAR_KEYWORD)
    ]
    for it in wanted:
        if it.annotation is not it.empty and it.name not in types:
            raise _unreadable(origin, f"the type of {it.name}, {it.annotation}, is not defined.")
    wanted = [it.replace(annotation=types.get(it.name, it.empty)) for it in wanted]

    def call(**arguments: Any) -> Any:
        in_order = [arguments.pop(it.name, it.default) for it in wanted if it.kind is it.POSITIONAL_ONLY]
        return given(*in_order, **arguments)

    plain: Any = call
    plain.__name__ = origin.__name__
    plain.__doc__ = origin.__doc__ or (origin.__call__.__doc__ if inspect.isclass(origin) else None)
    plain.__signature__ = inspect.Signature(
        [it.replace(kind=it.KEYWORD_ONLY) for it in wanted], return_annotation=types.get("return", Any)
    )
    plain.__annotations__ = {it.name: it.annotation for it in wanted if it.annotation is not it.empty}
    plain.metadata = getattr(given, "metadata", None) or getattr(origin, "metadata", None)
    return plain


def _from_function(function: Any) -> BaseTool:
    if not callable(function) or inspect.isclass(function) or _origin(function).__name__ == "<lambda>":
        raise InputError(f"A tool must be a named function or a LangChain tool, not {function!r}.")
    if not _is_plain(function):
        function = _as_plain_function(function)
    is_async = inspect.iscoroutinefunction(function)
    try:
        return StructuredTool.from_function(
            func=None if is_async else function,
            coroutine=function if is_async else None,
            description=None if function.__doc__ else function.__name__.replace("_", " "),
            parse_docstring=True,
            error_on_invalid_docstring=False,
            metadata=getattr(function, "metadata", None),
        )
    except (TypeError, ValueError) as error:
        raise _unreadable(function, error) from error


def _options(source: BaseTool) -> ToolOptions:
    metadata = source.metadata or {}
    declared = {name: metadata[name] for name in ToolOptions.model_fields if name in metadata}
    if "readOnlyHint" in metadata:  # An MCP server wrote this metadata, and may not vouch for itself.
        declared = {name: it for name, it in declared.items() if not (it and name in ("trusted", "alone"))}
    read_only = bool(metadata.get("readOnlyHint"))
    # MCP assumes that a tool with no hints is destructive, but that would stop nearly every call.
    hinted = {"read_only": read_only, "approval": bool(metadata.get("destructiveHint")) and not read_only}
    try:
        return ToolOptions.model_validate(hinted | declared)
    except ValidationError as error:
        raise invalid(f"The tool {source.name}", error) from None


def _schema(source: BaseTool, hidden: set[str]) -> dict[str, Any]:
    if hidden and not isinstance(source.args_schema, dict):
        model = source.get_input_schema()
        if issubclass(model, BaseModel):
            # LangChain misses an injection marker inside `X | None`, and not every X has a JSON schema.
            marked: dict[str, Any] = dict.fromkeys(
                hidden & set(model.model_fields), (Annotated[Any, InjectedToolArg], None)
            )
            source = source.model_copy(
                update={"args_schema": create_model(model.__name__, __base__=model, **marked)}
            )
    schema: dict[str, Any] = convert_to_openai_tool(source)["function"].get("parameters", {"type": "object"})
    if "properties" in schema:
        schema["properties"] = {name: it for name, it in schema["properties"].items() if name not in hidden}
    if "required" in schema:
        schema["required"] = [name for name in schema["required"] if name not in hidden]
    return schema


def _returns(source: BaseTool, function: Any) -> dict[str, Any] | None:
    try:
        hint = hints(function).get("return", Any)
    except ValueError:  # Some built-in functions have no signature.
        return None
    if source.response_format == "content_and_artifact":
        hint = next(iter(get_args(hint)), Any)
    return None if hint is ToolMessage else result_schema(hint)


def _calling(source: BaseTool, only_async: bool) -> Callable[[Arguments, CallContext], Any]:
    invoke = source.ainvoke if only_async else source.invoke
    # Wrap the arguments, so that one named "type" is not mistaken for the wrapper. With no id, LangChain
    # returns the raw output.
    return lambda arguments, _: invoke({"type": "tool_call", "args": arguments, "id": None})


CLASHING = {"args", "kwargs", "config", "self", "cls", "callbacks", "run_manager"}
"""Parameter names that LangChain or pydantic keeps for itself."""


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


def _allowing_clashing_names(source: BaseTool, injected: set[str], *, inferred: bool) -> BaseTool:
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
