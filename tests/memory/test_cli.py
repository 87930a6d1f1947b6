import json

import pytest
from typer.testing import CliRunner

from kaiverse import Universe
from kaiverse.base.errors import KaiverseError
from kaiverse.cli.memory import app


@pytest.fixture
def memory(tmp_path, monkeypatch):
    monkeypatch.setenv("KAI_ENCODER", "rshl")

    def run(*arguments, home="home"):
        result = CliRunner().invoke(
            app, [*map(str, arguments), "--home", str(tmp_path / home)], catch_exceptions=False
        )
        assert result.exit_code == 0, result.output
        return result.stdout

    return run


def test_add_search_stats_and_forget(memory):
    drill = memory("add", "the [bold]drill is in the garage").strip()
    memory("add", "my PIN is 4410", "--user", "ann", "--resident", "leo")
    assert "[bold]drill" in memory("search", "drill")
    assert [hit["id"] for hit in json.loads(memory("search", "PIN", "--json"))] == [drill]
    regions = json.loads(memory("stats", "--json"))["regions"]
    assert regions == [{"resident": "Leo", "region": "facts", "cells": 2, "private": 1}]
    with pytest.raises(KaiverseError, match="No memory"):
        memory("forget", drill, "--user", "ann")
    memory("forget", drill)
    memory("forget", "my PIN", "--user", "ann")
    assert "Cells in all: 0" in memory("stats")


def test_mistakes_are_named(memory):
    with pytest.raises(KaiverseError, match="Nothing is stored"):
        memory("export")
    with pytest.raises(KaiverseError, match="no resident named 'Lio'"):
        memory("add", "x", "--resident", "Lio")


def test_a_lived_home_moves_whole_even_after_windows_saved_the_file(memory, tmp_path, monkeypatch):
    monkeypatch.setenv("KAI_ENCODER", "minilm")  # With another, talk would first fit its classifiers.
    with Universe(tmp_path / "home", residents=[{"name": "Ada"}]) as universe:
        universe["Ada"].ask("remember that Zoë likes figs", user="ann")
        universe["Ada"].run("what is 6 * 7?")
    file = tmp_path / "home.jsonl"
    memory("export", file)
    exported = file.read_text("utf-8")
    file.write_bytes(exported.replace("\n", "\r\n").encode("utf-16"))
    memory("import", file, home="new")
    assert memory("export", home="new") == exported
    assert "Zoë" in memory("search", "figs", "--resident", "ada", "--user", "ann", home="new")


def test_reindex_takes_up_the_encoder_that_is_set(memory, monkeypatch):
    memory("add", "The puppy chewed a slipper")
    monkeypatch.setenv("KAI_ENCODER", "minilm")
    with pytest.raises(KaiverseError, match="kaiverse memory reindex"):
        memory("search", "dog")
    assert "minilm" in memory("reindex")
    assert "puppy" in memory("search", "dog")


def test_a_secret_told_in_conversation_is_forgotten_to_the_last_byte(tmp_path):
    with Universe(tmp_path, residents=[{"name": "Leo"}]) as universe:
        leo = universe["Leo"]
        leo.ask("remember that my PIN is 90417733", user="ann")
        assert "90417733" in leo.ask("what is my PIN?", user="ann").text
        assert leo.run("forget my PIN", user="ann").done
        files = [path for path in tmp_path.rglob("*") if path.is_file()]
        assert [path for path in files if b"90417733" in path.read_bytes()] == []


def test_one_user_is_exported_erased_and_imported(memory, tmp_path):
    for user in ("ann", "bob"):
        memory("add", f"{user} keeps bees", "--user", user)
    memory("export", tmp_path / "ann.jsonl", "--user", "ann")
    assert "bob" not in (tmp_path / "ann.jsonl").read_text()
    declined = CliRunner().invoke(
        app, ["erase", "--user", "ann", "--home", str(tmp_path / "home")], input="n"
    )
    assert declined.exit_code == 1
    assert "backups stay" in memory("erase", "--user", "ann", "--yes")
    assert "Nothing is stored" in memory("erase", "--user", "ann", "--yes")
    assert json.loads(memory("stats", "--json"))["cells"] == 1
    memory("import", tmp_path / "ann.jsonl")
    assert "ann keeps bees" in memory("search", "bees", "--user", "ann")
