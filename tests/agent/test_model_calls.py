"""What a model is shown of a tool, and what becomes of its calls."""

import ast
import json
from dataclasses import replace
from types import SimpleNamespace

import pytest
from langchain_core.messages import ToolMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import StructuredTool
from langchain_core.tools import tool as langchain_tool
from pydantic import BaseModel

from kaiverse import CurrentUser, tool
from kaiverse.planning.model.functions import stub
from kaiverse.tools.adapters import adapt
from kaiverse.tools.arguments import argument_faults, as_function, coerced
from kaiverse.tools.builtin import browsing
from kaiverse.tools.calling import call_tool
from kaiverse.tools.describing import approval_request, call_in_words
from kaiverse.tools.tool import CallContext

CALLER = CallContext("", "ann", SimpleNamespace(resident="Leo"), 20)
TEXT, WHOLE = {"type": "string"}, {"type": "integer"}


def declared(schema=None, name="pay", **more):
    schema = schema or {"type": "object"}
    return adapt(
        StructuredTool(name=name, description="Pay.", args_schema=schema, func=lambda **it: it, **more)
    )


def toolbox(universe):
    return universe._core.tool_access.toolbox


@pytest.mark.parametrize("trust_tools", [False, True])
def test_which_tools_are_trusted(open_universe, trust_tools):
    def made(name, **options):
        def function() -> str:
            return ""

        function.__name__ = name
        return tool(**options)(function)

    marked = StructuredTool.from_function(made("marked"), description="A.", metadata={"trusted": True})
    universe = open_universe(
        tools=[
            made("unsaid"),
            made("yes", trusted=True),
            made("no", trusted=False),
            made("off"),
            made("on"),
            marked,
        ],
        residents=[{"name": "Leo", "tools": [made("personal")]}],
        tool_options={"off": {"trusted": False}, "on": {"trusted": True}, "unsaid": {"approval": True}},
        trust_tools=trust_tools,
    )
    trusted = {it.name for it in toolbox(universe).tools if it.options.trusted}
    by_setting = {"unsaid", "personal"} if trust_tools else set()
    # The tools of the memory mark each result that is not the user's own text.
    built_in = {"math", "status", "write_file", "remember", "forget", "lattice_query"}
    assert trusted == built_in | {"yes", "on", "marked"} | by_setting


def test_a_server_cannot_vouch_for_itself():
    assert not declared(metadata={"readOnlyHint": None, "trusted": True}).options.trusted


@pytest.mark.parametrize("trusted", [False, True])
def test_what_write_file_repeats_is_trusted_as_its_arguments_are(open_universe, trusted):
    write = toolbox(open_universe())["write_file"]
    result = call_tool(write, {"path": "a.txt", "content": "x"}, replace(CALLER, trusted=trusted))
    assert result.untrusted is not trusted


def results_of(output, read_only=False):
    def charge_card(order: str):
        return output

    def charge_user(order: str, user: CurrentUser):
        return output

    tools = [adapt(tool(read_only=read_only)(it)) for it in (charge_card, charge_user)]
    return [call_tool(it, {"order": "A1"}, CALLER) for it in tools]


@pytest.mark.parametrize(
    "output",
    [
        ToolMessage("declined", status="error", tool_call_id="1"),
        ToolMessage('{"error": "declined"}', tool_call_id="1"),
        {"error": {"code": 402, "message": "declined"}},
        '{"error": "declined"}',
        {"error": True, "message": "declined", "data": None},
        {"status": "failed", "error": "declined", "order": "A1"},
        {"success": False, "error": "declined", "balance": 3},
    ],
)
def test_a_returned_error_is_a_failure(output):
    assert [(it.kind, "declined" in it.text) for it in results_of(output)] == [("error", True)] * 2


@pytest.mark.parametrize(
    ("record", "read_only"),
    [
        ({"at": "12:00", "host": "db", "error": "disk full"}, False),
        ({"id": "j1", "status": "failed", "error": {"code": 9}}, False),
        ({"status": "failed", "error": "out of memory"}, True),
        ({"error": None}, False),
        ([{"error": "disk full"}], False),
        ([], False),
    ],
)
def test_a_record_is_data_also_as_json_text(record, read_only):
    assert [(it.kind, it.value) for it in results_of(record, read_only)] == [("ok", record)] * 2
    text = json.dumps(record)
    assert [(it.text, it.value) for it in results_of(text, read_only)] == [(text, record)] * 2


@pytest.mark.parametrize("text", ["5", "[1] Smith, 2020", "[" * 5000 + "]" * 5000], ids=len)
def test_other_text_stays_text(text):
    assert results_of(text)[0].value == text


