"""A setting of the user's own, and schedules."""

import re
import tomllib
from collections import Counter
from datetime import UTC, datetime, time, timedelta
from importlib.resources import files
from zoneinfo import ZoneInfo

import pytest
from fakes import TextModel
from living import NOON, Living
from typer.testing import CliRunner

from kaiverse import KaiverseError, Universe, World
from kaiverse.cli import app
from kaiverse.cli.drafting import drafted
from kaiverse.language.model import ModelClient, ModelSettings
from kaiverse.world.characters.schedule import Shift

BUNDLED = re.compile(
    "portal|fleet|lattice|kaiverse|nexus|terra|neon grid|aether|the forge|void archive", re.IGNORECASE
)
PLACES = ["Cottages", "Quay", "Inn", "Chapel"]
OWN = {"builtin_worlds": False, "worlds": [World(name=name) for name in PLACES]}
FISHING = {"from": "05:00", "to": "11:00", "activity": "fishing", "world": "Quay"}


def at(log, moment):
    return [entry for entry in log if entry.started <= moment][-1]


def test_a_schedule_is_kept_by_its_own_clock_and_weekday_across_a_change_of_the_clocks(tmp_path):
    watch = {"from": "22:00", "to": "02:30", "activity": "keeping watch", "world": "Chapel", "days": "Sat"}
    selling = {"from": 11, "to": "11:20", "activity": "selling", "world": "Inn", "days": ["Monday"]}
    schedule = [FISHING | {"days": "mon-fri"}, watch, selling]
    bram = {"name": "Bram", "timezone": "America/Chicago", "schedule": schedule}
    with Living(tmp_path, [bram, "Ada"], start=datetime(2027, 3, 12, tzinfo=UTC), **OWN) as living:
        living.advance(days=4)
        living.assert_coherent()
        log, zone = living.life.history("Bram"), ZoneInfo("America/Chicago")
    posts = [
        (
            f"{it.started.astimezone(zone):%a %H:%M}-{it.ended.astimezone(zone):%H:%M}",
            it.activity,
            it.location,
        )
        for it in log
        if it.kind == "post"
    ]
    assert posts == [
        ("Fri 05:00-11:00", "fishing", "Quay"),
        ("Sat 22:00-03:30", "keeping watch", "Chapel"),  # That night has no 02:30.
        ("Mon 05:00-11:00", "fishing", "Quay"),
        ("Mon 11:00-11:20", "selling", "Inn"),
    ]
    assert len({it.activity for it in log}) > 12


def test_the_night_gives_way_to_a_shift(tmp_path):
    cast = [{"name": "Bram", "schedule": [FISHING | {"world": "The Forge"}]}]
    cast.append(cast[0] | {"name": "Odo", "bedtime": 23, "wake_time": 8})
    with Living(tmp_path, cast) as living:
        living.advance(days=1)
        assert next(iter(living.life.cast.values())).wake_time == time(4, 30)
        for log in living.histories().values():
            assert at(log, NOON + timedelta(hours=13, minutes=5)).status in ("Sleeping", "Dreaming")
            assert at(log, NOON + timedelta(hours=17)).activity == "fishing"


def test_a_restart_finds_the_post_and_follows_a_changed_schedule(tmp_path):
    def opened(minutes, *schedule):
        start = NOON + timedelta(hours=-6, minutes=minutes)
        with Living(tmp_path, [{"name": "Bram", "schedule": list(schedule)}], start=start, **OWN) as living:
            state = living.life.state("Bram")
            return state.activity, state.location, state.since_ms // 60_000

    assert opened(0, FISHING) == ("fishing", "Quay", 0)
    assert opened(2, FISHING) == ("fishing", "Quay", 2)
    assert opened(3, FISHING | {"world": "Inn"}) == ("fishing", "Inn", 0)
    assert opened(4)[0] != "fishing"


