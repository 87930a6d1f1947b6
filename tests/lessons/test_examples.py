"""Taught requests reach the model, with the learner's guess, and the owner can curate them."""

import pytest

from kaiverse.base.errors import InputError, NotFoundError
from kaiverse.testing import call

CITIES = [
    "Oslo",
    "Lima",
    "Rome",
    "Cairo",
    "Quito",
    "Porto",
    "Ghent",
    "Leeds",
    "Turin",
    "Accra",
    "Hanoi",
    "Bath",
]
WORDINGS = ["is it wet in {}?", "do I need a coat in {}", "forecast for {} please"]


def rows(cities=CITIES):
    return [
        {"goal": wording.format(city), "tool": "get_weather", "arguments": {"city": city}}
        for city in cities
        for wording in WORDINGS
    ]


def test_the_nearest_examples_and_the_guess_come_after_the_cached_prefix(desk):
    universe, play = desk()
    cold = play("is it wet in Bergen?", user="first")
    universe["Leo"].teach_many(rows())
    taught = play("is it wet in Bergen?")
    system, _, notes = taught.partition("(Background, for you alone")
    assert system == cold.partition("(Background, for you alone")[0]
    assert notes.count("“is it wet in") == 3
    assert 'no other arguments: get_weather({"city": "Bergen"})' in notes
    assert "no other arguments" not in play("don't check if it is wet in Bergen", user="cy")


def test_a_request_that_no_lesson_bears_on_gets_the_same_prompt(desk):
    universe, play = desk()
    requests = ["refund order ORD-7", "what is 17 times 3?", "who wrote Hamlet?"]
    cold = [play(it, user=f"a{n}").replace(f"a{n}", "") for n, it in enumerate(requests)]
    universe["Leo"].teach_many(rows())
    assert [play(it, user=f"b{n}").replace(f"b{n}", "") for n, it in enumerate(requests)] == cold


def test_one_lesson_counts_at_once_and_a_users_own_stays_theirs(desk):
    universe, play = desk()
    universe["Leo"].teach("brolly for Oslo?", "get_weather", {"city": "Oslo"})
    universe["Leo"].teach("brolly for Zanzibar?", "get_weather", {"city": "Zanzibar"}, user="bob")
    prompt = play("brolly for Lima?")
    assert ("brolly for Oslo?" in prompt, "Zanzibar" in prompt) == (True, False)


def test_an_invented_value_is_left_out_or_goes_back_to_the_model(desk, shop):
    universe, play = desk()
    play("is it wet in Bergen?", call("get_weather", city="Bergen", country="Norway"), user="cold")
    universe["Leo"].teach_many(rows())
    play("is it wet in Bergen?", call("get_weather", city="Bergen", country="Norway"), user="a")
    play("is it wet in Bergen, Norway?", call("get_weather", city="Bergen", country="Norway"), user="b")
    assert [it[2] for it in shop.calls] == ["Norway", None, "Norway"]

    shop.calls.clear()
    play("is it wet today?", call("get_weather", city="Oslo"), lambda messages: messages[-1].text, user="c")
    assert (shop.calls, "nobody gave that value for city" in play.reply.text) == ([], True)
    play("I am staying in Bergen this week", user="d")
    play("get the weather forecast", call("get_weather", city="Bergen"), user="d")
    assert shop.calls == [("get_weather", "Bergen", None)]


def test_a_value_that_a_lesson_shows_to_be_worked_out_is_kept(desk, shop):
    universe, play = desk()
    worked_out = {
        "goal": "rain in Paris?",
        "tool": "get_weather",
        "arguments": {"city": "Paris", "country": "FR"},
    }
    universe["Leo"].teach_many([*rows(), worked_out])
    play("is it wet in Bergen?", call("get_weather", city="Bergen", country="NO"))
    assert shop.calls == [("get_weather", "Bergen", "NO")]


def test_the_owners_rows_earn_trust_by_exams_but_not_by_repeats(desk):
    universe, play = desk(error_budget=0.1)
    leo = universe["Leo"]
    for _ in range(3):
        leo.teach_many(rows(CITIES[:5]))
    assert leo.stats().threshold is None
    leo.teach_many(rows([f"{city}{end}" for city in CITIES for end in ("ford", "ton", "by")]))
    play("is it wet in Bergen?")
    assert (play.reply.run.planned_by, play.reply.run.steps[0].input) == ("apprentice", {"city": "Bergen"})


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"goal": "hi"}, 'needs a "goal" and a "tool"'),
        ({"goal": "hi", "tool": "nope"}, "no tool named"),
        ({"goal": "hi", "tool": "get_weather", "arguments": {"town": "X"}}, "no argument 'town'"),
        ({"goal": " ", "tool": None}, "goal"),
    ],
)
def test_one_wrong_row_teaches_nothing(desk, row, cause):
    leo = desk()[0]["Leo"]
    with pytest.raises(InputError, match=f"Row 4: .*{cause}"):
        leo.teach_many([*rows(["Oslo"]), row])
    assert leo.lessons() == []


def test_a_confirmed_offer_and_a_good_rating_make_examples(desk):
    universe, play = desk()
    leo = universe["Leo"]
    play("was order ORD-1 refunded?", call("refund", order_id="ORD-1"))
    play("yes")
    play("is it wet in Oslo?", call("get_weather", city="Oslo"), user="bob")
    assert [it.source for it in leo.lessons()] == ["offer"]
    assert "model" in [it.source for it in leo.lessons(every=True)]
    leo.feedback(play.reply.run.id, good=True)
    assert [(it.source, it.user) for it in leo.lessons()] == [("feedback", "bob"), ("offer", "ann")]


def test_the_owner_edits_and_deletes_an_example(desk):
    universe, play = desk()
    leo = universe["Leo"]
    leo.teach("brolly for the Big Apple?", "get_weather", {"city": "Apple"})
    (lesson,) = leo.lessons()
    with pytest.raises(InputError, match="no argument"):
        leo.edit_lesson(lesson.id, arguments={"town": "New York"})
    with pytest.raises(InputError, match="no note"):
        leo.edit_lesson(lesson.id, note="x")
    leo.edit_lesson(lesson.id, arguments={"city": "New York"})
    assert '"city": "New York"' in play("brolly for the Big Apple?")
    leo.delete_lesson(lesson.id)
    assert "New York" not in play("brolly for the Big Apple?", user="bob")
    for lesson_id in (lesson.id, "f" * 16, "no id"):
        with pytest.raises(NotFoundError):
            leo.delete_lesson(lesson_id)
