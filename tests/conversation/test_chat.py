"""Longer talk: what a resident says when woken, confided in, asked again, or asked of its neighbours."""

from datetime import timedelta

import pytest


def test_a_sleeper_is_woken_once_in_a_talk(fresh, clock):
    leo = fresh({"timezone": "America/Chicago"})  # It is 06:00 there.
    first, second = (leo.ask(message, user="ann").text for message in ("hey", "where are you?"))
    assert "woke" in first
    assert "woke" not in second
    assert "woke" in leo.ask("where are you?", user="bob").text
    clock.advance(timedelta(minutes=30))
    assert "woke" in leo.ask("where are you?", user="ann").text


def test_a_burst_of_talk_and_sums_leaves_no_tired_mood(fresh):
    leo = fresh()
    for number in range(60):
        leo.ask("hey" if number % 2 else f"what is {number} * 3?")
        assert not {"weary", "worn", "frazzled", "quiet"} & set(leo.state.mood.split())


@pytest.mark.parametrize(
    ("remark", "sorry"),
    [
        ("I had a rough day", True),
        ("I'm so tired", True),
        ("I got promoted", False),
        ("I don't have a car", False),
    ],
)
def test_a_remark_about_the_user_is_met_and_not_taken_for_a_question(leo, remark, sorry):
    reply = leo.ask(remark, user="confider")
    assert reply.route == "WORLD"
    assert ("sorry" in reply.text) == sorry
    assert "done nothing" not in reply.text


def test_a_question_about_someone_else_is_not_answered_with_its_own_mood(lived, leo):
    assert "sorry" in leo.ask("I'm not feeling well").text
    assert lived["Groq"].state.mood in (text := leo.ask("hows groq").text)
    assert "Groq" in text


@pytest.mark.parametrize("message", ["I'm fine, and you?", "not bad, you?"])
def test_a_question_handed_back_is_answered(leo, say, message):
    mood = leo.state.mood
    assert mood in say(message)


def test_a_greeting_that_names_a_time_is_no_follow_up(say):
    say("what did you do yesterday?")
    assert "This morning" not in say("morning!")
    say("what did you do yesterday?")
    assert "This morning" in say("and this morning?")


def test_the_last_reply_is_repeated_to_its_own_user_with_no_second_run(leo, say, request):
    answer = leo.ask("what is 17 * 23?", user=request.node.name).text
    assert say("sorry, say that again?") == answer
    assert "391" not in leo.ask("say that again", user="someone else").text


def test_an_order_to_do_it_again_is_no_request_to_say_it_again(leo):
    answer = leo.ask("what is 17 * 23?", user="twice").text
    assert leo.ask("could you submit that again", user="twice").text != answer


@pytest.mark.parametrize(
    ("fact", "question"),
    [("my PIN is 1234", "what is my PIN?"), ("the ladder is in the shed", "where is the ladder?")],
)
def test_a_fact_is_said_in_a_sentence_and_in_its_own_words(fresh, fact, question):
    leo = fresh()
    kept = leo.ask(f"remember that {fact}", user="ann")
    assert fact in kept.text
    recalled = leo.ask(question, user="ann").text
    assert recalled.startswith("You told me today")
    assert fact.replace("my ", "your ") in recalled


def test_a_repeated_fact_is_forgotten_too(fresh, tmp_path):
    leo = fresh()
    for message in ("remember that my PIN is 482193", "what is my PIN?", "say that again", "forget my PIN"):
        leo.ask(message, user="ann")
    assert "482193" not in leo.ask("say that again", user="ann").text
    fresh()
    assert not any(b"482193" in it.read_bytes() for it in (tmp_path / "home").rglob("*") if it.is_file())


def test_how_come_asks_why_and_not_about_coming(leo, say):
    assert leo.state.reason in say("how come you are doing that?")


def test_it_tells_the_time_on_its_own_clock(say):
    assert "15:00 on Tuesday" in say("what time is it where you are?")


def test_a_range_of_hours_is_read(say):
    assert say("what were you doing between 5 and 7am?").startswith("Between 05:00 and 07:00 I was asleep")


def test_a_newcomer_claims_no_hours_that_it_has_not_lived(fresh):
    leo = fresh()
    assert leo.state.activity in leo.ask("what have you been up to?").text
    assert "only starts at 12:00" in leo.ask("what have you done today?").text


def test_it_knows_how_long_it_was_offline(fresh, clock):
    assert "no such thing in my log" in fresh().ask("were you offline?").text
    clock.advance(timedelta(days=2))
    leo = fresh()
    assert "offline for 2 days" in leo.ask("how long were you offline?").text
    assert "no sleep in my log" in leo.ask("did you sleep last night?").text


def test_it_knows_when_it_woke(open_universe):
    universe = open_universe(residents=[{"name": "Leo", "bedtime": 11, "wake_time": 13}])
    universe.advance(timedelta(minutes=70))
    assert "woke at 13:00" in universe["Leo"].ask("when did you wake up?").text


@pytest.mark.parametrize("name", ["Groq", "Kai Coder"])
def test_the_last_talk_with_a_colleague_is_the_logs(leo, say, name):
    met = [entry for entry in leo.history() if entry.kind == "meeting" and f"with {name}" in entry.activity]
    assert (met[-1].activity if met else "haven't") in say(f"when did you last talk to {name}?")


def test_a_pronoun_is_the_colleague_last_asked_about(leo):
    leo.ask("where is Kai Coder?", user="asker")
    assert "Kai Coder is asleep" in leo.ask("is he asleep?", user="asker").text


def test_it_knows_its_neighbours_and_its_worlds(lived, leo):
    assert "speed engineer" in leo.ask("who is Groq?").text
    assert "heavy computation" in leo.ask("tell me about The Forge").text
    assert lived["Groq"].state.location in leo.ask("where is everyone?").text
    assert leo.ask("who founded Groq?").text.endswith("That is all I know.")


def test_the_time_and_the_date_come_from_its_own_clock(fresh, clock):
    leo = fresh({"timezone": "America/Chicago"})
    assert "06:00" in leo.ask("what's the time?").text
    assert f"{clock.now():%B %Y}" in leo.ask("what's the date today?").text
    assert "06:00" not in leo.ask("what time is it in Tokyo?").text


def test_a_description_answers_as_facts_do(fresh):
    sheet = {"name": "Sera", "description": "Sera is a librarian. She has a black cat named Soot."}
    sera = fresh(sheet)
    assert "Soot" in sera.ask("do you have any pets?").text
    assert "librarian" in sera.ask("what's your job?").text
    assert "don't" in sera.ask("do you have a brother?").text
