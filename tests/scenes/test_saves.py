"""A save is a home, and can be loaded into the running universe."""

import shutil
from datetime import timedelta

import pytest

from kaiverse import KaiverseError, Universe

HOUR = timedelta(hours=1)


def fish() -> str:
    """Catch a fish."""
    return "A cod."


BRAM = {
    "name": "Bram",
    "secrets": ["I cannot swim."],
    "tools": [fish, "remember", "memory_query", "write_file", "read_file"],
    "lore": [{"text": "The Gull is my boat.", "keys": ["boat"]}],
    "schedule": [{"from": "05:00", "to": "11:00", "activity": "fishing", "world": "Quay", "days": "mon-fri"}],
}
VILLAGE = {"builtin_worlds": False, "worlds": ["Inn", "Quay", "Mill"], "residents": [BRAM, {"name": "Marta"}]}


@pytest.fixture(params=["sqlite", "postgres"])
def universe(request, open_universe):
    shared = request.getfixturevalue("server_urls") if request.param == "postgres" else {}
    universe = open_universe(api_key="sk-private", **VILLAGE | shared)
    universe.advance(5 * HOUR)
    universe["Bram"].memory.remember("My dog is Rex.", "u")
    (universe.user_folder("u") / "notes.txt").write_text("bait")
    universe.close_world("Mill")
    universe.add_resident({"name": "Pia"})
    yield universe
    universe.close()  # Before its database goes.


def test_a_save_opens_by_its_path_alone_and_lives_on_alike(universe, tmp_path, clock):
    universe.save(tmp_path / "slot")
    assert "sk-private" not in (tmp_path / "slot" / "saved.json").read_text()
    with Universe(tmp_path / "slot") as saved:
        assert [(it.name, it.state) for it in saved] == [(it.name, it.state) for it in universe]
        assert saved["Bram"].character == universe["Bram"].character
        assert saved["Bram"].memory.recall("dog", user="u")[0].text == "My dog is Rex."
        assert (saved.user_folder("u") / "notes.txt").read_text() == "bait"
        for it in (saved, universe):
            it.advance(20 * HOUR)
        assert saved["Bram"].diary() == universe["Bram"].diary()
        with pytest.raises(KaiverseError, match="in use"):
            universe.save(tmp_path / "slot")
    with Universe(tmp_path / "slot") as saved:
        assert saved._core.clock.now() == clock.now()


def test_loading_turns_back_the_clock_and_the_state(universe, tmp_path, clock):
    universe.save(tmp_path / "slot")
    then, log = clock.now(), universe["Bram"].history()
    universe.advance(5 * HOUR)
    universe["Bram"].memory.remember("My cat is Tom.", "u")
    universe.remove_resident("Pia")
    universe.load(tmp_path / "slot")
    assert (clock.now(), universe["Bram"].history(), "Pia" in universe) == (then, log, True)
    assert [it.text for it in universe["Bram"].memory.recall("pets", user="u")] == ["My dog is Rex."]
    universe.advance(HOUR)
    assert all(it.status != "Offline" for it in universe["Bram"].history())


def test_a_failed_save_leaves_the_old_one_and_no_other_folder_is_replaced(
    open_universe, tmp_path, monkeypatch
):
    universe = open_universe(**VILLAGE)
    universe.user_folder("u")
    universe.save(tmp_path / "slot")
    before = (tmp_path / "slot" / "saved.json").read_text()
    universe.advance(HOUR)
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "thesis.txt").write_text("Years of work.")
    with pytest.raises(KaiverseError, match="is no save"):
        universe.save(tmp_path / "mine")

    def full(*_, **__):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(shutil, "copytree", full)
    with pytest.raises(KaiverseError, match="No space"):
        universe.save(tmp_path / "slot")
    assert (tmp_path / "slot" / "saved.json").read_text() == before
    assert sorted(it.name for it in tmp_path.iterdir()) == ["home", "mine", "slot"]
