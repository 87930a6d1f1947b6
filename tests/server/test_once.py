import json
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import httpx
import pytest
from fakes import planner

from kaiverse import Universe, tool
from kaiverse.base.errors import UnavailableError
from kaiverse.server.idempotency import Key
from kaiverse.storage import requests
from kaiverse.testing import ScriptedModel, call

LEO = "/api/residents/Leo"
ORDER = "append 'x' to log.txt"


def key(text="k1"):
    return {"Idempotency-Key": text}


def written(home):
    return sum(it.read_text().count("x") for it in home.rglob("log.txt"))


def events(response):
    return [json.loads(line[5:]) for line in response.text.splitlines() if line.startswith("data:")]


def stored(served):
    return json.dumps(served.universe._core.store.db.run("SELECT * FROM request_outcomes"))


def test_a_key_gives_the_first_outcome_on_each_route_and_after_a_restart(serve, home, clock):
    chat = {"model": "Leo", "messages": [{"role": "user", "content": ORDER}]}

    def send_all(served):
        completion = served.post("/v1/chat/completions", key("d"), **chat).json()
        return [
            served.post("/api/agent/run", key("a"), goal=ORDER).json(),
            served.post("/api/ask", key("b"), message=ORDER).json(),
            events(served.post("/api/ask/stream", key("c"), message=ORDER))[-1],
            completion["choices"],
            served.post(f"{LEO}/memories", key("e"), text="The ladder is in the shed.").json(),
            served.http.get("/health").json()["home_id"],
        ]

    served = serve()
    first = send_all(served)
    assert (send_all(served), written(home)) == (first, 4)
    served.stop()
    served = serve()
    assert (send_all(served), written(home)) == (first, 4)
    again = events(served.post("/api/ask/stream", key("b"), message=ORDER))
    assert again == [{"text": first[1]["text"]}, {"reply": first[1]}]

    other = served.post("/api/agent/run", key("a"), goal="append 'xx' to log.txt")
    assert (other.status_code, "another request" in other.text) == (422, True)
    assert served.post("/api/ask", key("a"), message=ORDER).status_code == 422
    assert served.post("/api/ask", key("a" * 256), message=ORDER).status_code == 422
    assert written(home) == 4
    served.post("/api/agent/run", key("a"), goal=ORDER, user="u2")
    assert written(home) == 5
    clock.advance(timedelta(hours=25))
    served.post("/api/agent/run", key("a"), goal=ORDER)
    assert (written(home), stored(served).count("anonymous")) == (6, 1)


def test_a_connection_dropped_in_mid_reply_leaves_one_effect_and_a_well_server(serve, gate, until):
    model = ScriptedModel(*[call("brew_coffee"), "The coffee is ready. Enjoy it. It is hot."] * 2)
    served = serve(tools=[gate.tool], model=model, trust_tools=True)
    with pytest.raises(httpx.ReadTimeout):
        served.http.post(
            "/api/ask", json={"message": gate.goal}, headers=key(), timeout=httpx.Timeout(30, read=0.3)
        )
    until(lambda: gate.calls)
    with ThreadPoolExecutor() as pool:
        repeats = [pool.submit(served.post, "/api/ask", key(), message=gate.goal) for _ in range(3)]
        until(lambda: served.http.get("/health").json()["load"] == 4)
        gate.set()
    assert {it.result().json()["text"] for it in repeats} == {"The coffee is ready. Enjoy it. It is hot."}
    assert len(gate.calls) == 1

    with served.http.stream("POST", "/api/ask/stream", json={"message": gate.goal}, headers=key("k2")) as cut:
        assert "text" in next(cut.iter_lines())
    assert served.post("/api/ask", key("k2"), message=gate.goal).json()["run"]["done"]
    assert len(gate.calls) == 2
    until(lambda: served.http.get("/health").json()["load"] == 0)
    assert len(served.http.get(f"{LEO}/turns").json()) == 2


def test_a_request_that_was_cut_off_is_not_repeated(serve, home, monkeypatch):
    served = serve()

    def fail(*_):
        raise UnavailableError("The disk is full.")

    with monkeypatch.context() as patch:
        patch.setattr(requests.RequestStore, "end", fail)
        assert served.post("/api/agent/run", key(), goal=ORDER).status_code == 503
    for _ in range(2):
        again = served.post("/api/agent/run", key(), goal=ORDER)
        assert (again.status_code, "cut off" in again.text, written(home)) == (409, True, 1)
        served.stop()
        served = serve()


