"""Routes by what a resident has, by what it was taught, and by its owner's own router and nodes."""

import pytest
from fakes import planner, planning_prompts

from kaiverse import KaiverseError, Universe, tool
from kaiverse.base.errors import InputError
from kaiverse.testing import ScriptedModel, call

SHOP = """# Visit
Fern & Flour is at 12 Mill Lane, Bath. You will find us behind the library.
# Hours
We open from 8 to 5, Monday to Saturday.
# Careers
We are hiring a weekend barista.
# Refunds
Money goes back to your card within nine working days.
"""
LORE = """# Home
Leo lives in a lighthouse, where he spends his days mending nets and reading.
# Moods
Leo is often tired and gloomy in winter. He sleeps badly and dreams of the sea.
"""
TO_A_SHOP = ["where are you located?", "where are you based?"]
TO_ANYONE = ["what are you doing?", "how are you?", "are you a bot?", "where are you?", "are you tired?"]


def order_status(order_id: str) -> str:
    """Look up whether an order has been shipped."""
    return f"Order {order_id} left on Monday."


def opened(home, document, **settings):
    (home / "docs").mkdir()
    (home / "docs" / "about.md").write_text(document)
    return Universe(home, residents=[{"name": "Leo"}], **settings)


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    with opened(tmp_path_factory.mktemp("shop"), SHOP, tools=[order_status]) as universe:
        yield universe["Leo"]


@pytest.mark.parametrize("message", TO_A_SHOP)
def test_a_question_about_its_address_goes_first_to_its_documents(shop, leo, message):
    assert shop.route(message).label == shop.ask(message, user=message).route == "WORLD"
    assert leo.state.location in leo.ask(message, user=message).text


def test_a_message_that_opens_with_a_tools_name_is_for_that_tool(open_universe):
    def pay(name: str) -> str:
        """Pay a person."""
        return f"Paid {name}."

    assert open_universe(tools=[pay])["Leo"].ask("pay Ann").tools_used == ["pay"]


@pytest.mark.parametrize("message", ["you ok? also what's 14*6", "hows groq", "you seem tired. are you?"])
def test_route_says_what_ask_does(leo, message):
    assert leo.route(message).label == leo.ask(message, user=message).route


@pytest.mark.parametrize("document", [SHOP, LORE], ids=["shop", "lore"])
def test_a_question_about_its_state_is_never_planned(tmp_path, document):
    model = planner("order_status(order_id='A1')")
    with opened(tmp_path, document, tools=[order_status], model=model) as universe:
        replies = [universe["Leo"].ask(message) for message in TO_ANYONE]
    assert [(reply.route, reply.run) for reply in replies] == [("SELF", None)] * len(TO_ANYONE)
    assert planning_prompts(model) == []


def test_the_model_settles_a_doubt_and_passages_reach_an_open_reply(tmp_path):
    model = ScriptedModel("All right.", call("order_status", order_id="A1"), "It left.")
    with opened(tmp_path, SHOP, tools=[tool(read_only=True)(order_status)], model=model) as universe:
        leo, doubtful = universe["Leo"], "where are you based?"
        assert leo.route(doubtful).label == "WORLD"
        talked, served = leo.ask(doubtful, user="ann"), leo.ask(doubtful, user="bob")
        leo.ask("when will my refund come?")
    assert (talked.text, talked.tools_used) == ("All right.", [])
    assert (served.route, served.tools_used) == ("WORLD", ["order_status"])
    assert "nine working days" in model.prompts[-1]


def test_a_question_about_its_own_deed_does_not_repeat_it(fresh):
    sent = []

    def send_parcel() -> str:
        """Send the parcel."""
        sent.append(True)
        return "Sent."

    leo = fresh(tools=[send_parcel])
    leo.ask("send the parcel", user="ann")
    reply = leo.ask("did you send it?", user="ann")
    assert (reply.route, sent) == ("SELF", [True])


def test_a_correction_overrules_the_documents(shop):
    assert shop.route("are you hiring?", user="cy").label == "WORLD"
    shop.correct_route("are you hiring?", "SELF", user="cy")
    assert shop.route("are you hiring?", user="cy").label == "SELF"


def test_a_taught_call_settles_the_route_for_its_user(shop):
    shop.teach("any dreams lately?", "order_status", {"order_id": "A1"}, user="dee")
    assert shop.route("any dreams lately?", user="dee").label == "WORLD"
    assert shop.route("any dreams lately?", user="eve").label == "SELF"


@pytest.mark.parametrize(
    "goal",
    [
        "write 'x' to a.txt. Never mind.",
        "don't touch b.txt. write 'x' to a.txt",
        "if you are awake, write 'x' to a.txt",
        "I'm sorry, it's late. Write 'x' to a.txt when you wake up",
    ],
)
def test_a_goal_keeps_its_prohibitions_conditions_and_remarks(shop, goal):
    assert shop.ask(goal, user=goal).run.goal == goal
    assert shop.ask(f"where are you? {goal}", user=f"{goal} again").run.goal == goal


def test_an_owners_router_and_node_are_used_by_ask(fresh):
    choices = {"a person, please": "HANDOFF", "2 + 2": "SELF", "how are you?": "WORLD", "oops": "NOWHERE"}
    leo = fresh(
        router=lambda resident, user, message: choices.get(message),
        nodes={"HANDOFF": lambda resident, user, message: f"{resident} has called someone for {user}."},
    )
    pieces = []
    reply = leo.ask("a person, please", user="ann", on_text=pieces.append)
    assert (reply.text, reply.route, reply.run) == ("Leo has called someone for ann.", "WORLD", None)
    assert "".join(pieces) == leo.ask("say that again", user="ann").text == reply.text
    for message, label in [("2 + 2", "SELF"), ("how are you?", "WORLD"), ("3 + 3", "WORLD"), ("hi", "SELF")]:
        assert leo.route(message).label == leo.ask(message).route == label
    with pytest.raises(KaiverseError, match="NOWHERE"):
        leo.ask("oops")


@pytest.mark.parametrize(
    "given",
    [
        {"router": "SELF"},
        {"nodes": {"HELP": print}},
        {"router": print, "nodes": {"SPEAK": print}},
        {"nodes": [1]},
    ],
)
def test_a_bad_router_or_node_is_refused(tmp_path, given):
    with pytest.raises(InputError, match=r"router|nodes"):
        Universe(tmp_path, **given)
