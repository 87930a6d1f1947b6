import json
from datetime import timedelta

import pytest
from fakes import TextModel

from kaiverse import Activity, MindEvent, Reply, Run, SelfState
from kaiverse.base.errors import UnavailableError

LEO = "/api/residents/leo"


def test_a_goal_gives_the_whole_run(serve):
    served = serve()
    run = Run(**served.run("what is 6 * 7?", max_steps=2, resident="LEO", user="u1").json())
    assert run.done
    assert [(step.tool, step.observation) for step in run.steps] == [("math", "42")]
    assert served.universe["Leo"].runs("u1") == [run]
    assert served.run("order me a taxi").json()["status"] == "no_tool"
    missing = served.run("what is 1 + 1?", resident="Nobody")
    assert missing.status_code == 404
    assert "Leo" in missing.json()["detail"]


def test_the_agent_endpoint_can_be_turned_off(serve, monkeypatch):
    monkeypatch.setenv("KAI_AGENT_CORE", "0")
    served = serve()
    refused = served.run("what is 6 * 7?")
    assert refused.status_code == 404
    assert "KAI_AGENT_CORE" in refused.json()["detail"]
    assert served.post("/api/ask", message="where are you?").json()["route"] == "SELF"


def test_a_life_reads_as_it_does_in_python(serve, clock):
    served = serve(residents=[{"name": "Leo"}, {"name": "AC/DC 100%"}])
    served.universe.advance(timedelta(hours=3))
    leo, get = served.universe["Leo"], served.http.get
    assert SelfState(**get(f"{LEO}/state").json()) == leo.state
    assert get(f"{LEO}/prompt").json() == {"text": leo.prompt_block()}
    since = clock.now() - timedelta(hours=1)
    log = get(f"{LEO}/history", params={"since": since.isoformat()}).json()
    assert [Activity(**entry) for entry in log] == leo.history(since)
    assert get("/api/residents/AC%2FDC%20100%25/profile").json()["name"] == "AC/DC 100%"
    assert [it["name"] for it in get("/api/residents?name=dc").json()] == ["AC/DC 100%"]
    assert len(get("/api/universe").json()["worlds"]) == 6
    assert get("/health").json().items() >= {"status": "ok", "leading": True, "ticks": 180}.items()
    reply = Reply(**served.post("/api/ask", message="where are you?").json())
    assert (reply.route, reply.tools_used) == ("SELF", [])
    assert leo.state.location in reply.text


def test_a_reply_streams_in_pieces(serve):
    served = serve(model=TextModel("Boil it gently. Then cool it."))
    lines = served.post("/api/ask/stream", message="how do you boil an egg").text.split("\n\n")[:-1]
    *pieces, last = (json.loads(line.removeprefix("data: ")) for line in lines)
    assert len(pieces) > 1
    assert "".join(piece["text"] for piece in pieces) == last["reply"]["text"]


def _events(lines, count):
    found = []
    for line in lines:
        if line.startswith("data: "):
            found.append(MindEvent.model_validate_json(line[6:]))
        if len(found) == count:
            break
    return found


def test_events_resume_after_the_last_id(serve):
    served = serve()
    log = served.universe._core.events
    with served.http.stream("GET", "/api/events") as live:
        start = log.last_id()
        served.universe.advance(timedelta(hours=4))
        happened = log.after(start)
        assert _events(live.iter_lines(), 2) == happened[:2]
    with served.http.stream("GET", "/api/events", headers={"Last-Event-ID": str(happened[1].id)}) as resumed:
        assert _events(resumed.iter_lines(), len(happened) - 2) == happened[2:]
    with served.http.stream("GET", "/api/events?recent=1", headers={"Last-Event-ID": "99999"}) as foreign:
        assert _events(foreign.iter_lines(), 1) == happened[-1:]


@pytest.fixture
def outage(monkeypatch):
    def begin(universe):
        asked = []

        def down(*_):
            asked.append(1)
            raise UnavailableError("Cannot use the PostgreSQL record.")

        monkeypatch.setattr(universe._core.store.db, "shared", True)
        monkeypatch.setattr(universe._core.store.db, "run", down)
        return asked

    return begin


def test_an_outage_is_a_503_that_health_and_streams_outlive(serve, outage, monkeypatch, until):
    served = serve()
    with served.http.stream("GET", "/api/events") as live:
        asked = outage(served.universe)
        until(lambda: asked)
        refused = served.run("what is 6 * 7?")
        assert (refused.status_code, refused.headers["Retry-After"]) == (503, "5")
        assert served.http.get("/health").json().items() >= {"status": "degraded", "ticks": None}.items()
        monkeypatch.undo()
        served.universe._core.events.publish("dream", "Leo", "Back again.")
        assert _events(live.iter_lines(), 1)[0].text == "Back again."


def test_streams_are_limited_and_give_their_place_back(serve, monkeypatch, until):
    monkeypatch.setattr("kaiverse.server.routes.events.MAX_STREAMS", 1)
    served = serve()
    with served.http.stream("GET", "/api/events") as first:
        lines = first.iter_lines()
        assert {next(lines), next(lines)} == {f"id: {served.universe._core.events.last_id()}", "retry: 2000"}
        assert first.headers["Cache-Control"] == "no-store"
        refused = served.http.get("/api/events")
        assert (refused.status_code, refused.headers["Retry-After"]) == (429, "1")
    until(lambda: served.server.config.app.state.service.streams == 0)
    assert served.http.get("/api/events?recent=-1").status_code == 422
    paths = served.http.get("/openapi.json").json()["paths"]
    for stream in (paths["/api/events"]["get"], paths["/api/ask/stream"]["post"]):
        assert list(stream["responses"]["200"]["content"]) == ["text/event-stream"]
        assert stream["responses"]["429"] == paths["/api/ask"]["post"]["responses"]["429"]
