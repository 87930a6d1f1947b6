"""With no model, a goal may lean on the last result."""

import pytest


@pytest.fixture
def leo(open_universe, hotel):
    return open_universe(tools=hotel.tools)["Leo"]


def test_the_last_result_is_saved_and_worked_on(leo, home):
    assert leo.ask("what is 7*8", user="ann").run.value == 56
    assert leo.ask("save it in a.txt", user="bob").run.status == "needs_input"
    assert leo.ask("save it in a.txt", user="ann").run.done
    assert leo.ask("now double it", user="ann").run.value == 112
    leo.ask("my PIN is 4821", user="bob")
    assert next(home.glob("workspace/.kaiverse-users/*/a.txt")).read_text() == "56"


def test_a_file_with_no_name_is_asked_for(leo, home):
    run = leo.run("what is 6*7 and save it to a file")
    assert (run.status, "name" in run.outcome) == ("needs_input", True)
    assert leo.run("r.txt").done
    assert (home / "workspace" / "r.txt").read_text() == "42"


def test_a_field_of_a_result_fills_the_argument_of_its_name(leo, hotel):
    assert leo.run("find the guest kim@example.org").outcome == "id: 7, name: Kim"
    assert leo.run("and list her stays").done
    assert leo.run("find the guest kim@example.org and list her stays").done
    assert hotel.calls[1::2] == [("list_stays", 7)] * 2


def test_a_question_about_a_switch_is_in_plain_words(open_universe):
    def set_light(room: str, on: bool) -> None:
        """Set the light in a room."""

    outcome = open_universe(tools=[set_light])["Leo"].run("set the light in the kitchen").outcome
    assert outcome == "For “set light” I need a yes or a no for “on”. What is it?"


def test_a_bad_rating_spares_the_step_that_is_not_known_to_be_wrong(leo):
    def score():
        return leo.select("find the guest kim@example.org")[0].score

    run = leo.run("find the guest kim@example.org and cancel stay S9")
    before = score()
    leo.feedback(run.id, good=False)
    assert score() == pytest.approx(before)
