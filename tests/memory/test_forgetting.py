import json

import pytest
from transcripts import add_turn

from kaiverse.base.errors import NotFoundError
from kaiverse.language.facts.quotation import Quotation, Quotations
from kaiverse.storage.vectors.index import BATCH


def add_run(store, run_id, owner, goal):
    store.db.run(
        "INSERT INTO runs (id, resident, owner, status, started, turn, process, body) "
        "VALUES (?, 'Leo', ?, 'done', 0, 0, '', ?)",
        [run_id, owner, json.dumps({"goal": goal})],
    )


def tell_secret(store):
    lattice = store.lattice("Leo")
    lattice.remember("my password is quokka", user="ann")
    secret = lattice.remember("my password is Zébulon", user="ann")
    lattice.remember_many([f"crate {n} holds bolts" for n in range(BATCH)], user="ann")
    trace = lattice.remember("saved", user="ann", region="agency", data={"arguments": {"text": "zébulon"}})
    lattice.workspace.post(trace, 1.0, "ann")
    lattice.thoughts.note("password", [secret], [], "ann")
    add_turn(lattice, "ann", "what was it?", "It was Zébulon, and quokka before.")
    add_turn(lattice, "ann", "hello", "Hi!")
    add_run(store, "quoting", "ann", "write zébulon to a.txt")
    add_run(store, "unrelated", "ann", "how long should a password be?")
    return secret


def test_forgetting_takes_what_quotes_it_and_no_more(store, lattice):
    erased = []
    store.on_erase.append(lambda resident, cell: erased.append((resident, cell.region)))
    secret = tell_secret(store)
    add_run(store, "someone else's", "bob", "who was Zébulon?")
    lattice.forget(secret)
    assert sorted(erased) == [("Leo", "agency"), ("Leo", "facts"), ("Leo", "facts")]
    assert sorted(store.db.run("SELECT id FROM runs")) == [("someone else's",), ("unrelated",)]
    assert [turn.message for turn in lattice.transcript("ann").turns()] == ["hello"]
    assert lattice.thoughts.recent("ann") == lattice.workspace.entries("ann") == []
    assert lattice.size(user="ann") == BATCH
    assert all("crate" in hit.text for hit in lattice.recall("password", user="ann"))


def test_no_byte_of_the_home_holds_the_secret(open_home, tmp_path):
    store = open_home()
    secret = tell_secret(store)

    def holders():
        files = [path for path in tmp_path.rglob("*") if path.is_file()]
        return [path for path in files if any(part in path.read_bytes() for part in (b"bulon", b"quokka"))]

    assert holders()
    store.lattice("Leo").forget(secret)
    assert holders() == []


def test_copies_and_dreams_go_too(store, lattice):
    fact, kept = lattice.remember_many(["otters hold hands", "owls cannot move their eyes"])
    copy = store.lattice("KAI").remember("otters hold hands", data={"from": fact}, source="Leo")
    store.lattice("Groq").remember("otters hold hands", data={"from": copy}, source="KAI")
    store.lattice("KAI").remember("a raft of paws", region="dreams", data={"cells": [copy, "other"]})
    lattice.link([fact, kept])
    lattice.forget(fact)
    assert store.db.run("SELECT id FROM cells") == [(kept,)]
    assert store.db.run("SELECT * FROM synapses") == []


def test_a_failure_halfway_forgets_nothing(store, lattice):
    secret = tell_secret(store)
    store.on_erase.append(lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        lattice.forget(secret)
    assert lattice.answer("what is my password?", user="ann").id == secret
    assert len(store.db.run("SELECT id FROM runs")) == 2


@pytest.mark.parametrize(
    ("fact", "text", "quotes"),
    [
        ("my PIN is 4410", "It's 4410.", True),
        ("my PIN is 4410", "what is 44100 / 2?", False),
        ("my PIN is 4410", "what is my PIN?", False),
        ("my code is 771", "write 771 to a.txt", True),
        ("my code is 77", "what is 7 * 11? 77", False),
        ("my code is 77", "Your code? 77.", True),
        ("my PIN is 1000", "It's 1000.", True),
        ("my budget is 1000", "what is 10 * 100? 1000", False),
        ("my dentist is at 10am", "wake me at 10am", False),
        ("the party is on the 12th", "book the 12th", False),
        ("my password is blue", "the sky is blue", False),
        ("the drill is in the garage", "Your drill? In the garage.", True),
        ("the drill is in the garage", "paint the garage", False),
        ("I live in Porto", "You told me that you live in Porto", True),
        ("I was born in 1990", "who won in 1990?", False),
        ("my dog is called Bruno", "Your dog's name is Bruno", True),
        ("cat", "concatenate", False),
        ("🔑🔑", "the sign is 🔑🔑", True),
        ("🔑🔑", "hello", False),
    ],
)
def test_what_counts_as_a_quotation(fact, text, quotes):
    assert Quotation(fact).within(text) == quotes
    assert Quotations([fact, *(f"my {n}th oar is teak" for n in range(20, 40))]).within(text) == quotes


def test_many_are_forgotten_in_one_pass_or_none_is(open_home, monkeypatch):
    lattice, tried, within = open_home("rshl").lattice("Leo"), [], Quotation.within
    texts = [f"the code of locker {n} is {7001 + 2 * n}" for n in range(40)]
    ids = lattice.remember_many(texts, user="ann")
    for text in texts:
        add_turn(lattice, "ann", text, "Noted.")
    with pytest.raises(NotFoundError):
        lattice.forget_many([*ids, "no such id"])
    monkeypatch.setattr(Quotation, "within", lambda one, text: tried.append(text) or within(one, text))
    lattice.forget_many(ids[1:])
    assert [turn.message for turn in lattice.transcript("ann").turns()] == texts[:1]
    assert lattice.size(user="ann") == 1
    assert len(tried) <= 2 * len(texts)


def test_forgetting_a_common_value_spares_what_only_shares_it(open_universe):
    leo = open_universe()["Leo"]
    code = leo.memory.remember("my door code is 42", user="ann")
    leo.ask("what is my door code?", user="ann")
    leo.ask("what is 6 * 7?", user="ann")
    leo.memory.forget(code)
    assert [run.goal for run in leo.runs("ann")] == ["what is 6 * 7?"]


def test_a_passing_remark_can_be_forgotten(lattice):
    remark = lattice.remember("my cousin Odile visits today", user="ann", region="conversation")
    assert [hit.id for hit in lattice.about("my cousin", user="ann")] == [remark]
    assert lattice.about("my cousin", user="bob") == []


def test_everything_about_me_means_all_of_that_users_own(lattice):
    own = lattice.remember_many(["I like figs", "the drill is in the shed"], user="ann")
    own.append(lattice.remember("it rained all day", user="ann", region="conversation"))
    lattice.remember("I like plums", user="bob")
    lattice.remember("I like pears")
    for description in ("everything about me", "me", "all my data", "what you know about me"):
        assert {hit.id for hit in lattice.about(description, user="ann")} == set(own), description
        assert lattice.about(description) == []
    for description in ("everything", "all of that", "everything I just said", "my data plan"):
        assert lattice.about(description, user="ann") == [], description
