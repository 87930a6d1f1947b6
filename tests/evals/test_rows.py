"""Users' files, good and bad, and the bundled sets."""

import json

import pytest

from kaiverse import KaiverseError, evals
from kaiverse.evals.chores_eval import Chore
from kaiverse.evals.recall_eval import Conversation
from kaiverse.evals.rows import read_rows, records, source
from kaiverse.evals.self_eval import MomentRow

ROWS = [{"goal": "café 1"}, {"goal": "two"}]
LINES = [json.dumps(row, ensure_ascii=False) for row in ROWS]


@pytest.mark.parametrize(
    "content",
    [
        "\n".join(LINES).encode(),
        ("\r\n\r\n".join(LINES) + "\r\n").encode("utf-8-sig"),
        "\n".join(LINES).encode("utf-16"),
        "\n".join(LINES).encode("cp1252"),
        json.dumps(ROWS, indent=2).encode(),
    ],
)
@pytest.mark.parametrize("name", ["rows.jsonl", "ROWS.JSON"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, content, name):
    (tmp_path / name).write_bytes(content)
    assert [row for _, row in records(tmp_path / name)] == ROWS


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("chores", "", "holds no rows"),
        ("chores", '{"goal": "a"}\n\n{"goal": ', "line 3: expected one JSON object"),
        ("chores", '{"goal": "a"}\n7', "line 2: expected a JSON object"),
        ("chores", '{"goal": "a", "sayz": "b"}', "line 1: sayz: unknown key"),
        ("chores", '{"goal": " "}', "goal: The text is empty"),
        ("chores", '{"goal": "a", "answer": "1/0"}', "answer: expected a number"),
        ("chores", '{"goal": "a", "files": {"../../x.txt": ""}}', "at most one ../"),
        ("chores", '{"goal": "a", "absent": ["/x.txt"]}', "must be relative"),
        ("chores", '{"goal": "a", "files": {"a": "", "a/b": ""}}', "both a file and a folder"),
        ("chores", "[" * 100_000, "nested too deeply"),
        (
            "tools",
            '{"tool": "a", "description": "b"}\n{"goal": "g", "tool": "c"}',
            "line 2: no row describes",
        ),
        ("tools", '{"tool": "a", "description": "b"}', "no test goals"),
        ("arguments", '{"goal": "g", "tool": {"name": "t"}, "accepted": {}}', "tool.parameters"),
        ("arguments", '{"goal": "g", "tool": "t", "arguments": {}, "split": "teach"}', "no test rows"),
        ("recall", '{"turns": ["a"], "questions": [{"question": "q", "evidence": [1]}]}', "names turn 1"),
        ("self_answers", '{"question": "q", "about": "mood", "minutes_ago": 5}', "minutes_ago needs"),
        ("routing", '{"text": "hi", "label": "MAYBE"}', "line 1"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, name, content, message):
    (tmp_path / "rows.jsonl").write_text(content)
    with pytest.raises(KaiverseError, match=message):
        getattr(evals, name)(tmp_path / "rows.jsonl")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(KaiverseError, match=r"Cannot read .*gone\.jsonl"):
        evals.recall(tmp_path / "gone.jsonl")


def bundled(model, name):
    return read_rows(model, None, name)


def test_the_bundled_sets_are_valid_and_a_quarter_of_the_chores_must_fail():
    chores = bundled(Chore, "chores.jsonl")
    assert len(chores) >= 100
    assert sum(not chore.done for chore in chores) >= len(chores) / 4
    assert len(bundled(Conversation, "recall.jsonl")) >= 3
    assert len({question.about for question in bundled(MomentRow, "self.jsonl")}) == 7


def test_no_bundled_tool_goal_is_both_practised_and_tested():
    goals = [row["goal"] for _, row in records(source(None, "tools.jsonl")) if "goal" in row]
    assert len(goals) == len(set(goals))
