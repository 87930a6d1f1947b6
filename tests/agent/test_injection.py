"""What the run gives a tool, and what a tool says of its result."""

import asyncio
import inspect
from functools import partial
from types import SimpleNamespace
from typing import Annotated, Any, NotRequired, TypedDict

import jsonschema
import pytest
from langchain_core.messages import ToolMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool, InjectedToolArg, InjectedToolCallId, StructuredTool, ToolException
from langchain_core.tools import tool as langchain_tool
from langgraph.graph import START, StateGraph
from langgraph.prebuilt import InjectedState, InjectedStore, ToolRuntime
from langgraph.store.base import BaseStore
from langgraph.store.memory import InMemoryStore
from pydantic import BaseModel, Field, computed_field

from kaiverse import CurrentUser
from kaiverse.base.errors import InputError
from kaiverse.tools.adapters import adapt
from kaiverse.tools.calling import call_tool
from kaiverse.tools.tool import CallContext


def call(tool, arguments=None, user="ann"):
    context = SimpleNamespace(user=user, lattice=SimpleNamespace(resident="Leo"), timeout=30)
    output = tool.call(arguments or {}, context)
    return asyncio.run(output) if inspect.isawaitable(output) else output


def in_graph(tool, store=None, **configurable):
    graph = StateGraph(dict).add_node("act", lambda _: {"output": call(tool)}).add_edge(START, "act")
    return graph.compile(store=store).invoke({}, {"configurable": configurable})["output"]


def invoices(year: int, user: CurrentUser) -> dict[str, Any]:
    """List invoices."""
    return {"year": year, "user": user}


async def later(year: int, user: "CurrentUser"):
    """List invoices."""
    return invoices(year, user)


def in_order(_shop, user: CurrentUser, /, year: int):
    return invoices(year, user)


def by_name(year: int, user_id: Annotated[str, InjectedToolArg]):
    """List invoices."""
    return invoices(year, user_id)


def with_artifact(year: int, user: CurrentUser):
    """List invoices."""
    return invoices(year, user), b"pdf"


class Ledger:
    async def __call__(self, year: int, user: CurrentUser):
        return invoices(year, user)


class Subclass(BaseTool):
    name: str = "invoices"
    description: str = "List invoices."

    def _run(self, year: int, user: CurrentUser):
        return invoices(year, user)


class Year(BaseModel):
    year: int


class YearAndUser(Year):
    user: CurrentUser = Field(alias="userName")


YEAR_AND_USER = {"type": "object", "properties": {"year": {}, "user": {}}, "required": ["year", "user"]}
FORMS = {
    "plain": invoices,
    "async": later,
    "partial": partial(in_order, "shop"),
    "object": Ledger(),
    "langchain": langchain_tool(invoices),
    "langchain async": langchain_tool(later),
    "user_id": langchain_tool(by_name),
    "artifact": langchain_tool(with_artifact, response_format="content_and_artifact"),
    "subclass": Subclass(),
    "not in the schema": langchain_tool(invoices, args_schema=Year),
    "only in the schema": StructuredTool.from_function(
        lambda year, user: invoices(year, user), name="it", description="It.", args_schema=YearAndUser
    ),
    "json schema": langchain_tool(invoices, args_schema=YEAR_AND_USER),
}


@pytest.mark.parametrize("form", FORMS)
def test_the_caller_is_hidden_and_no_argument_sets_it(form):
    tool = adapt(FORMS[form])
    assert list(tool.schema["properties"]) == tool.schema["required"] == ["year"]
    key = "user_id" if form == "user_id" else "user"
    for arguments in ({"year": 2020}, {"year": 2020, key: "bob"}):
        assert call(tool, arguments) == {"year": 2020, "user": "ann"}
    with pytest.raises(PermissionError, match="no user"):
        call(tool, {"year": 2020, key: "bob"}, user=None)


def test_an_alias_does_not_set_the_caller():
    assert call(adapt(FORMS["only in the schema"]), {"year": 1, "userName": "bob"})["user"] == "ann"


@pytest.mark.parametrize("wrap", [lambda it: it, langchain_tool])
def test_a_tool_may_do_without_a_user(wrap):
    def whoami(user: CurrentUser | None):
        """Say who asks."""
        return [user]

    tool = adapt(wrap(whoami))
    assert not tool.schema["properties"]
    assert [call(tool, {"user": "bob"}, user) for user in ("ann", None)] == [["ann"], [None]]


def test_arguments_that_look_like_a_tool_call_are_only_arguments():
    def log(type: str, id: str):
        return [type, id]

    assert call(adapt(log), {"type": "tool_call", "id": "7"}) == ["tool_call", "7"]


