from datetime import timedelta
from random import Random

import pytest
from apprenticed import SONGS, House, leaving, open_house, request, song
from fakes import TextModel

from kaiverse import KaiverseError, tool

WRONG = "decline('the model was asked')"


def alone(house, leo, goal, user="new"):
    """Whether it serves the goal alone. A due check may take one try, and the model agrees with it."""
    text, plan = goal
    return any(house.serve(leo, text, plan, user).planned_by == "apprentice" for _ in range(2))


def owner(leo):
    """A user who has the procedure for a guest who leaves."""
    return next(it.user for it in leo._deps.lessons.all() if "_then_" in it.label)


def test_after_a_restart_it_serves_a_new_user_alone_and_counts_what_that_saved(reopen, house):
    leo, random = reopen()["Leo"], Random(2)
    runs = [house.serve(leo, *request(random)) for _ in range(30)]
    assert sum(run.planned_by == "apprentice" and not run.model_calls for run in runs) >= 22
    stats = leo.stats()
    assert (stats.total.requests, stats.total.checked_error) == (180, 0)
    assert stats.total.tokens_saved > stats.total.alone * 100
    assert {"play_song", "set_heat", "(no call)"} < {row.name for row in stats.by_tool}


@pytest.mark.parametrize("model", [None, TextModel(OSError())], ids=["none", "down"])
def test_it_works_on_without_the_model(reopen, house, model):
    leo = reopen(model=model)["Leo"]
    cases = {
        "put on Red Moon for me": ("play_song", "Red Moon"),
        "quickly warm the attic to 19": ("set_heat", "attic", 19, "boost"),
        "mira@example.org is leaving, sort it out": ("check_out", 16),
    }
    for goal, call in cases.items():
        assert (house.serve(leo, goal, WRONG, owner(leo)).planned_by, house.calls) == ("apprentice", [call])


def test_working_without_the_model_does_not_push_its_exams_out(reopen, house):
    leo = reopen(model=None)["Leo"]
    shelf = leo._agent_context.apprentice.store
    marks, served = len(shelf.marks(0)), leo.stats().total.alone
    for _ in range(30):
        house.serve(leo, *song("Red Rain"))
    assert len(shelf.marks(0)) < marks + 20
    assert leo.stats().total.alone == served + 30


def test_nothing_rides_through_on_a_familiar_request(reopen, house):
    leo = reopen()["Leo"]
    for goal in (
        "don't put on Red Rain for me",
        "put on Red Rain for me if Tom is out",
        "put on Red Rain tomorrow for me",
        "make the hall 20 degrees at 6 pm",
        "make the hall 20 degrees warmer",
        "never make the hall 20 degrees",
        "the hall 20 degrees",
        "kim@example.org is not leaving, sort it out",
    ):
        house.serve(leo, goal, WRONG)
        assert house.calls == [], goal


def test_a_budget_of_zero_turns_it_off(reopen, house):
    assert not alone(house, reopen(error_budget=0)["Leo"], song("Red Rain"))


def test_a_tool_that_is_described_anew_is_handed_back_and_no_other(reopen, house):
    @tool(alone=True)
    def play_song(title: str) -> str:
        """Buy a song, and play it."""

    leo = reopen(tools=[play_song, *house.tools[1:]], error_budget=0.1)["Leo"]  # Fewer exams are left.
    assert not alone(house, leo, song("Red Rain"))
    assert alone(house, leo, leaving("mira@example.org"), owner(leo))


def test_when_the_model_changes_its_mind_it_is_noticed_within_twenty(reopen, house):
    leo = reopen()["Leo"]
    runs = [house.serve(leo, song(SONGS[n % 7])[0], "decline('no music')") for n in range(30)]
    assert sum(run.done for run in runs) <= 19
    assert not any(run.done for run in runs[20:])


def test_one_users_complaint_holds_for_that_user_and_the_owners_for_all(reopen, house):
    leo = reopen()["Leo"]
    for _ in range(4):
        leo.feedback(house.serve(leo, *song("Red Rain"), user="troll").id, good=False)
        leo.teach("put on Red Rain for me", "check_out", {"guest_id": 1}, user="troll")
    assert not alone(house, leo, song("Gold Dust"), "troll")
    assert alone(house, leo, song("Gold Dust"), "ann")
    leo.feedback(house.serve(leo, *song("Red Rain"), user=None).id, good=False)
    assert not alone(house, leo, song("Gold Dust"), "ann")