def test_servers_on_one_record_share_their_keys(serve, server_urls, gate, until, tmp_path):
    settings = {"residents": [{"name": "Leo"}], "tools": [gate.tool], **server_urls}
    with Universe(tmp_path / "a", **settings) as a, Universe(tmp_path / "b", **settings) as b:
        servers = [serve(a), serve(b)]
        with ThreadPoolExecutor() as pool:
            sent = [pool.submit(it.post, "/api/agent/run", key(), goal=gate.goal) for it in servers]
            until(lambda: gate.calls and all(it.http.get("/health").json()["load"] for it in servers))
            gate.set()
        assert (sent[0].result().json(), len(gate.calls)) == (sent[1].result().json(), 1)
        assert len({it.http.get("/health").json()["home_id"] for it in servers}) == 1

        orphan = Key("header k2", "\0".join(["run", "Leo", gate.goal, "None"]))
        log = requests.RequestStore(a._core.store.db, "anonymous")
        log.claim(
            orphan.digest, orphan.fingerprint, "a process that died", a._core.clock.now().timestamp(), 60
        )
        assert "cut off" in servers[1].post("/api/agent/run", key("k2"), goal=gate.goal).text
        for served in servers:
            served.stop()


def test_outcomes_are_forgotten_and_erased_with_the_rest(serve):
    served = serve()
    telling = {"message": "remember that my PIN is 8841", "user": "u1"}
    served.post("/api/ask", key("a"), **telling)
    assert "8841" in served.post("/api/ask", key("b"), message="what is my PIN?", user="u1").text
    forgetting = {"message": "forget that my PIN is 8841", "user": "u1"}
    assert served.post("/api/ask", key("c"), **forgetting).json()["run"]["done"]
    assert "8841" not in stored(served)
    assert served.post("/api/ask", key("c"), **forgetting).json()["run"]["done"]
    assert served.post("/api/ask", key("a"), **telling).status_code == 409
    assert served.universe["Leo"].memory.recall("my PIN", user="u1") == []
    served.post("/api/ask", key("d"), message="what is 6 * 7?", user="u1")
    served.universe.erase_user("u1")
    assert "u1" not in stored(served)


def test_a_users_keys_are_bounded(open_universe, monkeypatch):
    monkeypatch.setattr(requests, "KEPT", 3)
    log = requests.RequestStore(open_universe()._core.store.db, "u1")
    for number in range(5):
        log.claim(str(number), "", "process", number, 60)
    assert [bool(log.find(str(number))) for number in range(5)] == [False, False, True, True, True]


def test_an_approval_names_its_call(serve):
    paid = []

    @tool(approval=True)
    def pay(whom: str) -> str:
        """Pay someone."""
        paid.append(whom)
        return "Paid."

    served = serve(tools=[pay], model=planner("pay(whom='Ann')\npay(whom='Bo')"))
    run = served.run("pay Ann and Bo").json()
    path, allow = f"{LEO}/runs/{run['id']}/approve", {"approved": True, "step": len(run["steps"])}
    second = served.post(path, key(), **allow).json()
    assert served.post(path, key(), **allow).json() == second
    assert [served.post(path, key("k2"), **allow).status_code for _ in range(2)] == [409, 409]
    assert paid == ["Ann"]
    last = {"approved": True, "step": len(second["steps"])}
    assert served.post(path, key("k2"), **last).json()["done"]
    assert (served.post(path, **last).status_code, paid) == (409, ["Ann", "Bo"])


def test_a_users_turns_are_listed_with_their_runs(serve):
    served = serve()
    said = ["what is 6 * 7?", "where are you?", "what is 6 * 7?", "where are you, and what is 2 + 2?"]
    replies = [served.post("/api/ask", message=it, user="u1").json() for it in said]
    turns = served.http.get(f"{LEO}/turns", params={"user": "u1"}).json()
    assert [(it["message"], it["reply"], it["run_id"]) for it in turns] == [
        (message, reply["text"], reply["run"] and reply["run"]["id"])
        for message, reply in zip(said, replies, strict=True)
    ]
    assert served.http.get(f"{LEO}/turns").json() == []


def test_an_outcome_that_paraphrased_a_forgotten_fact_goes(serve):
    served = serve(model=ScriptedModel("No antibiotics of that family for you."))
    for name, message in (("a", "I am allergic to penicillin"), ("b", "how are you?")):
        assert "antibiotics" in served.post("/api/ask", key(name), message=message, user="u1").json()["text"]
    leo = served.universe["Leo"]
    leo.delete_from_profile(leo.profile("u1").facts[0].id, "u1")
    assert served.universe._core.store.db.run("SELECT * FROM request_outcomes") == []