def test_names_and_roles_make_a_day_in_every_place_and_own_activities_come_first(tmp_path):
    bram = {"name": "Bram", "activities": ["whittling", {"activity": "mending nets", "world": "quay"}]}
    with Living(tmp_path, [bram, {"name": "Odo", "role": "the baker"}], **OWN) as living:
        living.advance(days=4)
        logs = living.histories()
    assert all({entry.location for entry in log} == set(PLACES) for log in logs.values())
    doings = Counter(entry.activity for entry in logs["Bram"] if entry.kind == "pastime")
    del doings[next(it for it in doings if "story" in it)]  # Its project.
    assert {doing for doing, _ in doings.most_common(2)} == {"whittling", "mending nets"}
    assert {entry.location for entry in logs["Bram"] if entry.activity == "mending nets"} == {"Quay"}
    assert sum("the baker" in entry.activity for entry in logs["Odo"]) > 10


def test_one_place_is_enough(tmp_path):
    with Living(tmp_path, ["Ada"], builtin_worlds=False, worlds=[World(name="Shop")]) as living:
        living.advance(days=1)
        assert not living.told("error")
        assert {entry.location for entry in living.life.history("Ada")} == {"Shop"}


def test_no_bundled_word_or_secret_is_anywhere_and_idle_days_call_no_model(open_universe, village):
    village = village | {"residents": [*village["residents"], "KAI"]}
    model = TextModel("Aye.")
    universe = open_universe(**village, model=model)
    universe.advance(timedelta(hours=20))
    assert not model.prompts
    asked = [
        "who else lives here?",
        "who is KAI?",
        "where do you live?",
        "what did you dream?",
        "any secrets?",
        "status",
        "find me a ferry",
    ]
    said = [universe["Bram"].ask(text, user=text).text for text in asked]
    universe = open_universe(**village)
    said += [universe[name].ask(text, user=text).text for text in asked for name in ("Bram", "KAI")]
    lived = [[it.history(), it.prompt_block(), it.character] for it in universe]
    everything = str([said, lived, model.prompts, universe._core.events.after(0, 10**6)])
    assert "def memory_query(" in everything
    assert "Uptime" in everything
    assert not BUNDLED.findall(everything)
    assert not re.findall("swim|gold", everything)


def test_no_phrase_that_an_own_setting_can_reach_holds_a_bundled_word():
    def phrases(package, name):
        return tomllib.loads((files(package) / "data" / f"{name}.toml").read_text("utf-8"))

    def texts(value):
        parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else None
        return [str(value)] if parts is None else [text for part in parts for text in texts(part)]

    replies, wording = phrases("kaiverse.offline.replies", "phrases"), phrases("kaiverse.world", "wording")
    del replies["run"]["approval"]
    del wording["activities"]["meeting_news"], wording["activities"]["dream_news"]
    others = [phrases("kaiverse.conversation", "prompts"), phrases("kaiverse.world", "activities")]
    assert not BUNDLED.findall(" ".join(texts([replies, wording, others])))


