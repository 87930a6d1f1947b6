import csv
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kaiverse.base.errors import InputError
from kaiverse.language.examples import read_examples

ROWS = [("ça va, Leo?", "SELF", "mine"), ("6 * 7", "WORLD", "mine")]


def read(folder, name, content, encoding="utf-8"):
    (folder / name).write_bytes(content.encode(encoding))
    return read_examples(folder / name)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("mine.csv", 'text,label\n"ça va, Leo?",SELF\n6 * 7,WORLD'),
        ("mine.csv", 'text, label\n "ça va, Leo?", SELF\n6 * 7, WORLD'),
        (
            "mine.csv",
            "sep=;\r\nMy routes;;\r\n\r\nLabel; Text ;\r\nself;ça va, Leo?;\r\n;;\r\nWorld ;6 * 7;\r\n",
        ),
        ("mine.json", '[{"text": "ça va, Leo?", "label": "SELF"},\n {"text": "6 * 7", "label": "WORLD"}]'),
        ("other.TSV", "text\tlabel\tsource\nça va, Leo?\tSELF\tmine\n6 * 7\tWORLD\tmine\n"),
        ("mine.jsonl", '{"text": "ça va, Leo?", "label": "self"}\r\n\r\n{"Text": "6 * 7", "label": "WORLD"}'),
    ],
)
def test_files_read_alike_however_they_were_saved(tmp_path, name, content, encoding):
    assert read(tmp_path, name, content, encoding) == ROWS


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "hi,SELF\n", "header row"),
        ("a.csv", "text,label\n", "no examples"),
        ("a.csv", 'text,label\n"a\nb",SELF\nhi,ME\n', "line 4: the label must be SELF or WORLD"),
        ("a.csv", "text,label\nhi, you,SELF\n", "line 2: too many cells"),
        ("a.csv", 'text,label\n"hi,SELF\nyo,SELF\n', "line 2: check the quotation marks"),
        ("a.csv", "text,label\n,SELF\n", "line 2 is empty"),
        ("a.jsonl", '{"text": "hi"}', "line 1: there is no label"),
        ("a.jsonl", '{"text": 5, "label": "SELF"}', "must be text"),
        ("a.jsonl", '\n{"text": ', "line 2: expected one JSON object"),
        ("a.jsonl", "1", "line 1: expected one JSON object"),
        ("a.json", "[1]", "row 1: expected a JSON object"),
        ("a.json", '[{"text": "hi"},]', "expected one JSON list"),
    ],
)
def test_a_fault_is_named_with_its_line(tmp_path, name, content, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, name, content)


def test_a_missing_or_huge_file_is_refused(tmp_path):
    with pytest.raises(InputError, match="Cannot read"):
        read_examples(tmp_path / "none.csv")
    with pytest.raises(InputError, match="limit of 20 MB"):
        read(tmp_path, "big.csv", "x" * 20_000_001)


@given(st.lists(st.text("aé ,;\t\"'\n\u2028").map("<{}>".format), min_size=1), st.sampled_from(",;\t"))
def test_any_text_survives_both_formats(tmp_path_factory, texts, delimiter):
    folder = tmp_path_factory.mktemp("examples")
    with (folder / "a.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([("text", "label"), *((t, "SELF") for t in texts)])
    lines = "\n".join(json.dumps({"text": text, "label": "SELF"}, ensure_ascii=False) for text in texts)
    assert (
        read_examples(folder / "a.csv") == read(folder, "a.jsonl", lines) == [(t, "SELF", "a") for t in texts]
    )
