from datetime import timedelta

import pytest
from transcripts import add_turn

from kaiverse.language.encoder import unit
from kaiverse.memory.activation import CAPACITY


def test_yesterdays_observation_reranks_todays_retrieval(open_store, clock, encoder):
    store = open_store()
    lattice = store.lattice("Leo")
    for text in ("check the weather report", "check the sales report"):
        lattice.remember(text, region="agency")
    query = unit(encoder.encode("check the weather report") + 0.9 * encoder.encode("check the sales report"))
    plain = lattice.nearest(query, 2, region="agency")
    assert lattice.workspace.rerank(plain, None) == plain
    lattice.workspace.post(plain[1][0].id, 1.0)
    store.close()

    clock.advance(timedelta(days=1))
    lattice = open_store().lattice("Leo")
    reranked = lattice.workspace.rerank(lattice.nearest(query, 2, region="agency"), None)
    assert [cell.id for cell, _ in reranked] == [cell.id for cell, _ in reversed(plain)]
    assert lattice.workspace.broadcast(None)[1] == pytest.approx(0.5)


def test_the_workspace_is_small_and_the_newest_of_equals_leads(lattice):
    ids = lattice.remember_many([f"sight {n}" for n in range(CAPACITY + 3)], region="agency")
    for cell_id in ids:
        lattice.workspace.post(cell_id, 0.7)
    assert [cell.id for cell, _ in lattice.workspace.entries(None)] == ids[::-1][:CAPACITY]


def test_a_transcript_is_a_ring_from_which_deliveries_push_no_talk(lattice, monkeypatch):
    monkeypatch.setattr("kaiverse.storage.transcripts.KEPT_TURNS", 3)
    monkeypatch.setattr("kaiverse.storage.transcripts.KEPT_DELIVERIES", 2)
    for n in range(5):
        add_turn(lattice, "ann", "message", f"reply {n}")
    for n in range(5):
        add_turn(lattice, "ann", "", f"news {n}", kind="delivery")
    transcript = lattice.transcript("ann")
    assert [turn.reply for turn in transcript.turns()] == [
        "reply 2",
        "reply 3",
        "reply 4",
        "news 3",
        "news 4",
    ]
    assert [turn.reply for turn in transcript.recent(2)] == ["reply 3", "reply 4"]
    assert lattice.transcript("bob").turns() == lattice.transcript(None).turns() == []


def test_thoughts_keep_what_was_used_and_left_out(lattice, clock):
    lattice.thoughts.note("oars", ["a"], ["b"], "ann")
    [thought] = lattice.thoughts.recent("ann")
    assert (thought.query, thought.used, thought.left_out, thought.at) == ("oars", ["a"], ["b"], clock.now())
    assert lattice.thoughts.recent("bob") == []
