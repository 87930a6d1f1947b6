"""Each benchmark runs at a tiny size, and prints its result. No time is judged here."""

import json
import runpy
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
TOOLS = [
    {"tool": "skycast", "description": "Forecasts."},
    {"tool": "innkeeper", "description": "Book rooms."},
]
GOALS = [("is rain due?", "skycast"), ("find me a hotel", "innkeeper")]
FILES = {
    "tools.json": TOOLS
    + [{"goal": g, "tool": t, "split": s} for g, t in GOALS for s in ("practice", "test")],
    "log.json": [
        {"goal": f"track order A{n}", "tool": "track", "arguments": {"id": f"A{n}"}} for n in range(12)
    ],
    "personas.json": [{"facts": ["I keep bees."], "turns": [{"message": "hi", "reply": "Hello, friend."}]}],
    "talks.json": {
        "inn": {
            "instructions": "Be brief.",
            "tools": [],
            "talks": [[{"message": "any rooms?", "calls": [], "reply": "None tonight."}]],
        }
    },
    "care.jsonl": {"text": "ich will sterben", "language": "de", "crisis": True},
    "told.json": [
        {
            "sittings": [["My dog is called Pip."]],
            "questions": [{"question": "what is my dog called?", "answers": ["Pip"]}],
        }
    ],
}
PLAIN = '[[resident]]\nsheet = {name = "Bo", facts = ["I keep bees."]}\nanswered = "do you keep bees? | bees"'
RUNS = {
    "--tiny --only runs --only alone": "A request to the apprentice",
    "--tiny --only talk --only life": "A tick of 100",
    "--tiny --only startup": "peak memory",
    "apprentice {}/log.json --plot {}/plot.svg": "exact cache",
    "care {}/care.jsonl": "| de | 0 of 1 |",
    "failover --kills 1 --clients 1 --outage 0": "Chroma back",
    "kills --kills 1": "0 lost",
    "speakers --scenes 1": "The right resident answered",
    "later --kills 1 --days 2 --jobs 3": "more often on 0",
    "life_long --days 1 --docs {}/none": "ms a tick",
    "meetings {}/tools.json": "top 1 of the teacher: 1.000",
    "personas {}/personas.json": "1 of 1 replies whole",
    "plain {}/plain.toml": "Answered 1 of 1",
    "recall_scale --cells 100 --encoder rshl": "found 100%",
    "regulars --users 2 --cells 4": "forgetting 4 facts",
    "server load --clients 2 --seconds 1": "ticks: ",
    "shortlist {}/tools.json": "listed: 1.000",
    "talks {}/talks.json": "create_agent",
    "told {}/told.json": "in the prompt for 1 of 1",
    "upgrade --kills 1 --release 490ebdb": "SQLite: after 1 kills",
    "saves --residents 2 --days 1": "Opening",
    "at_once --talks 2 --seconds 0": "create_agent",
    "village --tiny": "post",
    "whole_requests --rows 2": "create_agent",
}
ELSEWHERE = {"steering", "real_model", "real_self", "real_learning"}
"""The first needs a provider, so the providers' tests run it. The others need a real model."""


def run(monkeypatch, command):
    words = command.split()
    module = "benchmarks" if words[0].startswith("-") else f"benchmarks.{words.pop(0)}"
    monkeypatch.chdir(ROOT)
    monkeypatch.syspath_prepend(ROOT)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    monkeypatch.setattr(sys, "argv", [module, *words])
    with suppress(SystemExit):  # Some exit with a verdict on their times.
        runpy.run_module(module, run_name="__main__", alter_sys=True)


@pytest.mark.parametrize(("command", "result"), RUNS.items(), ids=list(RUNS))
def test_it_runs(command, result, tmp_path, monkeypatch, capsys, request):
    for name, rows in FILES.items():
        (tmp_path / name).write_text(json.dumps(rows))
    (tmp_path / "plain.toml").write_text(PLAIN)
    if command.startswith(("failover", "upgrade")):
        urls = request.getfixturevalue("server_urls")
        monkeypatch.setenv("TEST_POSTGRES_URL", urls["database_url"])
    if command.startswith("upgrade") and subprocess.call(["git", "cat-file", "-e", "490ebdb"], cwd=ROOT):
        pytest.skip("needs the repository's history")
    run(monkeypatch, command.replace("{}", str(tmp_path)))
    assert result in capsys.readouterr().out


def test_no_script_is_left_out():
    scripts = [path for path in (ROOT / "benchmarks").rglob("*.py") if '"__main__"' in path.read_text()]
    names = {path.relative_to(ROOT / "benchmarks").parts[0].removesuffix(".py") for path in scripts}
    assert names <= {command.split()[0] for command in RUNS} | ELSEWHERE
