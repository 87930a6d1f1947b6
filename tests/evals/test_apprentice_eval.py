import json

import pytest
from typer.testing import CliRunner

from kaiverse import KaiverseError, evals
from kaiverse.cli import app
from kaiverse.evals.apprentice_eval import cosine_cache, exact_cache
from kaiverse.evals.request_log import Logged, bundled_log, read_log
from kaiverse.language.encoders import load_encoder

PLAY = {"name": "play", "parameters": {"properties": {"title": {"type": "string"}}}}


def play(goal, title):
    return {"goal": goal, "tool": "play", "arguments": {"title": title}}


def test_a_log_is_taken_over_and_a_call_that_differs_from_it_is_counted(jsonl, tmp_path):
    rows = [
        {
            "goal": f"where is order A{number}?",
            "tool": "track-order",
            "arguments": {"id": f"A{number}"},
            "at": 1,
        }
        for number in range(100, 160)
    ]
    rows[-1] |= {"tool": None}
    arguments = ["--data", str(jsonl(*rows)), "--error-budget", "0.15", "--report", str(tmp_path / "r.html")]
    done = CliRunner().invoke(app, ["eval", "apprentice", "--json", "--home", str(tmp_path), *arguments])
    result = evals.Result(**json.loads(done.stdout))
    assert result.headline >= 0.8
    assert result.figures["alone"].baselines == {"exact cache": 0, "cosine cache": 0}
    assert result.figures["wrong"].value == 1 / 60
    assert result.tables["misses"].rows == [[60, "where is order A159?", 'track-order {"id": "A159"}', ""]]
    assert result.curve.series["Kaiverse"][0] == 0
    page = (tmp_path / "r.html").read_text("utf-8")
    assert "<polyline" in page
    assert "a scripted teacher" in page


def test_the_caches_repeat_calls_and_the_cosine_one_keeps_to_the_budget():
    goals = {"play Red Rain": "Red Rain", "Play  red rain": "Red Rain", "play Red Rain please": "Red Rain"}
    rows = [Logged(**play(*it)) for it in (goals | {"play Blue Rain": "Blue Rain"}).items()]
    assert [it.alone for it in exact_cache(rows)] == [False, True, False, False]
    strict, loose = (cosine_cache(rows, load_encoder("minilm"), budget)[0] for budget in (0, 0.5))
    assert [it.alone for it in strict] == [False, True, True, False]
    assert [it.wrong for it in loose] == [False, False, False, True]


def test_both_forms_of_a_log_read_alike(jsonl):
    tools, requests = ([it.model_dump() for it in part] for part in bundled_log(30))
    document = jsonl({"tools": tools, "requests": requests}, name="log.json")
    assert (
        read_log(document)
        == read_log(jsonl(*tools, *requests))
        == read_log(jsonl(*requests))
        == bundled_log(30)
    )


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([play("a", "a")], "3 to 20,000 requests"),
        ([{"goal": "a", "tool": None}] * 3, "calls a tool"),
        ([{"goal": "a", "tool": "play", "args": {}}] * 3, "line 1.*arguments"),
        ([PLAY, *[play("a", 1)] * 3], "line 2.*schema of play"),
        ([PLAY, *[play("a", "a") | {"tool": "stop"}] * 3], "'stop' is not among the tools"),
    ],
)
def test_a_bad_log_is_refused_with_its_cause(jsonl, rows, cause):
    with pytest.raises(KaiverseError, match=cause):
        evals.apprentice(jsonl(*rows))
