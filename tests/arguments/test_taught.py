import json
from importlib.resources import files
from typing import Literal

import pytest
from argument_schemas import schema
from langchain_core.tools import StructuredTool

BUNDLED = json.loads((files("kaiverse.evals") / "data" / "arguments_taught.json").read_text("utf-8"))
FEED = schema(pet=str, brand=str, scoops=(int, 1))
FEEDING = ("give biscuit four scoops of happy paws", {"pet": "biscuit", "scoops": 4, "brand": "happy paws"})


@pytest.fixture
def taught(open_universe):
    """Teaches some calls of a tool, and gives a function that fills that tool's arguments."""

    def taught(arguments, *calls, user=None, **settings):
        tool = StructuredTool(name="act", description="Do it.", args_schema=arguments, func=print)
        leo = open_universe(tools=[tool], builtin_tools=False, error_budget=0, **settings)["Leo"]
        for request, given in calls:
            leo.teach(request, "act", given, user=user)
        return lambda request, asker=user: leo.select(request, asker)[0].arguments

    return taught


def test_one_call_carries_over_to_other_values_and_lends_none_of_its_own(taught):
    fill = taught(FEED, FEEDING)
    expected = {"pet": "old tom", "scoops": 12, "brand": "fishy bites"}
    assert fill("please give old tom twelve scoops of fishy bites.") == expected
    for text in ("give some scoops", "feed the cat", "give it two scoops of that"):
        assert fill(text) is None


def test_a_call_can_overrule_the_order_of_values(taught):
    assert taught(schema(a=int, b=int), ("blend 1 and 2", {"a": 2, "b": 1}))("blend 7 and 9") == {
        "a": 9,
        "b": 7,
    }


def test_a_taught_constant_follows_its_wording_for_its_user_alone(taught):
    calls = [("make it cosy", {"degrees": 22}), ("make it fresh", {"degrees": 17})]
    fill = taught(schema(degrees=int), *calls, user="ann")
    assert fill("could you make it cosy please") == {"degrees": 22}
    assert fill("make it nice and fresh") == {"degrees": 17}
    assert fill("make it cosy, 24 degrees") == {"degrees": 24}
    assert [fill("make it warmer"), fill("don't make it cosy"), fill("make it cosy", "bob")] == [None] * 3


def test_a_value_that_a_user_once_gave_in_a_reply_is_no_constant(open_universe):
    def unlock_door(pin: str) -> None:
        """Unlock the door."""

    leo = open_universe(tools=[unlock_door])["Leo"]
    leo.run("unlock the door")
    run = leo.run("4821")
    assert run.done
    leo.feedback(run.id, good=True)
    assert leo.run("unlock the door").status == "needs_input"


def test_a_taught_date_teaches_its_format_and_not_its_day(taught):
    fill = taught(schema(day=str), ("close the shop tomorrow", {"day": "2020-01-02"}))
    assert fill("close the shop tomorrow") == {"day": "2027-03-02"}
    assert fill("close the shop 5 May") == {"day": "2027-05-05"}


def test_a_query_can_be_taught_to_be_a_part_of_the_text(taught):
    fill = taught(schema(query=str), ("look up otters in the wiki", {"query": "otters"}))
    assert fill("look up sea ice in the wiki") == {"query": "sea ice"}
    assert fill("who was Ada?") == {"query": "who was Ada?"}


def test_lessons_do_not_undo_what_the_schema_gets_right(taught):
    tool = schema(city=str, days=(int, 1), unit=(Literal["celsius", "fahrenheit"], "celsius"))
    fill = taught(tool, *[(f"{town} outlook now", {"city": town}) for town in ("ys", "zag")])
    assert fill("weather in Rome for 3 days") == {"city": "Rome", "days": 3}
    assert fill("outlook for Lima in fahrenheit") == {"city": "Lima", "unit": "fahrenheit"}


@pytest.mark.parametrize(("encoder_name", "floor"), [("minilm", 0.8), ("rshl", 0.65)])
def test_many_calls_carry_over_to_new_wordings_with_any_encoder(taught, encoder_name, floor):
    rows = next(iter(BUNDLED.values()))
    calls = [(row["goal"], row["arguments"]) for row in rows["teach"]]
    tool = schema(**{slot: (str, "") for _, arguments in calls for slot in arguments})
    fill, right, size = taught(tool, *calls, encoder=encoder_name), 0, 0
    for row in rows["test"]:
        found = fill(row["goal"])
        right += len(found.items() & row["arguments"].items())
        size += len(found) + len(row["arguments"])
    assert 2 * right / size > floor


def test_the_nearest_lessons_have_their_source_and_are_only_the_users_own_or_the_owners(open_universe):
    def get_weather(city: str) -> str:
        """Get the weather for a city."""

    leo = open_universe(tools=[get_weather])["Leo"]
    for user, request in (
        ("ann", "is it wet in Lima?"),
        ("bob", "is it wet in Rome?"),
        (None, "brolly for Oslo?"),
    ):
        leo.teach(request, "get_weather", {"city": request[-5:-1]}, user=user)
    nearest = leo._deps.learner.nearest("is it wet in Rome?", "ann")
    assert [(it.arguments, it.source, it.user) for it in nearest] == [
        ({"city": "Lima"}, "taught", "ann"),
        ({"city": "Oslo"}, "taught", None),
    ]
