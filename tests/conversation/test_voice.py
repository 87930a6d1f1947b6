"""The model plays the character: what its prompt holds, and that its words stand."""

from datetime import UTC, datetime
from random import Random

import pytest
from transcripts import add_turn

from kaiverse import SimulatedClock, Universe
from kaiverse.testing import ScriptedModel, call

BUDGET = 12_000
MARTA = {
    "name": "Marta",
    "description": "A blunt innkeeper with a soft heart.",
    "style": "Short, dry sentences.",
    "facts": ["I am 52 years old.", "The inn has 9 rooms.", "My husband Joren drowned in a storm."],
    "lore": [{"keys": [f"relic{it}"], "text": f"Relic{it} lies under hill {it}. " * 4} for it in range(200)],
}
HOARDER = {"name": "Hoarder", "description": "Talks a lot. " * 1500, "facts": ["I own a thing."] * 900}


class Stage:
    """One universe, whose model gives set answers."""

    def __init__(self, home):
        self.lines, self.users = [], 0
        self.model = ScriptedModel(lambda _: self.lines.pop(0) if self.lines[1:] else self.lines[0])
        (home / "docs").mkdir()
        (home / "docs" / "refunds.md").write_text(
            "# Refunds\n\nA refund is paid within 14 days of the return.\n"
        )
        clock = SimulatedClock(datetime(2027, 3, 1, 12, tzinfo=UTC))
        self.universe = Universe(
            home, residents=[MARTA, HOARDER], model=self.model, clock=clock, seed=1, prompt_chars=BUDGET
        )

    def ask(self, message, *lines, who="Marta", user=None):
        for resident in self.universe:  # An earlier talk's summary would take the first line.
            resident._agent_context.summarise.wait()
        self.lines, self.users = list(lines), self.users + 1
        return self.universe[who].ask(message, user=user or f"u{self.users}")


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    stage = Stage(tmp_path_factory.mktemp("stage"))
    with stage.universe:
        yield stage


@pytest.mark.parametrize(
    ("message", "line"),
    [
        ("hey", "Well, look what the tide dragged in. Sit down."),
        ("where are you and how do you feel?", "Hm, well now."),
        ("how old are you?", "Fifty-two"),
        ("what are you doing?", "*pours you an ale*"),
        ("my cat was sick on the rug", "Oh, love."),
        ("order me a taxi", "I can't call you a taxi, I'm afraid."),
        ("tell me a joke", "Two fish are in a tank. One asks who is driving."),
        ("what is 10 / 3?", "About 3.33."),
        ("hoy es mi cumpleaños!", "¡Feliz cumpleaños! Hoy invita la casa."),
        ("今日は疲れた", "お疲れさま。ゆっくり休んでね。"),
    ],
)
def test_plain_talk_costs_one_call_and_reaches_the_user_whole(stage, message, line):
    reply = stage.ask(message, line)
    assert (reply.text, reply.usage.calls, reply.tools_used) == (line, 1, [])


def test_both_routes_share_one_history_and_one_prompt(stage):
    stage.ask("are you married?", "I was, to Joren.", user="ann")
    stage.ask("what is 6 * 7?", "That is 42.", user="ann")
    stage.ask("where are you?", "At home.", user="ann")
    prompt = stage.model.prompts[-1]
    order = [
        "blunt innkeeper",
        "Short, dry",
        "are you married?",
        "to Joren.",
        "is 42",
        "RIGHT NOW",
        "where are you?",
    ]
    assert sorted(order, key=prompt.index) == order
    assert not any(it in prompt for it in ("Kaiverse", "don't know", "Relic"))


def test_lore_and_passages_come_only_when_they_bear_on_the_talk(stage):
    stage.ask("hi", "Evening.")
    assert len(stage.model.prompts[-1]) < 2_000
    stage.ask("tell me of relic17, and when will my refund come?", "Ask me later.")
    assert "under hill 17" in stage.model.prompts[-1]
    assert "within 14 days" in stage.model.prompts[-1]


def test_the_prompt_keeps_to_its_budget_and_holds_the_whole_message(stage):
    random = Random(1)
    for _ in range(6):
        message = f"how are you, {'my fine ```python fellow ' * random.randrange(150)}pal?"
        reply = stage.ask(message, "Fine. " * random.randrange(1, 300), who="Hoarder", user="ann")
        # A summary is asked for in the background, at any moment.
        prompt = [it for it in stage.model.prompts if not it.startswith("Summarise")][-1]
        assert len(prompt) - len(message) <= BUDGET  # The message is never cut, and comes on top.
        assert prompt.endswith(message)
        state = "[YOU RIGHT NOW]" if reply.route == "SELF" else stage.universe["Hoarder"].state.location
        assert [it for it in ("Talks a lot.", "I own a thing.", state) if it not in prompt] == []


@pytest.mark.parametrize("message", ["remember that I live in Leeds", "I live in Leeds"])
def test_a_remark_can_be_kept(stage, message):
    reply = stage.ask(message, call("remember", text="I live in Leeds"), "A fine town.")
    assert (reply.tools_used, reply.text) == (["remember"], "A fine town.")


def test_the_model_is_told_of_distress_just_after_a_turn_of_care(stage):
    add_turn(stage.universe["Marta"]._conversation.lattice, "sad", "...", "...", data={"care": True})
    for user, told in (("sad", True), ("glad", False)):
        stage.ask("where are you?", "Right here.", user=user)
        assert ("distress" in stage.model.prompts[-1]) == told
