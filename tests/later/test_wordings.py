"""With no model, a time is kept as it was meant or asked about, wherever it stands in the request."""

from collections import Counter
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from kaiverse.planning.jobs.agenda import Order

LINES = Path(__file__).with_name("wordings.txt").read_text().splitlines()
WORDINGS = [line.split(" | ") for line in LINES if not line.startswith("#")]


def times_of(row):
    table = Order.model_validate_json(row.body).timetable
    found = [table.first]
    while len(found) < 8 and (following := table.after(found[-1])):
        found.append(following)
    return [f"{it.astimezone(ZoneInfo('Europe/London')):%m-%d %H:%M}" for it in found]


@pytest.mark.parametrize(
    ("frame", "text"),
    [
        ("remind me {} to pay the rent", "pay the rent"),
        ("remind me to pay the rent {}", "pay the rent"),
        ("{}, remind me to pay the rent", "pay the rent"),
        ("water the plants {}", "water the plants"),
        ("{} water the plants", "water the plants"),
    ],
)
def test_no_hard_wording_is_half_used(house, calls, frame, text):
    leo, tally, wrong = house()["Leo"], Counter(), []
    for number, (when, expected) in enumerate(WORDINGS):
        calls.clear()
        reply, expected = leo.ask(frame.format(when), f"u{number}"), expected.split(", ")
        rows = leo._deps.agenda.job_store.of(f"u{number}")
        if not rows and not calls:
            tally["asked" if "?" in reply.text else "declined"] += 1
            continue
        kept = times_of(rows[0])[: max(len(expected), 3)] if rows else []
        right = kept == expected and leo.jobs(f"u{number}")[0].text == text
        tally["right" if right else "wrong"] += 1
        wrong += [] if right else [f"{when}: {reply.text}"]
    print(frame, dict(tally))
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize(
    "said",
    [
        "remind me in 10 minutes to take the cake out of the oven",
        "remind me to put the kettle on at 5pm",
        "remind me at 6pm to turn on the heating",
        "remind me tomorrow at 9am to buy 2 stamps at the post office",
        "remind me every Monday at 8am to put the bins out",
        "remind me to pick Sam up from school at 3pm",
        "remind me on Friday at 4pm about the dentist",
        "remind me at 7pm to make dinner",
        "remind me at 5pm to buy milk, eggs and bread",
        "remind me on 3 May at 10am to buy a birthday cake for Ana",
        "tomorrow at 8am, remind me that the car is in the garage",
        "set a reminder for 5pm: call Bob",
        "remind me every month on the 5th at 9am to pay the rent",
        "remind me every 2 hours starting tomorrow at 8am to drink water",
        "every day at 7am water the plants",
        "at 6pm, unlock the back door",
    ],
)
def test_a_plain_request_needs_no_question(house, said):
    leo = house()["Leo"]
    reply = leo.ask(said, "ann")
    assert leo.jobs("ann"), reply.text


def test_an_order_with_a_place_and_a_time_is_scheduled_or_offered(house, calls):
    def feed_hens(coop: str):
        """Feed the hens in a coop."""
        calls.append(coop)

    leo = house(tools=[feed_hens])["Leo"]
    reply = leo.ask("feed the hens in the top coop every day at 6am", "ann")
    assert "every day at 06:00" in reply.text
    leo.ask("yes", "ann")
    assert ([it.repeats for it in leo.jobs("ann")], calls) == (["every day at 06:00"], [])


def test_the_question_names_what_was_not_read_and_its_answer_completes_the_reminder(house):
    leo = house()["Leo"]
    assert "“at 3pm PT”" in leo.ask("remind me at 3pm PT to ring Bob", "ann").text
    assert "“3pm pacific”" in leo.ask("3pm pacific", "ann").text
    assert "15:00 (America/Los_Angeles): ring Bob" in leo.ask("3pm Los Angeles time", "ann").text
    assert "“for Friday”" in leo.ask("remind me at 5pm to book a table for Friday", "bob").text
    assert "17:00 (Europe/London): book a table for Friday" in leo.ask("yes", "bob").text
