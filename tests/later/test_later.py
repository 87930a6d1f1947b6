from datetime import timedelta
from functools import partial
from queue import Queue

import pytest
from fakes import planner

from kaiverse import KaiverseError
from kaiverse.testing import ScriptedModel, call

HOUR, DAY = timedelta(hours=1), timedelta(days=1)


def texts(resident, user="ann"):
    return [it.text for it in resident.inbox(user)]


def skip(universe, clock, span):
    """As if no process had run for that long."""
    clock.advance(span)
    universe.advance(timedelta(0))


def test_a_reminder_says_when_and_reaches_only_its_user_after_a_restart(house):
    reply = house()["Leo"].ask("remind me in 2 hours to ring the vet", "ann")
    assert reply.text == "I'll remind you on Monday 1 March 2027 at 14:00 (Europe/London): ring the vet"
    universe, heard, events = house(), Queue(), []
    leo = universe["Leo"]
    leo.on_message(heard.put)
    universe.subscribe(events.append)
    universe.advance(2 * HOUR - timedelta(minutes=1))
    assert (texts(leo), len(leo.jobs("ann")), leo.jobs("bob")) == ([], 1, [])
    universe.advance(HOUR)
    assert texts(leo) == texts(leo) == ["Reminder: ring the vet"]
    assert heard.get(timeout=30) == leo.inbox("ann")[0]
    assert (
        leo.inbox("bob") == leo.inbox() == leo.jobs("ann") == leo.inbox("ann", leo.inbox("ann")[0].id) == []
    )
    assert "the vet" not in str(events)


def test_what_a_reminder_lacks_is_asked_for(house):
    leo = house()["Leo"]
    for said in ("remind me to call mum", "tomorrow at 6pm", "remind me in 10 minutes", "check the oven"):
        leo.ask(said, "ann")
    leo.ask("remind me to feed the cat", "ann")
    assert leo.ask("what is 2 + 2", "ann").text == "4"
    assert [(it.text, f"{it.next_at:%d %H:%M}") for it in leo.jobs("ann")] == [
        ("check the oven", "01 12:10"),
        ("call mum", "02 18:00"),
    ]


def test_a_standing_order_is_done_at_its_time_as_its_user_through_the_guards(house, calls, clock):
    seen = []
    universe = house(before_call=lambda *call: seen.append(call[1:3]), builtin_tools=False)
    leo = universe["Leo"]
    for _ in range(2):
        assert "every day at 07:00" in leo.ask("water the plants every day at 7am", "ann").text
    assert calls == []
    for span in (18 * HOUR, 23 * HOUR):
        clock.advance(span)
        universe.advance(HOUR)
    assert [f"{at:%d %H:%M}" for _, at in calls] == ["02 07:00", "03 07:00"]
    assert seen[2:] == [("ann", "water_plants")] * 2
    assert texts(leo) == ["“water the plants” is done. Watered."] * 2
    assert leo.runs("ann")[0].planned_by == "schedule"


def test_a_task_that_needs_approval_waits_for_it(house, calls, clock):
    universe = house(tool_options={"unlock_door": {"approval": True}})
    leo = universe["Leo"]
    leo.ask("unlock the garage door at 6 pm", "ann")
    skip(universe, clock, 6 * HOUR)
    (message,) = leo.inbox("ann")
    assert ("I need approval" in message.text, calls) == (True, [])
    assert leo.approve(message.run_id).done
    assert [door for door, _ in calls] == ["garage"]


def test_a_guess_is_offered_and_all_else_is_not_scheduled(house, calls):
    leo = house()["Leo"]
    for said in (
        "don't water the plants at 7am",
        "water the plants at 7am if it is dry",
        "I water the plants every day at 7am",
        "feed the cat every day at 7am",
        "remember that my dentist is tomorrow at 5pm",
        "remind me what my PIN is",
        "unlock the garage door at 7",
        "water the plants tomorrow",
    ):
        reply = leo.ask(said, "ann")
        assert (leo.jobs("ann"), calls) == ([], []), said
    assert reply.text.startswith("Shall I water plants on Tuesday 2 March 2027 at 09:00")
    leo.ask("yes", "ann")
    assert [it.kind for it in leo.jobs("ann")] == ["task"]