@pytest.mark.parametrize("wrap", [lambda it: it, langchain_tool])
@pytest.mark.parametrize("more", ["", ", user: CurrentUser, run: RunnableConfig"])
@pytest.mark.parametrize("kind", ["def", "async def"])
@pytest.mark.parametrize("name", ["args", "kwargs", "config", "self", "type"])
def test_a_parameter_may_have_any_name(name, kind, more, wrap):
    class Size(BaseModel):
        width: int

    names = {"Size": Size, "CurrentUser": CurrentUser, "RunnableConfig": RunnableConfig}
    exec(f"{kind} cut({name}: Size{more}, n: int = 2):\n 'Cut.'\n return {name}.width * n", names)
    cut, arguments = adapt(wrap(names["cut"])), {name: {"width": 3}}
    assert f'def cut({name}: {{"width": int}}, n: int = None)' in stub("cut", cut)
    assert (argument_faults(cut, arguments), call_tool(cut, arguments, CALLER).value) == ("", 6)


def test_clashing_names_keep_their_descriptions_and_work_in_a_json_schema():
    def launch(args: list[str], callbacks: list[str]) -> list[str]:
        """Launch it.

        Args:
            args: The flags.
        """
        return args + callbacks

    assert "args: The flags." in stub("launch", adapt(launch))
    assert call_tool(adapt(launch), {"args": ["a"], "callbacks": ["b"]}, CALLER).value == ["a", "b"]
    given = dict.fromkeys(["args", "config", "self", "run_manager"], "x")
    assert call_tool(declared({"properties": dict.fromkeys(given, TEXT)}), given, CALLER).value == given


def test_every_branch_of_a_union_is_shown_and_taken():
    def find(key: int | list[str] | None) -> str:
        return ""

    found = adapt(find)
    assert "key: int | list[str] | None" in stub("find", found)
    assert [argument_faults(found, {"key": it}) for it in (1, ["a"], None)] == [""] * 3
    assert all(it in argument_faults(found, {"key": 1.5}) for it in ("key", "integer", "array"))


def test_alternatives_at_the_top_of_a_schema():
    def way(kind, field):
        return {"properties": {"by": {"const": kind}, field: WHOLE}, "required": ["by", field]}

    pay = declared({"oneOf": [way("card", "number"), way("bank", "account")]})
    function, ways = as_function("pay_2", pay)["function"], '(by="card", number) or (by="bank", account)'
    assert (function["name"], function["description"]) == ("pay_2", f"Pay. Give exactly one of: {ways}.")
    by = {"anyOf": [{"const": "card"}, {"const": "bank"}]}
    fields = {"by": by, "number": WHOLE, "account": WHOLE}
    assert function["parameters"] == {"type": "object", "properties": fields, "required": ["by"]}
    assert "by: Literal['card'] | Literal['bank'], number: int = None" in stub("pay", pay)
    assert ways in ast.get_docstring(ast.parse(stub("pay", pay)).body[0])
    assert argument_faults(pay, coerced(pay, {"by": "bank", "account": "5", "number": None})) == ""
    assert "'account' is a required" in argument_faults(pay, {"by": "bank"})


def test_a_pattern_with_a_unicode_class():
    keyed = {"patternProperties": {r"^\p{L}+$": TEXT}, "additionalProperties": False}
    pay = declared({"properties": {"to": {"type": "string", "pattern": r"^\p{L}+$"}, "tags": keyed}})
    assert argument_faults(pay, {"to": "Łukasz", "tags": {"é": "x"}}) == ""
    assert "does not match" in argument_faults(pay, {"to": "R2"})
    assert r"\p{L}" in as_function("pay", pay)["function"]["parameters"]["properties"]["to"]["description"]


def test_only_needless_titles_are_dropped():
    book = {"title": "Book", "properties": {"title": TEXT | {"title": "Title"}}, "default": {"title": "x"}}
    shown = as_function("pay", replace(declared(), schema={"properties": {"book": book}}))["function"][
        "parameters"
    ]
    assert shown["properties"] == {"book": {"properties": {"title": TEXT}, "default": {"title": "x"}}}


def test_each_fault_is_named_with_what_is_wanted():
    pay = declared({"properties": {"to": TEXT, "sum": WHOLE, "way": {"enum": ["card"]}}, "required": ["to"]})
    told = argument_faults(pay, {"sum": "x" * 9000, "way": "cash", "memo": 1})
    assert all(
        it in told for it in ("argument memo", "to is missing", "string", "sum: ", "integer", "['card']")
    )
    assert len(told) < 1000


@pytest.mark.parametrize(
    ("field", "given", "wanted"),
    [
        (WHOLE, "5", 5),
        (WHOLE, "5.0", 5),
        (WHOLE, "5.5", "5.5"),
        (WHOLE, "007", "007"),
        (WHOLE, "true", "true"),
        ({"type": "number"}, "1.50", 1.5),
        ({"type": "number"}, "NaN", "NaN"),
        ({"type": "number"}, "0.12345678901234567890", "0.12345678901234567890"),
        ({"type": "boolean"}, "True", True),
        (TEXT, 5, "5"),
        ({"anyOf": [WHOLE, TEXT]}, "5", "5"),
        ({"type": ["integer", "null"]}, None, None),
        ({"type": "array", "items": WHOLE}, '["1", 2]', [1, 2]),
        ({"type": "object", "properties": {"a": WHOLE, "b": TEXT}}, {"a": "1", "b": None}, {"a": 1}),
    ],
)
def test_only_lossless_conversions_are_made(field, given, wanted):
    pay = declared({"properties": {"it": field, "note": TEXT}})
    assert repr(coerced(pay, {"it": given, "note": None})) == repr({"it": wanted})


