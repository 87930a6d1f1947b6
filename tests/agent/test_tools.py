import asyncio
import subprocess
import sys
import threading
from typing import TypedDict

import pytest
from langchain_core.tools import StructuredTool, ToolException
from langchain_core.tools import tool as langchain_tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command

from kaiverse import KaiverseError, Run, tool


def get_weather(city: str) -> str:
    """Get the weather forecast for a city."""
    return f"Sunny in {city}"


async def async_weather(city: str) -> str:
    """Get the weather forecast for a city."""
    await asyncio.sleep(0)
    return f"Sunny in {city}"


JSON_WEATHER = StructuredTool(
    name="weather.today",
    description="Get the weather forecast for a city.",
    args_schema={"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]},
    func=lambda city: f"Sunny in {city}",
)


def backup_forecast(city: str) -> str:
    """Look up the forecast, temperature and rain for a town."""
    return f"Cloudy in {city}"


def broken(outcome):
    def get_weather(city: str):
        """Get the weather forecast for a city."""
        if isinstance(outcome, BaseException):
            raise outcome
        return outcome() if callable(outcome) else outcome

    return get_weather


def called(run):
    return [step.tool for step in run.steps if step.tool]


@pytest.mark.parametrize("given", [get_weather, async_weather, langchain_tool(get_weather), JSON_WEATHER])
def test_any_kind_of_tool(open_universe, given):
    run = open_universe(tools=[given])["Leo"].run("what's the weather in Paris?")
    assert (run.outcome, run.steps[0].input) == ("Sunny in Paris", {"city": "Paris"})
    assert "meaning" in run.steps[0].thought


def test_an_async_tool_runs_on_the_callers_loop(open_universe):
    loops = []

    async def get_weather(city: str) -> str:
        """Get the weather forecast for a city."""
        loops.append(asyncio.get_running_loop())
        return "Sunny"

    async def main():
        assert (await leo.arun("weather in Paris")).done
        assert (await leo.aask("what's the weather in Rome?")).tools_used == ["get_weather"]
        assert loops == [asyncio.get_running_loop()] * 2

    leo = open_universe(tools=[get_weather])["Leo"]
    asyncio.run(main())


def test_more_callers_than_places_wait_their_turn(open_universe):
    async def main():
        return await asyncio.gather(*(leo.arun(f"{n} * 2") for n in range(12)))

    leo = open_universe(max_concurrent_queries=2)["Leo"]
    assert [run.outcome for run in asyncio.run(main())] == [str(n * 2) for n in range(12)]


def test_after_a_tool_raises_the_next_that_fits_is_tried(open_universe):
    run = open_universe(tools=[broken(RuntimeError("down")), backup_forecast])["Leo"].run(
        "get the weather in Paris"
    )
    assert (run.outcome, called(run)) == ("Cloudy in Paris", ["get_weather", "backup_forecast"])
    leo = open_universe(tools=[broken(RuntimeError("down")), backup_forecast])["Leo"]
    assert called(leo.run("get the weather in Rome", user="u2")) == ["backup_forecast"]


@pytest.mark.parametrize(
    "outcome", [SystemExit(1), RuntimeError("\0\ud83d"), False, "Error: no key", {"error": "x"}]
)
def test_what_is_no_success(open_universe, outcome):
    run = open_universe(tools=[broken(outcome)])["Leo"].run("get the weather in Paris")
    assert (run.status, called(run)) == ("failed", ["get_weather"])


@pytest.mark.parametrize(
    "outcome", ["", [], {"info": 120, "error": 3}, "ERROR: disk", "I Could Not Find You"]
)
def test_all_else_is_data_and_no_second_tool_is_tried(open_universe, outcome):
    run = open_universe(tools=[broken(outcome), backup_forecast])["Leo"].run("get the weather in Paris")
    assert (run.done, run.value, called(run)) == (True, outcome, ["get_weather"])
    assert "{" not in run.outcome


def test_an_async_tool_that_exits_fails_alone(open_universe):
    async def water_plants() -> str:
        """Water the plants."""
        sys.exit(1)

    leo = open_universe(tools=[water_plants, async_weather], tool_timeout=5)["Leo"]
    assert leo.run("water the plants").status == "failed"
    assert leo.run("get the weather in Paris").done


def test_a_handled_langchain_error_is_still_a_failure(open_universe):
    handled = StructuredTool.from_function(broken(ToolException("down")), handle_tool_error=True)
    assert not open_universe(tools=[handled])["Leo"].run("get the weather in Paris").done


def test_a_result_too_long_to_pass_on_is_not_passed_on_cut(open_universe, work):
    run = open_universe(tools=[broken("x" * 1_000_001)])["Leo"].run(
        "get the weather in Paris and save it in w.txt"
    )
    assert (run.status, list(work.iterdir())) == ("failed", [])
    assert "too long" in run.outcome


def test_no_other_tool_after_a_refusal(open_universe):
    run = open_universe(tools=[broken(PermissionError("no")), backup_forecast])["Leo"].run(
        "get the weather in Paris"
    )
    assert (run.status, called(run)) == ("refused", ["get_weather"])


@pytest.mark.parametrize("read_only", [False, True])
def test_after_a_time_out_only_a_read_only_tool_is_replaced(open_universe, read_only):
    release = threading.Event()
    hung = tool(read_only=read_only, timeout=0.05)(broken(release.wait))
    run = open_universe(tools=[hung, backup_forecast])["Leo"].run("get the weather in Paris")
    release.set()
    assert "timed out" in run.steps[0].observation
    assert run.done is read_only


def test_a_retrieval_must_resonate(open_universe):
    @tool(read_only=True, retrieval=True)
    def search_recipes(query: str) -> str:
        """Search the cookbook for a recipe."""
        return "Pancakes: whisk flour, eggs and milk, then fry." if "pancake" in query else "Parking is free."

    leo = open_universe(tools=[search_recipes])["Leo"]
    assert leo.run("find a recipe for pancakes").done
    assert not leo.run("find a recipe for goulash").done


@pytest.mark.parametrize("goal", ["cancel the meeting called Budget", "when is the meeting called Budget?"])
def test_a_like_tool_is_not_used_for_another_act(open_universe, goal):
    def create_meeting(title: str) -> str:
        """Create a meeting in the calendar."""
        return "Created"

    assert "create_meeting" not in called(open_universe(tools=[create_meeting])["Leo"].run(goal))


def test_a_missing_value_is_asked_for_and_the_next_message_completes_the_run(open_universe):
    asked = open_universe(tools=[get_weather])["Leo"].ask("get the weather forecast", user="u1").run
    assert (asked.status, called(asked)) == ("needs_input", [])
    assert "city" in asked.outcome
    leo = open_universe(tools=[get_weather])["Leo"]
    assert not leo.run("Oslo", user="u2").done
    run = leo.ask("Paris", user="u1").run
    assert (run.id, run.outcome) == (asked.id, "Sunny in Paris")


def test_a_new_goal_is_not_taken_for_the_answer(open_universe):
    leo = open_universe(tools=[get_weather])["Leo"]
    leo.run("get the weather forecast")
    assert leo.run("what is 2 + 2?").outcome == "4"
    assert not leo.run("Paris").done


def test_results_pass_between_tools(open_universe, work):
    def send_email(to: str, body: str) -> str:
        """Send an email."""
        return f"Sent {body!r} to {to}"

    leo = open_universe(tools=[get_weather, send_email])["Leo"]
    run = leo.run("get the weather in Paris and email it to ana@example.org")
    assert run.steps[-1].input == {"to": "ana@example.org", "body": "Sunny in Paris"}
    assert leo.run("get the weather in Paris and order me a taxi").status == "no_tool"


@pytest.fixture
def guarded(open_universe, work):
    return lambda: open_universe(tool_options={"write_file": {"approval": True}})["Leo"]


def test_a_paused_run_resumes_once_after_a_restart(guarded, work):
    paused = guarded().ask("what is 6 * 7, then append it to a.txt").run
    assert paused.status == "needs_approval"
    leo = guarded()
    leo.ask("yes")
    assert not (work / "a.txt").exists()
    assert leo.approve(paused.id).done
    with pytest.raises(KaiverseError, match="does not wait"):
        leo.approve(paused.id)
    assert (work / "a.txt").read_text() == "42"


def test_a_denied_call_is_not_made(guarded, work):
    leo = guarded()
    assert leo.approve(leo.run("write x to a.txt").id, False).status == "refused"
    assert not (work / "a.txt").exists()


def test_approval_is_a_langgraph_interrupt_when_nested(guarded, work):
    class State(TypedDict):
        goal: str
        run: Run

    outer = StateGraph(State).add_node("leo", guarded().agent_graph).add_edge(START, "leo")
    graph, thread = outer.compile(checkpointer=InMemorySaver()), {"configurable": {"thread_id": "1"}}
    (pause,) = graph.invoke({"goal": "write x to a.txt"}, thread)["__interrupt__"]
    assert pause.value["arguments"] == {"path": "a.txt", "content": "x"}
    assert graph.invoke(Command(resume=True), thread)["run"].done
    assert (work / "a.txt").read_text() == "x"


DYING = '''
import os, sys
from kaiverse import Universe

def pay_rent() -> str:
    """Pay the rent."""
    open(sys.argv[1] + "/paid", "a").write("once")
    os._exit(9)

Universe(sys.argv[1], tools=[pay_rent])["Leo"].run("pay the rent")
'''


def test_a_run_cut_off_by_a_crash_is_marked_and_not_repeated(open_universe, home):
    assert subprocess.run([sys.executable, "-c", DYING, home], check=False).returncode == 9
    (run,) = open_universe()["Leo"].runs()
    assert (run.status, called(run)) == ("interrupted", ["pay_rent"])
    assert (home / "paid").read_text() == "once"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"tools": [get_weather, broken("")]}, "Two tools are named get_weather"),
        ({"tools": ["get_weather"]}, "named function"),
        ({"tool_options": {"writefile": {"approval": True}}}, "writefile"),
    ],
)
def test_mistakes_in_tools_are_named(open_universe, arguments, cause):
    with pytest.raises(KaiverseError, match=cause):
        open_universe(**arguments)


@pytest.mark.parametrize("depth", [60, 300, 5000])
def test_a_schema_nested_too_deep_is_named(open_universe, depth):
    schema = {"type": "string"}
    for _ in range(depth):
        schema = {"type": "object", "properties": {"inner": schema}}
    deep = StructuredTool(name="dig", description="Dig.", args_schema=schema, func=dict)
    with pytest.raises(KaiverseError, match="The tool dig has a schema that is nested more than 100 levels"):
        open_universe(tools=[deep])
