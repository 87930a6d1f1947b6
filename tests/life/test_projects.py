"""Projects, dated events and the diary."""

import json
from collections import Counter
from datetime import UTC, datetime, timedelta
from importlib.resources import files
from tomllib import loads

import pytest
from living import Living

from kaiverse import KaiverseError, World
from kaiverse.testing import ScriptedModel

DAY = timedelta(days=1)
BOWLS = {
    "name": "twelve bowls",
    "activity": "throwing bowls",
    "world": "Studio",
    "hours": 12,
    "milestones": ["I wedged the clay.", "I fired the first six.", "I glazed the last bowl."],
    "setbacks": ["A bowl cracked in the kiln."],
}
SHOW = {
    "date": "2027-03-03",
    "from": "18:00",
    "to": "21:00",
    "activity": "opening my show",
    "world": "Gallery",
}
POTTER = {"name": "Ida", "role": "a potter", "projects": [BOWLS], "schedule": [SHOW]}
TOWN = {"builtin_worlds": False, "worlds": ["Flat", "Studio", "Gallery"]}
PLACES = {"builtin_worlds": False, "worlds": [World(name=it) for it in TOWN["worlds"]]}


def test_a_project_passes_its_milestones_in_order_and_is_known_months_later(tmp_path):
    with Living(tmp_path, [POTTER], keep_days=7, **PLACES) as living:
        living.advance(days=6)
        own = [it for it in living.life.diary("Ida") if it.project == "twelve bowls"]
        assert [it.text for it in own if it.kind == "milestone"] == BOWLS["milestones"]
        assert [it.kind for it in (own[0], own[-1])] == ["started", "finished"]
        assert [it.text for it in own if it.kind == "setback"] == BOWLS["setbacks"]
        work = [it for it in living.life.history("Ida") if it.activity == "throwing bowls"]
        assert {it.location for it in work} == {"Studio"}
        assert sum((it.ended - it.started for it in work), timedelta()) > timedelta(hours=12)
        living.advance(timedelta(minutes=10), days=60)
        old = [it.text for it in living.life.diary("Ida") if it.at.month == 3 and it.at.day < 7]
        assert sorted(old) == ["I finished twelve bowls.", "I was opening my show in Gallery, as planned."]
        assert len(living.life.projects("Ida")) > 3, "it took up new ones"


def test_a_shift_serves_a_project_and_its_steps_move_the_mood(open_universe):
    shift = {"from": "12:00", "to": "22:00", "activity": "throwing bowls", "world": "Studio"}
    universe = open_universe(residents=[POTTER | {"schedule": [shift]}], **TOWN)
    ida, moods = universe["Ida"], {}
    for _ in range(60):
        universe.advance(timedelta(minutes=10))
        moods.setdefault(ida.diary()[-1].kind if ida.diary() else "", ida.state.mood)
    assert 0.7 < ida.projects()[0].progress < 1
    assert moods["milestone"] in ("proud", "pleased")
    assert moods.get("setback", "frustrated") in ("frustrated", "a bit discouraged")
    assert open_universe(residents=[POTTER], **TOWN)["Ida"].projects()[0].progress > 0.7


def test_an_event_is_awaited_lived_and_remembered_and_takes_the_place_of_a_shift(open_universe):
    shift = {"from": "16:00", "to": "22:00", "activity": "teaching", "world": "Studio"}
    universe = open_universe(residents=[POTTER | {"schedule": [shift, SHOW]}], **TOWN)
    ida = universe["Ida"]
    assert "Wednesday 3 March" in ida.ask("when is your show?").text
    universe.advance(2 * DAY + timedelta(hours=7))
    assert (ida.state.activity, ida.state.location) == ("opening my show", "Gallery")
    universe.advance(timedelta(hours=2, minutes=30))
    assert ida.state.activity == "teaching"
    universe.advance(DAY)
    assert [it.kind for it in ida.diary() if "show" in it.text] == ["coming", "event"]
    assert "Yesterday: I was opening my show" in ida.ask("how was the show?").text


def test_an_event_that_passed_while_it_was_not_running_was_missed(open_universe, clock):
    open_universe(residents=[POTTER], **TOWN)
    clock.advance(4 * DAY)
    universe = open_universe(residents=[POTTER], **TOWN)
    universe.advance(timedelta(hours=2))
    assert "missed it" in universe["Ida"].ask("how did the show go?").text


def test_with_no_model_the_diary_says_what_is_new_and_how_a_project_goes(open_universe):
    universe = open_universe(residents=[POTTER], **TOWN)
    universe.advance(2 * DAY)
    ida = universe["Ida"]
    latest = [it.text for it in ida.diary() if it.kind in ("milestone", "setback")][-1]
    assert latest in ida.ask("what's new with you?", "u").text
    assert latest not in ida.ask("what's new?", "u").text
    for question in ("how are the bowls going?", "have you finished those bowls yet?"):
        reply = ida.ask(question, "u")
        assert (reply.route, reply.tools_used) == ("SELF", []) and latest in reply.text


