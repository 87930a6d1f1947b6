"""The owner teaches, lists and tests from the command line, with tools from a module of their own."""

import json
import sys

import pytest
from typer.testing import CliRunner

from kaiverse import evals
from kaiverse.base.errors import InputError
from kaiverse.cli import app
from kaiverse.testing import ScriptedModel, call

MODULE = '''
def feed(pet: str) -> str:
    """Give a pet food."""
    return f"Fed {pet}."

TOOLS = [feed]
'''


@pytest.fixture
def run(tmp_path, monkeypatch, home):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "kennel.py").write_text(MODULE)

    def run(*words):
        return CliRunner().invoke(app, [*words, "--home", str(home)], catch_exceptions=False).stdout

    return run


@pytest.mark.parametrize("saved", [lambda text: text, lambda text: "\ufeff" + text.replace("\n", "\r\n\r\n")])
def test_a_file_is_taught_listed_edited_and_deleted(run, tmp_path, saved):
    rows = [
        {"goal": "Rex is hungry", "tool": "feed", "arguments": {"pet": "Rex"}},
        {"goal": "hi", "tool": None},
    ]
    (tmp_path / "rows.jsonl").write_bytes(saved("\n".join(map(json.dumps, rows))).encode())
    with pytest.raises(InputError, match=r"Row 1: .*no tool named 'feed'"):
        run("teach", "rows.jsonl")
    assert "2 lessons" in run("teach", "rows.jsonl", "--tools", "kennel:TOOLS")
    assert "“Rex is hungry” -> feed" in run("lessons")
    (lesson,) = [it for it in json.loads(run("lessons", "--json")) if it["tool"]]
    edited = run("lessons", lesson["id"], "--arguments", '{"pet": "rex"}', "--tools", "kennel.py:TOOLS")
    assert ('"rex"' in edited, "helped 0" in edited) == (True, True)
    run("lessons", lesson["id"], "--delete")
    assert "Rex" not in run("lessons")
    with pytest.raises(InputError, match="Cannot import"):
        run("lessons", "--tools", "nowhere:TOOLS")


def test_a_transcript_becomes_a_test_row_and_the_stats_plot_its_day(run, tmp_path):
    run("ask", "what is 6 * 7?", "--user", "ann")
    row = run("transcript", "--user", "ann", "--as-test")
    assert [it["tool"] for it in json.loads(row)["turns"][0]["calls"]] == ["math"]
    (tmp_path / "talks.jsonl").write_text(row)
    assert json.loads(run("eval", "talks", "--data", "talks.jsonl", "--json"))["headline"] == 1
    assert "Model calls a request" in run("stats")


def test_talks_are_scored_cold_and_after_practice(tmp_path, shop):
    def answer(messages):
        """It puts the prefix before an id only if something in its prompt shows it."""
        if messages[-1].type == "tool":
            return "There."
        prefix = "ORD-" * ("ORD-" in messages[-1].text)
        return [call("get_order", order_id=prefix + messages[-1].text[-1]), call("refund", order_id="9")]

    talks = [
        {
            "turns": [
                {
                    "message": f"check order {n}",
                    "calls": [{"tool": "get_order", "arguments": {"order_id": f"ORD-{n}"}}],
                }
            ]
        }
        for n in range(4)
    ]
    (path := tmp_path / "talks.json").write_text(json.dumps(talks))
    result = evals.talks(path, tools=shop.tools, model=ScriptedModel(answer))
    found = {name: (it.baselines["cold"], it.value) for name, it in result.figures.items()}
    assert (found["right"], found["wrong"], found["failed"]) == ((0, 1), (4, 4), (4, 0))
    with pytest.raises(InputError, match="'get_order', which is not among the tools"):
        evals.talks(path)


def test_the_bundled_talks_run_with_no_model():
    assert evals.talks().figures["right"].value >= 0.5
