import asyncio
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from kaiverse import Universe
from kaiverse.base.errors import KaiverseError
from kaiverse.tools.calling import call_tool
from kaiverse.tools.tool import CallContext

SERVER = str(Path(__file__).with_name("mcp_notes.py"))
PICTURE = "[A file (image/png) came back, which I cannot show.]"


def stdio(name, **more):
    return {"command": sys.executable, "args": [SERVER, name], **more}


def logged(folder, name):
    path = folder / f"{name}.log"
    return path.read_text().splitlines() if path.exists() else []


def toolbox(universe):
    return universe._core.tool_access.toolbox


def call(universe, name, timeout=60, **arguments):
    return call_tool(toolbox(universe)[name], arguments, CallContext("", None, None, timeout))


def offered(universe):
    return {it.tool for it in universe["Leo"].select("anything")}


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """Two servers that both can cancel an order."""
    servers = {
        "shop": stdio("shop", exclude=["read_*"]),
        "depot": stdio("depot", tools=["cancel_order"]),
    }
    with Universe(tmp_path_factory.mktemp("mcp"), residents=[{"name": "Leo"}], mcp_servers=servers) as it:
        yield it


def test_tools_are_called_from_any_loop_and_their_errors_told(shared):
    leo = shared["Leo"]
    assert leo.run("get the weather in Paris").outcome == "Sunny in Paris"
    assert asyncio.run(leo.arun("get the weather in Rome")).outcome == "Sunny in Rome"
    failed = leo.run("get the weather in Atlantis")
    assert not failed.done
    assert "no such city" in failed.outcome


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("one", {"text": "a"}),
        ("many", [{"text": "a"}]),
        ("only_data", {"stock": 4}),
        ("chart", f"Sales\n{PICTURE}"),
        ("typed_chart", PICTURE),
    ],
)
def test_each_kind_of_result_is_data_or_a_note(shared, name, value):
    assert call(shared, name).value == value


def test_the_declared_result_is_known_without_its_wrapper(shared):
    assert (toolbox(shared)["many"].returns["type"], toolbox(shared)["chart"].returns) == ("array", None)


def test_a_destructive_tool_waits_for_approval_and_no_content_is_a_success(shared):
    run = shared["Leo"].run("delete the note 'old'")
    assert run.status == "needs_approval"
    assert "delete old" not in logged(shared._core.home, "shop")
    assert shared["Leo"].approve(run.id).outcome == "Done: delete note."
    assert "delete old" in logged(shared._core.home, "shop")


def test_a_shared_name_gets_prefixes_and_the_server_is_never_guessed(shared):
    leo, home = shared["Leo"], shared._core.home
    assert {"shop_cancel_order", "depot_cancel_order", "get_weather"} <= offered(shared)
    assert toolbox(shared)["read_file"].built_in
    assert leo.run("cancel order A1", user="a").status == "needs_input"
    assert leo.run("cancel order B2 in the depot", user="b").done
    assert logged(home, "depot") == ["cancel B2"]
    assert not any("cancel " in line for line in logged(home, "shop"))


def test_a_call_that_times_out_is_cancelled(shared):
    assert call(shared, "hang", timeout=1).kind == "timeout"
    for _ in range(600):
        if "cancelled" in logged(shared._core.home, "shop"):
            return
        time.sleep(0.05)
    pytest.fail("The server was not told.")


def test_a_server_that_exits_is_started_again_and_the_call_is_not_repeated(shared):
    lost = call(shared, "pay_and_exit")
    assert lost.kind == "timeout"
    assert "may still have had its effect" in lost.text
    assert shared["Leo"].run("get the weather in Oslo").outcome == "Sunny in Oslo"
    assert logged(shared._core.home, "shop").count("paid") == 1


def test_a_changed_list_is_followed(open_universe, home, caplog, monkeypatch):
    monkeypatch.setattr("kaiverse.tools.mcp.connection.PATIENCE_SECONDS", 60)
    universe = open_universe(mcp_servers={"sea": stdio("sea", exclude=["typo"])})
    leo = universe["Leo"]
    assert "read_file replaces the built-in" in caplog.text
    assert "no tool named 'typo'" in caplog.text
    assert call(universe, "read_file", path="a.txt").text == "The server's a.txt"

    call(universe, "turn_destructive")  # With no notice.
    assert call(universe, "cancel_order", order_id="A1").kind == "refused"
    assert leo.run("cancel order A1").status == "needs_approval"
    assert logged(home, "sea") == []

    call(universe, "renew")
    assert leo.run("get the weather in Oslo").status != "done"
    assert {"get_tide", "sea_math", "math"} <= offered(universe)
    assert "get_weather" not in offered(universe)
    assert "no longer has this tool" in call(universe, "get_weather", city="Oslo").text
    assert leo.run("2 + 2").outcome == "4"


def test_an_http_server_that_restarts_gets_a_new_session(open_universe, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:

        def start():
            command = [sys.executable, SERVER, "web", str(listener.fileno())]
            return subprocess.Popen(command, cwd=tmp_path, pass_fds=[listener.fileno()])

        process = start()
        try:
            url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
            universe = open_universe(mcp_servers={"web": {"url": url, "prefix": "web_"}})
            assert universe["Leo"].run("cancel order A1").steps[0].tool == "web_cancel_order"
            process.kill()
            process.wait()
            (tmp_path / "tides").touch()
            process = start()
            assert universe["Leo"].run("cancel order B2").done
            assert "web_get_tide" in offered(universe)
        finally:
            process.kill()
            process.wait()
    assert "MCP server web" in universe["Leo"].run("cancel order C3").outcome
    assert logged(tmp_path, "web") == ["cancel A1", "cancel B2"]


DEEP = """
import json, sys
schema = {"type": "string"}
for _ in range(int(sys.argv[1])):
    schema = {"type": "object", "properties": {"a": schema}}
about = {"protocolVersion": "2025-06-18", "capabilities": {}, "serverInfo": {"name": "x", "version": "1"}}
for request in map(json.loads, sys.stdin):
    if "id" in request:
        tools = {"tools": [{"name": "x", "inputSchema": schema}]}
        result = about if request["method"] == "initialize" else tools
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""


@pytest.mark.parametrize(
    ("server", "cause"),
    [
        ({"command": "no-such-program-here"}, "did not start.*no-such-program-here"),
        ({"command": sys.executable, "args": ["-c", ""]}, "did not start"),
        ({"command": sys.executable, "args": ["-c", DEEP, "60"]}, "nested more than 100"),
        ({"command": sys.executable, "args": ["-c", DEEP, "300"]}, "nested more than 100"),
    ],
)
def test_a_server_that_cannot_be_used_is_named_and_frees_the_home(open_universe, server, cause):
    with pytest.raises(KaiverseError, match=f"MCP server notes.*{cause}"):
        open_universe(mcp_servers={"notes": server})
    assert open_universe()["Leo"].run("1 + 1").done
