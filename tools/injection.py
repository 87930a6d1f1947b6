"""The arguments that the run gives a tool, and that no text or plan can set."""

import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import wraps
from typing import Annotated, Any, Literal, get_args, get_origin
from uuid import uuid4

from langchain_core.runnables import RunnableConfig, ensure_config
from langchain_core.tools import BaseTool, InjectedToolArg, InjectedToolCallId, ToolException
from langchain_core.tools.base import get_all_basemodel_annotations
from langgraph.prebuilt import InjectedState, InjectedStore, ToolRuntime
from langgraph.runtime import Runtime, get_runtime
from pydantic import BaseModel

from kaiverse.tools.hints import alternatives, hints
from kaiverse.tools.tool import Arguments, CallContext


class InjectedUser(InjectedToolArg):
    """Marks the parameter that gets the run's user."""


CurrentUser = Annotated[str, InjectedUser]
"""The `user` of the run. With none the tool refuses, unless it takes `CurrentUser | None`."""

Kind = Literal["user", "call_id", "state", "store", "runtime", "config", "configurable"]

# InjectedToolArg must come last, because it is the base class of the others.
MARKERS: dict[type, Kind] = {
    InjectedUser: "user",
    InjectedToolCallId: "call_id",
    InjectedState: "state",
    InjectedStore: "store",
    InjectedToolArg: "configurable",
}


@dataclass(frozen=True)
class Injected:
    """A parameter that the run fills."""

    name: str
    kind: Kind
    takes_none: bool
    has_default: bool
    state_key: str | None
    input_key: str | None
    """Its key in the tool's input, if the tool's pydantic schema validates it."""


def entry_point(source: BaseTool) -> str:
    """Return the name of the attribute that holds the tool's underlying function."""
    return next((name for name in ("func", "coroutine") if getattr(source, name, None)), "_run")


def _kind(name: str, hint: Any) -> tuple[Kind, Any] | None:
    for option in alternatives(hint):
        base, *marks = get_args(option) if get_origin(option) is Annotated else (option,)
        if base is RunnableConfig:
            return "config", None
        if inspect.isclass(origin := get_origin(base) or base) and issubclass(origin, ToolRuntime):
            return "runtime", None
        for marker, kind in MARKERS.items():
            for mark in marks:
                if issubclass(mark if inspect.isclass(mark) else type(mark), marker):
                    return ("user" if kind == "configurable" and name in ("user", "user_id") else kind), mark
    return None


def _takes_none(hint: Any) -> bool:
    if get_origin(hint) is Annotated:
        return _takes_none(get_args(hint)[0])
    options = alternatives(hint)
    return any(map(_takes_none, options)) if len(options) > 1 else hint in (type(None), Any, object)


def injected_parameters(source: BaseTool) -> list[Injected]:
    """Return the parameters that the tool's function or its pydantic schema marks as injected."""
    function = getattr(source, entry_point(source))
    try:
        parameters, declared = inspect.signature(function).parameters, list(hints(function).items())
    except ValueError:  # Some built-in functions have no signature, and so no marks.
        return []
    fields: dict[str, Any] = {}
    if inspect.isclass(schema := source.args_schema):
        fields = schema.model_fields if issubclass(schema, BaseModel) else schema.__fields__
        declared += get_all_basemodel_annotations(schema).items()
    found: dict[str, Injected] = {}
    for name, hint in declared:
        if name != "return" and name not in found and (marked := _kind(name, hint)):
            field = fields.get(name)
            if field is None:
                has_default = name in parameters and parameters[name].default is not inspect.Parameter.empty
            else:
                has_default = not (field.is_required() if hasattr(field, "is_required") else field.required)
            state_key = getattr(marked[1], "field", None)
            input_key = field and (field.alias or name)
            found[name] = Injected(name, marked[0], _takes_none(hint), has_default, state_key, input_key)
    return list(found.values())


def _ambient_runtime() -> Runtime[Any]:
    try:
        return get_runtime() or Runtime()
    except (RuntimeError, KeyError):  # Called outside any graph.
        return Runtime()


def _values(wanted: list[Injected], config: RunnableConfig, call_id: str) -> Arguments:
    """Return the values to inject. A parameter that is left out of the result keeps its default."""
    configurable, runtime = config["configurable"], _ambient_runtime()
    state = {key: configurable[key] for key in ("user", "resident")}
    values: Arguments = {}
    for it in wanted:
        match it.kind:
            case "user" if state["user"] is None and not it.takes_none:
                raise PermissionError("it must know who is asking, and this request has no user.")
            case "user" | "call_id" | "config":
                values[it.name] = {"user": state["user"], "call_id": call_id, "config": config}[it.kind]
            case "runtime":
                values[it.name] = ToolRuntime(
                    state=state,
                    context=runtime.context,
                    config=config,
                    stream_writer=runtime.stream_writer,
                    tool_call_id=call_id,
                    store=runtime.store,
                )
            case "state" if it.state_key is None or it.state_key in state:
                values[it.name] = state[it.state_key] if it.state_key else state
            case "store" if runtime.store is not None or (it.takes_none and not it.has_default):
                values[it.name] = runtime.store
            case "configurable" if it.name in configurable:
                values[it.name] = configurable[it.name]
            case _ if not it.has_default:
                lack = {
                    "state": f"the state holds only user and resident, not {it.state_key}",
                    "store": "the graph that runs it has no store",
                    "configurable": f'the config\'s "configurable" has no key {it.name}',
                }
                raise ToolException(f"its injected argument {it.name} has no value: {lack[it.kind]}.")
    return values


def _content(source: BaseTool, output: Any) -> Any:
    return output[0] if source.response_format == "content_and_artifact" else output


def injecting(source: BaseTool, wanted: list[Injected]) -> Callable[[Arguments, CallContext], Any]:
    """The `Tool.call` of a tool with injected parameters."""
    entry = entry_point(source)
    function = getattr(source, entry)
    reserved = {key for it in wanted for key in (it.name, it.input_key)}

    def call(arguments: Arguments, context: CallContext) -> Any:
        config, call_id = ensure_config(), f"call_{uuid4().hex}"
        config["configurable"] |= {"user": context.user, "resident": context.lattice.resident}
        values = _values(wanted, config, call_id)
        given = {key: value for key, value in arguments.items() if key not in reserved}
        for it in wanted:
            if it.input_key and it.name in values:
                # LangChain reserves the name "config", so a config is also passed to the function directly.
                given[it.input_key] = values[it.name] if it.kind == "config" else values.pop(it.name)
        outputs: list[Any] = []

        # LangChain drops arguments that the schema lacks, and wraps the output in a message if the call has
        # an id. So a copy of the tool, made for this call, adds those arguments and keeps the raw output.
        @wraps(function)
        def run(*in_order: Any, **by_name: Any) -> Any:
            outputs.append(function(*in_order, **by_name | values))
            return outputs[0]

        @wraps(function)
        async def arun(*in_order: Any, **by_name: Any) -> Any:
            outputs.append(await function(*in_order, **by_name | values))
            return outputs[0]

        async def finish(pending: Awaitable[Any]) -> Any:
            output = await pending
            return _content(source, outputs[0] if entry == "coroutine" else output)

        request = {"type": "tool_call", "name": source.name, "args": given, "id": call_id}
        if entry == "coroutine":
            return finish(source.model_copy(update={entry: arun}).ainvoke(request, config))
        source.model_copy(update={entry: run}).invoke(request, config)
        return finish(outputs[0]) if inspect.isawaitable(outputs[0]) else _content(source, outputs[0])

    return call
