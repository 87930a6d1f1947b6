from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from random import Random

import pytest

from kaiverse.base.errors import BusyError, InputError, NotFoundError
from kaiverse.memory import activation
from kaiverse.storage.vectors.index import BATCH


def texts(hits):
    return [hit.text for hit in hits]


def test_recall_finds_by_meaning_and_by_keyword(lattice):
    lattice.remember_many(
        ["The puppy chewed a slipper", "Ticket QX-7731 is closed", "Ticket QX-7713 is closed"]
    )
    assert texts(lattice.recall("what did the dog destroy?", 1)) == ["The puppy chewed a slipper"]
    assert texts(lattice.recall("QX-7713", 1)) == ["Ticket QX-7713 is closed"]
    assert len(lattice.recall("nothing like it", 10)) == 3


def test_indexed_and_waiting_cells_are_both_found(open_store):
    store = open_store("rshl")
    lattice = store.lattice("Leo")
    ids = lattice.remember_many(f"crate {n} holds bolts" for n in range(BATCH + 5))
    ids.append(lattice.remember("the oars hang in the boathouse"))
    assert store.db.value("SELECT last_seq - indexed_seq FROM shelves") == 1
    for cell_id in (ids[0], ids[-1]):
        [(cell, cosine)] = lattice.nearest(lattice.get(cell_id).vector, 1, region="facts")
        assert (cell.id, cosine) == (cell_id, pytest.approx(1, abs=1e-3))


def test_a_repeat_merges_and_a_near_twin_does_not(lattice):
    ids = {lattice.remember(text) for text in ["Dock 4 is wet", "dock 4  is wet.", "Dock 4 is wet"]}
    assert len(ids) == 1
    assert lattice.get(ids.pop()).count == 3
    assert len(set(lattice.remember_many(["Dock 5 is wet", "Dock -5 is wet", "key aBc1", "key abC1"]))) == 4


def test_a_key_merges_other_texts(lattice):
    first = lattice.remember("the old tune", region="dreams", key="k", data={"n": 1})
    assert lattice.remember("a fresh melody", region="dreams", key="k", data={"n": 2}) == first
    assert (lattice.get(first).data, lattice.size()) == ({"n": 2}, 1)
    assert texts(lattice.recall("melody", region="dreams")) == ["a fresh melody"]


def test_users_residents_and_regions_are_apart(store, lattice):
    secret = lattice.remember("my PIN is 4410", user="ann")
    trace = lattice.remember("what is my PIN? failed", region="agency")
    shared = lattice.remember("PINs have four digits")
    lattice.link([secret, trace, shared])
    lattice.workspace.post(secret, 1.0)
    for user in (None, "bob", "Ann"):
        assert [hit.id for hit in lattice.recall("my PIN", user=user)] == [shared]
        assert lattice.about("my PIN is 4410", user=user) == lattice.workspace.entries(user) == []
    assert lattice.answer("what is my PIN?", user="ann").id == secret
    assert [cell.id for cell in lattice.sample(Random(1), "facts", 5)] == [shared]
    assert store.lattice("KAI").recall("my PIN", user="ann") == []
    assert store.lattice("KAI").get(secret) is None
    assert (lattice.size(), lattice.size(user="ann"), lattice.size(region="agency")) == (2, 3, 1)


def test_a_correction_supersedes_and_a_restatement_revives(lattice):
    old, other = lattice.remember("I live in Leeds"), lattice.remember("I work in York")
    new = lattice.remember("I moved to Porto")
    assert {hit.id for hit in lattice.recall("Leeds")} == {new, other}
    assert texts(lattice.history(new)) == ["I live in Leeds"]
    assert lattice.remember("I live in Leeds") == old
    assert lattice.answer("where do I live?").id == old
    assert texts(lattice.history(old)) == ["I moved to Porto"]


def test_a_users_correction_holds_for_that_user_only(lattice):
    lattice.remember("The review is on Monday")
    mine = lattice.remember("The review is on Friday", user="ann")
    assert texts(lattice.recall("review", user="ann")) == ["The review is on Friday"]
    assert texts(lattice.recall("review", user="bob")) == ["The review is on Monday"]
    lattice.forget(mine)
    assert texts(lattice.recall("review", user="ann")) == ["The review is on Monday"]


def test_hearsay_does_not_overrule(lattice):
    lattice.remember("The drill is in the attic")
    lattice.remember("The drill is in the garage", data={"from": "abc"}, source="KAI")
    assert lattice.size() == 2


def test_rows_of_a_list_supersede_only_when_they_say_so(lattice):
    lattice.remember_many([f"The order number is {n}" for n in range(5)])
    assert lattice.size() == 5
    lattice.remember_many(["I live in Leeds", "I moved to Porto"], user="ann")
    assert lattice.size(user="ann") == 6


