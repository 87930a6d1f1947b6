"""What is done in one universe holds in another on the same record."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from queue import Queue

import pytest
from fakes import TextModel, planner
from hotel import BOTH, CANCEL_ALL, Hotel
from typer.testing import CliRunner

from kaiverse import KaiverseError
from kaiverse.cli.memory import app as memory_commands

GOAL, REWORDED = "find trains to Lyon for tomorrow", "which trains go to Lyon on Friday?"


def rail(query: str) -> str:
    """Find trains and railway timetables."""
    raise RuntimeError("not mine")


def trips(query: str) -> str:
    """Plan a journey by train, bus or plane, and find tickets."""
    return "ok"


def get_weather(city: str) -> str:
    """Get the weather forecast for a city."""
    return f"Sunny in {city}"


def best(resident, goal, user=None):
    return resident.select(goal, user)[0].tool


def score(resident, tool):
    return next(one.score for one in resident.select(GOAL, "ann") if one.tool == tool)


def test_memories_are_shared_and_stay_their_users(two):
    a, b = two()
    assert b.memory.recall("ladder") == []
    ids = a.memory.remember_many([*(f"crate {n} is sealed" for n in range(70)), "The ladder is in the shed."])
    assert b.memory.recall("where is the ladder?", 1)[0].id == ids[-1]
    b.ask("remember that my locker number is 4417", user="ann")
    assert "4417" in a.ask("what is my locker number?", user="ann").text
    assert "4417" not in a.ask("what is my locker number?", user="bob").text


def test_what_one_forgets_the_other_has_lost(two):
    a, b = two()
    cell = a.memory.remember("My locker number is 4417.", user="ann")
    assert "4417" in a.ask("what is my locker number?", user="ann").text
    b.memory.forget(cell)
    assert a.memory.recall("locker", user="ann") == []
    assert "4417" not in a.ask("what is my locker number?", user="ann").text + repr(a.runs("ann"))


def test_runs_and_feedback_teach_both(two):
    a, b = two(tools=[rail, trips])
    assert best(b, REWORDED) == "rail"
    run = a.run(GOAL, user="ann")
    assert (b.runs("ann"), b.runs("bob")) == ([run], [])
    assert b.thoughts("ann") == a.thoughts("ann") != []
    assert best(a, REWORDED, "bob") == best(b, REWORDED, "bob") == "trips"
    before = score(a, "trips")
    b.feedback(run.id, good=False)
    assert score(a, "trips") < before


def test_a_lesson_reaches_both(two):
    def zx9(p: str, q: str) -> str:
        """Internal service."""
        return f"{p}/{q}"

    a, b = two(tools=[zx9])
    assert not b.run("water the ferns in the lobby").done
    a.teach("water the cacti in the kitchen", tool="zx9", arguments={"p": "cacti", "q": "kitchen"})
    assert b.run("water the ferns in the lobby").outcome == "ferns/lobby"


def test_a_plan_goes_on_at_the_other_after_each_approval(join):
    hotel, models = (
        Hotel(),
        [planner(f"send_email(to='a@example.org', body='Hi')\n{CANCEL_ALL}"), planner("")],
    )
    given = {"tools": hotel.tools, "tool_options": {"cancel_stay": {"approval": True}}}
    a, b = (join(model=model, **given)["Leo"] for model in models)
    run = a.run("greet Kim and cancel her booked stays", user="ann")
    assert b.approve(run.id, step=len(run.steps)).status == "needs_approval"
    with ThreadPoolExecutor() as pool:
        tries = [pool.submit(leo.approve, run.id, step=len(run.steps) + 1) for leo in (a, b, a, b)]
    assert [one.result().done for one in tries if not one.exception()] == [True]
    assert all(isinstance(one.exception(), KaiverseError | None) for one in tries)
    assert (len(hotel.calls), hotel.effects()[1:]) == (5, BOTH)
    assert [len(model.prompts) for model in models] == [1, 0]


def test_turns_and_corrected_routes_carry_over(join):
    model = TextModel("Hello.")
    a, b = join()["Leo"], join(model=model)["Leo"]
    a.ask("what is 1234 + 1?", user="ann")
    b.ask("how are you?", user="ann")
    assert "1234 + 1" in model.prompts[-1]

    for label in ("SELF", "WORLD"):
        a.correct_route("status report", label, "ann")
        assert b.route("status report", "ann").label == label


def test_a_question_asked_by_one_is_answered_to_the_other_once(two):
    a, b = two(tools=[get_weather])
    asked = a.run("get the weather forecast", user="ann")
    assert asked.status == "needs_input"
    run = b.ask("Paris", user="ann").run
    assert (run.id, run.outcome) == (asked.id, "Sunny in Paris")
    assert a.run("Oslo", user="ann").id != asked.id


def test_of_approvals_sent_to_both_one_makes_the_call(two, tmp_path):
    a, b = two(tool_options={"write_file": {"approval": True}})
    paused = a.run("what is 6 * 7, then append it to a.txt")
    assert paused.status == "needs_approval"
    with ThreadPoolExecutor() as pool:
        tries = [pool.submit(leo.approve, paused.id) for leo in (b, a, b, a)]
    assert [one.result().done for one in tries if not one.exception()] == [True]
    assert all(isinstance(one.exception(), KaiverseError | None) for one in tries)
    assert (tmp_path / "work" / "a.txt").read_text() == "42"


def test_events_and_life_are_seen_by_both(join):
    a, b, heard = join(), join(), Queue()
    b.subscribe(heard.put)
    run = a["Leo"].run("what is 6 * 7?")
    assert run.id in (event.data.get("run") for event in iter(lambda: heard.get(timeout=10), None))
    a.advance(timedelta(hours=2))
    assert b["Leo"].history() == a["Leo"].history()
    assert b["Leo"].state == a["Leo"].state
    assert len(b["Leo"].history()) > 1


def test_the_leader_feels_what_happens_on_a_follower(join):
    a, b = join(tools=[rail], builtin_tools=False), join(tools=[rail], builtin_tools=False)
    a.advance(timedelta(minutes=1))
    assert b["Leo"].run(GOAL).status == "failed"
    assert a._core.life.vitals("Leo").drives["pain"] == 0
    a.advance(timedelta(minutes=1))
    assert a._core.life.vitals("Leo").drives["pain"] > 0


def test_a_meeting_passes_on_what_was_learned_elsewhere(join):
    a, b = (join(tools=[rail, trips], residents=["Leo", "Groq"]) for _ in range(2))
    b["Leo"].run(GOAL, user="ann")
    assert best(b["Groq"], REWORDED) == "rail"
    for _ in range(48):
        if any(entry.kind == "meeting" for entry in b["Groq"].history()[:-1]):
            break
        a.advance(timedelta(hours=1))
    assert "from Leo" in b["Groq"].run(REWORDED).steps[0].thought


@pytest.mark.parametrize("text", ["a\0b", "a\ud800b", "100% of ? and %s"], ids=["nul", "surrogate", "marks"])
def test_a_tool_may_give_any_text(two, text):
    def tides(query: str) -> str:
        """Give the tide tables."""
        return text

    a, b = two(tools=[tides])
    run = a.run("give the tide tables for Dover")
    assert run.done
    assert b.runs() == [run]


def test_an_embedded_home_moves_over_whole(join, open_universe, server_urls, home, tmp_path):
    def memory(*arguments, **variables):
        result = CliRunner().invoke(memory_commands, [*map(str, arguments)], env=variables)
        assert result.exit_code == 0, result.exception
        return result.stdout

    tools = [rail, trips, get_weather]
    old = open_universe(tools=tools)
    old["Leo"].ask("remember that my locker number is 4417", user="ann")
    old["Leo"].run(GOAL, user="ann")
    old["Leo"].correct_route("status report", "SELF")
    old.advance(timedelta(hours=2))
    asked = old["Leo"].run("get the weather forecast", user="bob")
    history, runs = old["Leo"].history(), old["Leo"].runs("ann")
    old.close()

    file, shared = tmp_path / "home.jsonl", {f"KAI_{key.upper()}": url for key, url in server_urls.items()}
    memory("export", file, "--home", home)
    memory("import", file, "--home", home, **shared)
    assert sorted(memory("export", "--home", home, **shared).split("\n")) == sorted(
        file.read_text("utf-8").split("\n")
    )

    leo = join(tools=tools)["Leo"]
    assert (leo.history(), leo.runs("ann")) == (history, runs)
    assert "4417" in leo.ask("what is my locker number?", user="ann").text
    assert (best(leo, REWORDED), leo.route("status report").label) == ("trips", "SELF")
    assert leo.run("Paris", user="bob").id == asked.id