@pytest.mark.parametrize(
    ("given", "days"),
    [
        ("Weekends", "sa su"),
        ("fri-mon", "mo fr sa su"),
        (["Tues", "thursdays"], "tu th"),
        ("mon, wed", "mo we"),
    ],
)
def test_days_as_people_write_them(given, days):
    assert " ".join(day[:2] for day in Shift(**FISHING, days=given).days) == days


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"schedule": [FISHING | {"from": "25:00"}]}, r"schedule\.0\.from: '25:00' is no time"),
        ({"schedule": [FISHING | {"to": "5:00"}]}, r"schedule\.0: from and to must differ"),
        ({"schedule": [FISHING | {"world": "Moon"}]}, r"schedule\.0\.world: there is no world 'Moon'"),
        ({"schedule": [FISHING | {"days": [1]}]}, r"schedule\.0\.days: '1' is no day"),
        ({"schedule": [FISHING | {"place": "Quay"}]}, r"schedule\.0\.place: unknown key"),
        ({"schedule": [FISHING, FISHING | {"from": 23, "to": 6}]}, "schedule: .* overlap"),
        ({"home": "Terra Familiar"}, "home: there is no world"),
        ({"activities": [{"activity": "diving", "world": "Reef"}]}, r"activities\.0\.world"),
        ({"relationships": ["Marta"]}, "relationships: "),
        ({"relationships": {"bram": "me"}}, "relationships: .* itself"),
        ({"secrets": [{"text": "I lie.", "familiarity": 5}]}, r"secrets\.0\.familiarity"),
        ({"secrets": ["I cannot swim."], "lore": ["Sadly, I cannot swim"]}, r"secrets\.0: it is in lore"),
    ],
)
def test_a_fault_names_the_resident_and_the_key(home, keys, cause):
    with pytest.raises(KaiverseError, match=f"Resident Bram: {cause}"):
        Universe(home, residents=[{"name": "Bram"} | keys], encoder="rshl", **OWN)


def test_an_own_setting_needs_places_and_residents(home):
    for missing, given in (("worlds", {"residents": ["Ada"]}), ("residents", {"worlds": ["Quay"]})):
        with pytest.raises(KaiverseError, match=f"{missing} must list"):
            Universe(home, builtin_worlds=False, **given)


@pytest.mark.parametrize("template", ["village", "companion", "shop"])
def test_each_template_opens(home, clock, template, caplog):
    assert CliRunner().invoke(app, ["init", "--home", str(home), "--template", template]).exit_code == 0
    with Universe(home, clock=clock) as universe:
        assert "Leo" not in universe
        assert not BUNDLED.search(next(iter(universe)).prompt_block())
    assert not caplog.text


def test_opening_hours_come_from_the_sheet_and_plans_from_the_schedule(home, clock):
    CliRunner().invoke(app, ["init", "--home", str(home), "--template", "shop"])
    with Universe(home, clock=clock) as universe:
        assert "Monday to Saturday" in universe["Robin"].ask("when are you open?").text
    CliRunner().invoke(app, ["init", "--home", str(home / "village"), "--template", "village"])
    with Universe(home / "village", clock=clock) as universe:
        assert "serving ale" in universe["Marta"].ask("what are your plans?").text


def test_the_bundled_setting_is_a_file_like_any_other(home, clock):
    home.mkdir()
    (home / "kaiverse.toml").write_bytes((files("kaiverse.world") / "data" / "worlds.toml").read_bytes())
    with Universe(home, clock=clock, builtin_worlds=False) as universe:
        assert universe["Groq"].state.location == "Neon Grid"


def test_a_draft_is_checked_repaired_once_and_keeps_only_the_keys_asked_for():
    zoe = {"name": 'Zoë "Z"', "home": "Dome", "relationships": {"Al B": "my\nboss"}, "api_base": "http://x"}
    good = {"worlds": [{"name": "Dome"}], "residents": [zoe | {"schedule": [FISHING | {"world": "Dome"}]}]}
    bad = good | {"worlds": [{"name": "Lab"}]}
    model = TextModel(bad, good)
    written = tomllib.loads(drafted(ModelClient(model, ModelSettings()), "a base\non Mars", "any"))
    assert "there is no world 'Dome'" in model.prompts[1]
    del good["residents"][0]["api_base"]
    assert written == good | {"builtin_worlds": False}
    with pytest.raises(KaiverseError, match=r"nothing was written: .*home"):
        drafted(ModelClient(TextModel(bad), ModelSettings()), "a base", "any")


def test_a_draft_needs_a_model_and_leaves_nothing_behind(home):
    result = CliRunner().invoke(app, ["init", "--home", str(home), "--draft", "a base on Mars"])
    assert "needs a model" in str(result.exception)
    assert not home.exists()
