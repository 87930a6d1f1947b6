"""The command. It runs in this process, except where a test is of the process itself."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from kaiverse.cli import app

KAIVERSE = Path(sys.executable).with_name("kaiverse")


@pytest.fixture
def kaiverse(home):
    def call(*arguments, **options):
        return CliRunner().invoke(app, [*arguments, "--home", str(home)], catch_exceptions=False, **options)

    return call


@pytest.fixture
def process(home, tmp_path):
    for name in ("tools.py", "nodes.py"):  # Users have modules of these names.
        (tmp_path / name).write_text("raise SystemExit('shadowed')")

    def call(*arguments, **options):
        command = [KAIVERSE, *arguments, "--home", home]
        return subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, check=False, **options)

    return call


def test_the_main_job(kaiverse, process, home):
    def ask(message, command=kaiverse):
        return json.loads(command("ask", "--json", message).stdout)

    assert kaiverse("init").exit_code == 0
    (home / "docs" / "house.md").write_text("# Boiler\n\nThe boiler is serviced every October.\n")
    reply = ask("what are you doing?")
    assert (reply["route"], reply["tools_used"], reply["run"]) == ("SELF", [], None)
    assert ask("remember that the ladder is in the shed")["tools_used"] == ["remember"]
    assert "shed" in ask("where is the ladder?", process)["text"]
    assert "house.md" in ask("when is the boiler serviced?")["text"]


def test_chat_takes_piped_lines_and_outlives_a_bad_one(kaiverse):
    lines = [
        "\ufeffwhat is 19 * 21?",
        "",
        "x" * 10_001,
        "/trace",
        "/good",
        "remember [bold]a\x1b[2J",
        "/quit",
        "1+1",
    ]
    done = kaiverse("chat", input="\r\n".join(lines))
    assert done.stdout.startswith("Leo> 399\n")
    assert "math(expression=" in done.stdout
    assert "[bold]a" in done.stdout
    assert "\x1b" not in done.stdout
    assert "Leo> 2" not in done.stdout
    assert "limit is 10,000" in done.stderr


def test_run_prints_its_trace_and_can_be_approved_later(kaiverse, home):
    home.mkdir()
    (home / "kaiverse.toml").write_text("[tool_options.write_file]\napproval = true")
    paused = json.loads(kaiverse("run", "--json", "what is 6 * 7, then save it in a.txt").stdout)
    trace = kaiverse("run", "--approve", paused["id"]).stdout
    assert 'write_file(path="a.txt", content="42")' in trace
    assert "Done:" in trace


def test_live_fast_forwards_a_copy(kaiverse, home):
    printed = kaiverse("live", "--hours", "24").stdout
    assert "Sleeping" in printed
    assert "Kai Coder" in printed
    assert not home.exists()


@pytest.mark.parametrize(
    ("arguments", "cause"), [(["ask", "hi", "--resident", "Nobody"], "Leo, KAI"), (["run"], "Give one of")]
)
def test_user_errors_show_no_traceback(process, arguments, cause):
    done = process(*arguments)
    assert (done.returncode, done.stdout) == (1, "")
    assert cause in done.stderr
    assert "Traceback" not in done.stderr


def test_help_imports_nothing_heavy():
    heavy = ["langgraph", "chromadb", "onnxruntime", "litellm", "numpy", "fastapi", "langchain_core"]
    script = f"import sys, kaiverse.cli; print([name for name in {heavy} if name in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