def test_what_follows_a_match_is_recalled_unless_it_came_much_later(lattice, clock):
    lattice.remember_many(["Trips are tiring", "Holidays cost money", "Summer is for travel"])
    clock.advance(timedelta(hours=1))
    lattice.remember_many(["Where did you go on your honeymoon?", "Madeira, of all places"])
    assert texts(lattice.recall("honeymoon", 2))[1] == "Madeira, of all places"
    lattice.remember("Which sport did you give up?")
    clock.advance(timedelta(hours=1))
    lattice.remember("Blue, mostly")
    assert "Blue, mostly" not in texts(lattice.recall("give up a sport", 2))


def test_links_lift_a_cell_and_fade(lattice, clock):
    ids = []
    for text in ["The boiler needs a service", "Heaters get hot", "Ring Osei on Fridays"]:
        ids.append(lattice.remember(text))
        clock.advance(timedelta(hours=1))
    before = [hit.id for hit in lattice.recall("boiler")]
    lattice.link([ids[0], ids[2]])
    lattice.link([ids[0], ids[2]])
    assert (before, [hit.id for hit in lattice.recall("boiler")]) == (ids, [ids[0], ids[2], ids[1]])
    clock.advance(timedelta(days=365))
    assert [hit.id for hit in lattice.recall("boiler")] == ids


def test_links_are_bounded(store, lattice):
    for n in range(20):
        lattice.link(["hub", f"spoke {n}"])
    assert store.db.value("SELECT count(*) FROM synapses WHERE cell = 'hub'") == activation.MAX_LINKS


def test_an_old_cell_is_found_where_common_words_meet(open_store, monkeypatch):
    monkeypatch.setattr("kaiverse.memory.search.MAX_READ", 5)
    lattice = open_store("rshl").lattice("Leo")
    lattice.remember_many(["amber wolf", *(f"{word} {n}" for n in range(20) for word in ("amber", "wolf"))])
    search = lattice.search("amber wolf", None, "facts")
    assert 1 in search.keywords.candidates(search.shelves[0], 4)


def test_samples_are_seeded_and_distinct(lattice):
    ids = lattice.remember_many(["one fish", "two boats", "three gulls"])
    lattice.forget(ids[2])
    drawn = [cell.id for cell in lattice.sample(Random(3), "facts", 5)]
    assert sorted(drawn) == sorted(ids[:2])
    assert drawn == [cell.id for cell in lattice.sample(Random(3), "facts", 5)]


def test_admission_refuses_past_the_cap_and_counts_a_context_once(open_store):
    store = open_store("rshl", max_queries=1)
    lattice = store.lattice("Leo")
    with store.admit(), ThreadPoolExecutor(1) as pool:
        assert (lattice.recall("x"), store.load) == ([], 1)
        with pytest.raises(BusyError, match="KAI_MAX_CONCURRENT_QUERIES"):
            pool.submit(lattice.recall, "x").result()
    assert store.load == 0


def test_threads_lose_nothing(open_store):
    lattice = open_store("rshl").lattice("Leo")

    def work(n):
        cell_id = lattice.remember(f"thread wrote w{n}")
        lattice.remember("said by all")
        return lattice.recall(f"w{n}", 1)[0].id == cell_id

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(work, range(140)))
    assert lattice.get(lattice.remember("said by all")).count == 141


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda lattice: lattice.remember("  "), "empty"),
        (lambda lattice: lattice.remember("x" * 200_000), "limit"),
        (lambda lattice: lattice.remember("x", user=""), "user is empty"),
        (lambda lattice: lattice.remember("x", region="attic"), "no region"),
        (lambda lattice: lattice.remember_many(["fine", None]), "index 1"),
        (lambda lattice: lattice.remember_many("one text"), "list"),
        (lambda lattice: lattice.recall("x", -1), "whole number"),
    ],
)
def test_bad_input_is_named_and_stores_nothing(open_home, call, cause):
    lattice = open_home("rshl").lattice("Leo")
    with pytest.raises(InputError, match=cause):
        call(lattice)
    assert lattice.size() == 0


def test_forgetting_an_unknown_id_says_so(lattice):
    with pytest.raises(NotFoundError, match="nope"):
        lattice.forget("nope")


def test_callers_in_python_queue_for_a_place(open_universe):
    leo = open_universe(max_concurrent_queries=1)["Leo"]
    drill = leo.memory.remember("the drill is in the garage")
    calls = [
        lambda: leo.memory.recall("drill")[0].id == drill,
        lambda: leo.memory.answer("where is the drill?").id == drill,
        lambda: leo.run("where is the drill?").done,
    ]
    with ThreadPoolExecutor(12) as pool:
        assert all(pool.map(lambda call: call(), calls * 8))