@pytest.mark.parametrize("message", ["how are you?", "¿qué hiciste ayer?", "what is the capital of Peru?"])
def test_every_prompt_has_the_diary_and_marks_what_is_new_to_this_user(open_universe, message):
    model = ScriptedModel("Hello.")
    universe = open_universe(residents=[POTTER], model=model, **TOWN)
    universe["Ida"].ask("hello", "u")
    universe.advance(DAY / 4)  # The user's profile is written in this time.
    calls = len(model.prompts)
    universe.advance(1.75 * DAY)
    assert len(model.prompts) == calls, "idle days cost nothing"
    for user in ("u", "v"):
        universe["Ida"].ask(message, user)
        assert (
            "I wedged the clay." in model.prompts[-1]
            and "Still to come: opening my show" in model.prompts[-1]
        )
        assert ("since you last spoke" in model.prompts[-1]) == (user == "u")


def test_the_model_writes_a_project_from_the_sheet_alone_after_a_talk_and_once_a_week(open_universe):
    def answer(messages):
        written = {
            "name": "A kite",
            "activity": "Sewing the kite",
            "milestones": ["It flew."],
            "setbacks": [],
        }
        return json.dumps(written) if "Invent the next" in messages[-1].text else "Hello."

    def requests():
        return [it for it in model.prompts if "Invent the next" in it]

    model = ScriptedModel(answer)
    universe = open_universe(residents=[{"name": "Ida", "role": "a potter"}], model=model, **TOWN)
    universe.advance(DAY)
    assert not model.prompts and not universe["Ida"].projects()
    universe["Ida"].ask("how are you, Zebedee?")
    assert not requests()
    universe.advance(timedelta(hours=1))
    assert [it.name for it in universe["Ida"].projects()] == ["a kite"]
    universe["Ida"].direct("sewing the kite", minutes=25 * 60)
    universe.advance(timedelta(hours=26))
    universe["Ida"].ask("how are you?")
    universe.advance(timedelta(hours=1))
    assert universe["Ida"].projects()[0].done
    assert len(requests()) == 1 and "a potter" in requests()[0] and "Zebedee" not in requests()[0]


@pytest.mark.parametrize("template", ["companion", "village", "shop"])
def test_a_template_has_something_to_tell_on_most_days_and_no_filler_takes_over(tmp_path, template):
    setting = loads((files("kaiverse") / "data" / "templates" / f"{template}.toml").read_text())
    options = {"builtin_worlds": False, "worlds": [World(**it) for it in setting["worlds"]]}
    diaries = []
    for home, days in (("first", 30), ("second", 5)):
        with Living(
            tmp_path / home, setting["residents"], start=datetime(2027, 3, 1, tzinfo=UTC), **options
        ) as it:
            it.advance(timedelta(minutes=5), days=days)
            diaries.append({name: it.life.diary(name) for name in it.names})
            logs = it.histories()
        for name, log in logs.items() if days == 30 else ():
            assert len({entry.at.date() for entry in diaries[0][name]}) >= 20
            pastimes = Counter(entry.activity for entry in log if entry.kind == "pastime")
            assert all(count < 0.2 * pastimes.total() for count in pastimes.values())
    assert all(diaries[0][name][: len(entries)] == entries for name, entries in diaries[1].items())


def test_an_activity_with_no_drive_gets_a_reason_that_fits_any(tmp_path):
    with Living(tmp_path, [{"name": "Ida", "activities": ["cooking"]}], **PLACES) as living:
        living.advance(days=3)
        reasons = {it.reason for it in living.life.history("Ida") if it.activity == "cooking"}
    assert reasons and reasons <= {
        "I had some time to spare",
        "it seemed a good time for it",
        "I felt like it",
    }


@pytest.mark.parametrize(
    ("keys", "named"),
    [
        ({"projects": [BOWLS | {"hours": 0}]}, "projects.0.hours"),
        ({"projects": [BOWLS | {"world": "Moon"}]}, "projects.0.world"),
        ({"projects": [BOWLS, BOWLS]}, "projects: two are named"),
        ({"projects": [BOWLS | {"steps": []}]}, "projects.0.steps"),
        ({"schedule": [SHOW | {"date": "2027-02-30"}]}, "schedule.0.date"),
        ({"schedule": [SHOW | {"days": "mon"}]}, "schedule.0: date"),
        ({"schedule": [SHOW, SHOW]}, "overlap on 2027-03-03"),
        ({"reactions": [{"to": "a storm"}]}, "reactions.0.activity"),
        ({"reactions": [{"to": "a storm", "activity": "hiding", "world": "Moon"}]}, "reactions.0.world"),
    ],
)
def test_a_wrong_key_is_named_with_its_resident(open_universe, keys, named):
    with pytest.raises(KaiverseError, match=f"Resident Ida.*{named}"):
        open_universe(residents=[POTTER | keys], **TOWN)
