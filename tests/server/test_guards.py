import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import httpx
import pytest

from kaiverse import KaiverseError, server
from kaiverse.server import application
from kaiverse.server.guards import MAX_BODY_BYTES

LEO = "/api/residents/Leo"
JSON = {"Content-Type": "application/json"}


def test_past_the_cap_is_a_429_and_all_else_goes_on(serve, gate, until):
    served = serve(tools=[gate.tool], max_concurrent_queries=2)
    with ThreadPoolExecutor() as pool:
        slow = [pool.submit(served.run, gate.goal, user=user) for user in "ab"]
        until(lambda: len(gate.calls) == 2)
        chat = [{"role": "user", "content": "hi"}]
        for refused in (
            served.run("what is 1 + 1?"),
            served.post("/api/ask/stream", message="hi"),
            served.post(f"{LEO}/search", query="x"),
            served.http.delete(f"{LEO}/memories/x"),
            served.post("/v1/chat/completions", model="Leo", messages=chat, stream=True),
        ):
            assert (refused.status_code, refused.headers["Retry-After"]) == (429, "1")
        served.universe.advance(timedelta(minutes=2))
        assert served.http.get("/health").json().items() >= {"load": 2, "ticks": 2}.items()
        assert served.http.get(f"{LEO}/state").json()["status"] == "Working"
        assert served.http.get("/openapi.json").status_code == 200
        gate.set()
        assert all(it.result().json()["done"] for it in slow)
    assert served.run("what is 1 + 1?").json()["done"]


def test_a_client_that_leaves_keeps_its_place_until_the_work_ends(serve, gate, until):
    served = serve(tools=[gate.tool], max_concurrent_queries=1)
    with pytest.raises(httpx.ReadTimeout):
        served.http.post("/api/agent/run", json={"goal": gate.goal}, timeout=httpx.Timeout(30, read=0.2))
    until(lambda: gate.calls)
    assert served.run("what is 1 + 1?").status_code == 429
    gate.set()
    until(lambda: served.http.get("/health").json()["load"] == 0)
    assert served.http.get(f"{LEO}/runs").json()[0]["done"]


def test_a_token_closes_all_but_health_and_the_pages(serve):
    served = serve(token="s3cret")
    for path, methods in served.http.get("/openapi.json").json()["paths"].items():
        for method in methods:
            status = served.http.request(method, path, headers={"Authorization": "Bearer wrong"}).status_code
            assert status == (200 if path == "/health" else 401), path
    assert served.http.get("/v1/models", headers={"Authorization": b"Bearer \xff"}).status_code == 401
    assert served.post("/api/ask", {"Authorization": "Bearer s3cret"}, message="hi").status_code == 200
    assert served.post("/api/ask", served.owner, message="hi").status_code == 200
    served.post(f"{LEO}/memories", {"Authorization": "Bearer s3cret"}, text="A client is not the owner.")
    assert served.universe["Leo"].memory.recall("client") == []


def test_it_will_not_start_exposed_without_a_token(open_universe, monkeypatch):
    monkeypatch.setattr(application, "listen", lambda *_: pytest.fail("It went on to bind."))
    universe = open_universe()
    for host in ("0.0.0.0", "::", "", "kai.example"):
        with pytest.raises(KaiverseError, match="KAI_TOKEN"):
            server.serve(universe, host)
    for start in (server.serve, server.create_app):
        with pytest.raises(KaiverseError, match=r"shell.*KAI_TOKEN"):
            start(open_universe(agent_shell=True))


def test_a_token_that_no_client_could_send_and_a_port_in_use_are_named(open_universe, serve):
    with pytest.raises(KaiverseError, match="token travels in a header"):
        server.create_app(open_universe(token="s3cret\n"))
    served = serve()
    with pytest.raises(KaiverseError, match="another port"):
        server.serve(served.universe, port=served.port)


def test_an_app_that_another_server_exposes_still_needs_a_token(open_universe):
    async def status():
        in_process = httpx.ASGITransport(server.create_app(open_universe()))
        async with httpx.AsyncClient(transport=in_process, base_url="http://192.0.2.1") as client:
            return (await client.get("/v1/models")).status_code

    assert asyncio.run(status()) == 401


def test_a_foreign_host_or_origin_is_refused_unless_allowed(serve):
    served = serve(allowed_hosts=["Kai.example"], allowed_origins=["https://App.example/"])

    def status(**headers):
        return served.post("/api/ask", headers, message="hi").status_code

    for host in ("other.example", "localhost.other.example", "other.example@localhost", "[", "localhost/x"):
        assert status(Host=host) == 403, host
    for origin in ("https://other.example", "null", "http://127.0.0.1:1", "https://app.example.org", ""):
        assert status(Origin=origin) == 403, origin
    assert status(Host="kai.example:443") == status(Host="[::1]:80") == status(Origin=served.url) == 200
    asking = {"Origin": "https://app.example", "Access-Control-Request-Method": "POST"}
    assert served.http.options("/api/ask", headers=asking).headers["Access-Control-Allow-Origin"]
    assert status(Origin="https://app.example") == 200


def test_limits_are_stated(serve):
    served = serve()
    large = json.dumps({"goal": "x" * MAX_BODY_BYTES}).encode()
    for content in (large, iter([large[:100], large[100:]])):
        refused = served.http.post("/api/agent/run", content=content, headers=JSON)
        assert refused.status_code == 413
        assert "1,048,576" in refused.text
    assert "10000" in served.run("x" * 10_001).json()["detail"]
    assert {served.run("1 + 1", max_steps=steps).status_code for steps in (0, 51, 1.5, True)} == {422}


BAD_VALUES = ['"\\ud800"', '"a\\u0000"', "NaN", "-Infinity", "1e999", "9" * 5000, '" "', "[" * 5000, "{}"]
BODIES = {
    "/api/agent/run": {"goal": "1 + 1", "max_steps": 1, "resident": "Leo", "user": "u"},
    "/api/greet": {"resident": "Leo", "user": "u"},
    "/api/ask/stream": {"message": "hi", "resident": "Leo", "user": "u"},
    f"{LEO}/search": {"query": "x", "k": 1, "user": "u"},
    f"{LEO}/memories": {"text": "x"},
    "/v1/chat/completions": {"model": "Leo", "user": "u", "messages": [{"role": "user", "content": "hi"}]},
}


def test_broken_input_is_a_4xx_wherever_it_stands(serve):
    served = serve()
    for path, body in BODIES.items():
        variants = [body | {key: "HERE"} for key in body]
        if "messages" in body:
            variants.append(body | {"messages": [{"role": "user", "content": "HERE"}]})
        else:
            variants.append(body | {"\ud800": "HERE"})
        for content in (json.dumps(it).replace('"HERE"', bad) for it in variants for bad in BAD_VALUES):
            response = served.http.post(path, content=content, headers=JSON)
            assert response.status_code in (400, 422), content[:200]
            assert response.json()
        assert served.http.post(path, content=b"\xff\xfe{", headers=JSON).status_code in (400, 422)
    for bad in ("%00", "%ED%A0%80", "NaN", "9" * 400, "0001-01-01T00:00:00%2B23:00"):
        for path in ("/api/residents/{}/state", LEO + "/runs/{}", LEO + "/history?since={}", "/v1/models/{}"):
            assert served.http.get(path.format(bad)).status_code in (404, 422), (path, bad)
        assert served.http.get("/api/events", headers={"Last-Event-ID": bad}).status_code == 422
