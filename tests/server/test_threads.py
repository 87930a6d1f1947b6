"""Threads and transcripts, over HTTP and from the command line."""

import json

import pytest
from typer.testing import CliRunner

from kaiverse.cli import app

TRANSCRIPT = "/api/residents/Leo/transcript"
THREAD = "ticket 7/ä&user=u2"


def _messages(served, headers=None, **whose):
    return [turn["message"] for turn in served.http.get(TRANSCRIPT, params=whose, headers=headers).json()]


def test_each_route_keeps_to_its_thread(serve):
    served, whose = (
        serve(residents=[{"name": "Leo", "greeting": "Well met."}]),
        {"user": "u1", "thread": THREAD},
    )
    served.post("/api/ask", message="hello", user="u1")
    assert served.post("/api/greet", **whose).json()["text"] == "Well met."
    served.post("/api/ask", message="what is 6 * 7?", **whose)
    served.post("/api/ask/stream", message="where are you?", **whose)
    served.run("what is 2 + 2?", **whose)
    assert _messages(served, **whose) == ["", "what is 6 * 7?", "where are you?", "what is 2 + 2?"]
    assert _messages(served, user="u1") == ["hello"]
    (made,) = served.http.get(TRANSCRIPT, params=whose).json()[1]["calls"]
    assert (made["tool"], made["status"], "42" in made["result"]) == ("math", "ok", True)


def test_a_transcript_is_its_users_alone(serve):
    served = serve()
    served.post("/api/ask", message="my PIN is 8841", user="u1", thread="t")
    served.post("/api/ask", served.owner, message="the safe is 1234", thread="t")
    assert _messages(served, user="u2", thread="t") == _messages(served, thread="t") == []
    assert "8841" not in served.post("/api/ask", message="say that again", user="u2", thread="t").text
    assert _messages(served, user="u1", thread="t") == ["my PIN is 8841"]
    assert _messages(served, served.owner, thread="t") == ["the safe is 1234"]


@pytest.mark.parametrize("thread", ["", " ", "t" * 5_000], ids=["empty", "blank", "long"])
def test_a_bad_thread_is_refused(serve, thread):
    served = serve()
    assert served.post("/api/ask", message="hi", thread=thread).status_code == 422
    assert served.http.get(TRANSCRIPT, params={"thread": thread}).status_code == 422


@pytest.fixture(params=["alone", "served"])
def kaiverse(request, serve, home):
    if request.param == "served":
        serve(token="s3cret")

    def command(*arguments, **options):
        result = CliRunner().invoke(app, [*arguments, "--home", str(home)], **options)
        assert result.exit_code == 0, result.exception
        return result.stdout

    return command


def test_the_commands_keep_to_a_thread_and_print_it(kaiverse):
    whose = ("--user", "u1", "--thread", THREAD)
    kaiverse("ask", "what is 6 * 7?", *whose)
    kaiverse("ask", "--json", "hello", *whose)
    kaiverse("run", "what is 2 + 2?", *whose)
    kaiverse("chat", *whose, input="hi \x1b[2J there\n")
    turns = json.loads(kaiverse("transcript", "--json", *whose))
    assert [it["message"] for it in turns] == [
        "what is 6 * 7?",
        "hello",
        "what is 2 + 2?",
        "hi \x1b[2J there",
    ]
    printed = kaiverse("transcript", *whose)
    order = ["u1> what is 6 * 7?", "call     math(", "ok       ", f"Leo> {turns[0]['reply']}", "(goal)"]
    assert sorted(order, key=printed.index) == order
    assert "\x1b" not in printed
    assert kaiverse("transcript", "--user", "u1") == ""
    assert json.loads(kaiverse("transcript", "--json", "--thread", THREAD)) == []


def test_the_last_turns_say_how_their_runs_stand(serve):
    served = serve(tool_options={"write_file": {"approval": True}})
    leo = served.universe["Leo"]
    leo.ask("hello", "u1")
    leo.feedback(leo.run("what is 2 + 2?", "u1").id, good=False)
    asking = leo.run("write 'hi' to a.txt", "u1")

    def runs(last):
        return [it["run"] for it in served.http.get(TRANSCRIPT, params={"user": "u1", "last": last}).json()]

    assert runs(2) == [
        {"status": "done", "outcome": "4", "step": 1, "rating": "bad"},
        {"status": "needs_approval", "outcome": asking.outcome, "step": 0, "rating": None},
    ]
    leo.approve(asking.id)
    assert [it and it["status"] for it in runs(9)] == [None, "done", None, "done"]
