"""`kaiverse mcp` as a process, with the SDK's client."""

import json
import os
import sys
from contextlib import asynccontextmanager

import anyio
from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client

ORDER = "append 'x' to log.txt"
SETTINGS = """
residents = [{ name = "Leo" }, { name = "Mia", role = "a baker" }]
tool_options.write_file.approval = true
"""
# Python and a program that it starts both print while the server runs, as a tool might.
NOISY = """
import os, kaiverse.cli, kaiverse.resident as it
run = it.Resident.run
it.Resident.run = lambda *given: (print("noise"), os.system("echo noise"), run(*given))[-1]
kaiverse.cli.main()
"""


@asynccontextmanager
async def connected(home, *flags):
    faults = []

    async def note(message):
        faults.append(message)

    command = StdioServerParameters(
        command=sys.executable,
        args=["-c", NOISY, "mcp", "--home", str(home), *flags],
        env={"PYTHONPATH": os.getenv("PYTHONPATH", "")},  # The SDK passes on only a few variables.
    )
    with (home / "stderr.txt").open("w") as log:
        async with (
            stdio_client(command, log) as streams,
            ClientSession(*streams, message_handler=note) as session,
        ):
            await session.initialize()
            yield session
    assert faults == []


def settle(home):
    home.mkdir(exist_ok=True)
    (home / "kaiverse.toml").write_text(SETTINGS)


async def call(session, tool, **arguments):
    result = await session.call_tool(tool, arguments)
    if result.isError:
        return result.content[0].text
    assert json.loads(result.content[0].text) == result.structuredContent
    return result.structuredContent


def test_an_agent_asks_gives_goals_and_reads_state_but_approves_nothing(home):
    async def use():
        async with connected(home) as session:
            names = [tool.name for tool in (await session.list_tools()).tools]
            assert names == ["list_residents", "get_state", "ask", "run", "get_run"]
            assert (await call(session, "list_residents"))["residents"][1] == {
                "name": "Mia",
                "role": "a baker",
            }
            state = await call(session, "get_state", resident="mia")
            assert (
                state["location"]
                in (await call(session, "ask", resident="Mia", message="where are you?"))["text"]
            )
            assert (await call(session, "run", goal="what is 6 * 7?"))["value"] == 42
            run = await call(session, "run", goal=ORDER)
            assert "no tool named" in await call(session, "approve", run_id=run["id"], approved=True, step=0)
            await call(session, "ask", message="yes")
            await call(session, "run", goal="yes")
            assert (await call(session, "get_run", run_id=run["id"]))["status"] == "needs_approval"
            assert "The residents are" in await call(session, "get_state", resident="Bob")
            assert "limit is 10,000" in await call(session, "ask", message="x" * 10_001)
            assert "user" in await call(session, "ask", message="hi", user="ann")

    settle(home)
    anyio.run(use)
    assert not list(home.rglob("log.txt"))
    assert "noise" in (home / "stderr.txt").read_text()


def test_through_a_server_an_agent_that_may_approve_approves_only_its_own(serve, home):
    async def use():
        async with connected(home, "--user", "bot", "--allow-approve") as session:
            assert len((await call(session, "list_residents"))["residents"]) == 2
            anns = served.run(ORDER, user="ann").json()
            assert "has no run" in await call(session, "approve", run_id=anns["id"], approved=True, step=0)
            run = await call(session, "run", goal=ORDER)
            decision = {"run_id": run["id"], "approved": True, "step": len(run["steps"])}
            assert (await call(session, "approve", **decision))["done"]
            assert "does not wait" in await call(session, "approve", **decision)
            served.stop()
            assert "has stopped" in await call(session, "get_state")

    settle(home)
    served = serve(residents=None)
    anyio.run(use)
    assert next(home.glob("workspace/.kaiverse-users/*/log.txt")).read_text().count("x") == 1
    assert [run.done for run in served.universe["Leo"].runs("bot")] == [True]