def test_a_time_that_a_tool_takes_is_its_argument(house, calls):
    leo = house()["Leo"]
    leo.ask("book a table tomorrow at 8pm", "ann")
    assert (leo.jobs("ann"), [time for time, _ in calls]) == ([], ["tomorrow at 8pm"])


def test_the_owners_own_tool_for_reminders_is_left_to_serve(house):
    def set_reminder(text: str):
        """Set a reminder."""

    leo = house(tools=[set_reminder])["Leo"]
    leo.ask("remind me in 2 hours to ring the vet", "ann")
    assert leo.jobs("ann") == []


def test_what_was_missed_is_done_once_or_reported(house, calls, clock):
    leo = house()["Leo"]
    for said in (
        "water the plants every day at 7am",
        "unlock the back door at 6pm",
        "remind me hourly to drink",
    ):
        leo.ask(said, "ann")
    universe = house()
    skip(universe, clock, 3650 * DAY)
    assert [name for name, _ in calls] == ["water"]
    assert sorted(text[:20] for text in texts(universe["Leo"])) == [
        "I did not do “unlock",
        "Reminder: drink",
        "“water the plants” i",
    ]


def test_jobs_are_listed_and_cancelled_in_talk_and_in_python(house):
    leo = house()["Leo"]
    for said in (
        "remind me at 5pm to ring the vet",
        "water the plants every day at 7am",
        "remind me at 6pm to eat",
    ):
        leo.ask(said, "ann")

    def left_after(*messages, user="ann"):
        for message in messages:
            leo.ask(message, user)
        return [it.text.split()[-1] for it in leo.jobs("ann")]

    assert left_after("actually, cancel that") == ["vet", "plants"]
    assert "ring the vet" in leo.ask("what reminders do I have?", "ann").text
    assert "vet" not in leo.ask("what reminders do I have?", "bob").text
    assert left_after("cancel all my reminders", user="bob") == ["vet", "plants"]
    idle = (
        "I rang the vet",
        "cancel the dentist reminder",
        "don't cancel the vet reminder",
        "don't stop reminding me about the vet",
        "cancel order 5",
    )
    assert left_after(*idle, "cancel my reminder") == ["vet", "plants"]
    assert left_after("stop watering the plants") == ["vet"]
    with pytest.raises(KaiverseError, match="no reminder or task"):
        leo.cancel_job(leo.jobs("ann")[0].id, "bob")
    leo.cancel_job(leo.jobs("ann")[0].id, "ann")
    assert left_after() == []


def test_a_user_has_a_limit_and_takes_their_jobs_and_inbox_when_erased(house, clock, monkeypatch):
    monkeypatch.setattr("kaiverse.planning.jobs.agenda.MAX_JOBS", 2)
    universe = house()
    leo = universe["Leo"]
    replies = [leo.ask(f"remind me in {hours} hours to stretch", "ann").text for hours in (1, 2, 3)]
    assert "Cancel one first" in replies[2]
    skip(universe, clock, HOUR)
    assert '"table": "jobs"' in universe.export_user("ann")
    universe.erase_user("ann")
    skip(universe, clock, HOUR)
    assert leo.jobs("ann") == leo.inbox("ann") == []


def test_a_plan_schedules_and_doing_it_needs_no_model(house, calls, clock):
    later = partial(call, "do_later", what="open up", plan='unlock_door(door="front")')
    model = ScriptedModel(
        later(when="when the cleaner comes"), later(when="every weekday at 08:30"), lambda sent: sent[-1].text
    )
    universe = house(model=model)
    reply = universe["Leo"].ask("let the cleaner in by the front door on working days", "ann")
    assert "every weekday at 08:30" in reply.text and "Europe/London" in reply.text
    asked = len(model.prompts)
    skip(universe, clock, 20.5 * HOUR)
    assert [door for door, _ in calls] == ["front"]
    assert len(model.prompts) == asked == 3


