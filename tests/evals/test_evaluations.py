"""Each evaluation, end to end, on rows whose right score is known."""

import json

import pytest
from fakes import TextModel

from kaiverse import KaiverseError, evals


def values(result):
    return {key: figure.value for key, figure in result.figures.items()}


def test_routing_weighs_each_source_the_same_and_counts_real_tool_calls(tmp_path):
    (tmp_path / "rows.csv").write_bytes(
        "Text;Label;Source\r\nwhere are you?;SELF;big\r\nwhat are you doing?;self;big\r\n"
        "how do you feel?;SELF;big\r\nwhat is 6 * 7?;SELF;small\r\n;;\r\n"
        "what is the capital of Peru?;WORLD;big\r\n".encode("utf-8-sig")
    )
    result = evals.routing(tmp_path / "rows.csv")
    found = values(result)
    assert (result.headline, found["world_recall"], found["accuracy"]) == (0.5, 1, 0.8)
    assert (found["self_precision"], found["world_precision"]) == (1, 0.5)
    assert (found["tool_calls"], found["self_route_tool_calls"]) == (1, 0)
    assert result.figures["lower_recall"].baselines == {'"you" rule': 0.5, "no router": 0}
    assert result.tables["confusion"].rows == [["SELF", 3, 1], ["WORLD", 0, 1]]
    assert [row[0] for row in result.tables["misses"].rows] == ["what is 6 * 7?"]


def test_the_tools_curve_rises_where_only_practice_can_tell_two_tools_apart(tmp_path):
    goals = ["weather forecast for Oslo", "weather forecast for Oslo today"]
    document = {
        "tools": {"first": "The weather forecast for a city.", "second": "Weather forecasts for ships."},
        "practice": [{"goal": goals[0], "tool": "second"}],
        "test": [{"goal": goals[1], "tool": "second"}],
    }
    (tmp_path / "tools.json").write_text(json.dumps(document))
    result = evals.tools(tmp_path / "tools.json")
    assert result.curve.x == [0, 1]
    assert result.curve.series == {"Kaiverse": [0, 1], "house blend": [0, 0], "cosine alone": [0, 0]}
    assert values(result)["abstains"] == 0


def test_nothing_fits_once_the_only_suitable_tool_is_removed(jsonl):
    result = evals.tools(
        jsonl(
            {"tool": "forecast", "description": "The weather forecast for a city."},
            {"tool": "knit", "description": "Knitting patterns."},
            {"goal": "weather forecast for Oslo", "tool": "forecast"},
        )
    )
    assert (result.headline, values(result)["abstains"], result.curve) == (1, 1, None)


def test_arguments_tells_right_from_wrong_from_asking(jsonl):
    parameters = {"type": "object", "properties": {"minutes": {"type": "integer"}}, "required": ["minutes"]}
    tool = {"name": "timer.set", "description": "Set a timer.", "parameters": parameters}
    cases = [("set a timer for 5 minutes", 5), ("a timer for 9 minutes", 9), ("timer: 6 minutes", 60)]
    rows = [{"goal": g, "tool": tool, "accepted": {"minutes": [n]}} for g, n in [*cases, ("set a timer", 1)]]
    assert values(evals.arguments(jsonl(*rows))) == {"right": 0.5, "wrong": 0.25, "asks": 0.25}


def test_taught_arguments_read_the_same_from_lines_and_from_a_document(jsonl):
    def calls(*names):
        return [{"goal": f"send flowers to {name} today", "arguments": {"person": name}} for name in names]

    splits = {"teach": calls("Ada", "Bo", "Cyrus", "Dee", "Emil", "Fay"), "test": calls("Ada", "Gus")}
    lines = [row | {"tool": "flowers", "split": split} for split, rows in splits.items() for row in rows]
    result = evals.arguments(jsonl(*lines))
    assert result.headline == 1
    assert result.figures["slot_f1"].baselines == {"taught values": pytest.approx(2 / 3)}
    assert evals.arguments(jsonl({"flowers": splits}, name="one.json")).figures == result.figures


