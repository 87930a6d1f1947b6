import datetime as dt
from typing import Literal

import pytest
from argument_schemas import schema
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel, Field

from kaiverse.offline.planner.filling import fill, fill_from_answer
from kaiverse.tools.schema import faults, free_text_argument
from kaiverse.tools.tool import Tool


class Size(BaseModel):
    width: int
    height: int


def filled(deps, arguments, text, tool="do"):
    return fill(deps, Tool(tool, "", arguments, print), text, None)


def answered(deps, tool, missing, message):
    return fill_from_answer(deps, Tool(tool, "", TOOLS[tool], print), missing, message)


TOOLS = {
    "get_weather": schema(city=str, unit=(Literal["celsius", "fahrenheit"] | None, None)),
    "add": schema(a=int, b=int),
    "set_timer": schema(minutes=int),
    "send_email": schema(to=str, subject=str, body=str),
    "book_flight": schema(origin=str, destination=str, date=dt.date),
    "remind": schema(text=str, when=dt.datetime),
    "loan": schema(principal=float, rate=float, years=int),
    "resize": schema(path=str, size=Size, keep_ratio=(bool, True)),
    "shop": schema(items=list[str]),
    "mean": schema(values=list[float]),
    "set_volume": schema(level=(int, Field(ge=0, le=10))),
    "run_command": schema(command=str),
    "exchange": schema(amount=float, from_currency=(str, Field(description="ISO code.")), to_currency=str),
    "convert": schema(amount=float, source=Literal["USD", "EUR", "GBP"], target=Literal["USD", "EUR", "GBP"]),
}


@pytest.mark.parametrize(
    ("tool", "text", "arguments"),
    [
        ("get_weather", "weather in little rock today", {"city": "little rock"}),
        ("get_weather", "for Oslo in Fahrenheit, please", {"city": "Oslo", "unit": "fahrenheit"}),
        ("add", "add the two numbers twelve and -30", {"a": 12, "b": -30}),
        ("add", "add with b=1 and a=2", {"a": 2, "b": 1}),
        ("set_timer", "timer for 1 hour and 15 minutes", {"minutes": 75}),
        ("set_timer", "timer for half an hour", {"minutes": 30}),
        (
            "send_email",
            "email bo@example.com with subject Lunch and body meet me at 1, by door 2",
            {"to": "bo@example.com", "subject": "Lunch", "body": "meet me at 1, by door 2"},
        ),
        (
            "book_flight",
            "fly to Rome from porto next Friday",
            {"origin": "porto", "destination": "Rome", "date": "2027-03-05"},
        ),
        (
            "remind",
            "remind me to call Ana tomorrow at 9:30am",
            {"text": "call Ana", "when": "2027-03-02T09:30:00+00:00"},
        ),
        ("loan", "25 years at 4.5% on $240k", {"principal": 240_000, "rate": 0.045, "years": 25}),
        (
            "resize",
            'resize img/a2.png to {"width": 40, "height": 30}, don\'t keep the ratio',
            {"path": "img/a2.png", "size": {"width": 40, "height": 30}, "keep_ratio": False},
        ),
        ("shop", "shop for eggs, oat milk and bread", {"items": ["eggs", "oat milk", "bread"]}),
        ("mean", "mean of 3, 9.5 and 12", {"values": [3, 9.5, 12]}),
        ("run_command", "run `ls -l`", {"command": "ls -l"}),
        ("exchange", "change 40 EUR to JPY", {"amount": 40, "from_currency": "EUR", "to_currency": "JPY"}),
        ("convert", "change 25 from USD to GBP", {"amount": 25, "source": "USD", "target": "GBP"}),
    ],
)
def test_the_schema_alone_fills_a_plain_request(deps, tool, text, arguments):
    filling = filled(deps, TOOLS[tool], text, tool=tool)
    assert (filling.arguments, filling.missing) == (arguments, [])
    assert faults(TOOLS[tool], filling.arguments) == []


@pytest.mark.parametrize(
    ("tool", "text", "missing"),
    [
        ("get_weather", "what's the weather like in my town?", ["city"]),
        ("get_weather", "weather in my town", ["city"]),
        ("get_weather", "weather tomorrow", ["city"]),
        ("set_timer", "timer for 5 or 10 minutes", ["minutes"]),
        ("get_weather", "weather in Oslo or in Bergen", ["city"]),
        ("get_weather", "weather in Oslo and Lima", ["city"]),
        ("add", "add 1, 2 and 3", ["a", "b"]),
        ("set_timer", "timer for 45 seconds", ["minutes"]),
        ("set_timer", "timer for 3 km", ["minutes"]),
        ("send_email", "send an email to bo@example.com", ["subject", "body"]),
        ("book_flight", "fly from Porto to Rome next month", ["date"]),
        ("remind", "remind me to call Ana tomorrow at 7", ["when"]),
        ("resize", "resize a.png to width 40", ["size"]),
        ("send_email", "email Bob that his order is late", ["to", "subject"]),
        ("set_volume", "set the volume to 11", ["level"]),
        ("run_command", "run something to free up disk space", ["command"]),
    ],
)
def test_what_is_absent_or_doubtful_is_asked_for(deps, tool, text, missing):
    assert filled(deps, TOOLS[tool], text, tool=tool).missing == missing