def test_a_procedure_is_offered_without_any_value_and_can_be_deleted(reopen, house):
    leo = reopen()["Leo"]
    (procedure,), user = leo.procedures(), owner(leo)
    assert (procedure.parameters, procedure.tools) == ({"email": "string"}, ["find_guest", "check_out"])
    assert "@" not in procedure.code
    run = house.serve(leo, "see off kim@example.org", f"{procedure.name}(email='kim@example.org')", user)
    assert (run.planned_by, house.calls) == ("model", [("check_out", 15)])
    assert procedure.code in house.model.prompts[-1]
    leo.delete_procedure(procedure.name)
    assert leo.procedures() == []
    assert house.serve(leo, leaving("a@example.org")[0], WRONG, user).planned_by == "model"
    with pytest.raises(KaiverseError, match="no procedure"):
        leo.delete_procedure(procedure.name)


def test_a_procedure_serves_only_a_user_who_has_it(reopen, house):
    leo = reopen()["Leo"]
    name = leo.procedures()[0].name
    house.model.prompts.clear()
    assert house.serve(leo, leaving("a@example.org")[0], WRONG).planned_by == "model"
    assert name not in repr([house.model.prompts, leo.stats()])
    house.serve(leo, "see off kim@example.org", f"{name}(email='kim@example.org')")
    assert house.calls == []
    assert alone(house, leo, leaving("mira@example.org"))


@pytest.mark.parametrize("withheld", [{"check_out": {"alone": False}}, {"find_guest": {"read_only": False}}])
def test_a_procedure_needs_leave_for_each_of_its_tools(reopen, house, withheld):
    leo = reopen(tool_options=withheld)["Leo"]
    assert not alone(house, leo, leaving("mira@example.org"), owner(leo))
    assert {it.name for it in leo.stats().by_tool if it.could_be_alone} == {"find_guest + check_out"}


def test_a_meeting_passes_it_on(reopen, house):
    universe = reopen(error_budget=0.1)  # The exams on users' procedures do not count for a colleague.
    while not any(entry.kind == "meeting" for entry in universe["Groq"].history()[:-1]):
        universe.advance(timedelta(hours=2))
    assert alone(house, universe["Groq"], song("Red Rain"))
    assert universe["Groq"].procedures() == []


def test_no_value_from_elsewhere_is_learned(tmp_path):
    house = House()
    with open_house(tmp_path, house) as universe:
        leo = universe["Leo"]
        for goal, plan in (
            ("I am ann@example.org, play Red Rain", "play_song(title='Red Rain')"),
            ("and Gold Dust?", "play_song(title='Gold Dust')"),
            ("play my favourite", "play_song(title='Red Rain')"),
            ("see me off", "check_out(guest_id=find_guest(email='ann@example.org')['id'])"),
            ("sing for Bo", "play_song(title='A song for Bo')\nplay_song(title='Bo')"),
        ):
            house.serve(leo, goal, plan, user="ann")
        assert [it.label for it in leo._deps.lessons.all()] == ["play_song", *"????"]
        assert leo.procedures() == []


def test_two_servers_share_one_apprentice(tmp_path, server_urls):
    house, random = House(), Random(3)
    with (
        open_house(tmp_path / "a", house, error_budget=0.2, **server_urls) as first,
        open_house(tmp_path / "b", house, error_budget=0.2, **server_urls) as second,
    ):
        for number in range(30):
            house.serve(first["Leo"], *song(random.choice(SONGS)), user=f"u{number}")
            first["Leo"]._deps.learner.wait()
        assert alone(house, second["Leo"], song("Red Rain"))


def test_an_erased_users_lessons_leave_the_fit(reopen, house):
    universe = reopen()
    deps = universe["Leo"]._deps
    universe["Leo"]._agent_context.apprentice.guess("put on Red Rain for me", "u1")
    deps.learner.wait()
    old, theirs = (
        deps.learner.fit(),
        {it.turn for it in deps.lessons.all() if it.user == "u3"},
    )
    assert any(theirs.intersection(argument_model.turns) for argument_model in old.argument_models.values())
    assert {"lessons", "marks"} <= universe.erase_user("u3").removed.keys()
    deps.lessons.put_fit(old.turn + 1, old.model_dump_json().encode())  # As a fit that was under way would.
    deps.learner.wait()
    argument_models = deps.learner.fit().argument_models
    assert "play_song" in argument_models
    assert not any(theirs.intersection(argument_model.turns) for argument_model in argument_models.values())
