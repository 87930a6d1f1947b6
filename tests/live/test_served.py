"""A chat through the server on loopback, with a real model behind it."""

import json
import threading

import httpx
import openai
import pytest

from kaiverse.server import create_app
from kaiverse.server.application import Server, listen, url_of

pytestmark = pytest.mark.live


@pytest.fixture
def http(universe):
    server, listening = Server(create_app(universe)), listen("127.0.0.1", 0)
    thread = threading.Thread(target=server.run, args=[[listening]])
    thread.start()
    with httpx.Client(base_url=url_of(listening), timeout=1_800, trust_env=False) as client:
        yield client
    server.should_exit = True
    thread.join()


@pytest.mark.parametrize("universe", [{"voice": "strict"}], indirect=True)
def test_the_dashboards_chat(http):
    """Only the strict voice keeps a model this small to the result."""
    said = []
    for message, fact in (("hello!", ""), ("what is 19 * 21?", "399")):
        response = http.post("/api/ask/stream", json={"message": message, "user": "ann"})
        *pieces, last = [json.loads(it[5:]) for it in response.text.split("\n") if it.startswith("data:")]
        reply = last["reply"]
        print(f"\n> {message}\n{reply['text']}")
        assert "".join(it["text"] for it in pieces) == reply["text"]
        assert fact in reply["text"]
        assert reply["usage"]["calls"] > 0
        said.append(reply["text"])
    assert [it["reply"] for it in http.get("/api/residents/Leo/turns?user=ann").json()] == said


def test_a_chat_client_regenerates_and_continues(http, tmp_path):
    client = openai.OpenAI(
        base_url=str(http.base_url.join("/v1")),
        api_key="none",
        max_retries=0,
        http_client=openai.DefaultHttpxClient(trust_env=False),
    )

    def say(*turns):
        messages = [{"role": role, "content": content} for role, content in turns]
        completion = client.chat.completions.create(model="Leo", messages=messages)
        print(f"\n> {turns[-1][1]}\n{completion.choices[0].message.content}")
        assert completion.usage.completion_tokens > 0
        return completion.choices[0].message.content

    chat = [("assistant", "Well met."), ("user", "append 'oats' to list.txt")]
    first = say(*chat)
    assert say(*chat) == first
    assert say(*chat, ("assistant", first), ("system", "[Continue your last message.]"))
    assert next(tmp_path.glob("workspace/.kaiverse-users/*/list.txt")).read_text().split() == ["oats"]
