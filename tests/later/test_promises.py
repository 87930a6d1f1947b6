"""A resident that agrees to go somewhere goes, or says why not."""

from datetime import timedelta

import pytest

from kaiverse.testing import ScriptedModel, call

HOUR = timedelta(hours=1)
IDA = {
    "name": "Ida",
    "schedule": [{"from": "09:00", "to": "12:00", "activity": "teaching", "world": "School"}],
    "projects": [{"name": "a quilt", "activity": "sewing", "hours": 500}],
}
TOWN = {"builtin_worlds": False, "worlds": ["Flat", "School", "Market"], "residents": [IDA]}


class Town:
    def __init__(self, open_universe):
        self.model = ScriptedModel(lambda said: said[-1].text if said[-1].type == "tool" else self.call)
        self._open = open_universe
        self.restart()

    def restart(self):
        self.universe = self._open(model=self.model, error_budget=0, **TOWN)
        self.ida = self.universe["Ida"]

    def ask(self, when, user="u", world="Market"):
        self.call = call("promise", world=world, when=when, about="the zucchini")
        return self.ida.ask("will you go to the market tomorrow and tell me about it?", user).text


@pytest.fixture
def town(open_universe):
    return Town(open_universe)


def test_it_goes_and_tells_that_user_alone_at_no_cost(town):
    assert "Tuesday 2 March 2027 at 15:00" in town.ask("2027-03-02T15:00")
    town.restart()
    calls = len(town.model.prompts)
    town.universe.advance(27.5 * HOUR)
    assert town.ida.state.location == "Market" and not town.ida.inbox("u")
    town.universe.advance(HOUR)
    (message,) = town.ida.inbox("u")
    assert "I went to Market" in message.text and town.ida.transcript("u")[-1].reply == message.text
    assert len(town.model.prompts) == calls and not town.ida.jobs("u")
    public = [town.ida.history(), town.ida.diary(), town.universe._core.events.after(0, 999)]
    assert "zucchini" not in str(public) and "I went to Market." in str(public)


@pytest.mark.parametrize(
    ("when", "why"),
    [
        (
            "2027-03-02T10:00",
            "I am teaching in School from 09:00 to 12:00. I could go on Tuesday 2 March 2027 at 12:00",
        ),
        ("2027-03-02T03:00", "I sleep from"),
        ("2027-03-01T13:00", "I am resting"),
        ("2027-04-02T15:00", "within the next 14 days"),
        ("every day at 3pm", "a single visit"),
    ],
)
def test_it_says_at_once_what_forbids_it(town, when, why):
    town.ida.direct("resting", minutes=120)
    assert why in town.ask(when) and not town.ida.jobs("u")


def test_with_no_hour_named_it_takes_a_free_one(town):
    assert "at 12:00" in town.ask("tomorrow")


def test_users_cannot_take_over_its_days(town):
    assert "Promised" in town.ask("2027-03-02T13:00", "a")
    assert "Promised" in town.ask("2027-03-02T13:00", "b"), "one outing serves both"
    assert "other plans" in town.ask("2027-03-02T13:30", "c", "School")
    assert "Promised" in town.ask("2027-03-02T16:00", "c")
    assert "that day is full" in town.ask("2027-03-02T19:00", "d")
    assert ["Promised" in town.ask(f"2027-03-0{day}T15:00", "a") for day in (3, 4, 5)] == [True, True, False]
    town.universe.advance(27 * HOUR)
    assert all("I went to Market" in town.ida.inbox(user)[0].text for user in "ab")


@pytest.mark.parametrize("why", ["I am on guard", "Market is closed", "not running"])
def test_a_promise_that_cannot_be_kept_after_all_is_excused(town, clock, why):
    town.ask("2027-03-01T15:00")
    if why == "not running":
        town.universe.close()
        clock.advance(5 * HOUR)
        town.restart()
    elif "closed" in why:
        town.universe.close_world("Market")
    else:
        town.ida.direct("on guard", minutes=600)
    town.universe.advance(4 * HOUR)
    assert [why in it.text for it in town.ida.inbox("u")] == [True]


def test_an_interview_on_monday_gets_one_check_in(open_universe):
    universe = open_universe(reach_out=True, model=ScriptedModel("Good luck."))
    universe.advance(48 * HOUR)
    universe["Leo"].ask("my interview is on Monday", "u")
    universe._core.clock.advance(6 * 24 * HOUR)
    universe.advance(3 * HOUR)
    assert ["interview" in it.text for it in universe["Leo"].inbox("u")] == [True]