def test_recall_scores_the_part_of_the_evidence_that_is_found(jsonl):
    turns = ["The ferry leaves at nine.", "My aunt breeds alpacas.", "Rust is eating the gate."]
    questions = [
        {"question": "Who breeds alpacas?", "evidence": [1], "answer": "my aunt"},
        {"question": "When does the ferry leave?", "evidence": [0, 2]},
    ]
    result = evals.recall(jsonl({"turns": turns, "questions": questions}), k=1)
    assert values(result) == {"recall": 0.75, "any": 1}
    assert result.figures["recall"].baselines == {"cosine alone": 0.75, "TF-IDF": 0.75}
    assert result.tables["misses"].rows == [["When does the ferry leave?", 0.5, turns[2]]]


def test_chores_list_a_false_done_apart_and_do_not_share_a_home(jsonl):
    rows = [
        {"goal": "read a.txt", "files": {"a.txt": "plums"}, "before": "write x to b.txt", "says": "plums"},
        {"goal": "read b.txt", "done": False},
        {"goal": "what is 2 / 3", "answer": "2/3"},
        {"goal": "write pears to c.txt", "holds": {"c.txt": "figs"}, "lacks": {"c.txt": "pears"}},
        {"goal": "write pears to d.txt", "done": False, "absent": ["d.txt"]},
        {"id": 6, "goal": "read e.txt"},
    ]
    result = evals.chores(jsonl(*rows), baselines=False)
    assert values(result) == {"right": 0.5, "succeeded": 0.5, "declined": 0.5, "false_done": 2}
    assert [row[-1] for row in result.tables["false_done"].rows] == [
        "c.txt should hold 'figs'; c.txt should not hold 'pears'",
        "should not be done; d.txt should not exist; the workspace changed",
    ]
    assert [row[0] for row in result.tables["misses"].rows] == ["read e.txt"]


def test_self_checks_replies_against_the_state_and_the_log(jsonl):
    rows = [
        {"question": "what are you doing?", "about": "activity"},
        {"question": "where were you at {time}?", "about": "location", "minutes_ago": 600},
        {"question": "how was the wedding?", "about": "nothing"},
        {"question": "how do you feel?", "about": "location"},
    ]
    result = evals.self_answers(jsonl(*rows), moments=4)
    assert (result.headline, result.figures["true"].baselines["flag off"]) == (0.75, 0)
    assert [row[0] for row in result.tables["misses"].rows] == ["how do you feel?"]


def test_a_model_that_fails_gets_no_credit_for_the_replies(jsonl):
    model = TextModel(RuntimeError("down"))
    result = evals.self_answers(
        jsonl({"question": "where are you?", "about": "location"}), moments=2, model=model
    )
    assert values(result) == {"true": 1, "tool_calls": 0, "worded": 0}
    assert {"[YOU RIGHT NOW]" in prompt for prompt in model.prompts} == {True, False}


def test_a_home_lends_its_encoder_and_nothing_that_reaches_outside(home, jsonl, monkeypatch):
    home.mkdir()
    (home / "kaiverse.toml").write_text('encoder = "rshl"\nagent_shell = true\nworkspace = "mine"\n')
    monkeypatch.setenv("KAI_DATABASE_URL", "not a database")
    monkeypatch.setenv("KAI_DISCORD_WEBHOOK", "not a webhook")
    monkeypatch.setenv("KAI_AGENT_SHELL", "1")
    rows = [{"goal": "run `touch made.txt`", "done": False}, {"goal": "write hi to a.txt"}]
    result = evals.chores(jsonl(*rows), home=home)
    assert result.encoder.startswith("rshl")
    assert (result.headline, result.figures["right"].baselines) == (1, {"house blend": 1})
    assert [path.name for path in home.iterdir()] == ["kaiverse.toml"]
    with pytest.raises(KaiverseError, match="not agent_shell"):
        evals.chores(jsonl(*rows), agent_shell=True)
