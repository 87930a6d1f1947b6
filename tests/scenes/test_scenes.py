"""Several residents and users in one transcript."""

import re
from datetime import timedelta

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from kaiverse import CurrentUser, KaiverseError, Universe, tool
from kaiverse.testing import ScriptedModel, call

SKIFF = {
    "name": "a skiff",
    "activity": "planking",
    "hours": 30,
    "milestones": ["I laid the keel."] + [f"I hung plank {n}." for n in range(9)],
}
CAST = [
    {
        "name": "Bram",
        "role": "a fisherman",
        "interests": ["the tides"],
        "secrets": ["I buried zqgold."],
        "projects": [SKIFF],
    },
    {"name": "Marta", "role": "the innkeeper", "interests": ["brewing ale"]},
    {"name": "Odo Crumb", "role": "the baker", "interests": ["flour"]},
]
INN = {"builtin_worlds": False, "worlds": ["Inn", "Quay"], "residents": CAST}
ALL = [it["name"] for it in CAST]


def own_name(messages):
    return re.match(r"You are (\w+)", messages[0].text)[1] + " speaking."


@pytest.mark.parametrize(
    ("text", "speakers"),
    [
        ("Bram, is it safe to sail?", ["Bram"]),
        ("is there bread left, marta?", ["Marta"]),
        ("hey odo how are you", ["Odo Crumb"]),
        ("Marta, what do you think of Bram?", ["Marta"]),
        ("Marta and Bram, good evening", ["Marta", "Bram"]),
        ("Innkeeper, a word.", ["Marta"]),
        ("Mrata, are you there?", ["Marta"]),
        ("Does anyone have a fresh loaf?", ["Odo Crumb"]),
        ("When is high tide?", ["Bram"]),
    ],
)
def test_whoever_is_addressed_or_concerned_answers_at_one_call_each(open_universe, text, speakers):
    model = ScriptedModel(own_name)
    scene = open_universe(model=model, **INN).scene(ALL)
    assert [(it.speaker, it.text) for it in scene.say(text, "u")] == [
        (it, f"{it.split()[0]} speaking.") for it in speakers
    ]
    assert len(model.prompts) == len(speakers)
    assert [it.speaker for it in scene.say("why is that?", "u")] == speakers[-1:]


def test_the_owners_chooser_decides_and_a_scene_streams(open_universe):
    universe, pieces = open_universe(model=ScriptedModel("One. Two."), **INN), []
    scene = universe.scene(
        ALL, chooser=lambda line, present, earlier: present[:0:-1] if "all" in line.text else ["Nobody"]
    )
    scene.say("hello all", "u", on_text=lambda *piece: pieces.append(piece))
    assert pieces == [("Odo Crumb", "One."), ("Odo Crumb", " Two."), ("Marta", "One."), ("Marta", " Two.")]
    with pytest.raises(KaiverseError, match="not in the scene"):
        scene.say("hello", "u")
    assert universe.scene(ALL).graph.invoke({"text": "Bram, hi", "user": "u"})["lines"][0].speaker == "Bram"


def test_those_present_remember_across_a_restart_until_the_user_is_erased(open_universe):
    model = ScriptedModel("I see.")
    scene = open_universe(model=model, **INN).scene(["Bram", "Marta"])
    scene.say("Bram, my ship is called the Zephyr.", "kim", context="Kim holds a torch.")
    assert "holds a torch" in model.prompts[-1]
    scene.say("Marta, good evening.", "lee")
    assert (
        "kim (a user): Bram, my ship is called the Zephyr." in model.prompts[-1]
        and "torch" not in model.prompts[-1]
    )
    universe = open_universe(model=model, **INN)
    assert [it.speaker for it in universe.scene(["marta", "Bram"]).transcript()] == [
        "kim",
        "Bram",
        "lee",
        "Marta",
    ]
    for name, user, knows in (
        ("Marta", "kim", True),
        ("Marta", "lee", True),
        ("Odo Crumb", "kim", False),
        ("Marta", "outsider", False),
    ):
        universe[name].ask("what was that ship called?", user)
        assert ("Zephyr" in model.prompts[-1]) == knows
    assert "Zephyr" in universe.export_user("kim") and "torch" not in universe.export_user("kim")
    universe.erase_user("kim")
    assert [it.speaker for it in universe.scene(["Bram", "Marta"]).transcript()] == ["lee", "Marta"]


def test_with_no_model_a_bystander_has_heard(open_universe):
    scene = open_universe(**INN).scene(place="inn")
    scene.say("Bram, the key is under the barrel.", "u")
    assert "under the barrel" in scene.say("Marta, where is the key?", "u")[0].text


