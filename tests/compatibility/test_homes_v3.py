"""A home in format version 3 opens whole. The fixture is never edited."""

import json
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from importlib.resources import files
from pathlib import Path

import pytest

from kaiverse import SimulatedClock, tool
from kaiverse.memory.store import Store
from kaiverse.storage.transfer.exporting import export_lines
from kaiverse.storage.transfer.importing import import_lines
from kaiverse.testing import ScriptedModel

LINES = Path(__file__).with_name("home-v3.jsonl").read_text("utf-8").splitlines()
SAVED = datetime(2027, 3, 1, 17, tzinfo=UTC)
BOAT = {"name": "a boat", "activity": "planking the hull", "hours": 6}


@tool(approval=True, trusted=True)
def refund(order: int) -> str:
    """Refund an order."""
    return "Refunded."


@pytest.fixture
def imported(home, encoder):
    with Store(home, encoder, lambda: SAVED) as store:
        import_lines(store, LINES, "home-v3.jsonl")
        return [json.loads(line) for line in list(export_lines(store.db))[1:]]


def test_every_row_is_there(imported):
    assert [row for row in map(json.loads, LINES[1:]) if row not in imported] == []


@pytest.mark.usefixtures("imported")
def test_all_that_was_under_way_goes_on(open_universe):
    model = ScriptedModel("Done.")
    universe = open_universe(
        residents=[{"name": "Bram", "projects": [BOAT]}, "Marta"],
        worlds=["Inn", "Quay", "Mill"],
        builtin_worlds=False,
        clock=SimulatedClock(SAVED),
        tools=[refund],
        model=model,
    )
    bram = universe["Bram"]
    assert bram.projects()[0].progress > 0.6 and "I laid the keel." in [it.text for it in bram.diary()]
    assert "Pia" in universe and [it.user for it in universe.hand_offs()] == ["cy"]
    assert "barrel" in universe.scene(["Bram", "Marta"]).transcript()[0].text
    assert bram.approve(bram.transcript("bob")[-1].run_id).value == "Refunded."
    bram.ask("hello", "ann", thread="t")
    assert all(it in model.prompts[-1] for it in ("Asia/Tokyo", "she helped me", "closed", "I will."))
    assert len(bram.lessons()) == 1 and bram.stats().spending
    universe.advance(timedelta(hours=3))
    assert "I went to Quay" in bram.inbox("ann")[0].text


def test_the_released_migration_is_unchanged():
    scripts = sorted((files("kaiverse.storage") / "migrations" / "3").iterdir(), key=lambda file: file.name)
    assert (
        sha256("".join(file.read_text("utf-8") for file in scripts).encode()).hexdigest()[:16]
        == "ee41ed0350ace2f3"
    )