def test_a_request_cannot_name_another_user(open_universe):
    def show_invoices(user: CurrentUser, config: RunnableConfig) -> str:
        """Show the invoices for a user."""
        return f"{config['configurable']['resident'].lower()} has the invoices of {user}"

    leo = open_universe(tools=[show_invoices])["Leo"]
    leo.teach("show invoices for user bob", tool="show_invoices", arguments={}, user="ann")
    assert leo.run("show invoices for user bob", user="ann").outcome == "leo has the invoices of ann"
    assert leo.run("show the invoices").status == "refused"


def test_langgraphs_arguments_come_from_the_graph_around():
    def everything(
        config: RunnableConfig,
        runtime: ToolRuntime,
        call_id: Annotated[str, InjectedToolCallId],
        state: Annotated[dict, InjectedState],
        resident: Annotated[str, InjectedState("resident")],
        store: Annotated[BaseStore, InjectedStore()],
        region: Annotated[str, InjectedToolArg],
        limit: Annotated[int, InjectedToolArg] = 5,
    ):
        """Take everything."""
        return SimpleNamespace(**locals())

    store = InMemoryStore()
    for tool in (adapt(everything), adapt(langchain_tool(everything))):
        assert not tool.schema["properties"]
        got = in_graph(tool, store, region="north", user="bob")
        assert got.state == got.runtime.state == {"user": "ann", "resident": "Leo"}
        assert got.config["configurable"].items() >= {**got.state, "region": "north"}.items()
        assert got.store is got.runtime.store is store
        assert (got.resident, got.region, got.limit) == ("Leo", "north", 5)
        assert got.call_id == got.runtime.tool_call_id != in_graph(tool, store, region="").call_id
    with pytest.raises(ToolException, match="has no key region"):
        in_graph(tool, store)
    with pytest.raises(ToolException, match="has no store"):
        call(tool)


def test_a_config_may_be_optional_or_a_subclass_s():
    def optional(config: RunnableConfig | None = None):
        return config["configurable"]["user"]

    class Configured(Subclass):
        def _run(self, config: RunnableConfig):
            return optional(config)

    for tool in (adapt(optional), adapt(Configured())):
        assert not tool.schema["properties"]
        assert call(tool, {"config": {"configurable": {"user": "bob"}}}) == "ann"


def test_a_message_that_a_tool_makes_is_unwrapped():
    def answer(status: str, tool_call_id: Annotated[str, InjectedToolCallId]) -> ToolMessage:
        return ToolMessage("the text", tool_call_id=tool_call_id, status=status)

    tool = adapt(answer)
    context = CallContext("", "ann", SimpleNamespace(resident="Leo"), 30)
    worked, failed = (call_tool(tool, {"status": it}, context) for it in ("success", "error"))
    assert (worked.kind, worked.value, tool.returns) == ("ok", "the text", None)
    assert (failed.kind, failed.text) == ("error", "Answer failed: the text")


class Part(TypedDict):
    name: str
    parts: NotRequired[list["Part"]]


class Bill(BaseModel):
    net: int

    @computed_field
    def gross(self) -> int:
        return self.net * 2


def returning(hint):
    def look(year: int):
        return year

    look.__annotations__["return"] = hint
    return look


@pytest.mark.parametrize("wrap", [lambda it: it, partial])
@pytest.mark.parametrize(
    ("hint", "right", "wrong"),
    [
        (int, 1, "1"),
        (Bill, {"net": 1, "gross": 2}, {"net": 1}),
        ("list[Part] | None", [{"name": "a", "parts": [{"name": "b"}]}], [{"name": "a", "parts": [{}]}]),
        (dict[str, Part], {"a": {"name": "a"}}, {"a": {"name": 1}}),
    ],
)
def test_the_return_type_becomes_a_schema(wrap, hint, right, wrong):
    schema = jsonschema.Draft202012Validator(adapt(wrap(returning(hint))).returns)
    assert schema.is_valid(right)
    assert not schema.is_valid(wrong)


@pytest.mark.parametrize("hint", [Any, "Undefined", list["Undefined"], Ledger])  # noqa: F821
def test_a_tool_works_without_a_readable_return_type(hint):
    tool = adapt(returning(hint))
    assert (tool.returns, call(tool, {"year": 3})) == (None, 3)


def test_a_parameter_of_an_unknown_type_is_named():
    def look(user: "Undefined"): ...  # noqa: F821

    with pytest.raises(InputError, match=r"tool look .* user, Undefined"):
        adapt(look)


def test_an_absurdly_deep_schema_is_refused_by_name():
    schema, hint = {"type": "string"}, str
    for _ in range(300):
        schema, hint = {"type": "object", "properties": {"inner": schema}}, list[hint]

    def deep(inner: hint): ...

    for given in (deep, StructuredTool(name="deep", description="Deep.", args_schema=schema, func=dict)):
        with pytest.raises(InputError, match="tool deep has a schema that is nested"):
            adapt(given)
    assert adapt(returning(hint)).returns is None
