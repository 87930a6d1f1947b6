"""Reactions, closed places, arrivals and departures, and regard."""

from datetime import timedelta

import pytest

from kaiverse import KaiverseError, Universe
from kaiverse.testing import ScriptedModel

HOUR = timedelta(hours=1)
FIRE = {"to": "a fire", "activity": "carrying buckets", "minutes": 90, "world": "Pump"}
MILLER = {
    "name": "Wick",
    "home": "Mill",
    "schedule": [{"from": "08:00", "to": "18:00", "activity": "grinding", "world": "Mill"}],
    "reactions": [FIRE],
}
VILLAGE = {
    "builtin_worlds": False,
    "worlds": ["Inn", "Mill", "Pump"],
    "residents": [MILLER, {"name": "Marta", "reactions": [FIRE]}],
}


def test_a_witness_reacts_by_meaning_and_so_does_whoever_hears_of_it(open_universe):
    universe = open_universe(**VILLAGE)
    wick, marta = universe["Wick"], universe["Marta"]
    universe.announce("The price of flour has doubled.", where="Mill")
    assert wick.state.activity == "grinding"
    universe.announce("The mill burns down.", where="Mill")
    assert (wick.state.activity, wick.state.location) == ("carrying buckets", "Pump")
    assert marta.state.activity != "carrying buckets"
    wick.direct("drinking", "Inn", minutes=600)
    universe.advance(9 * HOUR)
    doings = [it.activity for it in marta.history()]
    assert "carrying buckets" in doings[doings.index("hearing from Wick: “The mill burns down.”") :]
    assert "Wick told me: “The mill burns down.”" in [it.text for it in marta.diary()]
    assert any(
        "Wick told Marta: “The mill burns down.”" in it.text for it in universe._core.events.after(0, 999)
    )


def test_the_owners_direction_outranks_a_reaction(open_universe):
    universe = open_universe(**VILLAGE)
    universe["Wick"].direct("standing guard")
    universe.announce("A fire breaks out.")
    assert [it.state.activity for it in universe] == ["standing guard", "carrying buckets"]


def test_nobody_works_or_sleeps_in_a_closed_place_until_it_opens(open_universe, clock):
    open_universe(**VILLAGE).close_world("mill")
    closed_at, universe = clock.now(), open_universe(**VILLAGE)
    universe.advance(48 * HOUR)
    assert all(it.location != "Mill" for resident in universe for it in resident.history(closed_at))
    assert "grinding" not in universe["Wick"].ask("what are your plans for tomorrow?").text
    with pytest.raises(KaiverseError, match="Mill is closed"):
        universe["Wick"].direct("grinding", "Mill")
    universe.close_world("Pump")
    with pytest.raises(KaiverseError, match="last open world"):
        universe.close_world("Inn")
    universe.open_world("Mill")
    assert universe["Wick"].state.activity == "grinding"


def test_residents_arrive_and_leave_for_good(open_universe):
    universe = open_universe(**VILLAGE)
    universe.announce("A wolf was seen.", where="Mill")
    universe.remove_resident("wick")
    pia = universe.add_resident(
        {"name": "Pia", "role": "a baker", "secrets": ["I hate rye."], "tools": ["math"]}
    )
    assert "42" in pia.ask("what is 6 * 7?").text
    for sheet, cause in (({"name": "PIA"}, "Two residents"), ({"name": "Jo", "home": "Moon"}, "Jo: home")):
        with pytest.raises(KaiverseError, match=cause):
            universe.add_resident(sheet)
    universe = open_universe(**VILLAGE)
    universe.advance(24 * HOUR)
    assert [it.name for it in universe] == ["Marta", "Pia"] and universe["Pia"].character == pia.character
    assert "wolf" not in universe["Marta"].ask("any news?").text
    assert "wolf" in universe.add_resident(MILLER).ask("any news?").text


def test_another_server_sees_the_changes(tmp_path, clock, server_urls):
    options = VILLAGE | server_urls | {"clock": clock}
    with Universe(tmp_path / "a", **options) as ticking, Universe(tmp_path / "b", **options) as other:
        ticking.advance(HOUR)
        other.close_world("Mill")
        other.add_resident({"name": "Pia"})
        ticking.advance(HOUR)
        assert "Pia" in ticking and ticking["Wick"].state.location == other["Wick"].state.location != "Mill"


def test_regard_shows_in_that_users_prompts_and_in_who_meets_whom(open_universe):
    model, residents = ScriptedModel("Hm."), [{"name": it} for it in ("Ada", "Ben", "Cy")]
    universe = open_universe(builtin_worlds=False, worlds=["Inn"], residents=residents, model=model)
    ada = universe["Ada"]
    assert ada.change_regard(-0.5, user="u", because="they stole my nets") == -0.5
    assert ada.change_regard(-2, colleague="ben") == -1
    ada.change_regard(0.8, colleague="Cy")
    universe.advance(48 * HOUR)
    assert list(ada.acquaintances()) == ["Cy"]
    for user in ("u", "v"):
        ada.ask("hello", user)
        assert "You strongly dislike Ben" in model.prompts[-1]
        assert ("wary of this user (they stole my nets)" in model.prompts[-1]) == (user == "u")
    universe.erase_user("u")
    assert ada.change_regard(0, user="u") == 0
