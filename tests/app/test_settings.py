import re
from datetime import timedelta
from importlib.resources import files

import pytest

from kaiverse import KaiverseError, Universe
from kaiverse.settings import Settings, load_settings, model_settings


@pytest.fixture
def toml(home):
    home.mkdir()
    return home / "kaiverse.toml"


def test_arguments_beat_the_environment_which_beats_the_file(home, toml, monkeypatch):
    toml.write_text("seed = 1\nkeep_days = 1\ntool_timeout = 1")
    monkeypatch.setenv("KAI_KEEP_DAYS", "2")
    monkeypatch.setenv("KAI_TOOL_TIMEOUT", "2")
    settings = load_settings(home, {"tool_timeout": 3})
    assert (settings.seed, settings.keep_days, settings.tool_timeout) == (1, 2, 3)


def test_paths_are_relative_to_where_they_were_written(home, toml, tmp_path, monkeypatch):
    toml.write_text('docs = "library"')
    monkeypatch.chdir(tmp_path)
    settings = load_settings(home, {"workspace": "work"})
    assert (settings.docs, settings.workspace) == (home / "library", tmp_path / "work")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_as_windows_saves_it(home, toml, encoding):
    toml.write_bytes('seed = 4\r\n\r\ndocs = "café"\r\n'.encode(encoding))
    assert load_settings(home).docs.name == "café"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("modle = 'x'", "modle: unknown key"),
        ("seed = ", "not valid TOML"),
        ("agent_shell = 'maybe'", "agent_shell"),
        ("[[residents]]\nname = 'Ada'\ntimezone = 'Mars'", "timezone"),
        ("[[residents]]\nname = 'Ada'\ntools = ['nope']", "nope"),
        ("residents = []", "resident"),
    ],
)
def test_a_mistake_names_its_key(home, toml, text, cause):
    toml.write_text(text)
    with pytest.raises(KaiverseError, match=cause):
        Universe(home)


@pytest.mark.parametrize("variable", ["KAI_AGENT_SHELL", "LEO_LIFELOOP"])
def test_a_wrong_variable_is_named(home, monkeypatch, variable):
    monkeypatch.setenv(variable, "maybe")
    with pytest.raises(KaiverseError, match=variable):
        Universe(home)


def test_an_unknown_argument_is_an_error(home):
    with pytest.raises(KaiverseError, match="sead: unknown key"):
        Universe(home, sead=1)


def test_every_line_of_the_template_works(home, toml):
    template = (files("kaiverse") / "data" / "kaiverse.toml").read_text()
    toml.write_text(re.sub("^# ", "", template, flags=re.MULTILINE))
    with Universe(home) as universe:
        assert [resident.name for resident in universe] == ["Leo", "Mira"]


def test_every_setting_is_in_the_manual(pytestconfig):
    manual = (pytestconfig.rootpath / "docs" / "settings.md").read_text()
    assert [key for key in Settings.model_fields if f"`{key}`" not in manual] == []


def test_a_residents_variables_are_its_own(open_universe, monkeypatch):
    monkeypatch.setenv("KAI_CODER_LIVE_SELF_IN_PROMPT", "0")
    universe = open_universe(residents=["KAI", "Kai Coder"])
    assert universe["kai coder"].prompt_block() == ""
    assert universe["kai coder"].route("what are you doing?").label == "WORLD"
    assert universe["KAI"].prompt_block().startswith("[YOU RIGHT NOW]")


def test_with_the_agent_core_off_a_resident_still_lives_and_talks(open_universe, monkeypatch):
    monkeypatch.setenv("KAI_AGENT_CORE", "0")
    universe = open_universe()
    universe.advance(timedelta(minutes=5))
    leo = universe["Leo"]
    assert leo.state.activity in leo.ask("what are you doing?").text
    assert leo.ask("what is 2 + 2?").run is None
    with pytest.raises(KaiverseError, match="KAI_AGENT_CORE"):
        leo.run("what is 2 + 2?")


def test_a_key_stays_with_its_own_provider(open_universe):
    residents = [{"name": "Leo"}, {"name": "Ada", "model": "ollama_chat/x"}]
    core = open_universe(
        residents=residents, model="openai/x", api_key="k", api_base="http://127.0.0.1:9"
    )._core
    assert model_settings(core.settings, core.cast["leo"]).api_key.get_secret_value() == "k"
    assert (
        model_settings(core.settings, core.cast["ada"]).model_dump(
            include={"api_key", "api_base"}, exclude_none=True
        )
        == {}
    )
