"""With no model, nothing with effects is done on a guess."""

import pytest
from langchain_core.tools import StructuredTool

from kaiverse import Universe

CALLS = []


def noted(name, description, /, **types):
    def function(**arguments):
        CALLS.append((name, *arguments.values()))
        if "Z404" in arguments.values():
            raise ValueError("there is no such order")
        return "OK"

    properties = {key: {"type": kind} for key, kind in types.items()}
    schema = {"type": "object", "properties": properties, "required": list(types)}
    return StructuredTool(name=name, description=description, args_schema=schema, func=function)


TOOLS = [
    noted("delete_file", "Delete a file.", path="string"),
    noted("delete_database", "Delete a database.", name="string"),
    noted("unlock_door", "Unlock a door.", door="string"),
    noted("cancel_order", "Cancel an order.", order_id="string"),
    noted("refund_order", "Refund an order.", order_id="string"),
    noted("set_temperature", "Set the temperature.", degrees="integer"),
    noted("set_timer", "Set a timer.", minutes="integer"),
    noted("turn_on_light", "Turn on the light in a room.", room="string"),
    noted("turn_off_light", "Turn off the light in a room.", room="string"),
    noted("start_oven", "Start the oven."),
]


@pytest.fixture(scope="module")
def house(tmp_path_factory):
    with Universe(tmp_path_factory.mktemp("house"), residents=["Leo"], tools=TOOLS) as universe:
        yield universe["Leo"]


@pytest.fixture
def run(house, request):
    CALLS.clear()
    return lambda goal: house.run(goal, user=request.node.name[:200])


@pytest.mark.parametrize(
    "goal",
    [
        "be careful not to delete a.txt",
        "you cannot delete a.txt",
        "delete everything except a.txt",
        "delete a.txt after I confirm",
        "it would be a shame to delete a.txt",
        "unlock the garage door after supper",
        "cancel order A123 if it has not shipped",
        "cancel order A123. Only should it be late, mind",
        "raise the temperature by 2 degrees",
        "set the temperature by 2 degrees",
        "turn off all the lights but the hall",
        "turn off the kitchen and the hall",
        "cancle B771",
        "delete my Facebook account",
        "unlock my laptop",
        "cancel Netflix",
        "can I cancel order A123?",
        "Tom cancelled order A123",
        "is the oven started?",
    ],
)
def test_no_call_is_made(run, goal):
    assert (run(goal).done, CALLS) == (False, [])


@pytest.mark.parametrize(
    "goal",
    [
        "don't delete a.txt",
        "should I cancel order A123?",
        "I cancelled order A123",
        "delete my Facebook account",
    ],
)
def test_what_is_no_such_order_gets_no_offer(run, goal):
    assert run(goal).status != "needs_input"


@pytest.mark.parametrize(
    ("goal", "calls"),
    [
        ("please delete a.txt", [("delete_file", "a.txt")]),
        ("could you unlock the garage door?", [("unlock_door", "garage")]),
        ("unlock the back door", [("unlock_door", "back")]),
        ("set a timer for an hour and a half", [("set_timer", 90)]),
        ("cancel order A1 and start the oven", [("cancel_order", "A1"), ("start_oven",)]),
    ],
)
def test_a_plain_order_runs_at_once(run, goal, calls):
    assert (run(goal).done, CALLS) == (True, calls)


def test_a_yes_carries_an_offer_out_and_its_wording_is_learned_for_that_user(run, house):
    offer = run("scrap order A1")
    assert offer.outcome.startswith("Shall I cancel order (order id: “A1”)?")
    assert (run("Yes, please!").id, CALLS) == (offer.id, [("cancel_order", "A1")])
    assert run("scrap order B2").done
    assert house.run("scrap order C3", user="another").status == "needs_input"


@pytest.mark.parametrize("reply", ["no", "yes but later", "where are you?", "what is 2 + 2"])
def test_anything_else_drops_it(house, reply):
    CALLS.clear()
    assert house.ask("urgently cancel order A1", user=reply).run.status == "needs_input"
    for message in (reply, "yes"):
        house.ask(message, user=reply)
    assert (CALLS, house.runs(reply)[-1].status) == ([], "refused")


def test_a_yes_is_no_approval(open_universe):
    CALLS.clear()
    leo = open_universe(tools=TOOLS, tool_options={"cancel_order": {"approval": True}})["Leo"]
    statuses = [leo.run(message).status for message in ("urgently cancel order A1", "yes", "yes")]
    assert (statuses[:2], CALLS) == (["needs_input", "needs_approval"], [])


def test_calls_that_returned_never_outweigh_the_words(run):
    for goal in ["turn off the kitchen light"] * 5 + ["turn on the kitchen light"]:
        run(goal)
    assert CALLS[-2:] == [("turn_off_light", "kitchen"), ("turn_on_light", "kitchen")]


def test_after_a_failure_no_tool_that_does_something_else(run):
    assert (run("cancel order Z404").status, CALLS) == ("failed", [("cancel_order", "Z404")])


def test_calling_nothing_can_be_taught(open_universe):
    def search_web(query: str) -> str:
        """Search the web."""
        return "Found"

    leo = open_universe(tools=[*TOOLS, search_web])["Leo"]
    assert leo.run("is the kettle on?").done
    leo.teach("is the kettle on?", tool=None)
    assert not leo.run("is the kettle on?").done
    assert leo.run("start the oven").done


