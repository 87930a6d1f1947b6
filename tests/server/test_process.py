"""`kaiverse serve` as a process, and the commands that go through a server."""

import json
import os
import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from typer.testing import CliRunner

from kaiverse.address import ADDRESS_FILE, Address, announced, find, scratch_announced
from kaiverse.cli import app

KAIVERSE = [sys.executable, "-c", "from kaiverse.cli import main; main()"]
posix = pytest.mark.skipif(os.name != "posix", reason="needs SIGTERM and file modes")


@pytest.fixture
def launch(home):
    processes = []

    def start(*arguments, **variables):
        process = subprocess.Popen(
            [*KAIVERSE, *arguments, "--home", str(home)],
            env=os.environ | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        processes.append(process)
        process.url = next(found[0] for line in process.stdout if (found := re.search(r"http://\S+\d", line)))
        return process

    yield start
    for process in processes:
        process.kill()
        process.communicate()


def _command(home, *arguments, **options):
    return CliRunner().invoke(app, [*arguments, "--home", str(home)], **options)


def test_commands_go_through_the_server_with_their_usual_meaning(serve, home):
    served = serve(token="s3cret", tool_options={"write_file": {"approval": True}})
    assert _command(home, "ask", "remember that the ladder is in the shed").exit_code == 0
    assert "shed" in served.universe["Leo"].memory.recall("ladder")[0].text
    reply = json.loads(_command(home, "ask", "--json", "--user", "u1", "where is the ladder?").stdout)
    assert (reply["route"], "shed" in reply["text"]) == ("WORLD", True)
    waiting = json.loads(_command(home, "run", "--json", "--user", "u1", "write 'hi' to a.txt").stdout)
    assert "Done" in _command(home, "run", "--approve", waiting["id"]).stdout
    chat = _command(home, "chat", input="what is 19 * 21?\n/good\n")
    assert "399" in chat.stdout
    assert "Noted" in chat.stderr
    assert "kaiverse serve" in str(_command(home, "ask", "--model", "openai/x", "hi").exception)
    assert "The residents are" in str(_command(home, "ask", "--resident", "Nobody", "hi").exception)


def test_live_watches_the_server(serve, launch):
    served = serve()
    watching = launch("live")
    assert watching.url == served.url
    assert any(served.universe["Leo"].state.location in line for line in watching.stdout)


@posix
def test_sigterm_finishes_what_it_can_and_marks_the_rest(launch, home, open_universe, until):
    process = launch("serve", "--port", "0", KAI_AGENT_SHELL="1", KAI_TOKEN="t", KAI_SHUTDOWN_SECONDS="3")
    assert (home / ADDRESS_FILE).stat().st_mode & 0o777 == 0o600
    http = httpx.Client(
        base_url=process.url, headers={"Authorization": "Bearer t"}, timeout=30, trust_env=False
    )

    def wait_for(name):
        command = f"touch {name}.began; while [ ! -e ../../{name} ]; do sleep 0.05; done; echo ok"
        return http.post("/api/agent/run", json={"goal": f"run `{command}`", "user": name})

    with http, ThreadPoolExecutor() as pool, http.stream("GET", "/api/events") as events:
        quick, hung = pool.submit(wait_for, "quick"), pool.submit(wait_for, "hung")
        try:
            until(lambda: len(list(home.rglob("*.began"))) == 2)
            process.send_signal(signal.SIGTERM)
            events.read()
            (home / "workspace/quick").touch()
            assert process.wait(30) == 0
        finally:
            (home / "workspace/hung").touch()
    assert quick.result().json()["done"]
    assert hung.result().status_code == 503
    assert "Traceback" not in process.stdout.read()
    assert not (home / ADDRESS_FILE).exists()
    assert open_universe()["Leo"].runs("hung")[0].status == "interrupted"


def test_a_note_that_a_crash_left_is_not_followed(home):
    (home / ADDRESS_FILE).parent.mkdir(parents=True)
    (home / ADDRESS_FILE).write_text('{"url": "http://127.0.0.1:1", "token": "t"}')
    assert find(home) is None


def test_a_scratch_copy_leaves_the_address_of_the_homes_own_server_alone(home, tmp_path):
    real, copy = Address("http://127.0.0.1:1", "real"), Address("http://127.0.0.1:2", "copy")
    with announced(tmp_path / "copy", copy), announced(home, real):
        with scratch_announced(home, tmp_path / "copy") as path:
            assert path == tmp_path / "copy" / ADDRESS_FILE
        assert find(home) == real


@posix
def test_speed_serves_a_scratch_copy(launch, home, until):
    process = launch("serve", "--port", "0", "--speed", "1200")
    with httpx.Client(base_url=process.url, timeout=30, trust_env=False) as http:
        until(lambda: http.get("/health").json()["ticks"] > 3)
        assert http.get("/api/universe").json()["speed"] == pytest.approx(1200)
    process.send_signal(signal.SIGTERM)
    assert process.wait(30) == 0
    assert not home.exists()
