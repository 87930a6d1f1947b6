"""A home in each released format opens whole. The fixture is never edited."""

import json
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from importlib.resources import files
from pathlib import Path

import pytest
from compatibility.old_rows import check_rows, check_transcripts

from kaiverse import SimulatedClock
from kaiverse.memory.store import Store
from kaiverse.storage.transfer.exporting import export_lines
from kaiverse.storage.transfer.importing import import_lines

LINES = Path(__file__).with_name("home-v1.jsonl").read_text("utf-8").splitlines()
ROWS = [json.loads(line) for line in LINES[1:]]
SAVED = datetime(2027, 3, 1, 15, tzinfo=UTC)


def get_weather(city: str) -> str:
    """Get the weather forecast for a city."""
    return f"Sunny in {city}"


def reopen(open_universe):
    return open_universe(
        residents=["Leo", "Groq"],
        clock=SimulatedClock(SAVED),
        tools=[get_weather],
        tool_options={"write_file": {"approval": True}},
    )


@pytest.fixture
def imported(home, encoder):
    """The rows that the home holds after the import."""
    with Store(home, encoder, lambda: SAVED) as store:
        import_lines(store, LINES, "home-v1.jsonl")
        return [json.loads(line) for line in list(export_lines(store.db))[1:]]


def test_every_row_is_there(imported, open_universe):
    check_rows(ROWS, imported)
    check_transcripts(ROWS, reopen(open_universe))


@pytest.mark.usefixtures("imported")
def test_memories_learning_and_life_go_on(open_universe):
    universe = reopen(open_universe)
    leo = universe["Leo"]
    assert "shed" in leo.ask("where is the ladder?").text
    moved = leo.memory.answer("where do I live?", user="ann")
    assert (moved.text, leo.memory.history(moved.id)) == ("I moved to Turin", ["I live in Ghent"])
    assert leo.memory.answer("where do I live?", user="bob") is None
    assert leo.run("what should I wear in Quito?").outcome == "Sunny in Quito"
    assert leo.route("how is the reactor?", user="ann").label == "SELF"
    before = leo.history()
    assert before[0].started <= SAVED - timedelta(hours=3)
    universe.advance(timedelta(hours=2))
    assert leo.history()[: len(before) - 1] == before[:-1]
    assert "Offline" not in {entry.status for entry in leo.history()}


@pytest.mark.usefixtures("imported")
def test_waiting_runs_resume(open_universe, home):
    leo = reopen(open_universe)["Leo"]
    assert leo.run("Oslo", user="bob").outcome == "Sunny in Oslo"
    assert leo.approve(leo.runs("cy")[0].id).done
    assert next(home.glob("workspace/.kaiverse-users/*/a.txt")).read_text() == "42"


def test_subtasks_after_the_waiting_call_are_not_called_done(home, encoder, open_universe):
    (waiting,) = [it for it in ROWS if it["table"] == "runs" and it["row"]["status"] == "needs_approval"]
    progress = json.loads(waiting["row"]["progress"])
    progress["plan"].append({"text": "get the weather in Oslo", "template": "get the weather in Oslo"})
    line = json.dumps(waiting | {"row": waiting["row"] | {"progress": json.dumps(progress)}})
    with Store(home, encoder, lambda: SAVED) as store:
        import_lines(store, [LINES[0], line], "home-v1.jsonl")
    run = reopen(open_universe)["Leo"].approve(waiting["row"]["id"])
    assert next(home.glob("workspace/.kaiverse-users/*/a.txt")).read_text() == "42"
    assert not run.done and "ask again for the rest: get the weather in Oslo" in run.outcome


def test_the_released_migration_is_unchanged():
    scripts = sorted((files("kaiverse.storage") / "migrations" / "1").iterdir(), key=lambda file: file.name)
    assert (
        sha256("".join(file.read_text("utf-8") for file in scripts).encode()).hexdigest()[:16]
        == "0d49a120a6d48e8e"
    )