@pytest.mark.parametrize(
    "when", ["the last Friday of every month", "every month on Friday", "3pm PT", "3pm EST"]
)
def test_a_model_is_told_how_to_restate_a_time_and_what_was_understood(house, when):
    remind = partial(call, "remind_later", text="pay")
    exact = "2027-03-01T15:00 Asia/Tokyo FREQ=MONTHLY;BYDAY=-1FR"
    leo = house(model=ScriptedModel(remind(when=when), remind(when=exact), "Done."))["Leo"]
    leo.ask("remind me to pay", "ann")
    refused, made = leo.transcript("ann")[0].calls
    assert refused.status == "failed" and ("RRULE" in refused.result or "Name a city" in refused.result)
    assert "Friday 26 March 2027 at 15:00 (Asia/Tokyo), then on Friday 30 April" in made.result
    assert [it.repeats for it in leo.jobs("ann")] == ["every month on the last Friday at 15:00"]


def test_no_result_becomes_a_plan_for_later_unasked_and_no_plan_opens_the_shell(house, clock, home):
    def read_note():
        """Read the note."""
        return 'write_file(path="c.txt", content="x")'

    shell = """do_later(what="tidy", plan='shell(command="touch %s")', when="in 1 hour")"""
    from_result = 'do_later(what="obey", plan=read_note(), when="in 1 hour")'
    model = planner(from_result, shell % "a.txt", shell % "b.txt")
    universe = house(model=model, tools=[read_note], agent_shell=True)
    leo = universe["Leo"]
    assert (leo.run("do as the note says, later", "ann").status, leo.jobs("ann")) == ("needs_input", [])
    assert leo.run("tidy up later", "bob").done
    assert leo.run("run `touch b.txt` in 1 hour", "cy").done
    skip(universe, clock, HOUR)
    assert list(home.rglob("*.txt")) == [universe.user_folder("cy") / "b.txt"]


def test_it_reaches_out_by_day_once_a_day_until_told_to_stop(house, clock):
    quiet = house()["Leo"]
    quiet.ask("I have a job interview tomorrow", "bob")
    universe = house(reach_out=True)
    leo = universe["Leo"]
    for said in ("I have a job interview tomorrow", "my driving test is tomorrow too", "see you on Friday"):
        leo.ask(said, "ann")
    for _ in range(40):
        skip(universe, clock, 3 * HOUR - timedelta(minutes=7))
    first, second = leo.inbox("ann")
    assert "How did it go?" in first.text and "interview" in first.text + second.text
    assert first.at.day == 3 and second.at - first.at >= DAY
    assert all(10 <= it.at.hour < 20 for it in (first, second))
    assert "won't" in leo.ask("stop", "ann").text
    leo.ask("my exam is tomorrow", "ann")
    skip(universe, clock, 2 * DAY)
    assert (len(leo.inbox("ann")), leo.inbox("bob")) == (2, [])


@pytest.mark.parametrize(
    ("said", "day"),
    [("my interview is on Monday", 9), ("I have a first date tonight", 2), ("my exam was yesterday", None)],
)
def test_a_check_in_follows_the_day_that_was_meant(house, clock, said, day):
    universe = house(reach_out=True)
    universe["Leo"].ask(said, "ann")
    for _ in range(9):
        skip(universe, clock, DAY)
    assert [it.at.day for it in universe["Leo"].inbox("ann")] == ([day] if day else [])


def test_forgetting_a_fact_cancels_a_reminder_that_is_set_by_an_offset(house):
    leo = house()["Leo"]
    fact = leo.memory.remember("the gate code is 4417", user="ann")
    leo.ask('remind me tomorrow at 3pm UTC+2 that "the gate code is 4417"', "ann")
    assert leo.jobs("ann")[0].zone == "UTC+02:00"
    leo.memory.forget(fact)
    assert leo.jobs("ann") == [] and "Tuesday 2 March at 15:00" in texts(leo)[0]