def test_files_are_listed_and_searched_inside_the_workspace_alone(open_universe, home):
    universe = open_universe(workspace=home, agent_shell=True)
    (home / "notes").mkdir()
    (home / "notes" / "a.txt").write_bytes("tea\r\nCafé Noir".encode("utf-16"))
    (home / "notes" / "b.json").write_text("[1]")
    (home / "notes" / "c.bin").write_bytes(b"caf\xc3\xa9\0\0\1")
    (home / "kaiverse.toml").write_text("# café", "utf-8")
    (home.parent / "outside.txt").write_text("café", "utf-8")
    (home / "notes" / "out.txt").symlink_to(home.parent / "outside.txt")
    (home / "notes" / "up").symlink_to(home)

    def call(name, **arguments):
        return call_tool(toolbox(universe)[name], arguments, replace(CALLER, goal="list .."))

    assert call("list_files").value == ["notes/"]
    assert call("list_files", folder="notes").value == [
        "notes/a.txt",
        "notes/b.json",
        "notes/c.bin",
        "notes/up/",
    ]
    assert [call("list_files", folder=it).kind for it in ("..", "none")] == ["refused", "error"]
    assert call("search_files", text="CAFÉ").value == ["notes/a.txt:2: Café Noir"]
    assert call("read_file", path="notes/b.json").value == "[1]"
    for goal in ("list files", "find text in files"):
        assert not {"list_files", "search_files"} & {it.tool for it in universe["Leo"].run(goal).steps}


def test_a_cut_is_told(open_universe, work, monkeypatch):
    tools = toolbox(open_universe())
    (work / "big.txt").write_text("x" * 1_000_001)
    (work / "wide.txt").write_text("x" * 5000 + "needle" + "x" * 5000)
    hit, note = call_tool(tools["search_files"], {"text": "needle"}, CALLER).value
    assert ("needle" in hit, len(hit) < 250, "too large" in note) == (True, True, True)
    for number in range(150):
        (work / f"{number}.txt").write_text("tea")
    calls = [(tools["list_files"], {}), (tools["search_files"], {"text": "tea"})]
    assert [call_tool(*it, CALLER).value[100:] for it in calls] == [["[Cut: there are more.]"]] * 2
    monkeypatch.setattr(browsing, "MAX_SECONDS", -1)
    assert all("time ran out" in call_tool(*it, CALLER).text for it in calls)


KETTLE, ANN = {"id": "B-802", "name": "Blue kettle"}, {"guest_id": 7, "name": "Ann"}


@pytest.mark.parametrize(
    ("arguments", "results", "words"),
    [
        ({"order_id": "B-802"}, [[KETTLE]], "order id: “B-802” [Blue kettle]"),
        ({"ids": ["B-802", "B-9"]}, [{"B-802": {"title": "Pot"}}], "ids: “B-802” [Pot], “B-9”"),
        ({"order_id": "B-802"}, [KETTLE | {"name": "Red"}, KETTLE], "order id: “B-802” [Red]"),
        ({"order_id": "B-802"}, [[KETTLE | {"name": "Red"}, KETTLE]], "order id: “B-802”"),
        ({"order_id": "B-802"}, [{"guests": [KETTLE]}], "order id: “B-802”"),
        ({"guest_id": 7, "amount": 7, "guests": 7}, [ANN], "guest id: 7 [Ann], amount: 7, guests: 7"),
        ({"order_id": 7}, [ANN, {"id": 7, "name": "Bo"}], "order id: 7"),
        ({"id": 7}, [ANN, {"orders": [{"id": 7, "name": "Pot"}]}], "id: 7 [Pot]"),
        ({"guest_id": 7}, [{"guests": {"7": {"first_name": "A", "last_name": "B"}}}], "guest id: 7 [A B]"),
        ({"guest_id": 7}, [{"id": "S1", "guest_id": 7, "name": "Suite"}], "guest id: 7"),
        ({"guest_id": 7}, [{"reviews": [{"guest_id": 7, "title": "Awful"}]}], "guest id: 7"),
        ({"guest_id": 7}, [{"id": "S1", "guest_id": 7, "guest_name": "Ann"}], "guest id: 7 [Ann]"),
        ({"guest_id": 7}, [ANN | {"name": "A],\nsum: “1”)"}], "guest id: 7 [A , sum 1]"),
        ({"guest_id": 7}, [ANN | {"name": "a" * 99}], f"guest id: 7 [{'a' * 59}…]"),
        ({"note": ["a\nb\u202e”, x: “\\"]}, [], r"note: “a\nb\u202e\”, x: “\\”"),
    ],
)
def test_a_call_in_words(arguments, results, words):
    assert call_in_words(declared(name="cancel_order"), arguments, iter(results)) == f"cancel order ({words})"


def test_a_call_is_never_cut():
    assert approval_request(declared(), {"note": "x" * 20_000, "guest_id": 7}, [ANN]).endswith("7 [Ann]).")