def test_a_planner_of_ones_own_goes_first_and_through_the_same_guards(open_universe):
    def planner(resident, user, request):
        return "[turn_off_light(room=room) for room in ('hall', 'attic')]" if request == "night" else None

    CALLS.clear()
    leo = open_universe(tools=TOOLS, planner=planner, before_call=lambda *call: "attic" not in str(call))[
        "Leo"
    ]
    run = leo.run("night")
    assert (run.planned_by, run.status, CALLS) == ("custom", "refused", [("turn_off_light", "hall")])
    assert leo.run("6 * 7").planned_by == "grammar"


def test_a_request_in_quotation_marks_is_not_one_long_value(open_universe):
    CALLS.clear()
    leo = open_universe(tools=[noted("religion_origin", "Get the origin of a religion.", religion="string")])[
        "Leo"
    ]
    assert not leo.run('"Could you give me the origin of Buddhism, and then of Hinduism?"').done
    assert CALLS == []


def test_words_are_not_dealt_out_to_arguments_of_no_type(open_universe):
    def calculate_discount(price, discount):
        """Calculate a discount."""
        CALLS.append((price, discount))

    CALLS.clear()
    assert (
        not open_universe(tools=[calculate_discount])["Leo"]
        .run("calculate the discount percentage of 20")
        .done
    )
    assert CALLS == []


def test_a_quotation_may_be_the_whole_of_a_free_text_argument(open_universe):
    leo = open_universe(tools=[noted("generate_image", "Generate an image.", prompt="string")])["Leo"]
    assert leo.run("generate an image of a red boat", "ann").done
    assert leo.run("generate an image with the caption 'a red boat'", "bob").status == "needs_input"


def test_a_lead_in_that_runs_on_into_a_question_is_no_task_of_its_own(open_universe):
    leo = open_universe()["Leo"]
    leo.memory.remember("Staff get 27 days of paid leave a year.")
    assert "27" in leo.run("can you find out how much paid leave we have").outcome


@pytest.mark.parametrize(
    ("goal", "call"),
    [
        ("its freezing in here!! whack the temperature to 22 pls", ("set_temperature", 22)),
    ],
)
def test_what_may_have_been_meant_is_offered(open_universe, goal, call):
    CALLS.clear()
    leo = open_universe(tools=TOOLS)["Leo"]
    assert (leo.run(goal).status, CALLS) == ("needs_input", [])
    assert leo.run("yes").done
    assert [call] == CALLS


def test_an_english_word_is_no_slip_of_typing(run):
    assert run("block the garage").status == "no_tool"


@pytest.mark.parametrize(
    ("tool", "doubtful", "plain"),
    [
        (noted("wipe_disk", "Erase a disk.", number="integer"), "is there a disk 2?", "erase disk 2"),
        (
            noted("apply_discount", "Take a percentage off a bill.", bill="integer", percent="integer"),
            "15% of 240",
            "take 15 percent off bill 240",
        ),
        (
            noted("add_to_shopping_list", "Add an item to the shopping list.", item="string"),
            "list some synonyms for happy",
            "add milk to the shopping list",
        ),
    ],
)
def test_a_tool_is_not_called_for_words_that_only_happen_to_fit(open_universe, tool, doubtful, plain):
    CALLS.clear()
    leo = open_universe(tools=[tool], builtin_tools=False)["Leo"]
    assert (leo.run(doubtful, "ann").done, CALLS) == (False, [])
    assert leo.run(plain, "bob").done


def test_an_order_to_change_does_not_pass_for_a_look_up(open_universe):
    CALLS.clear()
    tools = [noted("find_client", "Look up a client by name.", name="string")]
    leo = open_universe(tools=tools, tool_options={"find_client": {"read_only": True}})["Leo"]
    assert (leo.run("delete the client Ana Ruiz", "ann").done, CALLS) == (False, [])
    assert leo.run("pull up the client Ana Ruiz", "bob").done


def test_an_aside_does_not_hide_the_order_before_it(open_universe):
    CALLS.clear()
    leo = open_universe(tools=[noted("void_invoice", "Void an invoice.", invoice_id="string")])["Leo"]
    assert (leo.run("void KB-204, my thumb slipped").status, CALLS) == ("needs_input", [])
    assert (leo.run("yes").done, CALLS) == (True, [("void_invoice", "KB-204")])


def test_a_request_that_is_not_understood_is_not_answered_as_a_prohibition(leo):
    assert leo.run("cancel Kim's long stays").outcome.startswith("I have no tool that fits this")


def test_a_name_is_no_email_address(open_universe):
    CALLS.clear()
    leo = open_universe(tools=[noted("send_email", "Send an email.", to="string", body="string")])["Leo"]
    assert (leo.run("email Bob that his order is late").status, CALLS) == ("needs_input", [])
    leo.run("bob@example.org")
    assert leo.run("yes").done
    assert CALLS == [("send_email", "his order is late", "bob@example.org")]


def test_a_tool_with_arguments_can_be_a_task(open_universe):
    leo = open_universe(tools=[noted("feed_hens", "Feed the hens in a coop.", coop="string")])["Leo"]
    run = leo.run("feed the hens in the top coop every day at 6am")
    assert (run if run.done else leo.run("yes")).done
    assert len(leo.jobs()) == 1