@pytest.mark.parametrize(
    ("description", "said", "value"),
    [
        ("The day.", "on 2 June", "2 June"),
        ("As YYYY-MM-DD.", "on the 2nd of June 2028", "2028-06-02"),
        ("As YYYY-MM-DD.", "on the 9th", "2027-03-09"),
        ("As YYYY-MM-DD.", "on Friday, May 7", "2027-05-07"),
        ("As YYYY-MM-DD.", "last Monday", "2027-02-22"),
        ("As YYYY-MM-DD.", "today", "2027-03-01"),
        ("As DD/MM/YYYY.", "in two weeks", "15/03/2027"),
        ("As DD/MM/YYYY.", "on 03/04/2027", "03/04/2027"),
    ],
)
def test_a_date_is_verbatim_unless_a_format_is_asked_for(deps, description, said, value):
    tool = schema(date=(str, Field(description=description)))
    assert filled(deps, tool, f"book it {said}").arguments == {"date": value}


def test_a_query_gets_the_whole_text(deps):
    tool = schema(query=str, limit=(int, 5))
    text = "top 3 cafes in 'Old Town'"
    assert free_text_argument(tool) == "query"
    assert filled(deps, tool, text).arguments == {"query": text, "limit": 3}
    assert free_text_argument(schema(city=str)) is None
    assert free_text_argument(schema(query=Literal["a", "b"])) is None


@pytest.mark.parametrize(
    ("tool", "missing", "message", "arguments"),
    [
        ("get_weather", ["city"], "ouro preto", {"city": "ouro preto"}),
        ("get_weather", ["city"], "It's Lyon, thanks", {"city": "Lyon"}),
        ("get_weather", ["city"], "the city is Ulm", {"city": "Ulm"}),
        ("get_weather", ["city"], "what are you doing?", {}),
        ("get_weather", ["city"], "remember that I left my bag in Paris", {}),
        ("set_timer", ["minutes"], "ten", {"minutes": 10}),
        ("set_timer", ["minutes"], "a banana", {}),
        ("add", ["a", "b"], "4 and 5", {"a": 4, "b": 5}),
        ("add", ["a", "b"], "4", {"a": 4}),
        ("book_flight", ["origin", "date"], "from Faro, tomorrow", {"origin": "Faro", "date": "2027-03-02"}),
        (
            "send_email",
            ["body"],
            "Running late, start without me.",
            {"body": "Running late, start without me."},
        ),
        ("resize", ["keep_ratio"], "no", {"keep_ratio": False}),
    ],
)
def test_a_reply_gives_the_missing_values_or_nothing(deps, tool, missing, message, arguments):
    assert answered(deps, tool, missing, message) == arguments


@pytest.mark.parametrize("sentences", [3, 8, 150])
def test_long_prose_is_never_cut_short(deps, sentences):
    body = " ".join(["the roof is leaking and we need a ladder soon."] * sentences)
    filling = filled(deps, schema(to=str, body=str), f"tell Ann that {body}", tool="send_message")
    assert filling.arguments == {"to": "Ann", "body": body}


def test_a_text_that_repeats_an_option_thousands_of_times_is_read(deps):
    assert filled(deps, TOOLS["get_weather"], "celsius " * 1200).arguments == {"unit": "celsius"}


def test_faults_name_the_argument_and_the_cause():
    found = faults(TOOLS["resize"], {"size": {"width": "wide", "height": 1}})
    assert sorted(found) == ["'path' is a required property", "size.width: 'wide' is not of type 'integer'"]


def test_a_schema_may_refer_to_itself_but_not_elsewhere(deps):
    tree = {"properties": {"size": {"type": "integer"}, "child": {"$ref": "#"}}, "required": ["size"]}
    assert filled(deps, tree, "size 3").arguments == {"size": 3}
    assert "other.json" in faults({"properties": {"a": {"$ref": "other.json"}}}, {"a": 1})[0]


PIECES = "a to and in , . : ' \" - / $ % 3 4.5 1e999 two half hour Paris today 5pm subject é [ ]"
TEXTS = st.lists(st.sampled_from(PIECES.split()), max_size=10).flatmap(
    lambda pieces: st.sampled_from([" ".join(pieces), "".join(pieces)])
)


@given(TEXTS | st.text(max_size=40))
def test_whatever_is_filled_is_valid(deps, text):
    for name, tool in TOOLS.items():
        optional = tool | {"required": []}
        assert faults(optional, filled(deps, tool, text, tool=name).arguments) == []
        assert faults(optional, answered(deps, name, tool["required"][:1], text)) == []
