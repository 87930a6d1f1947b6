"""A home in format version 2 opens whole. The fixture is never edited."""

import json
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from importlib.resources import files
from pathlib import Path

import pytest
from compatibility.old_rows import check_rows, check_transcripts
from fakes import planner

from kaiverse import SimulatedClock
from kaiverse.memory.store import Store
from kaiverse.storage.transfer.exporting import export_lines
from kaiverse.storage.transfer.importing import import_lines

LINES = Path(__file__).with_name("home-v2.jsonl").read_text("utf-8").splitlines()
ROWS = [json.loads(line) for line in LINES[1:]]
SAVED = datetime(2027, 3, 1, 15, tzinfo=UTC)


def find_guest(email: str) -> dict:
    """Find a guest."""
    raise AssertionError("A call that was made is not repeated.")


def check_out(guest_id: int) -> str:
    """Check a guest out."""
    return f"Guest {guest_id} has left."


def water_plants() -> str:
    """Water the plants."""
    return "Watered."


@pytest.fixture
def imported(home, encoder):
    with Store(home, encoder, lambda: SAVED) as store:
        import_lines(store, LINES, "home-v2.jsonl")
        return [json.loads(line) for line in list(export_lines(store.db))[1:]]


def reopen(open_universe, **more):
    return open_universe(
        residents=[{"name": "Bram", "secrets": ["I cannot swim."]}, "Marta"],
        worlds=["Quay"],
        builtin_worlds=False,
        clock=SimulatedClock(SAVED),
        tools=[find_guest, check_out, water_plants],
        **more,
    )


def test_every_row_is_there(imported, open_universe):
    check_rows(ROWS, imported)
    check_transcripts(ROWS, reopen(open_universe))


@pytest.mark.usefixtures("imported")
def test_what_it_knew_and_had_to_do_goes_on(open_universe):
    universe = reopen(open_universe)
    bram = universe["Bram"]
    assert bram.state.activity == "mending nets"
    assert "Pip" in bram.profile("ann").model_dump_json()
    assert "storm" in bram.ask("heard any news?").text
    assert ["swim" in bram.ask("tell me a secret", user).text for user in ("ann", "bob")] == [True, False]
    assert len(bram.procedures()) == 1
    universe.advance(timedelta(hours=17))
    first, second = (message.text for message in bram.inbox("ann"))
    assert "ring the vet" in first and "Watered" in second


@pytest.mark.usefixtures("imported")
def test_waiting_runs_resume(open_universe):
    bram = reopen(open_universe, model=planner("check_out(guest_id=3)"))["Bram"]
    assert bram.approve(bram.runs("cy")[0].id).value == "Guest 14 has left."
    assert bram.run("number 3", "eve").id == bram.runs("eve")[-1].id


@pytest.mark.parametrize("private", ["guest = ", "guest['id']"])
def test_a_shared_procedure_that_may_hold_anothers_text_is_dropped(home, encoder, open_universe, private):
    telling = private.replace("id", "zarqual") if "id" in private else "zarqual = guest = "
    lines = [it.replace(private, telling) if '"procedures"' in it else it for it in LINES]
    with Store(home, encoder, lambda: SAVED) as store:
        import_lines(store, lines, "home-v2.jsonl")
    bram = reopen(open_universe)["Bram"]
    assert bram.procedures() == []
    assert bram.approve(bram.runs("cy")[0].id).value == "Guest 14 has left."


def test_the_released_migration_is_unchanged():
    scripts = sorted((files("kaiverse.storage") / "migrations" / "2").iterdir(), key=lambda file: file.name)
    assert (
        sha256("".join(file.read_text("utf-8") for file in scripts).encode()).hexdigest()[:16]
        == "5a8e2671a165d382"
    )
