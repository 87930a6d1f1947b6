import json
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Event

import pytest
from fakes import planner

from kaiverse import tool
from kaiverse.base.errors import InputError, NotFoundError
from kaiverse.storage.transfer.importing import import_lines

USER = "ottoline-77"
WORDS = (b"ottoline", b"zanzibar", b"quokka")


def get_weather(city: str) -> str:
    """Get the weather forecast for a city."""
    return f"Sunny in {city}"


@tool(approval=True)
def send_email(to: str, body: str) -> str:
    """Send an email."""
    return "Sent."


def holders(home):
    files = [path for path in home.rglob("*") if path.is_file()]
    return [path.name for path in files if any(word in path.read_bytes().lower() for word in WORDS)]


def use(universe):
    """Leave traces of all kinds, and give a run that waits for approval."""
    leo = universe["Leo"]
    universe["Groq"].memory.remember("my pet is a quokka", user=USER)
    leo.memory.remember("my bike is green", user="bob")
    leo.ask("I live in Zanzibar", user=USER)
    leo.ask("I moved to Quokka Bay", user=USER)
    leo.teach("is it wet in Zanzibar?", "get_weather", {"city": "Zanzibar"}, user=USER)
    leo.feedback(leo.run("get the weather for Zanzibar", user=USER).id, good=True)
    leo.correct_route("how is the quokka?", "SELF", user=USER)
    leo.ask("my ferret Zanzibar bit the postman", user=USER)
    for hours in (1, 9):
        leo.ask(f"remind me in {hours} hours to feed the quokka", user=USER)
    universe.advance(timedelta(minutes=61))
    assert (len(leo.jobs(USER)), len(leo.inbox(USER))) == (1, 1)
    waiting = leo.run("send an email to kim@example.org saying 'quokka'", user=USER)
    assert waiting.status == "needs_approval"
    return waiting


@pytest.fixture
def universe(back_end, open_universe):  # In this order, it closes before its schema is dropped.
    return open_universe(residents=["Leo", "Groq"], tools=[get_weather, send_email], **back_end)


def test_a_user_is_exported_alone_and_erased_whole(universe, home, open_home):
    waiting, db = use(universe), universe._core.store.db
    db.run("CREATE TABLE diaries (page INTEGER PRIMARY KEY, owner TEXT, words TEXT)")
    db.run("INSERT INTO diaries VALUES (1, ?, 'quokka'), (2, 'bob', 'figs')", [USER])
    lines, wins = universe.export_user(USER).splitlines(), db.value("SELECT sum(wins) FROM skills")
    rows = [json.loads(line) for line in lines[1:]]
    assert {row["row"].get("owner", USER) for row in rows} == {USER}
    assert db.shared or holders(home)

    removed = universe.erase_user(USER).removed
    assert {"cells", "turns", "runs", "lessons", "route_corrections", "diaries"} <= removed.keys()
    assert {"jobs", "messages", "profile"} <= removed.keys()
    left = repr([db.run(f"SELECT * FROM {table}") for table in db.tables()]).lower().encode()
    assert [word for word in WORDS if word in left] == []
    assert {row["table"] for row in rows} - {"synapses"} == removed.keys() - {"shelves"}
    assert holders(home) == []
    assert wins > db.value("SELECT sum(wins) FROM skills") == 0
    assert db.value("SELECT count(*) FROM postings") == 2  # Bob's "bike" and "green".
    assert db.run("SELECT words FROM diaries") == [("figs",)]
    assert universe["Leo"].memory.answer("what colour is my bike?", user="bob")
    with pytest.raises(NotFoundError):
        universe["Leo"].approve(waiting.id)
    universe.advance(timedelta(hours=9))
    assert universe.erase_user(USER).removed == {}
    for nobody in ("", None):
        for method in (universe.erase_user, universe.export_user):
            with pytest.raises(InputError):
                method(nobody)

    other = open_home(home="other")
    import_lines(other, [line for line in lines if '"diaries"' not in line], "export")
    assert other.lattice("Groq").recall("pet", user=USER)[0].text == "my pet is a quokka"
    assert other.db.value("SELECT sum(wins) FROM skills") == wins
    assert [other.db.value(f"SELECT count(*) FROM {table}") for table in ("jobs", "messages")] == [1, 1]


def test_in_talk_it_takes_one_yes(universe, home):
    leo = universe["Leo"]
    use(universe)
    for answers in (["no", "yes"], ["what is 2 + 2?", "yes"]):
        assert "cannot be undone" in leo.ask("delete all my data", user=USER).text
        assert not any(leo.ask(answer, user=USER).tools_used == ["forget"] for answer in answers)
    leo.ask("delete all my data", user=USER)
    leo.ask("yes", user="bob")
    assert universe["Groq"].memory.recall("pet", user=USER)
    assert "backups stay" in leo.ask("yes", user=USER).text
    assert len(universe.export_user(USER).splitlines()) == 1
    assert holders(home) == []


def test_a_models_plan_waits_for_the_yes_too(open_universe, home):
    plan = "forget(what='all my data')\nget_weather(city='Zanzibar')"
    leo = open_universe(model=planner(plan), tools=[get_weather])["Leo"]
    leo.memory.remember("my pet is a quokka", user=USER)
    asked = leo.ask("purge every trace of my account, then check the sky over Zanzibar", user=USER)
    assert (asked.run.planned_by, asked.run.status) == ("model", "needs_input")
    assert "cannot be undone" in asked.text
    assert leo.memory.recall("pet", user=USER)
    pieces = []
    assert "backups stay" in leo.ask("yes please", user=USER, on_text=pieces.append).text == "".join(pieces)
    assert holders(home) == []


def test_a_request_under_way_stores_nothing_of_a_user_who_was_erased_meanwhile(open_universe, home):
    started, erased = Event(), Event()

    def get_weather(city: str) -> str:
        """Get the weather forecast for a city."""
        started.set()
        assert erased.wait(30)
        return f"Sunny in {city}"

    universe = open_universe(residents=["Leo"], tools=[get_weather])
    with ThreadPoolExecutor() as pool:
        reply = pool.submit(universe["Leo"].ask, "get the weather for Zanzibar", user=USER)
        assert started.wait(30)
        universe.erase_user(USER)
        erased.set()
        assert "Zanzibar" in reply.result().text
    assert holders(home) == []