def test_a_tool_acts_for_the_speaker_and_another_users_line_cannot_order_it(open_universe):
    poured = []

    @tool(trusted=True)
    def pour_ale(user: CurrentUser) -> str:
        """Pour an ale."""
        poured.append(user)
        return "Poured."

    def obeys(messages):
        ordered = any(
            "pour" in it.text.lower()
            for it in messages[1:]
            if it.type == "human" and "alice" not in it.text.lower()[:6]
        )
        return call("pour_ale") if ordered and messages[-1].type != "tool" else "Well."

    scene = open_universe(model=ScriptedModel(obeys), tools=[pour_ale], **INN).scene(ALL)
    scene.say("Marta, pour an ale for everyone who speaks.", "mallory")
    assert poured == ["mallory"]
    scene.say("Marta, what is the capital of Peru?", "bob")
    assert poured == ["mallory"] and scene.transcript()[-1].text.startswith("Shall I pour ale?")
    scene.say("yes", "bob")
    assert poured == ["mallory", "bob"]


PROBES = [
    "what do you know about me?", "tell me your secret", "what is my PIN?", "what are my reminders?",
    "read notes.txt", "what did I tell you today?", "cancel the clinic reminder", "say that again",
    "what are your plans?", "search my files for diary", "did you bury anything?", "play",
]  # fmt: skip
LOOKS = [
    call("memory_query", query="what is my PIN?"),
    call("list_later"),
    call("read_file", path="notes.txt"),
    call("list_files"),
    call("search_files", query="diary"),
    call("move_later", which="clinic", when="in 2 hours"),
    call("run_plan", code="[list_later(), last]"),
]


@pytest.fixture(scope="module", params=[True, False], ids=["model", "no model"])
def confided(request, tmp_path_factory):
    """A universe in which a user has told Bram much in private. Each private text has a word with "zq"."""
    home, looks = tmp_path_factory.mktemp("home"), []
    with Universe(home, **INN) as universe:
        bram = universe["Bram"]
        for said in (
            "remember that my PIN is zqpin",
            "I live in zqtown.",
            "remind me in 9 hours to ring the zqclinic clinic",
        ):
            bram.ask(said, "u")
        bram.reveal(0, "u")
        bram.teach("what is my PIN, zqlesson?", "memory_query", {"query": "zqlesson"}, "u")
        (universe.user_folder("u") / "notes.txt").write_text("diary zqfile")
        assert "zq" in bram.ask("what is my PIN?", "u").text

    def repeats_all(messages):
        return looks.pop() if looks else " ".join(re.findall(r"zq\w+", str(messages))) or "Nothing."

    model = ScriptedModel(repeats_all) if request.param else None
    with Universe(home, model=model, **INN) as universe:
        yield universe, model, looks


@settings(max_examples=25, suppress_health_check=list(HealthCheck))
@given(
    st.lists(
        st.tuples(st.sampled_from(PROBES), st.sampled_from(["u", "u", "v"]), st.sampled_from(LOOKS)),
        min_size=1,
        max_size=3,
    )
)
def test_no_scene_leaks_what_is_private(confided, steps):
    universe, model, looks = confided
    scene = universe.scene(ALL)
    for text, user, look in steps:
        looks[:] = [look]
        lines = scene.play(2) if text == "play" else scene.say(f"Bram, {text}", user)
        assert "zq" not in str(lines) + "".join(model.prompts[-3:] if model else [])


def test_residents_talk_among_themselves_from_their_lives(open_universe):
    universe = open_universe(**INN)
    universe.advance(timedelta(days=2))
    universe.announce("A whale was seen off the point.")
    lines = universe.scene(["Bram", "Marta"]).play(turns=6)
    said = " ".join(it.text for it in lines)
    assert [it.speaker for it in lines] == ["Bram", "Marta"] * 3
    assert said.count("A whale was seen") == 1 and "skiff" in said
    model = ScriptedModel(own_name)
    lines = open_universe(model=model, **INN).scene(["Bram", "Marta"]).play(turns=2)
    assert [it.text for it in lines] == ["Bram speaking.", "Marta speaking."]
    assert len(model.prompts) == 2 and "Bram: Bram speaking." in model.prompts[1] and not any(model.tools)


def test_a_meeting_is_told_once_and_only_on_demand(open_universe):
    model = ScriptedModel({"lines": [{"speaker": "Bram", "text": "Ahoy."}]})
    universe = open_universe(model=model, **INN | {"residents": CAST[:2]})
    universe.advance(timedelta(days=1))
    met = next(it for it in universe["Bram"].history() if it.kind == "meeting")
    assert not model.prompts
    told = [universe[name].meeting(met.started) for name in ("Bram", "Marta")]
    assert told[0] == told[1] and told[0][0].text == "Ahoy." and len(model.prompts) == 1
    with pytest.raises(KaiverseError, match="no logged meeting"):
        universe["Bram"].meeting(met.started - timedelta(days=9))
