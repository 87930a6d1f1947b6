import json
from datetime import timedelta

import pytest
from transcripts import add_turn

from kaiverse import Universe
from kaiverse.base.errors import InputError
from kaiverse.learning.experience import Experience
from kaiverse.storage.transfer import exporting, importing
from kaiverse.storage.transfer.exporting import export_lines
from kaiverse.storage.transfer.importing import import_lines


@pytest.fixture
def lines(open_home, monkeypatch):
    monkeypatch.setattr(exporting, "PAGE", 2)
    monkeypatch.setattr(importing, "PAGE", 2)
    store = open_home("rshl", "source")
    lattice = store.lattice("Leo")
    ids = lattice.remember_many(["I live in Leeds", "I moved to Porto", "Zoë\u2028likes figs"], user="ann")
    lattice.remember("I moved to Porto", user="ann")
    lattice.workspace.post(lattice.remember("6 * 7: 42", region="agency", data={"subtask": "6 * 7"}), 0.5)
    lattice.link(ids)
    for n in range(5):
        add_turn(lattice, "ann", f"message {n}", "reply")
    return list(export_lines(store.db))


def test_a_round_trip_loses_nothing_even_with_another_encoder(lines, store, lattice):
    assert import_lines(store, lines, "home.jsonl")["turns"] == 5
    assert list(export_lines(store.db))[1:] == lines[1:]
    home = lattice.answer("where do I live?", user="ann")
    assert (lattice.get(home.id).count, lattice.history(home.id)[0].text) == (2, "I live in Leeds")
    assert lattice.nearest(store.encoder.encode("6 * 7"), 1, region="agency")[0][1] == pytest.approx(1)
    assert import_lines(store, lines, "home.jsonl").total() == 0


def test_a_used_home_keeps_its_own_and_merges_twins(lines, store, lattice):
    own = lattice.remember_many(["I moved to Porto", "I have a kayak"], user="ann")
    import_lines(store, lines, "home.jsonl")
    assert lattice.size(user="ann", region="facts") == 3
    assert [cell.text for cell in lattice.history(own[0])] == ["I live in Leeds"]


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ('{"table": "cells", "row', "Invalid JSON"),
        (json.dumps({"table": "cells", "row": {"id": "x"}}), "resident"),
        (json.dumps({"table": "postings; DROP TABLE cells", "row": {"a": 1}}), "no table"),
        (json.dumps({"table": "meta", "row": {"key": "k", "odd": 1}}), "odd, value"),
        (json.dumps({"table": "meta", "row": {"key": "k", "value": None}}), "(?i:null)"),
    ],
)
def test_a_bad_line_is_named_and_nothing_is_imported(lines, store, bad, cause):
    before = list(export_lines(store.db))
    with pytest.raises(
        InputError, match=f"home.jsonl, line {len(lines) + 2}: .*{cause}.*Nothing was imported"
    ):
        import_lines(store, [*lines, "", bad], "home.jsonl")
    assert list(export_lines(store.db)) == before


@pytest.mark.parametrize(("header", "cause"), [("{}", "not from"), ('{"kaiverse_export": 99}', "version 99")])
def test_another_kind_of_file_is_refused(store, header, cause):
    with pytest.raises(InputError, match=cause):
        import_lines(store, [header], "home.jsonl")


@pytest.mark.parametrize("way", ["import", "reindex"])
def test_skills_are_summed_again_for_another_encoder(open_home, encoder, way):
    with open_home("rshl") as old:
        Experience(old, "Leo").record("play jazz", "radio", "worked", "playing", None, summed=True)
        exported = list(export_lines(old.db))
    new = open_home(reindex=True) if way == "reindex" else open_home(home="new")
    import_lines(new, exported, "home.jsonl")
    [skill] = Experience(new, "Leo").skills.all()
    assert skill.good == pytest.approx(encoder.encode("play jazz"))


def test_a_used_home_takes_the_later_fact_and_invents_no_activity(tmp_path, clock, open_universe):
    with Universe(tmp_path / "other", residents=[{"name": "Leo"}], clock=clock) as other:
        other["Leo"].memory.remember("I live in Leeds")
        other.advance(timedelta(hours=1))
        exported, lived = list(export_lines(other._core.store.db)), other["Leo"].history()
    clock.advance(timedelta(days=2))
    universe = open_universe()
    leo = universe["Leo"]
    home = leo.memory.remember("I live in Porto")
    universe.advance(timedelta(minutes=5))
    import_lines(universe._core.store, exported, "other.jsonl")
    assert [hit.id for hit in leo.memory.recall("where I live")] == [home]
    assert leo.memory.history(home) == ["I live in Leeds"]
    history = leo.history()
    assert [entry.activity for entry in history[: len(lived)]] == [entry.activity for entry in lived]
    assert history[len(lived)].status == "Offline"
    assert import_lines(universe._core.store, exported, "other.jsonl").total() == 0


def test_a_trace_with_a_number_as_text_is_named(lines, store):
    trace = next(row for row in map(json.loads, lines[1:]) if row["row"].get("region") == "agency")
    trace["row"]["data"] |= {"tool": "math", "summed": True, "weight": "1.0"}
    with pytest.raises(InputError, match="line 2: weight"):
        import_lines(store, [lines[0], json.dumps(trace)], "home.jsonl")
